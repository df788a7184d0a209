"""A trace indexed for display: by line, by variable and by loop iteration."""

import ast
from collections import defaultdict
from dataclasses import dataclass

from exerscope_core.program import Program, SourceFile
from exerscope_core.source import parse
from exerscope_core.syntax.functions import functions
from exerscope_core.traces.trace import Step, Trace
from remind_server.lsp.state.function_risks import lines_of_function
from remind_server.lsp.state.snapshot import LineId


@dataclass(frozen=True, slots=True)
class Visit:
    index: int
    line: LineId
    step: Step
    iteration: int | None
    """Of the innermost loop, where the trace leaves no doubt about it."""


class Timeline:
    def __init__(self, program: Program, trace: Trace | None) -> None:
        self._scopes: dict[LineId, LineId] = {}
        self._loops: dict[LineId, range] = {}
        for file in program.files:
            self._read(file, None if file is program.entry else file.name)
        self.visits: dict[int, Visit] = {}
        self.by_line: dict[LineId, list[Visit]] = defaultdict(list)
        self._by_variable: dict[tuple[LineId, str], list[Visit]] = defaultdict(list)
        self._walk(trace.steps if trace else [], program.entry.name)

    def scope(self, line: LineId) -> LineId:
        """Names the function that a line is in."""
        return self._scopes.get(line, (line[0], 0))

    def history(self, line: LineId, variable: str) -> list[Visit]:
        """The steps that set the variable of this name in a line's function."""
        return self._by_variable.get((self.scope(line), variable), [])

    def _read(self, file: SourceFile, name: str | None) -> None:
        # Outer functions and loops come first, so inner ones overwrite them.
        tree = parse(file.text, file.name)
        for function in functions(tree):
            for line in lines_of_function(function):
                self._scopes[name, line] = (name, function.node.lineno)
        for node in ast.walk(tree):
            if isinstance(node, ast.For | ast.AsyncFor | ast.While):
                loop = range(node.lineno, (node.body[-1].end_lineno or node.lineno) + 1)
                self._loops.update({(name, line): loop for line in loop})

    def _walk(self, steps: list[Step], entry: str) -> None:
        counts: dict[LineId, int | None] = {}
        last_in_scope: dict[LineId, int] = {}
        for index, step in enumerate(steps):
            if step.skip or step.line is None:
                counts = dict.fromkeys(counts)
                continue
            line = (None if step.file == entry else step.file, step.line)
            scope = self.scope(line)
            iteration = self._count(line, step, last_in_scope.get(scope), counts)
            last_in_scope[scope] = step.line
            visit = self.visits[index] = Visit(index, line, step, iteration)
            self.by_line[line].append(visit)
            for variable in step.set:
                self._by_variable[scope, variable].append(visit)

    def _count(
        self, line: LineId, step: Step, before: int | None, counts: dict[LineId, int | None]
    ) -> int | None:
        loop = self._loops.get(line)
        if loop is None:
            return None
        header = (line[0], loop.start)
        if line == header:
            done = counts.get(header) if before is not None and before in loop else 0
            counts[header] = None if done is None or step.branch is False else done + 1
        return counts.get(header)
