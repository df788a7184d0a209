"""Text that is the same for two pieces of code if only layout, prose or local names differ."""

import ast
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache

from exerscope_core.syntax.functions import FunctionNode
from exerscope_core.syntax.names import (
    Comprehension,
    bindings,
    header_of,
    nodes_in_scope,
    parameters,
)
from remind_core.examples.search.statements import BLOCKS

_WITH_DOCSTRING = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
_NAME_FIELDS = {"id", "name", "rest", "names"}

Scope = Mapping[str, object]
"""For each local name that is in sight, something that stands for its variable."""


@lru_cache(maxsize=20_000)
def fingerprint(node: ast.AST) -> str:
    numbers: dict[object, int] = {}
    return " ".join(_words(node, {}, lambda one: f"#{numbers.setdefault(one, len(numbers))}"))


def header_fingerprint(step: ast.AST, function: ast.AST) -> str:
    """Of one statement without its blocks. All the function's locals read alike in it."""
    return " ".join(_words(step, _all_locals(function), lambda _: "#", with_blocks=False))


@lru_cache(maxsize=64)
def _all_locals(function: ast.AST) -> Scope:
    return {name: one for node in ast.walk(function) for name, one in _own_scope(node).items()}


def _words(
    top: ast.AST, outer: Scope, spell: Callable[[object], str], *, with_blocks: bool = True
) -> Iterator[str]:
    """It does not recurse, since an expression may be nested a thousand deep."""
    pending: list[tuple[object, Scope]] = [(top, outer)]
    while pending:
        node, scope = pending.pop()
        if isinstance(node, list):
            yield f"[{len(node)}"
            pending += ((one, scope) for one in reversed(node))
        elif isinstance(node, _Identifier):
            yield spell(scope[node]) if node in scope else node
        elif not isinstance(node, ast.AST):
            yield hex(node) if type(node) is int else repr(node)
        else:
            yield type(node).__name__
            is_header = node is top and not with_blocks
            pending += reversed([*_parts(node, scope, is_header=is_header)])


class _Identifier(str):
    """The name of a variable, as against a text or an attribute's name."""


def _parts(node: ast.AST, outer: Scope, *, is_header: bool) -> Iterator[tuple[object, Scope]]:
    inner = {**outer, **own} if (own := _own_scope(node)) else outer
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        # Callers can name a parameter, so it hides an outer variable and keeps its own name.
        given = {one.arg for one in parameters(node.args)}
        inner = {name: one for name, one in inner.items() if name not in given | _globals(node)}
        yield header_of(node), outer
    for name, value in ast.iter_fields(node):
        if name in ("kind", "type_comment") or (is_header and name in BLOCKS):
            continue
        if (
            name == "body"
            and isinstance(node, _WITH_DOCSTRING)
            and ast.get_docstring(node) is not None
        ):
            value = value[1:]
        elif name in _NAME_FIELDS and not isinstance(node, (*_WITH_DOCSTRING, ast.alias)):
            names = value if isinstance(value, list) else [value]
            value = [_Identifier(one) if isinstance(one, str) else one for one in names]
        yield value, inner
    if isinstance(node, Comprehension):
        yield node.generators[0].iter, outer


def _own_scope(node: ast.AST) -> dict[str, object]:
    """The variables that a function or a comprehension makes, and that no other code can name."""
    if isinstance(node, Comprehension):
        return {name: (node, name) for name, _ in bindings(one.target for one in node.generators)}
    if not isinstance(node, FunctionNode):
        return {}
    inside = list(nodes_in_scope(node.body))
    if any(map(_reads_local_names, inside)):
        return {}
    bound = list(bindings(node.body))
    kept = {name for name, binder in bound if isinstance(binder, (*_WITH_DOCSTRING, ast.alias))}
    kept |= {
        name for one in inside if isinstance(one, ast.Global | ast.Nonlocal) for name in one.names
    }
    kept |= {one.arg for one in parameters(node.args)}
    return {name: (node, name) for name, _ in bound if name not in kept}


def _reads_local_names(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="locals" | "vars" | "dir"), args=[]):
            return True
        case ast.Name(id="eval" | "exec"):
            return True
    return False


def _globals(function: ast.AST) -> set[str]:
    body = function.body if isinstance(function, FunctionNode) else []
    return {n for one in nodes_in_scope(body) if isinstance(one, ast.Global) for n in one.names}
