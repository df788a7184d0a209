"""What every reader gives, whatever the format."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, get_args

from exerscope_core.datasets.textfiles import BadRow
from exerscope_core.program import Program

Language = Literal["python", "java"]
Task = Literal["output", "input"]
ProbeTask = Literal["coverage", "state", "path"]
PROBE_TASKS: tuple[ProbeTask, ...] = get_args(ProbeTask)


@dataclass(frozen=True)
class Case:
    """One program with one input, and the output that was recorded for it."""

    id: str
    dataset: str
    problem: str
    """Shared by the cases of one problem, which must not be split between folds."""
    code: str
    call: str | None
    """`None` for a script, whose answer is its standard output."""
    stdin: str
    expected: str
    language: Language = "python"
    printed: bool = False
    """`expected` is what `print` shows of the returned value, so a string has no quotes."""

    @property
    def key(self) -> tuple[str, str]:
        return self.dataset, self.id

    def program(self) -> Program:
        return Program.from_code(self.code, self.call, stdin=self.stdin)


@dataclass(frozen=True)
class VariableValue:
    """A variable's true and predicted values after a line, as `repr` text."""

    line: int
    name: str
    expected: str
    prediction: str


@dataclass(frozen=True)
class ProbeVerdict:
    """REval's verdict on one answer about one line."""

    task: ProbeTask
    right: bool
    runs: bool | None = None
    """For coverage: whether the line really runs."""


@dataclass(frozen=True)
class Result:
    """What one model predicted for one case."""

    model: str
    dataset: str | None
    """`None` where the file does not say, so that the id alone must find the case."""
    id: str
    predictions: tuple[str, ...]
    """One text for each sample. An empty text is a reply that held no answer. With no text at all,
    the prediction of the output is missing."""
    framework: str = ""
    variables: tuple[VariableValue, ...] = ()
    verdict: bool | None = None
    """The framework's own judgement of the first sample, which then stands."""
    file: str = field(default="", compare=False)
    line: int = field(default=1, compare=False)
    expected: str | None = field(default=None, compare=False)
    """The true output, if the row states it. It guards against an id that means another case."""
    transcript: str | None = field(default=None, compare=False)
    """An address relative to the report, which a wrong prediction links to. No file can set it."""
    task: Task | None = None
    """What was predicted. `None` where the file does not say, so that the predictions must."""
    are_replies: bool = False
    """The `predictions` are whole replies, from which grading takes the answers."""
    replies: tuple[str, ...] = field(default=(), compare=False)
    """The whole replies, once their answers have taken their place in `predictions`."""
    probes: tuple[ProbeVerdict, ...] = ()
    own_verdict: bool | None = field(default=None, compare=False)
    """The framework's judgement where ours stands instead. Differences are counted."""
    format: str | None = field(default=None, compare=False)
    """For messages about another framework's file: `a log of Inspect`."""
    likely_dataset: str | None = field(default=None, compare=False)
    """Decides between data sets that share the id. Unlike `dataset`, it need not be one of them."""

    @property
    def states_something(self) -> bool:
        return bool(self.predictions or self.variables or self.probes)


@dataclass
class Dataset:
    """The cases of one data set, or of several."""

    cases: list[Case] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)


@dataclass
class Results:
    rows: list[Result] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)


def bad_rows_of(dataset: Dataset, results: Results) -> list[BadRow]:
    """A row of a file that serves as both counts once. Many rows of JSON can share one line."""
    named = Counter((row.file, row.line) for row in dataset.bad_rows)
    rows = [*dataset.bad_rows]
    for row in results.bad_rows:
        named[row.file, row.line] -= 1
        if named[row.file, row.line] < 0:
            rows.append(row)
    return rows
