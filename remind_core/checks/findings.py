"""What the Inspector says about a trace."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from exerscope_core.syntax.spans import Span
from exerscope_core.traces.execution import Assumption, Execution

Kind = Literal[
    "infeasible-edge",
    "wrong-branch",
    "loop-count",
    "wrong-value",
    "wrong-output",
    "unsettled-output",
    "omitted-steps",
    "variant-disagreement",
    "inspector-note",
]


class Finding(BaseModel):
    """An `error` is provably wrong, and a `warning` may or may not be a mistake."""

    kind: Kind
    severity: Literal["error", "warning"]
    file: str
    line: int
    range: Span
    """The exact condition or statement."""
    step: int | None
    """An index into the trace's steps, from 0."""
    message: str
    iteration: int | None = None
    claimed: str | None = None
    expected: str | None = None
    feedback: str | None = None
    """What the Executor was told about it."""


def first_error(findings: Iterable[Finding]) -> Finding | None:
    return next((finding for finding in findings if finding.severity == "error"), None)


@dataclass(frozen=True)
class Verdict:
    """The outcome of checking a trace against an execution."""

    findings: list[Finding]
    """The first provable error, with whatever follows from it left out. Then the warnings."""
    checked_steps: int
    """How many of the trace's steps were compared with the execution."""
    holds_until: int
    """How many leading steps have no error."""
    confirmed: bool
    """There is no error, and the execution reached the trace's answer with nothing supposed."""
    execution: Execution
    checked_values: int = 0
    """How many of the values that those steps state could be compared with the execution's."""

    @property
    def error(self) -> Finding | None:
        return first_error(self.findings)

    @property
    def assumptions(self) -> list[Assumption]:
        return self.execution.assumptions
