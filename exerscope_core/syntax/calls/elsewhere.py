"""The calls that another file makes of a function, rewritten to stand in the function's own file.

A variable is replaced by the expression that it was last given, a fixture by what it returns, and
a parameter of `parametrize` by each of its values. An import that the function's file lacks
becomes set-up. A call that needs anything else is left out.
"""

import ast
import copy
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product

from exerscope_core.syntax.calls.templates import is_property
from exerscope_core.syntax.functions import Function, FunctionNode, decorator_names, last_name
from exerscope_core.syntax.names import (
    PREDEFINED,
    bindings,
    chain_of,
    free_names,
    nodes_in_scope,
    parameters,
)
from exerscope_core.syntax.unparsing import unparse

Dotted = tuple[str, ...]
Found = tuple[str, tuple[str, ...]]
"""An expression, and the import statements that it needs."""

_MOST_ROWS, _MOST_REPLACEMENTS, _LONGEST = 8, 100, 2000


@dataclass(frozen=True)
class Target:
    """The function whose calls are looked for."""

    tree: ast.Module
    function: Function
    module: Dotted
    """The folders that lead to its file, and the file's stem."""

    @cached_property
    def names(self) -> dict[str, ast.AST]:
        return dict(bindings(self.tree.body))

    def is_module(self, dotted: Dotted, *, or_package: bool) -> bool:
        """Whether an import's dotted name can mean the file, or a package that may export it."""
        parts = self.module[:-1] if self.module[-1] == "__init__" else self.module
        ends = range(1, len(parts) + 1) if or_package else [len(parts)]
        return bool(dotted) and any(parts[:end][-len(dotted) :] == dotted for end in ends)


def calls_in(tree: ast.Module, module: Dotted, target: Target) -> Iterator[Found]:
    function = target.function
    name = function.qualname.split(".")[-2] if function.name == "__init__" else function.name
    return _uses(tree, module, target, name, called=not is_property(function))


def instances_in(tree: ast.Module, module: Dotted, target: Target) -> Iterator[Found]:
    """The calls of the constructor of a method's class."""
    return _uses(tree, module, target, target.function.qualname.split(".")[-2], called=True)


class _UnknownError(Exception):
    """An expression needs a value that the file's text does not give."""


@dataclass(frozen=True)
class _Scope:
    node: ast.Module | FunctionNode
    owner: ast.ClassDef | None = None
    row: Mapping[str, ast.expr] | None = None
    """The values that `parametrize` gives in one case."""


def _uses(
    tree: ast.Module, module: Dotted, target: Target, name: str, *, called: bool
) -> Iterator[Found]:
    aliases = (node for node in ast.walk(tree) if isinstance(node, ast.alias))
    spellings = {name, *(one.asname for one in aliases if one.name == name)}
    file = _File(tree, module, target)
    for scope in _scopes(tree):
        nodes = [node for node in nodes_in_scope(scope.node.body) if isinstance(node, ast.expr)]
        named = [n for n in nodes if not called or isinstance(n, ast.Call)]
        uses = [n for n in named if last_name(getattr(n, "func", n) if called else n) in spellings]
        for use in sorted(uses, key=lambda node: (node.lineno, node.col_offset)):
            for row in _rows(scope.node):
                with suppress(_UnknownError, RecursionError):
                    yield _Rewriting(file).of(use, _Scope(scope.node, scope.owner, row))


def _scopes(tree: ast.Module) -> Iterator[_Scope]:
    yield _Scope(tree)
    for node in tree.body:
        owner = node if isinstance(node, ast.ClassDef) else None
        for one in owner.body if owner else [node]:
            if isinstance(one, FunctionNode):
                yield _Scope(one, owner)


def _rows(node: ast.AST) -> Iterator[dict[str, ast.expr]]:
    tables = []
    for decorator in getattr(node, "decorator_list", ()):
        match decorator:
            case ast.Call(func=mark, args=[names, ast.List(rows) | ast.Tuple(rows), *_]):
                if last_name(mark) == "parametrize":
                    tables.append([_row(names, row) for row in rows])
    for case in islice(product(*tables), _MOST_ROWS):
        yield {name: value for row in case for name, value in row.items()}


def _row(header: ast.expr, row: ast.expr) -> dict[str, ast.expr]:
    texts = [str(node.value) for node in ast.walk(header) if isinstance(node, ast.Constant)]
    names = ",".join(texts).replace(",", " ").split()
    if isinstance(row, ast.Call) and last_name(row.func) == "param":
        values = row.args
    elif len(names) == 1 and isinstance(header, ast.Constant):
        values = [row]
    else:
        values = getattr(row, "elts", [])
    return dict(zip(names, values, strict=False))


@dataclass(frozen=True)
class _File:
    tree: ast.Module
    module: Dotted
    target: Target

    @cached_property
    def imports(self) -> dict[ast.AST, ast.Import | ast.ImportFrom]:
        """The statement of each imported name."""
        found = (n for n in ast.walk(self.tree) if isinstance(n, ast.Import | ast.ImportFrom))
        return {alias: statement for statement in found for alias in statement.names}

    @cached_property
    def values(self) -> dict[ast.AST, ast.expr]:
        """The value of each target that is assigned to as a whole."""
        found: dict[ast.AST, ast.expr] = {}
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Assign):
                found |= dict.fromkeys(node.targets, node.value)
            elif isinstance(node, ast.AnnAssign) and node.value:
                found[node.target] = node.value
        return found

    def source_of(self, statement: ast.ImportFrom) -> Dotted:
        above = self.module[: -statement.level] if statement.level else ()
        return *above, *(statement.module.split(".") if statement.module else ())


class _Rewriting(ast.NodeTransformer):
    """Rewrites one expression. Raises `_UnknownError`, also if it does not use the target."""

    def __init__(self, file: _File) -> None:
        self._file, self._target = file, file.target
        self._scope = _Scope(file.tree)
        self._outer: set[str] = set()
        """The names that the present expression takes from its scope."""
        self._own: set[ast.AST] = set()
        """The names that were found to be those of the target's file."""
        self._setup: list[str] = []
        self._replacements = 0

    def of(self, use: ast.expr, scope: _Scope) -> Found:
        rewritten = node = self._rewritten(use, scope)
        while isinstance(node, ast.Call | ast.Attribute):
            node = node.func if isinstance(node, ast.Call) else node.value
        text, first = unparse(rewritten), self._target.function.qualname.partition(".")[0]
        if node not in self._own or last_name(node) != first or len(text) > _LONGEST:
            raise _UnknownError
        return text, tuple(dict.fromkeys(self._setup))

    def _rewritten(self, node: ast.expr, scope: _Scope) -> ast.expr:
        self._replacements += 1
        if self._replacements > _MOST_REPLACEMENTS:
            raise _UnknownError
        before = self._outer, self._scope
        self._outer, self._scope = set(free_names(node)), scope
        rewritten: ast.expr = self.visit(copy.deepcopy(node))
        self._outer, self._scope = before
        return rewritten

    def visit_Await(self, node: ast.Await) -> ast.AST:
        raise _UnknownError

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        chain = chain_of(node)
        if chain[:1] == ("self",) and len(chain) == 2:
            return self._attribute(node.attr)
        alias = (
            self._binder(chain[0], node.lineno)[0] if chain and chain[0] in self._outer else None
        )
        if isinstance(alias, ast.alias) and self._is_own((*self._dotted(alias), *chain[1:])):
            return self._own_name(node.attr)
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id not in self._outer:
            return node
        binder, scope = self._binder(node.id, node.lineno)
        if isinstance(binder, ast.alias):
            return self._imported(node, binder)
        if isinstance(binder, ast.arg):
            return self._argument(node.id)
        if binder in self._file.values:
            return self._rewritten(self._file.values[binder], scope)
        if binder is None:
            stars = (alias for alias in self._file.imports if getattr(alias, "name", "") == "*")
            if any(self._is_own((*self._dotted(star)[:-1], node.id)) for star in stars):
                return self._own_name(node.id)
            if node.id in PREDEFINED and node.id not in {"input", "super", *self._target.names}:
                return node
        raise _UnknownError

    def _binder(self, name: str, line: int) -> tuple[ast.AST | None, _Scope]:
        """What last bound a name before a line, in the present scope or else in the module."""
        scope = self._scope
        if not isinstance(scope.node, ast.Module):
            if found := self._last(scope.node, name, line):
                return found, scope
            if given := [one for one in parameters(scope.node.args) if one.arg == name]:
                return given[0], scope
        before = line if scope.node is self._file.tree else None
        return self._last(self._file.tree, name, before), _Scope(self._file.tree)

    def _last(
        self, scope: ast.Module | FunctionNode, name: str, line: int | None
    ) -> ast.AST | None:
        def end(node: ast.AST) -> int:
            return getattr(self._file.values.get(node, node), "end_lineno", 0)

        found = (node for bound, node in bindings(scope.body) if bound == name)
        return max((n for n in found if line is None or end(n) < line), key=end, default=None)

    def _argument(self, name: str) -> ast.expr:
        if value := (self._scope.row or {}).get(name):
            return self._rewritten(value, _Scope(self._file.tree))
        for scope in _scopes(self._file.tree):
            node = scope.node
            if isinstance(node, FunctionNode) and node.name == name:
                given = (
                    n for n in nodes_in_scope(node.body) if isinstance(n, ast.Return | ast.Yield)
                )
                value = next((one.value for one in given), None)
                if value and "fixture" in decorator_names(node):
                    return self._rewritten(value, scope)
        raise _UnknownError

    def _attribute(self, name: str) -> ast.expr:
        """What a test's class gives `self.name` in its method for setting up."""
        for scope in _scopes(self._file.tree):
            is_set_up = getattr(scope.node, "name", "") in ("setUp", "setup_method")
            if is_set_up and scope.owner is self._scope.owner:
                for node in nodes_in_scope(scope.node.body):
                    if chain_of(node) == ("self", name) and node in self._file.values:
                        return self._rewritten(self._file.values[node], scope)
        raise _UnknownError

    def _dotted(self, alias: ast.AST) -> Dotted:
        """What an imported name stands for."""
        assert isinstance(alias, ast.alias)
        statement, parts = self._file.imports[alias], tuple(alias.name.split("."))
        if isinstance(statement, ast.ImportFrom):
            return *self._file.source_of(statement), *parts
        return parts if alias.asname else parts[:1]

    def _is_own(self, dotted: Dotted) -> bool:
        binder = self._target.names.get(dotted[-1])
        is_defined = isinstance(binder, FunctionNode | ast.ClassDef)
        return binder is not None and self._target.is_module(dotted[:-1], or_package=is_defined)

    def _own_name(self, name: str) -> ast.Name:
        self._own.add(node := ast.Name(name, ast.Load()))
        return node

    def _imported(self, node: ast.Name, alias: ast.alias) -> ast.AST:
        dotted, statement = self._dotted(alias), self._file.imports[alias]
        if self._is_own(dotted):
            return self._own_name(dotted[-1])
        if there := self._target.names.get(node.id):
            # The file's own name would hide the one that set-up imports.
            if isinstance(there, ast.alias) and there.name == alias.name:
                return node
            raise _UnknownError
        if isinstance(statement, ast.Import):
            self._setup.append(unparse(ast.Import([alias])))
        elif statement.level:
            raise _UnknownError
        else:
            self._setup.append(unparse(ast.ImportFrom(statement.module, [alias], 0)))
        return node
