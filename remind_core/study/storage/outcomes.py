"""One method's prediction for one case, as the store keeps it.

An outcome is made from the case's program alone, and graded only when it is read. No expected
output can reach a prompt, and a corrected one needs no new request.
"""

from pydantic import BaseModel

from exerscope_core.datasets.grading.verdicts import is_right
from exerscope_core.datasets.records import Case
from exerscope_core.program import Program
from remind_core.checks.verdict import check
from remind_core.methods import METHODS
from remind_core.models.concurrency import in_thread
from remind_core.models.protocol import ContextOverflowError, Reply, Request
from remind_core.prediction import Answer, Prediction, Status
from remind_core.study.config import StudyConfig
from remind_core.study.gateway import Gateway
from remind_core.study.storage.digest import digest, implementation
from remind_core.study.storage.replies import Shortfall, shortfall
from remind_core.study.storage.store import Store

SANDBOX = "sandbox"
"""The reasoner of a study that has no model."""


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


def answers(case: Case, answer: str | None) -> bool:
    return answer is not None and is_right(case, answer)


class _ObservedModel:
    """Wraps a model for one prediction, and records overflows, shortfalls and fallbacks."""

    def __init__(self, model: Gateway) -> None:
        self.name = model.name
        self.overflowed = False
        self.shortfalls: set[Shortfall] = set()
        self.fallbacks: set[str] = set()
        self._model = model

    async def complete(self, request: Request) -> Reply:
        try:
            reply = await self._model.complete(request)
        except ContextOverflowError:
            self.overflowed = True
            raise
        if kind := shortfall(reply, request):
            self.shortfalls.add(kind)
        self.fallbacks.update(reply.fallbacks)
        return reply


class Reasoner:
    """A model, or None for the sandbox alone, with the outcomes that it has so far."""

    def __init__(self, model: Gateway | None, store: Store, config: StudyConfig) -> None:
        self.model = model
        self.name = model.name if model else SANDBOX
        self._store = store
        self._rounds = config.rounds
        self._ask_inspector = config.ask_inspector

    def stored(self, method: str, case: Case) -> Outcome | None:
        row = self._store.get("outcomes", self._key(method, case.program()))
        return None if row is None else Outcome.model_validate(row)

    def is_settled(self, method: str, case: Case) -> bool:
        outcome = self.stored(method, case)
        if outcome is None or outcome.shortened:
            return False
        return not (outcome.shortfalls and self.model and self.model.ask_again)

    async def predict(self, method: str, program: Program) -> None:
        """Stores the outcome. If a request fails, raises `ModelError` and stores none."""
        model = _ObservedModel(self.model) if self.model and METHODS[method].needs_model else None
        prediction = await METHODS[method].run(
            program, model, rounds=self._rounds, repeatable=True, ask_inspector=self._ask_inspector
        )
        outcome = Outcome(
            status=prediction.status,
            answer=_text(prediction, program),
            first_answer=_text(prediction.first_answer or prediction, program),
            calls=prediction.usage.calls,
            prompt_tokens=prediction.usage.prompt_tokens,
            completion_tokens=prediction.usage.completion_tokens,
            trace_has_error=await _audit(prediction, program) if model else None,
            shortened=bool(model and model.overflowed),
            shortfalls=sorted(model.shortfalls) if model else [],
            fallbacks=sorted(model.fallbacks) if model else [],
        )
        key = self._key(method, program)
        record = {
            "reasoner": self.name,
            "code": program.entry.text,
            "call": program.call,
            "stdin": program.stdin,
            "prediction": prediction.model_dump(),
        }
        self._store.put("predictions", key, record)
        self._store.put("outcomes", key, outcome.model_dump())

    def _key(self, method: str, program: Program) -> str:
        asker = self.model.identity if self.model and METHODS[method].needs_model else None
        given = program.entry.text, program.call, program.stdin
        return digest(implementation(), asker, method, self._rounds, self._ask_inspector, *given)


def _text(answer: Answer, program: Program) -> str | None:
    is_script = program.call is None
    if answer.raises and not (is_script and answer.raises == "SystemExit"):
        return f"raises {answer.raises}"
    return answer.stdout if is_script else answer.output


async def _audit(prediction: Prediction, program: Program) -> bool | None:
    """Checks the trace in the sandbox once the method has ended. The model never hears of it."""
    trace = prediction.trace
    if trace is None or not trace.steps:
        return None
    findings = prediction.findings
    if not METHODS[prediction.method].evaluates:
        findings = (await in_thread(lambda stop: check(program, trace, cancel=stop))).findings
    return any(finding.severity == "error" for finding in findings)
