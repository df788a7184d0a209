"""Builds a graph: one handler for each kind of statement, which returns its open exits."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from exerscope_core.cfg.graph import ENTRY, EXIT, Cfg, Edge, EdgeKind, Node
from exerscope_core.cfg.headers import calls, make_node, may_raise
from exerscope_core.syntax.spans import Span

Scope = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
_Exits = list[Edge]
"""Edges whose target is not known yet."""

_JUMP_REASONS: dict[EdgeKind, str] = {
    "break": "`break` leaves the loop",
    "continue": "`continue` goes back to the loop's header",
    "return": "the function returns",
    "raise": "an exception is raised",
    "exception": "an exception is raised",
}
_STOPS: dict[str, tuple[EdgeKind, ...]] = {
    "loop": ("break", "continue"),
    "except": ("raise", "exception"),
    "finally": tuple(_JUMP_REASONS),
}


@dataclass
class _Block:
    """An enclosing statement, and the jumps that it has stopped so far."""

    kind: Literal["loop", "except", "finally", "with"]
    jumps: _Exits = field(default_factory=list)


def build_cfg(node: Scope, lines: Sequence[str]) -> Cfg:
    """The graph of a function, a class body or a module. A nested definition is one node."""
    return _Builder(node, lines).build()


class _Builder:
    def __init__(self, scope: Scope, lines: Sequence[str]) -> None:
        self._scope = scope
        self._lines = lines
        self._name = getattr(scope, "name", "<module>")
        first, last = getattr(scope, "lineno", 1), getattr(scope, "end_lineno", len(lines))
        self._nodes = [
            Node(ENTRY, "entry", first, Span(first, 0, first, 0), "entry", scope),
            Node(EXIT, "exit", last, Span(last, 0, last, 0), "exit", scope),
        ]
        self._edges: list[Edge] = []
        self._blocks: list[_Block] = []

    def build(self) -> Cfg:
        self._join(self._body(self._scope.body, [_exit(ENTRY, "next", "the code starts")]), EXIT)
        if isinstance(self._scope, ast.FunctionDef | ast.AsyncFunctionDef):
            self._edges += [
                Edge(node.id, ENTRY, "recursion", f"`{self._name}` calls itself", implicit=True)
                for node in self._nodes[EXIT + 1 :]
                if calls(node, self._name, self._lines)
            ]
        return Cfg(self._name, self._nodes, sorted(self._edges, key=lambda edge: edge.source))

    def _body(self, statements: list[ast.stmt], exits: _Exits) -> _Exits:
        for statement in statements:
            exits = self._statement(statement, self._add(statement, exits))
        return exits

    def _statement(self, statement: ast.stmt, node: Node) -> _Exits:
        match statement:
            case ast.If():
                return self._if(statement, node)
            case ast.While() | ast.For() | ast.AsyncFor():
                return self._loop(statement, node)
            case ast.Try() | ast.TryStar():
                return self._try(statement, node)
            case ast.With() | ast.AsyncWith():
                return self._with(statement, node)
            case ast.Match():
                return self._match(statement, node)
            case ast.Assert():
                self._jump(_exit(node.id, "raise", "the assertion fails", branch=False))
                return [_branch(node, True, "the assertion holds")]
        match node.kind:
            case "return" | "raise" | "break" | "continue" as kind:
                self._jump(_exit(node.id, kind, _JUMP_REASONS[kind]))
                return []
        return [_exit(node.id, "next", "it is resumed" if node.suspends else "the statement ends")]

    def _if(self, statement: ast.If, node: Node) -> _Exits:
        exits: _Exits = []
        while True:  # Not by recursion: a chain of `elif` nests as deeply as it is long.
            exits += self._body(statement.body, [_branch(node, True)])
            match statement.orelse:
                case [ast.If() as statement]:
                    node = self._add(statement, [_branch(node, False)])
                case rest:
                    return exits + self._body(rest, [_branch(node, False)])

    def _loop(self, statement: ast.While | ast.For | ast.AsyncFor, node: Node) -> _Exits:
        if isinstance(statement, ast.While):
            enter, leave = _branch(node, True), [_branch(node, False)]
            if isinstance(statement.test, ast.Constant) and statement.test.value:
                leave = []
        else:
            enter = _branch(node, True, "the loop has another item")
            leave = [_branch(node, False, "the loop has no more items")]
        exits, jumps = self._inside(_Block("loop"), statement.body, [enter])
        self._join(exits + [jump for jump in jumps if jump.kind == "continue"], node.id)
        breaks = [jump for jump in jumps if jump.kind == "break"]
        return self._body(statement.orelse, leave) + breaks

    def _match(self, statement: ast.Match, node: Node) -> _Exits:
        exits: _Exits = []
        unmatched = [_exit(node.id, "next", "the first case is tried")]
        for case in statement.cases:
            test = self._add(case, unmatched)
            exits += self._body(case.body, [_branch(test, True, f"`{test.text}` matches")])
            unmatched = [_branch(test, False, f"`{test.text}` does not match")]
            if isinstance(case.pattern, ast.MatchAs) and not (case.pattern.pattern or case.guard):
                unmatched = []
        return exits + unmatched

    def _with(self, statement: ast.With | ast.AsyncWith, node: Node) -> _Exits:
        entered = _exit(node.id, "next", "the context is entered")
        exits, raised = self._inside(_Block("with"), statement.body, [entered])
        reason = "the context manager suppresses an exception"
        sources = dict.fromkeys(jump.source for jump in raised)
        return exits + [_exit(source, "next", reason, implicit=True) for source in sources]

    def _try(self, statement: ast.Try | ast.TryStar, node: Node) -> _Exits:
        if not statement.finalbody:
            return self._try_except(statement, node)
        self._blocks.append(_Block("finally"))
        normal = self._try_except(statement, node)
        jumps = self._blocks.pop().jumps
        ends = self._body(statement.finalbody, normal + jumps)
        # The block has one copy, which goes on in each way that it was entered. Only the first
        # way is explicit, since choosing among them is not a decision of the block's own.
        ways = sorted({jump.kind for jump in jumps}, key=list(_JUMP_REASONS).index)
        for position, kind in enumerate(ways):
            for end in ends:
                reason = f"after `finally`, {_JUMP_REASONS[kind]}"
                implicit = end.implicit or bool(normal or position)
                self._jump(replace(end, kind=kind, reason=reason, implicit=implicit))
        return ends if normal or not ways else []

    def _try_except(self, statement: ast.Try | ast.TryStar, node: Node) -> _Exits:
        entered = [_exit(node.id, "next", "the `try` block starts")]
        if not statement.handlers:
            return self._body(statement.body, entered)
        exits, raised = self._inside(_Block("except"), statement.body, entered)
        unhandled = [_exit(node.id, "exception", "the `try` block raises an exception"), *raised]
        handled: _Exits = []
        for handler in statement.handlers:
            test = self._add(handler, unhandled)
            first = len(self._nodes)
            ends = self._body(handler.body, [_branch(test, True, f"`{test.text}` matches")])
            handled += ends
            unhandled = []
            if handler.type:
                unhandled = [_branch(test, False, f"`{test.text}` does not match")]
            if isinstance(statement, ast.TryStar):
                reason = "the rest of the exception group goes on"
                unhandled += [
                    _exit(inner.id, "exception", reason, implicit=True)
                    for inner in self._nodes[first:]
                ]
        for edge in unhandled:
            self._jump(replace(edge, kind="exception", implicit=True))
        return self._body(statement.orelse, exits) + handled

    def _inside(self, block: _Block, body: list[ast.stmt], exits: _Exits) -> tuple[_Exits, _Exits]:
        self._blocks.append(block)
        exits = self._body(body, exits)
        return exits, self._blocks.pop().jumps

    def _add(self, syntax: ast.AST, exits: _Exits) -> Node:
        node = make_node(len(self._nodes), syntax, self._lines)
        self._nodes.append(node)
        self._join(exits, node.id)
        # An exception that nothing here can catch ends the call anywhere, and needs no edge.
        guarded = any(block.kind != "loop" for block in self._blocks)
        if guarded and node.kind != "raise" and may_raise(node):
            self._jump(_exit(node.id, "exception", "the statement raises", implicit=True))
        return node

    def _jump(self, edge: Edge) -> None:
        for block in reversed(self._blocks):
            if block.kind == "with":
                if edge.kind in _STOPS["except"]:
                    block.jumps.append(edge)
            elif edge.kind in _STOPS[block.kind]:
                block.jumps.append(edge)
                return
        self._edges.append(edge)

    def _join(self, exits: _Exits, target: int) -> None:
        self._edges += [
            Edge(edge.source, target, edge.kind, edge.reason, edge.implicit, edge.branch)
            for edge in exits
        ]


def _exit(
    source: int, kind: EdgeKind, reason: str, *, implicit: bool = False, branch: bool | None = None
) -> Edge:
    return Edge(source, EXIT, kind, reason, implicit, branch)


def _branch(node: Node, outcome: bool, reason: str | None = None) -> Edge:
    kind: EdgeKind = "true" if outcome else "false"
    return _exit(node.id, kind, reason or f"`{node.text}` is {kind}", branch=outcome)
