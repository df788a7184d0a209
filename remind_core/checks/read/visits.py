"""Reads an execution into a tree of calls and visits. A visit is one run of a statement."""

import sys
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from exerscope_core.traces.execution import Event
from exerscope_core.traces.library_values import compare_data
from remind_core.checks.read.names import class_names
from remind_core.checks.read.statement_index import Scope, Statement, StatementIndex

_NEVER = sys.maxsize
_IMMUTABLE_STARTS = (*"'\"-0123456789", "b'", "True", "False", "None")


@dataclass(eq=False, slots=True)
class Visit:
    """One run of a statement. Statements that share a line make one visit of several events."""

    index: int
    call: "Call" = field(repr=False)
    position: int
    """Its index among the visits of its call, as `index` is among those of the whole run."""
    statement: Statement | None
    events: list[int]
    number: int = 0
    """How many events its line had before."""
    branch: bool | None = None
    raised: str | None = None
    assumed: bool = False
    is_opaque: bool = False
    """It used something unknown, so it may have raised or run code that has no events."""
    iteration: int | None = None
    """The iteration of the innermost loop, from 1. A header counts for its own loop."""
    callees: list["Call"] = field(default_factory=list, repr=False)

    @property
    def is_finished(self) -> bool:
        return not (self.call.is_open and self is self.call.visits[-1])

    @property
    def scope(self) -> Scope | None:
        return self.statement.scope if self.statement else None

    @property
    def must_be_listed(self) -> bool:
        return self.statement is not None and not self.statement.is_optional

    def next_in_call(self, count: int) -> list["Visit"]:
        return self.call.visits[self.position + 1 : self.position + 1 + count]

    def with_callers(self) -> Iterator["Visit"]:
        """This visit and those that wait for it, the innermost first."""
        visit: Visit | None = self
        while visit:
            yield visit
            visit = visit.call.caller

    def covers(self, other: "Visit") -> bool:
        """Whether `other` is this visit, or one that it made through its callees."""
        last = self.callees[-1].last_index if self.callees else self.index
        return self.index <= other.index <= last


@dataclass(eq=False, slots=True)
class Call:
    """A frame's visits. A generator makes a new call when it resumes after others have run."""

    frame: int
    depth: int
    caller: Visit | None
    level: int = 0
    visits: list[Visit] = field(default_factory=list)
    by_statement: dict[Statement, list[int]] = field(default_factory=dict)
    """The positions of each statement's visits."""
    due_before: list[int] = field(default_factory=lambda: [0])
    """For each position: how many visits before it a trace ought to list."""
    iteration_ends: list[int] = field(default_factory=list)
    """For each position: the earliest end of a loop iteration that starts there or later."""
    last_index: int = 0
    """The index of the last visit that it or its callees made."""
    is_open: bool = False
    """The events stop before it ends."""

    def next_visit(self, statement: Statement, after: int) -> Visit | None:
        positions = self.by_statement.get(statement, [])
        found = bisect_right(positions, after)
        return self.visits[positions[found]] if found < len(positions) else None


class Run:
    """What really happened. `start` stands for the moment before the first visit."""

    def __init__(self, code: StatementIndex, events: list[Event], *, complete: bool) -> None:
        self.events = events
        self.complete = complete
        self._code = code
        root = Call(frame=-1, depth=-_NEVER, caller=None, is_open=not complete)
        self.start = Visit(0, root, 0, None, [])
        root.visits.append(self.start)
        root.due_before.append(0)
        self.visits = [self.start]
        self.by_statement: dict[Statement, list[int]] = defaultdict(list)
        self.callers: set[Statement | None] = set()
        self._history: dict[tuple[int, str], tuple[list[int], list[str | None]]] = {}
        self.unsure: Mapping[int, Container[str]] = {}
        """By event: the variables whose values after it rest on a condition."""
        self._loops: dict[int, list[Visit]] = defaultdict(list)
        for call in self._read(code, root):
            _index_iterations(call)
        self.opaque = [visit for visit in self.visits if visit.is_opaque]

    @cached_property
    def own_classes(self) -> set[str]:
        return class_names(self._code.program)

    def value(self, frame: int, name: str, event: int) -> str | None:
        """A variable's text once an event has ended, or `None` if that is not known."""
        if self.unsure and name.partition(".")[0] in self.unsure.get(event, ()):
            return None
        moments, texts = self._history.get((frame, name), ([], []))
        found = bisect_right(moments, event)
        return texts[found - 1] if found else None

    def value_before(self, visit: Visit, name: str) -> str | None:
        return self.value(visit.call.frame, name, visit.events[0] - 1)

    def near(self, visit: Visit) -> list[Visit]:
        """The visits that are under way at this one, and the next to start."""
        return [*visit.with_callers(), *self.visits[visit.index + 1 : visit.index + 2]]

    def differ(self, claimed: str, expected: str) -> bool:
        """Whether two texts provably show different values."""
        return compare_data(claimed, expected, self.own_classes) is False

    def _read(self, code: StatementIndex, root: Call) -> list[Call]:
        calls, stack = [root], [root]
        numbers: Counter[tuple[str | None, int | None]] = Counter()
        for index, event in enumerate(self.events):
            while stack[-1].depth >= event.depth and stack[-1].frame != event.frame:
                stack.pop().last_index = len(self.visits) - 1
            if stack[-1].frame != event.frame:
                caller = stack[-1].visits[-1]
                stack.append(Call(event.frame, event.depth, caller, len(stack)))
                caller.callees.append(stack[-1])
                calls.append(stack[-1])
                self.callers.add(caller.statement)
            visit = self._visit(stack[-1], _statement(code, event), event)
            if not visit.events:
                visit.number = numbers[event.file, event.line]
            numbers[event.file, event.line] += 1
            visit.events.append(index)
            visit.raised = event.raised
            visit.assumed |= event.assumed
            visit.is_opaque |= event.assumed or event.opaque
            self._remember(index, event)
        for call in stack:
            call.last_index = len(self.visits) - 1
            call.is_open = not self.complete
        return calls

    def _visit(self, call: Call, statement: Statement | None, event: Event) -> Visit:
        last = call.visits[-1] if call.visits else None
        if last and statement and last.statement is statement and len(statement.nodes) > 1:
            return last
        visit = Visit(len(self.visits), call, len(call.visits), statement, [])
        self.visits.append(visit)
        call.visits.append(visit)
        call.due_before.append(call.due_before[-1] + visit.must_be_listed)
        if statement:
            self.by_statement[statement].append(visit.index)
            call.by_statement.setdefault(statement, []).append(visit.position)
            visit.branch = event.branch if statement.is_decision else None
            self._count_iteration(visit, statement)
        return visit

    def _count_iteration(self, visit: Visit, statement: Statement) -> None:
        headers = self._loops[visit.call.frame]
        while headers and headers[-1].statement not in (statement, statement.loop):
            headers.pop()
        if statement.is_loop:
            again = headers and headers[-1].statement is statement
            visit.iteration = 1 + ((headers.pop().iteration or 0) if again else 0)
            headers.append(visit)
        else:
            visit.iteration = headers[-1].iteration if headers else None

    def _remember(self, index: int, event: Event) -> None:
        unknown = dict.fromkeys(event.unknown)
        for moment, values in ((index - 1, event.arguments), (index, event.set), (index, unknown)):
            for name, text in values.items():
                moments, texts = self._history.setdefault((event.frame, name), ([], []))
                moments.append(moment)
                texts.append(text)


def is_immutable(text: str | None) -> bool:
    """Whether the text shows a value that no call can change."""
    return text is not None and text.startswith(_IMMUTABLE_STARTS)


def _statement(code: StatementIndex, event: Event) -> Statement | None:
    statement = code.statement(event.file, event.line)
    if statement is None or statement.scope.is_setup:
        return None
    if statement.shares_def_line and not event.function.endswith(statement.scope.cfg.name):
        return None  # The definition, not the body.
    return statement


def _index_iterations(call: Call) -> None:
    """An iteration counts if it ends within the call, and holds something that a trace lists."""
    ends = [_NEVER] * (len(call.visits) + 1)
    running: list[tuple[Statement, int]] = []

    def close(end: int) -> None:
        start = running.pop()[1]
        if call.due_before[end] > call.due_before[start]:
            ends[start] = end

    for visit in call.visits:
        if statement := visit.statement:
            while running and not running[-1][0].holds(statement):
                close(visit.position)
            if statement.is_loop and visit.branch is not False:
                running.append((statement, visit.position))
    while running and not call.is_open:
        close(len(call.visits))
    for position in reversed(range(len(call.visits))):
        ends[position] = min(ends[position], ends[position + 1])
    call.iteration_ends = ends
