"""The result of exploring a function."""

from dataclasses import dataclass, field
from typing import Any

from remind_core.examples.explore.goals import Goal, covered_by, lines_without
from remind_core.examples.search.answers import Evaluated

JSON_VERSION = 1


@dataclass
class Exploration:
    file: str
    """The path from the workspace's root."""
    function: str
    goals: set[Goal]
    reach: int | None = None
    """The line that was asked for. If there are `calls`, the first reaches it."""
    calls: list[Evaluated] = field(default_factory=list)
    tried: int = 0
    notes: list[str] = field(default_factory=list)
    """Sentences. If there is no call, the first says why."""
    cancelled: bool = False

    @property
    def covered(self) -> set[Goal]:
        return self.goals & set[Goal]().union(*(covered_by(one.execution) for one in self.calls))

    @property
    def uncovered_lines(self) -> list[int]:
        return lines_without(self.goals, self.covered)

    @property
    def branches(self) -> list[Goal]:
        return sorted(goal for goal in self.goals if goal[1] is not None)

    @property
    def uncovered_branches(self) -> list[Goal]:
        covered = self.covered
        return [goal for goal in self.branches if goal not in covered]

    def lines_of(self, call: Evaluated) -> list[int]:
        """The lines of the function that one of the calls carries out."""
        return sorted({line for line, _ in self.goals & covered_by(call.execution)})

    def as_json(self) -> dict[str, Any]:
        return {
            "version": JSON_VERSION,
            "file": self.file,
            "function": self.function,
            "reach": self.reach,
            "calls": [
                {"call": one.call, **one.as_json(), "lines": self.lines_of(one)}
                for one in self.calls
            ],
            "uncovered_lines": self.uncovered_lines,
            "branches": len(self.branches),
            "uncovered_branches": [
                {"line": line, "branch": way} for line, way in self.uncovered_branches
            ],
            "calls_tried": self.tried,
            "notes": self.notes,
            "cancelled": self.cancelled,
        }
