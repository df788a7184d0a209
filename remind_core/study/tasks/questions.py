"""One thing that a model is asked about one case."""

from dataclasses import dataclass
from typing import Literal, get_args

from exerscope_core.datasets.frameworks.reval import Probe
from exerscope_core.datasets.records import PROBE_TASKS, Case
from exerscope_core.source import lines_of

Task = Literal["output", "input", "coverage", "state", "path"]
TASKS: tuple[Task, ...] = get_args(Task)
CONSISTENCY_TASKS: tuple[Task, ...] = (*PROBE_TASKS, "output")
"""In REval's order, in which each is taken to need those before it."""

NO_LINE = -1
"""The next line after one that is never executed, or that is the last to be."""
NIL = "Nil"
"""The value of a variable after a line that is never executed."""


@dataclass(frozen=True)
class Truth:
    """What a real run did at a probe."""

    covered: bool
    next_lines: tuple[int, ...]
    values: tuple[str, ...] | None
    """After each visit, as `repr` text. `None` if the tracer could not show one of them whole."""


@dataclass(frozen=True)
class Question:
    task: Task
    case: Case
    probe: Probe | None = None
    truth: Truth | None = None

    def statement(self, line: int) -> str:
        return lines_of(self.case.code)[line - 1].strip()

    @property
    def expected(self) -> list[str]:
        """In words. Any one of them is right."""
        if self.truth is None:
            return [self.case.expected]
        if self.task == "coverage":
            return ["YES" if self.truth.covered else "NO"]
        if self.task == "state":
            return list(self.truth.values or [NIL])
        lines = self.truth.next_lines
        return [str(n) if n == NO_LINE else f"{n} | {self.statement(n)}" for n in lines]
