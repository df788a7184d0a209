"""Which of a trace's values the editor shows: all, or those of one call or one iteration."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from remind_core.checks.read.statement_index import Scope, Statement
from remind_core.checks.read.timeline import Iteration, PlacedCall, PlacedStep, Timeline
from remind_server.call_tree import CallTree

NOT_KNOWN = "?"


@dataclass(frozen=True, slots=True)
class Value:
    """A value that a variable takes."""

    text: str
    call: PlacedCall
    step: PlacedStep | None
    """`None` for an argument."""

    @property
    def completion(self) -> tuple[int, int]:
        return self.step.completion if self.step else (self.call.steps[0].index - 1, 1)


class ShownValues:
    """With a `call`, its function shows that call alone, and other functions its kin."""

    def __init__(
        self, timeline: Timeline, call: PlacedCall | None = None, within: Iteration | None = None
    ) -> None:
        self.timeline, self.tree = timeline, CallTree(timeline)
        self.call, self.within = call, within

    @property
    def label(self) -> str | None:
        """`fact(n=2), depth 2, iteration 3`."""
        if self.call is None:
            return None
        parts = [self.tree.label(self.call)]
        parts += [f"depth {self.call.depth}"] * (self.call.depth > 1)
        numbers = [str(each.number or NOT_KNOWN) for each in reversed(self._iterations)]
        return ", ".join(parts + [f"iteration {' › '.join(numbers)}"] * bool(numbers))

    @cached_property
    def by_line(self) -> dict[tuple[str | None, int], list[PlacedStep]]:
        """The steps that are shown, in the order in which their values come to be."""
        shown = {
            line: sorted(filter(self._shows, steps), key=lambda placed: placed.completion)
            for line, steps in self.timeline.by_line.items()
        }
        return {line: steps for line, steps in shown.items() if steps}

    @cached_property
    def scopes(self) -> list[Scope]:
        """The functions that the trace enters."""
        return list(dict.fromkeys(call.scope for call in self.timeline.calls if call.scope))

    def history(self, scope: Scope | None, name: str) -> list[Value]:
        """A variable's values. Those of an iteration start with the one that it comes in with."""
        values: list[Value] = []
        for frame, calls in self.timeline.frames.items():
            if calls[0].scope is scope and (self.call is None or frame in self._frames):
                values += self._in_frame(calls, name)
        if self.call and self.within and scope is self.call.scope:
            steps = [each for each in self._own_steps if self.within in _iterations(each)]
            first, last = steps[0].index, steps[-1].end
            before = [value for value in values if value.completion[0] < first]
            values = before[-1:] + [v for v in values if first <= v.completion[0] <= last]
        return sorted(values, key=lambda value: value.completion)

    def may_go_on(self, last: int) -> bool:
        """Whether steps that the trace leaves out may give values after the step at this index."""
        if not self.timeline.skips_between(last):
            return False
        if self.call and self.timeline.is_recorded:
            is_last = self.within is None or self.within in _iterations(self._own_steps[-1])
            return self.timeline.frames[self.call.start.frame][-1].is_open and is_last
        return True

    def not_run(self, scope: Scope) -> Iterator[Statement]:
        """Nothing if steps are left out, since any statement might be among them."""
        if self.timeline.skips:
            return
        code = self.timeline.code
        lines = self.by_line if self.call and scope is self.call.scope else self.timeline.by_line
        ran = {code.statement(*line) for line in lines}
        for statement in dict.fromkeys(scope.statements.values()):
            if statement not in ran and (self.timeline.is_recorded or not statement.is_optional):
                yield statement

    def _in_frame(self, calls: list[PlacedCall], name: str) -> list[Value]:
        argument = self.tree.arguments(calls[0]).get(name)
        values = [Value(argument, calls[0], None)] if argument else []
        for placed in (placed for call in calls for placed in call.steps):
            if name in placed.step.set or (values and name in placed.step.unknown):
                values.append(Value(placed.step.set.get(name, NOT_KNOWN), placed.call, placed))
        return values

    def _shows(self, placed: PlacedStep) -> bool:
        if self.call is None:
            return True
        if placed.step.frame != self.call.start.frame:
            return placed.step.frame in self._frames
        chosen = (each for each in self._iterations if placed.line[1] in each.lines)
        return all(each in _iterations(placed) for each in chosen)

    @cached_property
    def _iterations(self) -> list[Iteration]:
        return list(self.within.with_outer()) if self.within else []

    @cached_property
    def _own_steps(self) -> list[PlacedStep]:
        calls = self.timeline.frames[self.call.start.frame] if self.call else []
        return [placed for call in calls for placed in call.steps]

    @cached_property
    def _frames(self) -> set[int]:
        """The chosen call's frame, the nearest caller in each other function, and its callees."""
        callers = list(self.call.with_callers()) if self.call else []
        nearest = {call.scope: call.start.frame for call in reversed(callers)}
        frames = set(nearest.values())
        pending = [c for placed in self._own_steps if self._shows(placed) for c in placed.callees]
        while pending:
            callee = pending.pop()
            if callee.scope not in nearest:
                frames.add(callee.start.frame)
                pending += [inner for placed in callee.steps for inner in placed.callees]
        return frames


def _iterations(placed: PlacedStep) -> list[Iteration]:
    return list(placed.within.with_outer()) if placed.within else []
