"""A trace laid on the graph for display: by line, by variable, by loop iteration and as a path.

It takes every step at its word. Whether a step is right is for the later stages to say.
"""

import ast
from collections import defaultdict
from dataclasses import dataclass, field

from exerscope_core.cfg.graph import ENTRY, EXIT, Edge, Node
from exerscope_core.program import Program
from exerscope_core.traces.trace import Step, Trace
from remind_core.checks.read.routes import shortest
from remind_core.checks.read.statement_index import Scope, StatementIndex

_Line = tuple[str | None, int]
"""A file's name, or `None` for the entry file, and a line's number."""


@dataclass(frozen=True, slots=True)
class PlacedStep:
    index: int
    line: _Line
    step: Step
    iteration: int | None
    """Of the innermost loop, from 1. `None` outside loops, and where the trace does not tell."""


@dataclass
class GraphPath:
    """The way that a trace takes through the graph of one scope."""

    nodes: list[int] = field(default_factory=list)
    edges: set[Edge] = field(default_factory=set)
    node_of_step: dict[int, int] = field(default_factory=dict)


class Timeline:
    def __init__(self, program: Program, trace: Trace | None) -> None:
        self.code = StatementIndex(program)
        self._trace = trace or Trace()
        self.steps: dict[int, PlacedStep] = {}
        """By index. A skip has none."""
        self.by_line: dict[_Line, list[PlacedStep]] = defaultdict(list)
        self.loop_runs: list[list[int]] = []
        """For each time that a loop runs: the steps at which its iterations start."""
        self._by_variable: dict[tuple[Scope | None, str], list[PlacedStep]] = defaultdict(list)
        self._counts: dict[_Line, int | None] = {}
        self._running: dict[_Line, list[int]] = {}
        last_lines: dict[Scope | None, int] = {}
        for index, step in enumerate(self._trace.steps):
            if step.skip or step.line is None:
                self._counts = dict.fromkeys(self._counts)
                continue
            line = (None if step.file == program.entry.name else step.file, step.line)
            scope = self.code.scope_at(*line)
            loop = scope.loop_lines.get(step.line) if scope else None
            if loop and step.line == loop.start:
                self._pass_header(index, line, comes_round=last_lines.get(scope, 0) in loop)
            last_lines[scope] = step.line
            iteration = self._counts.get((line[0], loop.start)) if loop else None
            placed = self.steps[index] = PlacedStep(index, line, step, iteration)
            self.by_line[line].append(placed)
            for variable in step.set:
                self._by_variable[scope, variable].append(placed)

    def history(self, line: _Line, variable: str) -> list[PlacedStep]:
        """The steps that set the variable of this name in a line's function."""
        return self._by_variable.get((self.code.scope_at(*line), variable), [])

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
        trace = self._trace
        if not trace.steps:
            return GraphPath()
        path = GraphPath([ENTRY])
        is_joined, branch = True, None
        for index in range(len(trace.steps)):
            if (placed := self.steps.get(index)) is None:
                is_joined = False
            elif placed.line[0] is None and (goals := scope.nodes_on_line.get(placed.line[1])):
                _extend(path, scope, goals, branch, is_joined=is_joined)
                path.node_of_step[index] = path.nodes[-1]
                is_joined, branch = True, placed.step.branch
        if (trace.output, trace.raises, trace.stdout) != (None, None, None):
            _extend(path, scope, (EXIT,), branch, is_joined=is_joined)
        return path

    def _pass_header(self, index: int, header: _Line, *, comes_round: bool) -> None:
        runs_out = self._trace.steps[index].branch is False
        done = self._counts.get(header) if comes_round else 0
        self._counts[header] = None if done is None or runs_out else done + 1
        if runs_out:
            self._running.pop(header, None)
        elif comes_round and header in self._running:
            self._running[header].append(index)
        else:
            self._running[header] = [index]
            self.loop_runs.append(self._running[header])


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
