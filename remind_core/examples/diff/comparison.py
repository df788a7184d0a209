"""The result of comparing the working tree with a revision."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from exerscope_core.traces.execution import Condition
from remind_core.examples.diff.differences import Aspect, Parting, place_of
from remind_core.examples.diff.edits import FileLine
from remind_core.examples.search.answers import Evaluated

JSON_VERSION = 1

Verdict = Literal["differs", "no-difference-found", "undecided"]


@dataclass(frozen=True)
class Difference:
    before: Evaluated
    """Its program has the old text of the files. The folder that it names no longer exists."""
    after: Evaluated
    aspects: list[Aspect]
    parting: Parting | None
    changed_line: FileLine
    """In the working tree: the changed line that most likely made the difference."""

    @property
    def call(self) -> str:
        return self.after.call

    @property
    def conditions(self) -> list[Condition]:
        """Those of either answer."""
        both = (*self.before.execution.conditions, *self.after.execution.conditions)
        return [*{condition.text: condition for condition in both}.values()]

    def as_json(self, *, with_traces: bool) -> dict[str, Any]:
        parting = self.parting and {
            "before": _step(self.before, self.parting.before),
            "after": _step(self.after, self.parting.after),
        }
        return {
            "call": self.call,
            "before": self.before.as_json(with_trace=with_traces),
            "after": self.after.as_json(with_trace=with_traces),
            "differs_in": self.aspects,
            "conditions": [condition.model_dump() for condition in self.conditions],
            "parting": parting,
            "changed_line": self.changed_line._asdict(),
        }


def _step(side: Evaluated, index: int | None) -> dict[str, Any] | None:
    if index is None:
        return None
    event = side.execution.events[index]
    shown = {name: getattr(event, name) for name in ("set", "branch", "returned", "raised")}
    return {
        "step": index + 1,
        **place_of(event, side)._asdict(),
        "code": side.code_at(index),
        **shown,
    }


@dataclass
class FunctionComparison:
    file: str
    """The path from `root`, as are those of its lines."""
    root: Path
    """The file's workspace."""
    function: str
    line: int
    verdict: Verdict = "undecided"
    difference: Difference | None = None
    reason: str | None = None
    """If undecided: one or two sentences."""
    calls: int = 0
    """On how many calls both versions gave an answer."""
    unreached: list[FileLine] = field(default_factory=list)
    """The changed lines that none of those calls passed."""
    notes: list[str] = field(default_factory=list)


@dataclass
class Comparison:
    base: str
    top: Path
    """The top of the repository."""
    functions: list[FunctionComparison] = field(default_factory=list)
    added: list[tuple[str, str]] = field(default_factory=list)
    """Each with its file's path from `top`."""
    removed: list[tuple[str, str]] = field(default_factory=list)
    renamed: list[tuple[tuple[str, str], tuple[str, str]]] = field(default_factory=list)
    """The old name and the new, also of a function that moved to another file."""
    cancelled: bool = False

    @property
    def differs(self) -> bool:
        return any(one.difference for one in self.functions)

    def path(self, function: FunctionComparison, file: str) -> str:
        """A file of a function's workspace, by its path from the top of the repository."""
        whole = function.root / file
        return whole.relative_to(self.top).as_posix() if whole.is_relative_to(self.top) else file

    def as_json(self, *, with_traces: bool = False) -> dict[str, Any]:
        return {
            "version": JSON_VERSION,
            "base": self.base,
            "functions": [self._function(one, with_traces) for one in self.functions],
            "added": [*map(_name, self.added)],
            "removed": [*map(_name, self.removed)],
            "renamed": [{"before": _name(old), "after": _name(new)} for old, new in self.renamed],
            "cancelled": self.cancelled,
        }

    def _function(self, one: FunctionComparison, with_traces: bool) -> dict[str, Any]:
        return {
            "file": self.path(one, one.file),
            "workspace": self.path(one, "."),
            "function": one.function,
            "line": one.line,
            "verdict": one.verdict,
            **(one.difference.as_json(with_traces=with_traces) if one.difference else {}),
            "reason": one.reason,
            "calls_compared": one.calls,
            "unreached_lines": [place._asdict() for place in one.unreached],
            "notes": one.notes,
        }


def _name(name: tuple[str, str]) -> dict[str, str]:
    return {"file": name[0], "function": name[1]}
