"""One method's answer to one question, as the store keeps it, with the requests that led to it.

An output is predicted from the case's program alone, and graded only when it is read. No expected
output can reach its prompts, and a corrected one needs no new request.
"""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from exerscope_core.datasets.grading.inputs import InputVerdict, judge_input
from exerscope_core.datasets.grading.verdicts import is_right
from exerscope_core.program import Program
from remind_core.checks.findings import Finding
from remind_core.checks.verdict import check
from remind_core.methods import Method
from remind_core.models.concurrency import in_thread
from remind_core.models.protocol import ContextOverflowError, Reply, Request
from remind_core.prediction import Answer, Prediction, Status
from remind_core.study.config import StudyConfig
from remind_core.study.gateway import Gateway
from remind_core.study.storage.digest import digest, implementation
from remind_core.study.storage.exchanges import Exchange, ExchangeLog
from remind_core.study.storage.replies import Shortfall, shortfall
from remind_core.study.storage.store import Store
from remind_core.study.tasks import asking
from remind_core.study.tasks.grading import is_right_at_probe
from remind_core.study.tasks.questions import Question

SANDBOX = "sandbox"
"""The reasoner of a study that has no model."""

Job = tuple[Method, Question, int]
"""One prediction to make. The number is that of its sample."""


class Outcome(BaseModel):
    status: Status
    answer: str | None
    """None if the method gave none."""
    first_answer: str | None
    calls: int
    prompt_tokens: int
    completion_tokens: int
    trace_has_error: bool | None
    """Whether the final trace is provably wrong at some step. None if there is no trace."""
    shortened: bool
    """The method went on without a step that did not fit the context. Each run tries it again."""
    shortfalls: list[Shortfall]
    """How any of its replies fell short, even if the method still gave an answer."""
    fallbacks: list[str]
    """How any of its requests was weakened for the server."""
    tokens: dict[str, tuple[int, int]]
    """Those of the prompt and of the completion, by the key of each reply that it used."""
    served_by: list[str]
    input_verdict: InputVerdict | None = None
    """What evaluating a predicted input showed."""

    def is_right(self, question: Question) -> bool:
        if question.task == "input":
            return bool(self.input_verdict and self.input_verdict.right)
        if question.task == "output":
            return self.answer is not None and is_right(question.case, self.answer)
        return is_right_at_probe(question, self.answer)


class Record(BaseModel):
    """What a transcript shows beyond the outcome."""

    prediction: Prediction
    audit: list[Finding]
    """What the sandbox found in the final trace, once the method had ended."""
    exchanges: list[Exchange]


class _ObservedModel:
    """Wraps a model for one prediction, and records what was asked and how it went."""

    def __init__(self, model: Gateway, sample: int) -> None:
        self.name = model.name
        self.overflowed = False
        self.shortfalls: set[Shortfall] = set()
        self.asked: dict[str, Request] = {}
        self.replies: dict[str, Reply] = {}
        self._model = model
        self._sample = sample

    async def complete(self, request: Request) -> Reply:
        if self._sample:
            request = replace(request, sample=self._sample)
        key = self._model.key(request)
        self.asked[key] = request
        try:
            reply = self.replies[key] = await self._model.complete(request, key)
        except ContextOverflowError:
            self.overflowed = True
            raise
        if kind := shortfall(reply, request):
            self.shortfalls.add(kind)
        return reply


class Reasoner:
    """A model, or None for the sandbox alone, with the outcomes that it has so far.

    A `sample` is one of `StudyConfig.samples_of(method)`.
    """

    def __init__(self, model: Gateway | None, store: Store, config: StudyConfig) -> None:
        self.model = model
        self.name = model.name if model else SANDBOX
        self._store = store
        self._log = ExchangeLog(store)
        self._config = config

    def stored(self, method: Method, question: Question, sample: int) -> Outcome | None:
        row = self._store.get("outcomes", self._key(method, question, sample))
        return None if row is None else Outcome.model_validate(row)

    def record(self, method: Method, question: Question, sample: int) -> Record:
        """There is one for each outcome."""
        row = self._store.get("predictions", self._key(method, question, sample))
        return Record.model_validate(row | {"exchanges": self._log.read(row["requests"])})

    def is_settled(self, method: Method, question: Question, sample: int) -> bool:
        """A reply that fell short may have been replaced since, so its outcome is made anew."""
        outcome = self.stored(method, question, sample)
        return not (outcome is None or outcome.shortened or outcome.shortfalls)

    async def predict(self, method: Method, question: Question, sample: int) -> None:
        """Stores the outcome. If a request fails, raises `ModelError` and stores none."""
        model = _ObservedModel(self.model, sample) if self.model and method.needs_model else None
        program, config = question.case.program(), self._config
        audit = judged = None
        if question.task == "output":
            prediction = await method.run(
                program,
                model,
                rounds=config.rounds,
                repeatable=True,
                ask_inspector=config.ask_inspector,
                in_bulk=True,
            )
            answer = _text(prediction, program)
            first_answer = _text(prediction.first_answer or prediction, program)
            audit = await _audit(method, prediction, program) if model else None
        else:
            prediction = await asking.ask(method, question, model)
            answer = first_answer = prediction.output
            if question.task == "input" and (call := answer):
                judged = await in_thread(lambda stop: judge_input(question.case, call, cancel=stop))
        replies = model.replies if model else {}
        outcome = Outcome(
            status=prediction.status,
            answer=answer,
            first_answer=first_answer,
            calls=prediction.usage.calls,
            prompt_tokens=prediction.usage.prompt_tokens,
            completion_tokens=prediction.usage.completion_tokens,
            trace_has_error=None if audit is None else any(f.severity == "error" for f in audit),
            shortened=bool(model and model.overflowed),
            shortfalls=sorted(model.shortfalls) if model else [],
            fallbacks=sorted({each for reply in replies.values() for each in reply.fallbacks}),
            tokens={key: (r.prompt_tokens, r.completion_tokens) for key, r in replies.items()},
            served_by=sorted({reply.served_by for reply in replies.values()} - {""}),
            input_verdict=judged,
        )
        record: dict[str, Any] = {
            "reasoner": self.name,
            "code": program.entry.text,
            "call": program.call,
            "stdin": program.stdin,
            "prediction": prediction.model_dump(exclude_defaults=True),
            "audit": [f.model_dump() for f in audit or () if f not in prediction.findings],
            "requests": self._log.rows(model.asked if model else {}),
        }
        key = self._key(method, question, sample)
        self._store.put("predictions", key, record)
        self._store.put("outcomes", key, outcome.model_dump())

    def _key(self, method: Method, question: Question, sample: int) -> str:
        config, case = self._config, question.case
        asker = self.model.identity if self.model and method.needs_model else None
        way = method.name, repr(method.steps), config.rounds, config.ask_inspector
        given = (case.expected, case.printed) if question.task == "input" else repr(question.probe)
        asked = question.task, case.code, case.call, case.stdin, given
        return digest(implementation(), asker, way, asked, sample, config.sample_temperature)


def _text(answer: Answer, program: Program) -> str | None:
    is_script = program.call is None
    if answer.raises and not (is_script and answer.raises == "SystemExit"):
        return f"raises {answer.raises}"
    return answer.stdout if is_script else answer.output


async def _audit(method: Method, prediction: Prediction, program: Program) -> list[Finding] | None:
    """Checks the trace in the sandbox once the method has ended. The model never hears of it."""
    trace = prediction.trace
    if trace is None or not trace.steps:
        return None
    if method.evaluates:
        return prediction.findings
    return (await in_thread(lambda stop: check(program, trace, cancel=stop))).findings
