"""Where a trace's steps lie in the control-flow graphs of its program."""

import ast
from functools import cached_property

from exerscope_core.cfg import build_cfg
from exerscope_core.cfg.formats import describe
from exerscope_core.cfg.graph import Cfg, Node
from exerscope_core.program import Program, SourceFile
from exerscope_core.source import lines_of, parse
from exerscope_core.syntax.functions import functions
from exerscope_core.syntax.spans import Span
from exerscope_core.traces.trace import Trace
from remind_core.checks.findings import Finding, Kind


class Anchors:
    def __init__(self, program: Program, trace: Trace) -> None:
        self._program = program
        self._trace = trace

    def graphs(self) -> str:
        """The graphs that the trace passes through, as text for a prompt."""
        return "\n\n".join(
            f"CFG of {cfg.name}{'' if file is self._program.entry else f' in {file.name}'}:\n"
            + describe(cfg)
            for file, cfg in self._visited
        )

    def node_in_words(self, finding: Finding) -> str:
        """The finding's node with the edges that leave it, as `graphs` shows them."""
        for file, cfg in self._visited:
            if file.name == finding.file:
                for row in describe(cfg).split("\n"):
                    if row.startswith(f"line {finding.line}:"):
                        return row
        return f"line {finding.line}"

    def last_step(self) -> int | None:
        """The last step in the entry file, which is where the trace's answer comes from."""
        indexes = reversed(range(len(self._trace.steps)))
        return next((i for i in indexes if not self._trace.steps[i].file and self._node(i)), None)

    def warning(self, kind: Kind, step: int | None, message: str) -> Finding:
        """A warning on a step's node or, for a step that has none, on the code's first line."""
        if step is not None and (found := self._node(step)):
            file, line, span = found[0], found[1].line, found[1].span
        else:
            file, step = self._program.entry, None
            line, span = _first_line(file)
        return Finding(
            kind=kind,
            severity="warning",
            file=file.name,
            line=line,
            range=span,
            step=step,
            message=message,
        )

    def _node(self, index: int) -> tuple[SourceFile, Node] | None:
        step = self._trace.steps[index]
        found = [
            (file, node)
            for file, cfg in self._visited
            if file is self._program.file(step.file)
            for node in cfg.nodes
            if node.kind not in ("entry", "exit")
            and node.line <= (step.line or 0) <= node.span.end_line
        ]
        return max(found, key=lambda place: place[1].line, default=None)

    @cached_property
    def _visited(self) -> list[tuple[SourceFile, Cfg]]:
        visited = []
        for file in self._program.files:
            stepped = {
                step.line
                for step in self._trace.steps
                if step.line and self._program.file(step.file) is file
            }
            tree, lines = parse(file.text, file.name), lines_of(file.text)
            scopes: list[ast.Module | ast.FunctionDef | ast.AsyncFunctionDef] = [
                node
                for node in (function.node for function in functions(tree))
                if not stepped.isdisjoint(range(node.lineno, (node.end_lineno or 0) + 1))
            ]
            if self._program.call is None and file is self._program.entry:
                scopes.insert(0, tree)
            visited += [(file, build_cfg(scope, lines)) for scope in scopes]
        return visited


def _first_line(file: SourceFile) -> tuple[int, Span]:
    numbered = enumerate(lines_of(file.text), 1)
    line, text = next(((n, text) for n, text in numbered if text.strip()), (1, ""))
    return line, Span(line, 0, line, len(text))
