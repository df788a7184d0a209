"""The result of every method."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from exerscope_core.program import EngineName
from exerscope_core.traces.execution import Assumption, Condition, Effect, Execution, Place, Reason
from exerscope_core.traces.trace import Trace
from exerscope_core.traces.values import compare, same_stdout, same_value
from remind_core.checks.findings import Finding

Status = Literal[
    "evaluated",
    "conditional",
    "confirmed",
    "consistent",
    "unchecked",
    "disputed",
    "undecided",
    "failed",
]


class Usage(BaseModel):
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_calls: int = 0
    """Those of `calls` that the cache answered. Their tokens are counted as when they were made."""


class Answer(BaseModel):
    """What a call returns or raises. A script's answer is what it prints."""

    model_config = ConfigDict(defer_build=True)  # A quick evaluation never needs the validators.

    output: str | None = None
    raises: str | None = None
    stdout: str | None = None

    @staticmethod
    def of(ending: "Trace | Execution | Answer") -> "Answer":
        return Answer(output=ending.output, raises=ending.raises, stdout=ending.stdout)

    def agrees_with(self, other: "Answer") -> bool | None:
        """`None` if the texts do not settle it. Printed text counts where both state it."""
        if self.raises or other.raises:
            return _class_name(self.raises) == _class_name(other.raises)
        if self.output is None or other.output is None:
            return self.output == other.output and same_stdout(
                self.stdout or "", other.stdout or ""
            )
        if self.stdout and other.stdout and not same_stdout(self.stdout, other.stdout):
            return False
        return same_value(self.output, other.output) or compare(self.output, other.output)

    def in_words(self) -> str:
        """`returns 3`, `raises KeyError` or `prints 'a\\n'`."""
        if self.raises:
            return f"raises {self.raises}"
        if self.output is None:
            return f"prints {self.stdout!r}" if self.stdout else "prints nothing"
        return f"returns {self.output}" + (f" and prints {self.stdout!r}" if self.stdout else "")


def stop_in_words(reason: Reason) -> str:
    place = f"line {reason.line}" + (f" of {reason.file}" if reason.file else "")
    return f"Evaluation stopped{f' at {place}' if reason.line else ''}: {reason.message}"


def _class_name(raises: str | None) -> str:
    return (raises or "").rpartition(".")[2]


class Variant(Answer):
    """A rewrite of the code by the Mutator, and the Executor's answer for it."""

    kind: Literal["semantic", "structural"]
    code: str
    agrees: bool | None = None


class AnswerRisk(BaseModel):
    """How likely a model's answer is to be wrong, beside other answers. Not a probability."""

    model_config = ConfigDict(defer_build=True)

    rank: int
    level: Literal["low", "medium", "high"]
    causes: list[str]


class Prediction(Answer):
    """`output`, `raises` and `stdout` are always the method's own answer."""

    version: int = 1
    method: str
    status: Status
    evaluated_output: str | None = None
    evaluated_raises: str | None = None
    evaluated_stdout: str | None = None
    engine: EngineName | None = None
    python: str | None = None
    """The version that computed the evaluation."""
    conditions: list[Condition] = Field(default_factory=list)
    """What the evaluation had to suppose. Its result holds if they do."""
    message: str | None = None
    """The text of the exception that the evaluation raised. It is never compared."""
    raised_at: Place | None = None
    findings: list[Finding] = Field(default_factory=list)
    repaired: list[Finding] = Field(default_factory=list)
    assumptions: list[Assumption] = Field(default_factory=list)
    effects: list[Effect] = Field(default_factory=list)
    mutated: dict[str, str] = Field(default_factory=dict)
    trace: Trace | None = None
    checked_steps: int = 0
    """How many of the trace's steps were compared with an evaluation."""
    graph_steps: int = 0
    """How many were compared with the control-flow graph, by a method that evaluates nothing."""
    first_answer: Answer | None = None
    """The model's answer before any feedback."""
    variants: list[Variant] = Field(default_factory=list)
    reason: str | None = None
    """Why there is no answer or, beside a model's answer, why it is not proven."""
    stopped_at: Reason | None = None
    """Where evaluation stopped, if it did not reach an ending."""
    needs: Assumption | None = None
    """If undecided: the expression whose value would let evaluation go on. `value` is empty."""
    unknowns: list[Reason] = Field(default_factory=list)
    """If undecided: all that is foreseen to need a value, beginning with `stopped_at`."""
    returns: str | None = None
    """If undecided: the expression that the call would return."""
    files_read: list[str] = Field(default_factory=list)
    """The workspace's files that evaluation imported or opened, by their paths from its root."""
    missing_packages: list[str] = Field(default_factory=list)
    """If evaluation reached no ending: the modules that its engine could not import."""
    model_error: str | None = None
    """Why the model takes no more requests until the user acts. There may still be an answer."""
    risk: AnswerRisk | None = None
    """The command and the editor add it to a model's answer that is not proven."""
    notes: list[str] = Field(default_factory=list)
    usage: Usage = Field(default_factory=Usage)

    @property
    def evaluated(self) -> Answer | None:
        """The engine's answer, if it reached one."""
        ending = (self.evaluated_output, self.evaluated_raises, self.evaluated_stdout)
        if ending == (None, None, None):
            return None
        return Answer(output=ending[0], raises=ending[1], stdout=ending[2])

    @property
    def needed(self) -> list[Assumption]:
        """`needs`, and the same for each other unknown that a value can be given for."""
        return [
            Assumption(file=each.file, line=each.line, expression=each.expression, value="")
            for each in self.unknowns
            if each.line and each.expression
        ]

    def add_evaluation(self, execution: Execution) -> None:
        """Records what the engine found, beside the method's own answer."""
        self.assumptions = execution.assumptions
        self.effects = execution.effects
        self.engine, self.python = execution.engine, execution.python
        self.files_read, self.missing_packages = execution.files_read, execution.missing_packages
        # With no result, nothing rests on the success of a call. `effects` still lists it.
        self.conditions = [c for c in execution.conditions if execution.decided or c.kind != "call"]
        self.notes += [note for note in execution.notes if note not in self.notes]
        if execution.decided:
            self.message, self.raised_at = execution.message, execution.raised_at
            self.evaluated_output = execution.output
            self.evaluated_raises = execution.raises
            self.evaluated_stdout = execution.stdout
            self.mutated = execution.mutated
        elif reason := execution.reason:
            self.stopped_at = reason
            self.returns = execution.returns
            self.unknowns = execution.unknowns or ([reason] if reason.expression else [])
            self.reason = stop_in_words(reason)
            if reason.line and reason.expression:
                self.needs = Assumption(
                    file=reason.file, line=reason.line, expression=reason.expression, value=""
                )

    def note_unused(self, given: Iterable[str]) -> None:
        """Says which of the expressions that the user fixed the evaluation did not meet."""
        used = {assumption.expression for assumption in self.assumptions}
        self.notes += [
            f"The value for {expression} was not used: evaluation met no such expression."
            for expression in given
            if expression not in used
        ]
