"""A trace laid out for display: by call, line, variable and loop iteration, and as a path.

It takes every step at its word. Whether a step is right is for the later stages to say.
"""

import ast
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from exerscope_core.cfg.graph import ENTRY, EXIT, Edge, Node
from exerscope_core.program import Program
from exerscope_core.traces.execution import Event
from exerscope_core.traces.trace import Trace
from remind_core.checks.read.frames import as_events
from remind_core.checks.read.routes import shortest
from remind_core.checks.read.statement_index import Scope, StatementIndex
from remind_core.checks.read.visits import Call, Run

_Line = tuple[str | None, int]
"""A file's name, or `None` for the entry file, and a line's number."""


@dataclass(eq=False, slots=True)
class Iteration:
    lines: range
    """The loop's, from its header to the end of its body."""
    number: int | None
    """From 1. `None` once a skip has left some out."""
    outer: "Iteration | None"
    starts: list[int]
    """The steps at which the iterations of this run of the loop start."""

    def with_outer(self) -> Iterator["Iteration"]:
        iteration: Iteration | None = self
        while iteration:
            yield iteration
            iteration = iteration.outer


@dataclass(eq=False, slots=True)
class PlacedStep:
    index: int
    line: _Line
    step: Event
    call: "PlacedCall" = field(repr=False)
    within: Iteration | None
    """The innermost iteration that its own call has under way."""
    iteration: int | None
    """Of the innermost loop, from 1. `None` outside loops, and where the trace does not tell."""
    end: int
    """The index of the last step that its callees take, or else its own."""
    callees: list["PlacedCall"] = field(default_factory=list, repr=False)

    @property
    def completion(self) -> tuple[int, int]:
        """Orders steps by when their values come to be, which is after their callees' values."""
        return self.end, -self.index


@dataclass(eq=False, slots=True)
class PlacedCall:
    """The steps of one `visits.Call`. A generator that resumes has several, of one frame."""

    number: int
    scope: Scope | None
    """`None` for the body of a class, and for code that the program does not have."""
    caller: PlacedStep | None = field(repr=False)
    start: Event
    """The frame's first event, which has its arguments."""
    depth: int = 1
    """How many calls of its function are under way, so more than 1 in recursion."""
    steps: list[PlacedStep] = field(default_factory=list, repr=False)
    is_open: bool = False
    """The trace stops before it ends."""
    resumes: bool = False
    """Its frame has further steps, in a later call."""

    def with_callers(self) -> Iterator["PlacedCall"]:
        call: PlacedCall | None = self
        while call:
            yield call
            call = call.caller.call if call.caller else None


@dataclass
class GraphPath:
    """The way that a trace takes through the graph of one scope, call after call."""

    nodes: list[int] = field(default_factory=list)
    edges: set[Edge] = field(default_factory=set)
    node_of_step: dict[int, int] = field(default_factory=dict)


class Timeline:
    def __init__(self, program: Program, trace: Trace | None) -> None:
        self.code = StatementIndex(program)
        self.trace = trace or Trace()
        listed = {n: step for n, step in enumerate(self.trace.steps) if step.line and not step.skip}
        self.skips = [n for n in range(len(self.trace.steps)) if n not in listed]
        recorded = [step for step in listed.values() if isinstance(step, Event)]
        self.is_recorded = len(recorded) == len(listed)
        """Whether the steps really happened. Otherwise someone wrote them, as a model does."""
        self.steps: dict[int, PlacedStep] = {}
        """By index. A skip has none."""
        self.calls: list[PlacedCall] = []
        self.frames: dict[int, list[PlacedCall]] = defaultdict(list)
        self.by_line: dict[_Line, list[PlacedStep]] = defaultdict(list)
        self.loop_runs: list[list[int]] = []
        """For each time that a loop runs: the steps at which its iterations start."""
        self._scope_of = cache(self._find_scope)
        self._iterations: dict[int, Iteration | None] = {}
        events = recorded if self.is_recorded else as_events(self.code, listed.values())
        self._place(Run(self.code, events, complete=not self.is_cut), [*listed])

    @property
    def is_cut(self) -> bool:
        """Whether the trace stops before the call does."""
        return bool(self.skips) and self.skips[-1] == len(self.trace.steps) - 1

    def skips_between(self, first: int, last: int | None = None) -> bool:
        """Whether steps are left out after one step and before another, or before the end."""
        following = bisect_right(self.skips, first)
        return following < len(self.skips) and (last is None or self.skips[following] < last)

    def raised(self, placed: PlacedStep) -> str | None:
        """The exception that a step raises. A written trace tells only of its last step."""
        is_last = not self.is_recorded and placed.index == len(self.trace.steps) - 1
        return self.trace.raises if is_last else placed.step.raised

    def node(self, index: int) -> tuple[Scope, Node] | None:
        """The first node on a step's line, unless that line runs before the call."""
        if placed := self.steps.get(index):
            file, line = self.code.file(placed.line[0]), placed.line[1]
            for scope in self.code.scopes:
                if scope.file is file and not scope.is_setup and line in scope.nodes_on_line:
                    return scope, scope.cfg.nodes[scope.nodes_on_line[line][0]]
        return None

    def scopes_entered(self) -> list[Scope]:
        """A script's top level and each function with a step in it, in the source's order."""
        stepped = {(self.code.file(name), line) for name, line in self.by_line}
        return [
            scope
            for file in self.code.program.files
            for scope in sorted(self.code.scopes, key=lambda scope: scope.lines.start)
            if scope.file is file and not scope.is_setup
            if scope.is_module or any((file, line) in stepped for line in scope.lines)
        ]

    def path(self, scope: Scope) -> GraphPath:
        """For a scope of the entry file. Steps that no edges join are drawn with none."""
        path, trace = GraphPath(), self.trace
        has_ending = (trace.output, trace.raises, trace.stdout) != (None, None, None)
        for calls in self.frames.values():
            if calls[0].scope is not scope:
                continue
            path.nodes.append(ENTRY)
            last, branch = -1 if calls[0].number == 0 else calls[0].steps[0].index, None
            for placed in (placed for call in calls for placed in call.steps):
                if placed.line[0] is None and (goals := scope.nodes_on_line.get(placed.line[1])):
                    is_joined = not self.skips_between(last, placed.index)
                    _extend(path, scope, goals, branch, is_joined=is_joined)
                    path.node_of_step[placed.index] = path.nodes[-1]
                    last, branch = placed.index, placed.step.branch
            if has_ending:
                # No edge stands for an exception that a statement does not spell out.
                is_spelt_out = scope.cfg.nodes[path.nodes[-1]].kind in ("raise", "assert")
                leaves = is_spelt_out or not self.raised(calls[-1].steps[-1])
                _extend(path, scope, (EXIT,), branch, is_joined=leaves and not calls[-1].is_open)
        return path

    def _place(self, run: Run, indexes: list[int]) -> None:
        owners = {event: visit.call for visit in run.visits for event in visit.events}
        placed_calls: dict[Call, PlacedCall] = {}
        entry, previous = self.code.program.entry.name, -1
        for position, (index, event) in enumerate(zip(indexes, run.events, strict=True)):
            after_skip, previous = index != previous + 1, index
            if after_skip:
                self._iterations = {n: _uncounted(each) for n, each in self._iterations.items()}
            owner = owners[position]
            if (call := placed_calls.get(owner)) is None:
                outer = placed_calls.get(owner.caller.call) if owner.caller else None
                call = placed_calls[owner] = self._add_call(event, outer, is_open=owner.is_open)
            line = (None if event.file == entry else event.file, event.line or 0)
            loop = call.scope.loop_lines.get(line[1]) if call.scope else None
            within = self._iteration(index, event, loop, after_skip=after_skip)
            number = within.number if within and within.lines == loop else None
            placed = self.steps[index] = PlacedStep(index, line, event, call, within, number, index)
            call.steps.append(placed)
            self.by_line[line].append(placed)
        for call in reversed(self.calls):
            if call.caller:
                call.caller.end = max(call.caller.end, call.steps[-1].end)

    def _add_call(self, event: Event, outer: PlacedCall | None, *, is_open: bool) -> PlacedCall:
        earlier = self.frames[event.frame]
        scope = self._scope_of(event.file, event.line or 0, event.function)
        caller, start = outer.steps[-1] if outer else None, earlier[0].start if earlier else event
        call = PlacedCall(len(self.calls), scope, caller, start, is_open=is_open)
        if outer:
            same = (each.depth for each in outer.with_callers() if scope and each.scope is scope)
            call.depth += next(same, 0)
            outer.steps[-1].callees.append(call)
        if earlier:
            earlier[-1].resumes = True
        earlier.append(call)
        self.calls.append(call)
        return call

    def _find_scope(self, name: str | None, line: int, function: str) -> Scope | None:
        file, short = self.code.file(name), function.rpartition(".")[2]
        found = (
            scope
            for scope in reversed(self.code.scopes)
            if scope.file is file and scope.cfg.name == short
            if scope.is_module or line in scope.lines
        )
        return next(found, None)

    def _iteration(
        self, index: int, event: Event, loop: range | None, *, after_skip: bool
    ) -> Iteration | None:
        """Each frame counts for itself, so a recursive call leaves its caller's numbers alone."""
        within = self._iterations.get(event.frame)
        while within and event.line not in within.lines:
            within = within.outer
        # The body of a loop may share the header's line, and then has no branch.
        if loop and event.line == loop.start and not (self.is_recorded and event.branch is None):
            last = within if within and within.lines == loop else None
            within = last.outer if last else within
            if event.branch is not False and last:
                within = replace(last, number=last.number and last.number + 1)
                within.starts.append(index)
            elif event.branch is not False:
                within = Iteration(loop, None if after_skip else 1, within, [index])
                self.loop_runs.append(within.starts)
        self._iterations[event.frame] = within
        return within


def _uncounted(iteration: Iteration | None) -> Iteration | None:
    return iteration and replace(iteration, number=None, outer=_uncounted(iteration.outer))


def _extend(
    path: GraphPath, scope: Scope, goals: tuple[int, ...], branch: bool | None, *, is_joined: bool
) -> None:
    """Edges are drawn only through nodes that need no step, such as `try` and `pass`."""
    way = shortest(scope, path.nodes[-1], goals, branch) if is_joined else None
    edges = way.edges if way else ()
    passed = (scope.statements.get(edge.target) for edge in edges[:-1])
    if any(statement and not isinstance(statement.head.syntax, ast.Pass) for statement in passed):
        edges = ()
    path.edges.update(edges)
    path.nodes += [edge.target for edge in edges] or goals[:1]
