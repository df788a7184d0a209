"""Makes `sys.settrace` report statements, in the same way on every version of Python.

Line events say little where statements share or span lines, and they change between versions.
So a `pass` with a line number of its own, far past the end of any file, goes before each
statement and at the start of each branch. It does nothing when it runs, and the program's own
line numbers stay as they are.
"""

import ast
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

FIRST_MARKER = 100_000 if sys.version_info[:2] == (3, 10) else 10_000_000
"""Python 3.10 stores a jump between lines as one entry per 127 lines, so there it must be short."""

_Node = TypeVar("_Node", bound=ast.AST)
_SCOPES = (ast.Module, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_NAMED = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.ExceptHandler)
_OWN_SCOPE = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_MAY_MUTATE = (ast.Call, ast.Await, ast.Yield, ast.YieldFrom, ast.withitem, *_OWN_SCOPE)
_BLOCKS = frozenset({"body", "orelse", "finalbody", "handlers", "cases"})


class MarkedStatement:
    """A simple statement, the header of a compound one, an `except` clause or a `case`."""

    def __init__(self, node: ast.AST, file: str | None) -> None:
        self.file = file
        self.line: int = getattr(node, "pattern", node).lineno  # type: ignore[union-attr]
        self.is_loop = isinstance(node, ast.For | ast.AsyncFor | ast.While)
        self.is_for = isinstance(node, ast.For | ast.AsyncFor)
        self.is_return = isinstance(node, ast.Return)
        self.is_augmented = isinstance(node, ast.AugAssign)
        self.binds: set[str] = set()
        self.names: set[str] = set()
        """All the variables that it mentions."""
        self.may_mutate = False
        for part in _header(node):
            self._note(part)

    def _note(self, part: ast.AST) -> None:
        if isinstance(part, ast.Name):
            self.names.add(part.id)
            if type(part.ctx) is ast.Store:
                self.binds.add(part.id)
        elif isinstance(part, ast.Attribute | ast.Subscript):
            if type(part.ctx) is not ast.Load:
                self.may_mutate = True
                if isinstance(part, ast.Attribute) and isinstance(part.value, ast.Name):
                    self.binds.add(f"{part.value.id}.{part.attr}")
        elif isinstance(part, _MAY_MUTATE):
            self.may_mutate = True
        elif isinstance(part, (*_NAMED, ast.MatchAs, ast.MatchStar)) and part.name:
            self.binds.add(part.name)


def _header(node: ast.AST) -> Iterator[ast.AST]:
    """A statement's nodes, without its blocks and without scopes inside its expressions."""
    yield node
    if isinstance(node, ast.AnnAssign) and node.value is None:
        return
    pending = [value for name, value in ast.iter_fields(node) if name not in _BLOCKS]
    while pending:
        part = pending.pop()
        if isinstance(part, list):
            pending += part
        elif isinstance(part, ast.AST):
            yield part
            if not isinstance(part, (ast.Name, ast.Constant, *_OWN_SCOPE)):
                pending += [getattr(part, name, None) for name in part._fields]


class Marker(NamedTuple):
    """With no `branch`, the statement starts. With one, its test has just come out that way."""

    statement: MarkedStatement
    branch: bool | None = None
    refused: tuple[MarkedStatement, ...] = ()
    """The clauses that were tried before this one, and did not match."""


class Markers:
    """The markers of one program. Number `n` is on line `FIRST_MARKER + n`."""

    def __init__(self) -> None:
        self.table: list[Marker] = []
        self._file: str | None = None

    def insert(self, tree: ast.Module, file: str | None) -> None:
        if tree.body and (tree.body[-1].end_lineno or 0) >= FIRST_MARKER:
            raise SyntaxError(f"a file of {FIRST_MARKER:,} lines or more cannot be traced")
        self._file = file
        tree.body = self._scope(tree)

    def _placed(self, node: _Node, marker: Marker) -> _Node:
        line = FIRST_MARKER + len(self.table)
        self.table.append(marker)
        vars(node).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
        return node

    def _pass(self, marker: Marker) -> ast.stmt:
        return self._placed(ast.Pass(), marker)

    def _scope(
        self, node: ast.Module | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    ) -> list[ast.stmt]:
        start = 0 if ast.get_docstring(node, clean=False) is None else 1
        return node.body[:start] + self._block(node.body[start:], None)

    def _block(self, body: list[ast.stmt], loop: MarkedStatement | None) -> list[ast.stmt]:
        """`loop` is the `for` whose header comes straight after a `continue` in this block."""
        marked: list[ast.stmt] = []
        for node in body:
            if not _is_declaration(node):
                statement = MarkedStatement(node, self._file)
                if not isinstance(node, ast.While):
                    marked.append(self._pass(Marker(statement)))
                if isinstance(node, ast.Continue) and loop:
                    marked.append(self._pass(Marker(loop)))
                self._descend(node, statement, loop)
            marked.append(node)
        return marked

    def _descend(
        self, node: ast.stmt, statement: MarkedStatement, loop: MarkedStatement | None
    ) -> None:
        if isinstance(node, _SCOPES):
            node.body = self._scope(node)
        elif isinstance(node, ast.If):
            self._branches(node, statement, loop, loop)
        elif isinstance(node, ast.While):
            start = self._placed(ast.Constant(True), Marker(statement))
            node.test = ast.copy_location(ast.BoolOp(ast.And(), [start, node.test]), node.test)
            self._branches(node, statement, None, loop)
        elif isinstance(node, ast.For | ast.AsyncFor):
            self._branches(node, statement, statement, loop)
            node.body.append(self._pass(Marker(statement)))
        elif isinstance(node, ast.With | ast.AsyncWith):
            node.body = self._block(node.body, None)
        elif hasattr(node, "handlers"):  # `ast.Try`, or the `ast.TryStar` that 3.10 lacks.
            self._try(node, loop)
        elif isinstance(node, ast.Match):
            self._match(node, loop)

    def _branches(
        self,
        node: ast.If | ast.While | ast.For | ast.AsyncFor,
        statement: MarkedStatement,
        inner: MarkedStatement | None,
        outer: MarkedStatement | None,
    ) -> None:
        node.body = [self._pass(Marker(statement, True)), *self._block(node.body, inner)]
        node.orelse = [self._pass(Marker(statement, False)), *self._block(node.orelse, outer)]

    def _try(self, node: Any, loop: MarkedStatement | None) -> None:
        inner = None if node.finalbody else loop
        node.body = self._block(node.body, inner)
        tried: tuple[MarkedStatement, ...] = ()
        for handler in node.handlers:
            clause = MarkedStatement(handler, self._file)
            handler.body = [
                self._pass(Marker(clause, True, tried)),
                *self._block(handler.body, inner),
            ]
            if isinstance(node, ast.Try):  # Several `except*` clauses can match.
                tried += (clause,)
        node.orelse = self._block(node.orelse, inner)
        node.finalbody = self._block(node.finalbody, loop)

    def _match(self, node: ast.Match, loop: MarkedStatement | None) -> None:
        tried: tuple[MarkedStatement, ...] = ()
        for case in node.cases:
            clause = MarkedStatement(case, self._file)
            case.body = [self._pass(Marker(clause, True, tried)), *self._block(case.body, loop)]
            tried += (clause,)
        last = node.cases[-1]
        if last.guard or not _always_matches(last.pattern):
            anything = ast.copy_location(ast.MatchAs(), last.pattern)
            missed = self._pass(Marker(tried[-1], False, tried[:-1]))
            node.cases.append(ast.match_case(anything, None, [missed]))


def _is_declaration(node: ast.stmt) -> bool:
    if isinstance(node, ast.ImportFrom):
        return node.module == "__future__"
    return isinstance(node, ast.Global | ast.Nonlocal)


def _always_matches(pattern: ast.pattern) -> bool:
    if isinstance(pattern, ast.MatchOr):
        return any(map(_always_matches, pattern.patterns))
    if isinstance(pattern, ast.MatchAs):
        return pattern.pattern is None or _always_matches(pattern.pattern)
    return False
