"""What the Inspector says about a trace."""

from typing import Literal

from pydantic import BaseModel

from exerscope_core.syntax.spans import Span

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
    """An `error` is provably wrong, and a `warning` is a doubt."""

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
