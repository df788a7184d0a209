"""A study from start to end: generate, validate, reason, report."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count, takewhile
from pathlib import Path

from exerscope_core.datasets.records import Case
from exerscope_core.errors import InputError
from exerscope_core.evaluation import evaluator
from remind_core.methods import METHODS
from remind_core.models.concurrency import together, work_through
from remind_core.models.endpoint import Endpoint, find_endpoint
from remind_core.models.openai_client import OpenAIModel
from remind_core.models.protocol import ChatModel, ModelError, Request
from remind_core.prediction import Usage
from remind_core.study.benchmarks import needs_download
from remind_core.study.config import ModelConfig, StudyConfig
from remind_core.study.gateway import Gateway, Spending
from remind_core.study.observer import Observer
from remind_core.study.plan import Plan, make_plans
from remind_core.study.problems import Benchmark
from remind_core.study.reporting.export import check_folder, plain_rows, write_results
from remind_core.study.reporting.report import write_report
from remind_core.study.reporting.summary import Summary, summarize
from remind_core.study.storage.outcomes import Reasoner
from remind_core.study.storage.store import StorageError, Store
from remind_core.study.validating.validation import Validation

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
    Raises `ModelError` if a model does not work and a benchmark is yet to be downloaded.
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
        reasons = any(METHODS[name].needs_model for name in config.methods)
        if plans is None:
            if reasons and (dead := asyncio.run(run.try_models(clients))):
                raise ModelError(dead)
            plans = make_plans(config, observer.notice)
        # A model that has answered in this folder is spared, so a finished study sends nothing.
        asked = (n for n in clients if reasons or any(n in plan.authors for plan in plans))
        new = [name for name in asked if run.gateways[name].is_new]
        run.spending.stopped = asyncio.run(run.try_models(new))
        benchmarks = asyncio.run(run.carry_out(plans))
        observer.progress(_WRITING, 0, 1)
        bad_rows = (str(row) for plan in plans for row in plan.bad_rows)
        summary = summarize(benchmarks, run.reasoners, config, bad_rows)
        troubles = run.troubles() if ask_again or not summary.complete else []
        report = None
        try:
            write_results(out, summary, plain_rows(benchmarks, run.reasoners, config.methods))
            if config.report:
                _prepare_sandbox(observer)
                rows = plain_rows(benchmarks, run.reasoners, config.methods)
                used = config.model_copy(update={"benchmarks": [p.problems.config for p in plans]})
                report = write_report(out, used, summary, rows, troubles, partial(_relay, observer))
        except OSError as error:
            raise StorageError(out, error.strerror) from None
    model_error = next(filter(None, (each.unavailable for each in run.gateways.values())), None)
    return StudyResult(summary, report, run.spending.usage, troubles, model_error)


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
        self.gateways = {
            m.name: Gateway(clients[m.name], m, store, self.spending, observer, ask_again=ask_again)
            for m in config.models
        }
        askers: list[Gateway | None] = [*self.gateways.values()] or [None]
        self.reasoners = [Reasoner(model, store, config) for model in askers]

    async def try_models(self, names: Collection[str]) -> str | None:
        """Sentences on those that do not work, if any."""
        if self.spending.allows_nothing:
            return None
        advance = self._stage("Trying the models", len(names))

        async def try_out(name: str) -> str | None:
            trouble = await self.gateways[name].try_out()
            advance()
            return trouble

        async with self._connected():
            troubles = [*filter(None, await together(map(try_out, names)))]
        return " ".join([*troubles, "Nothing else was sent."]) if troubles else None

    async def carry_out(self, plans: Sequence[Plan]) -> list[Benchmark]:
        async with self._connected():
            await self._generate(plans)
            benchmarks = await self._validate(plans)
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

    async def _predict(self, benchmarks: Sequence[Benchmark]) -> None:
        total = sum(1 for each in self.reasoners for _ in self._missing(each, benchmarks))
        if total and any(map(_uses_sandbox, self._config.methods)):
            await asyncio.to_thread(_prepare_sandbox, self._observer)
        advance = self._stage("Predicting", total)
        await together(self._reason(each, benchmarks, advance) for each in self.reasoners)
        await self._settle()

    async def _reason(
        self, reasoner: Reasoner, benchmarks: Sequence[Benchmark], advance: Callable[[], None]
    ) -> None:
        model = reasoner.model

        async def predict(job: tuple[str, Case]) -> None:
            method, case = job
            try:
                await reasoner.predict(method, case.program())
            except ModelError:
                pass  # The gateway has counted it. With no outcome stored, a resume tries again.
            except StorageError as error:
                self.spending.stop_for(error)
            except InputError as error:
                self._refusals.setdefault(method, f"{method} cannot take {case.id}. {error}")
            advance()

        jobs = takewhile(
            lambda _: not (model and model.stopped), self._missing(reasoner, benchmarks)
        )
        slots = model.config.concurrency if model else 1
        await work_through(jobs, predict, slots * _WORKERS_PER_SLOT)

    def _missing(
        self, reasoner: Reasoner, benchmarks: Sequence[Benchmark]
    ) -> Iterator[tuple[str, Case]]:
        """Problem by problem, so that a run that stops early leaves whole problems."""
        is_first = reasoner is self.reasoners[0]  # It does the work that needs no model, for all.
        methods = [name for name in self._config.methods if is_first or METHODS[name].needs_model]
        for benchmark in benchmarks:
            for case in benchmark.cases():
                yield from ((name, case) for name in methods if not reasoner.is_settled(name, case))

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


def _uses_sandbox(method: str) -> bool:
    """Whether the method evaluates code, or gives a trace that the study checks afterwards."""
    return METHODS[method].evaluates or method.startswith("remind")
