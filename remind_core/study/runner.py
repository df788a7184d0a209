"""A study from start to end: generate, validate, reason, report."""

import asyncio
import tempfile
from collections import deque
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count, takewhile
from pathlib import Path

from exerscope_core.datasets.records import PROBE_TASKS
from exerscope_core.errors import InputError
from exerscope_core.evaluation import evaluator
from exerscope_core.traces.execution import Limits
from remind_core.methods import Method
from remind_core.models.concurrency import in_thread, together, work_through
from remind_core.models.endpoint import Endpoint, find_endpoint
from remind_core.models.openai_client import OpenAIModel
from remind_core.models.protocol import ChatModel, ModelError, Request
from remind_core.prediction import Usage
from remind_core.study.benchmarks import needs_download
from remind_core.study.config import ModelConfig, StudyConfig
from remind_core.study.gateway import Gateway, Spending
from remind_core.study.observer import Observer
from remind_core.study.plan import Plan, make_plans
from remind_core.study.prices import Price, price_of
from remind_core.study.problems import Benchmark
from remind_core.study.reporting.export import (
    check_folder,
    plain_rows,
    write_results,
    write_verdicts,
)
from remind_core.study.reporting.report import write_report
from remind_core.study.reporting.summarizing import summarize
from remind_core.study.reporting.summary import Summary
from remind_core.study.reporting.transcripts import TranscriptWriter
from remind_core.study.series import all_series
from remind_core.study.storage.outcomes import Job, Reasoner
from remind_core.study.storage.store import StorageError, Store
from remind_core.study.tasks.questions import Task
from remind_core.study.tasks.truths import Tracing
from remind_core.study.validating.trial import MEMORY_MB
from remind_core.study.validating.validation import Validation
from remind_core.study.verdicts import verdicts_of

# Many predictions wait for one shared request, or for the sandbox, while holding no slot.
_WORKERS_PER_SLOT = 4
_FAILURES_SHOWN = 3
_WRITING = "Writing the results"


@dataclass(frozen=True)
class StudyResult:
    summary: Summary
    report: Path | None
    spent: Usage
    """What this run used, not counting replies that were already stored."""
    troubles: list[str]
    """Sentences on why the study is incomplete."""
    model_error: str | None = None
    """Why a model takes no request until the user acts."""
    cost: float | None = None
    """Of `spent`, in US dollars. None if a model that answered has no price or counts no tokens."""


def run_study(
    config: StudyConfig,
    out: Path,
    *,
    observer: Observer | None = None,
    models: Mapping[str, ChatModel] | None = None,
    allow_unconfined: bool = False,
    ask_again: bool = False,
) -> StudyResult:
    """Does what is not yet stored in `out`, and writes the results there.

    Runs an event loop of its own. `models` replaces the OpenAI client of the models that it names.
    `allow_unconfined` is as for `run_many`. It is no setting, so that no shared file can give it.
    With `ask_again`, the replies that were cut off or blank are asked for once more.
    Raises `ModelError` if no model works and a benchmark is yet to be downloaded.
    """
    observer = observer or Observer()
    given = models or {}
    clients = {each.name: given.get(each.name) or connect(each) for each in config.models}
    # A bad file shows before any request, and a dead model before any download.
    downloads = any(map(needs_download, config.benchmarks))
    plans = None if downloads else make_plans(config, observer.notice)
    check_folder(out, config)
    with Store.open(out) as store:
        run = _Run(config, store, clients, observer, allow_unconfined, ask_again)
        reasons = any(method.needs_model for _, method in config.asked)
        if plans is None:
            if reasons and (all_dead := asyncio.run(run.try_models(clients))):
                raise ModelError(all_dead)
            plans = make_plans(config, observer.notice)
        # A model that has answered in this folder is spared, so a finished study sends nothing.
        asked = (n for n in clients if reasons or any(n in plan.authors for plan in plans))
        asyncio.run(run.try_models([name for name in asked if run.gateways[name].is_new]))
        benchmarks = asyncio.run(run.carry_out(plans))
        observer.progress(_WRITING, 0, 1)
        series = all_series(benchmarks, run.reasoners, config)
        prices = {model.name: price_of(model) for model in config.models}
        summary = summarize(config, plans, benchmarks, series, run.gateways, prices)
        troubles = run.troubles() if ask_again or not summary.complete else []
        report = None
        try:
            write_results(out, summary, plain_rows(series, {}))
            if config.report:
                _prepare_sandbox(observer)
                keyed = (client for client in clients.values() if isinstance(client, OpenAIModel))
                transcripts = TranscriptWriter(out, [s for each in keyed for s in each.secrets])
                transcripts.write_solutions(plans, benchmarks, run.gateways)
                used = config.model_copy(update={"benchmarks": [p.problems.config for p in plans]})
                progress = partial(_relay, observer)
                report = write_report(out, used, summary, series, transcripts, troubles, progress)
            else:
                deque(write_verdicts(out, verdicts_of(series)), maxlen=0)
        except OSError as error:
            raise StorageError(out, error.strerror) from None
    model_error = next(filter(None, (each.unavailable for each in run.gateways.values())), None)
    cost = _cost({name: gateway.usage for name, gateway in run.gateways.items()}, prices)
    return StudyResult(summary, report, run.spending.usage, troubles, model_error, cost)


def _cost(usages: Mapping[str, Usage], prices: Mapping[str, Price | None]) -> float | None:
    total = 0.0
    for name, usage in usages.items():
        if usage.calls:
            if (price := prices[name]) is None or not usage.prompt_tokens:
                return None
            total += price.of(usage.prompt_tokens, usage.completion_tokens)
    return total


def _prepare_sandbox(observer: Observer) -> None:
    if not evaluator.is_ready():
        observer.notice("Preparing the sandbox. This happens once, and can take a minute.")
        evaluator.prepare()


@contextmanager
def _relay(observer: Observer, stage: str) -> Iterator[Callable[[int, int], None]]:
    """A stage of the analysis, whose size is known once its first piece is done."""

    def report(done: int, total: int) -> None:
        if done == 1:
            observer.progress(stage, 0, total)
        observer.progress(stage, done, total)

    yield report
    observer.progress(_WRITING, 0, 1)


async def _wake_for_interrupts() -> None:
    """A Ctrl-C that comes just as the event loop goes to sleep is seen only when it next wakes."""
    while True:
        await asyncio.sleep(0.25)


def connect(config: ModelConfig, endpoint: Endpoint | None = None) -> OpenAIModel:
    return OpenAIModel(
        config.model or config.name,
        base_url=endpoint or find_endpoint(config.base_url, key_variable=config.api_key_env),
        parameters=config.parameters,
        timeout=config.timeout,
        retries=config.retries,
    )


class _Run:
    def __init__(
        self,
        config: StudyConfig,
        store: Store,
        clients: Mapping[str, ChatModel],
        observer: Observer,
        allow_unconfined: bool,
        ask_again: bool,
    ) -> None:
        self._clients = clients
        self._config = config
        self._allow_unconfined = allow_unconfined
        self._store = store
        self._observer = observer
        self._refusals: dict[str, str] = {}
        self.spending = Spending(config.budget)
        gateway = partial(
            Gateway, ask_again=ask_again, sample_temperature=config.sample_temperature
        )
        self.gateways = {
            m.name: gateway(clients[m.name], m, store, self.spending, observer)
            for m in config.models
        }
        askers: list[Gateway | None] = [*self.gateways.values()] or [None]
        self.reasoners = [Reasoner(model, store, config) for model in askers]

    async def try_models(self, names: Collection[str]) -> str | None:
        """Gives up those that do not work. If that leaves no model, says what is wrong."""
        if self.spending.allows_nothing:
            return None
        advance = self._stage("Trying the models", len(names))

        async def try_out(name: str) -> str | None:
            trouble = await self.gateways[name].try_out()
            advance()
            return trouble

        async with self._connected():
            troubles = [*filter(None, await together(map(try_out, names)))]
        if troubles and all(gateway.gave_up for gateway in self.gateways.values()):
            return " ".join([*troubles, "Nothing else was sent."])
        for trouble in troubles:
            self._observer.notice(f"{trouble} The other models go on.")
        return None

    async def carry_out(self, plans: Sequence[Plan]) -> list[Benchmark]:
        async with self._connected():
            await self._generate(plans)
            benchmarks = await self._validate(plans)
            await self._trace(plans, benchmarks)
            await self._predict(benchmarks)
        return benchmarks

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[None]:
        """Leaves no request and no connection open when its event loop ends."""
        async with AsyncExitStack() as cleanup:
            cleanup.callback(asyncio.create_task(_wake_for_interrupts()).cancel)
            for client in self._clients.values():
                if isinstance(client, OpenAIModel):
                    cleanup.push_async_callback(client.aclose)
            for gateway in self.gateways.values():
                cleanup.push_async_callback(gateway.abandon)
            yield

    async def _generate(self, plans: Sequence[Plan]) -> None:
        missing = {
            gateway: [
                r for p in plans if name in p.authors for r in p.requests if not gateway.stored(r)
            ]
            for name, gateway in self.gateways.items()
        }
        advance = self._stage("Generating solutions", sum(map(len, missing.values())))

        async def write(gateway: Gateway) -> None:
            async def ask(request: Request) -> None:
                with suppress(ModelError):
                    await gateway.complete(request)
                advance()

            await work_through(missing[gateway], ask, gateway.config.concurrency)

        await together(map(write, missing))
        await self._settle()

    async def _validate(self, plans: Sequence[Plan]) -> list[Benchmark]:
        advance = self._stage("Running the tests", sum(plan.size for plan in plans))
        benchmarks = []
        for plan in plans:
            validation = Validation(
                plan, self._config, self._store, self.gateways, self._allow_unconfined
            )
            benchmarks += await validation.run(advance)
        return benchmarks

    async def _trace(self, plans: Sequence[Plan], benchmarks: Sequence[Benchmark]) -> None:
        """Finds the truths for coverage, state and path prediction."""
        if set(PROBE_TASKS).isdisjoint(self._config.tasks):
            return
        probes = {
            case: found
            for plan in plans
            for benchmark in benchmarks
            if benchmark.name in plan.datasets
            for case in benchmark.cases()
            if (found := plan.probes_of(case, self._config.max_probes))
        }
        limits = Limits(seconds=self._config.run_seconds, memory_mb=MEMORY_MB)
        tracing = Tracing(self._store, limits, self._allow_unconfined)
        advance = self._stage("Tracing the programs", len(probes))
        try:
            truths = await in_thread(partial(tracing.truths, probes, advance))
        except OSError as error:
            raise StorageError(Path(tempfile.gettempdir()), error.strerror) from None
        by_name = {benchmark.name: benchmark for benchmark in benchmarks}
        for case, asked in probes.items():
            if isinstance(traced := truths[case], str):
                by_name[case.dataset].untraced[case.id] = traced
            else:
                by_name[case.dataset].truths[case.id] = dict(zip(asked, traced, strict=True))

    async def _predict(self, benchmarks: Sequence[Benchmark]) -> None:
        missing = {each: [*self._missing(each, benchmarks)] for each in self.reasoners}
        total = sum(map(len, missing.values()))
        if total and any(_uses_sandbox(*asked) for asked in self._config.asked):
            await asyncio.to_thread(_prepare_sandbox, self._observer)
        advance = self._stage("Predicting", total)
        await together(self._reason(each, jobs, advance) for each, jobs in missing.items())
        await self._settle()

    async def _reason(
        self, reasoner: Reasoner, jobs: Sequence[Job], advance: Callable[[], None]
    ) -> None:
        model = reasoner.model

        async def predict(job: Job) -> None:
            method, question, _ = job
            try:
                await reasoner.predict(*job)
            except ModelError:
                pass  # The gateway has counted it. With no outcome stored, a resume tries again.
            except StorageError as error:
                self.spending.stop_for(error)
            except InputError as error:
                refusal = f"{method.name} cannot take {question.case.id}. {error}"
                self._refusals.setdefault(method.name, refusal)
            advance()

        def can_be_done(job: Job) -> bool:
            """A model that no longer works may have stored the replies in an earlier run."""
            return not (model and model.gave_up and not model.is_resumed and job[0].needs_model)

        running = takewhile(lambda _: not self.spending.stopped, filter(can_be_done, jobs))
        slots = model.config.concurrency if model else 1
        await work_through(running, predict, slots * _WORKERS_PER_SLOT)

    def _missing(self, reasoner: Reasoner, benchmarks: Sequence[Benchmark]) -> Iterator[Job]:
        """Problem by problem, so that a run that stops early leaves whole problems."""
        is_first = reasoner is self.reasoners[0]  # It does the work that needs no model, for all.
        asked = [(task, m) for task, m in self._config.asked if is_first or m.needs_model]
        jobs = (
            (method, question, sample)
            for benchmark in benchmarks
            for case in benchmark.cases()
            for task, method in asked
            for question in benchmark.questions(case, task)
            for sample in self._config.samples_of(method)
        )
        return (job for job in jobs if not reasoner.is_settled(*job))

    def _stage(self, name: str, total: int) -> Callable[[], None]:
        """Gives the function to call after each piece of work."""
        done = count(1)
        if total:
            self._observer.progress(name, 0, total)
        return lambda: self._observer.progress(name, next(done), total)

    async def _settle(self) -> None:
        for gateway in self.gateways.values():
            await gateway.drain()
        if self.spending.storage_error:
            raise self.spending.storage_error

    def troubles(self) -> list[str]:
        sentences = [gateway.stopped for gateway in self.gateways.values() if gateway.stopped]
        for name, gateway in self.gateways.items():
            for message, times in gateway.failures.most_common(_FAILURES_SHOWN):
                sentences.append(f"{times:,} of the requests to {name} failed. {message}")
        return [*dict.fromkeys(sentences), *self._refusals.values()]


def _uses_sandbox(task: Task, method: Method) -> bool:
    """Whether the method evaluates code, or gives an input or a trace that is then checked."""
    return task == "input" or method.evaluates or method.name.startswith("remind")
