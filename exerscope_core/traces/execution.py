"""What the sandbox or a real run reports about one call."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, Field

from exerscope_core.program import EngineName
from exerscope_core.traces.trace import Step, Trace

SLICES_ALONE = "the statements that the call does not need, which were not loaded, change nothing"
"""The text of the condition under which modules were not loaded whole."""


class Event(Step):
    """A step that really happened, with what a checker needs to align a trace with it.

    There is one event each time a statement of the program starts, on its first line. A loop's
    header has one for each iteration (`branch` true) and one when it runs out (`branch` false).
    `set` holds every variable of the frame that the statement changed, through an alias too; an
    object's attributes appear as `self.count`. Lambdas and comprehensions have no events.
    """

    frame: int = 0
    """Numbers the calls in the order they start. A generator keeps its number."""
    depth: int = 0
    function: str = ""
    """The qualified name, or `<module>`."""
    arguments: dict[str, str] = Field(default_factory=dict)
    """On the first event of a frame: the variables that it starts with."""
    unknown: list[str] = Field(default_factory=list)
    """Variables that the statement set to a value whose text cannot be relied on."""
    assumed: bool = False
    """The values or the branch were taken from a claim, so they prove nothing."""
    opaque: bool = False
    """The statement used something unknown, so it may have done more than the event shows."""
    raised: str | None = None
    returned: str | None = None
    sketches: dict[str, str] = Field(default_factory=dict)
    """For display alone: the arguments, and under `return` the result, whose text is not exact."""


class Place(BaseModel):
    file: str | None = None
    line: int


class Assumption(BaseModel):
    """A value for something in the outside world, which evaluation went on from."""

    file: str | None = None
    line: int
    expression: str
    """Source text that `--assume` accepts on the left of its `=`."""
    value: str
    source: Literal["model", "user"] = "model"


class Effect(BaseModel):
    """A call into the outside world that the code would make. It was not made."""

    file: str | None = None
    line: int
    call: str


class Condition(BaseModel):
    """Something that evaluation had to suppose. The result holds if it does."""

    text: str
    """Reads well after `if`: `os.remove(path) succeeds`."""
    file: str | None = None
    line: int | None = None
    kind: Literal["call", "environment", "setting", "loading", "python"] = "call"
    """A `setting` is an unset variable too, but one of an installed package's own."""


class Reason(BaseModel):
    """Why there is no result."""

    message: str
    file: str | None = None
    line: int | None = None
    expression: str | None = None
    """What to give `--assume` a value for, where that would help."""


@dataclass(frozen=True)
class Claim:
    """What a trace says about one visit to a statement. Used only if the sandbox cannot know."""

    file: str | None
    line: int
    visit: int
    """How many events this line had before."""
    values: dict[str, str] = field(default_factory=dict)
    branch: bool | None = None
    returned: str | None = None
    raised: str | None = None


@dataclass(frozen=True)
class Limits:
    seconds: float = 5.0
    memory_mb: int = 512
    events: int = 100_000
    """Past this many, the call goes on with no more events recorded."""
    loading_seconds: float = 30.0
    """For set-up and imports. Like `seconds`, it counts processor time."""


@dataclass
class Execution:
    status: Literal["returned", "raised", "undecided", "limit", "crashed"]
    events: list[Event] = field(default_factory=list)
    """The call's events, or the whole script's. If undecided, those up to the stop still hold."""
    complete: bool = True
    """False if events were left out at the end."""
    output: str | None = None
    raises: str | None = None
    stdout: str = ""
    mutated: dict[str, str] = field(default_factory=dict)
    """The call's arguments that it changed, by parameter name, with their last values."""
    reason: Reason | None = None
    assumptions: list[Assumption] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    message: str | None = None
    """The text of the exception that was raised. It is never compared."""
    raised_at: Place | None = None
    returns: str | None = None
    """If undecided: the expression that the call would return, with what is known filled in."""
    unknowns: list[Reason] = field(default_factory=list)
    """If undecided: all that is foreseen to need a value, beginning with `reason`."""
    engine: EngineName | None = None
    """`None` for a real run."""
    python: str | None = None
    """The version that computed it: `3.12.4`."""
    notes: list[str] = field(default_factory=list)
    """Sentences about the engine: why it is not the native one, and how to get further."""
    missing_packages: list[str] = field(default_factory=list)
    """If there is no result: the modules that the engine could not import."""
    files_read: list[str] = field(default_factory=list)
    """The workspace's files that were imported or opened, by their paths from its root."""

    varying_arguments: list[str] = field(default_factory=list)
    """Those that the trials changed in different ways, and that `mutated` therefore leaves out."""
    effects_vary: bool = False
    """True if the trials did not all have the `effects` that are listed."""

    @property
    def decided(self) -> bool:
        return self.status in ("returned", "raised")

    def trace(self) -> Trace:
        """Its steps are the events themselves. As JSON they have the fields of a `Step` alone."""
        steps: list[Step] = [*self.events]
        if not self.complete:
            steps.append(Step(skip=True))
        return Trace(
            steps=steps, output=self.output, raises=self.raises, stdout=self.stdout or None
        )
