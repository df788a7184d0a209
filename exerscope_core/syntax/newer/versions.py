"""Which Python a text needs, and for which construct."""

import ast
import sys
from collections.abc import Iterator
from typing import NamedTuple

from exerscope_core.source import is_python, parse
from exerscope_core.syntax.functions import FunctionNode, last_name, statements_in
from exerscope_core.syntax.names import PREDEFINED, bindings, parameters
from exerscope_core.syntax.newer.headers import headers_in, marks_in
from exerscope_core.syntax.newer.nodes import type_parameters
from exerscope_core.syntax.strings import (
    Field,
    Token,
    fields_in,
    plain_end,
    scan,
    skeleton,
    with_inner,
)

_HEADERS = {
    "generic": ((3, 12), "type parameters"),
    "alias": ((3, 12), "a `type` statement"),
    "except": ((3, 14), "`except` with no parentheses around its types"),
}


class Construct(NamedTuple):
    version: tuple[int, int]
    """The first Python that has it."""
    name: str
    """A noun phrase."""
    line: int


def newest_syntax(text: str) -> Construct | None:
    """The first of the constructs that need the latest Python, if any needs 3.12 or later."""
    found = min(_constructs(text), key=lambda one: (-one[0][1], one[2]), default=None)
    return found and Construct(found[0], found[1], text.count("\n", 0, found[2]) + 1)


def _constructs(text: str) -> Iterator[tuple[tuple[int, int], str, int]]:
    tokens = list(scan(text))
    code = skeleton(text, tokens)
    for header in headers_in(code):
        yield *_HEADERS[header.kind], header.start
        for mark, at in marks_in(code, header.items[1:-1]):
            if mark == "=":
                yield (3, 13), "a default for a type parameter", at
    for token in with_inner(one for one in tokens if one.parts):
        if "t" in token.prefix:
            yield (3, 14), "a template string", token.start
        elif token.parts and (freedom := _new_freedom(text, token)):
            yield (3, 12), f"an f-string with {freedom}", token.start


def _new_freedom(text: str, token: Token) -> str | None:
    for field in fields_in(token.parts):
        code = text[field.start : field.colon]
        inner = (part.spec for part in field.spec if isinstance(part, Field))
        if any(one.is_comment for one in field.inner):
            return "a comment in a field"
        if "\\" in code:
            return "a backslash in a field"
        if len(token.quote) == 1 and "\n" in text[field.start : field.end].replace("\\\n", ""):
            return "a line break in a field"
        if field.colon - field.bang > len("!r"):
            return "a space after a conversion"
        if any(any(fields_in(spec)) for spec in inner):
            return "fields three deep"
    return None if plain_end(text, token) == token.end else "its own quotes in a field"


def deferred_annotation(text: str) -> Construct | None:
    """The first annotation that names what its module defines only later, or only for checkers.

    Before Python 3.14, loading the module evaluates it, and so raises `NameError`.
    """
    tree = parse(text if is_python(text) else "")
    if any(_postpones_annotations(one) for one in tree.body[:2]):
        return None
    names = [*_annotation_names(tree, frozenset())]
    ready = _lines_of_binding(tree) if names else {}
    early = [one for one in names if ready.get(one.id, 0) >= one.lineno and "*" not in ready]
    name = "an annotation with a name that is not defined yet"
    return Construct((3, 14), name, early[0].lineno) if early else None


def _postpones_annotations(node: ast.stmt) -> bool:
    is_future = isinstance(node, ast.ImportFrom) and node.module == "__future__"
    return is_future and "annotations" in dict(bindings([node]))


def _annotation_names(scope: ast.AST, own: frozenset[str]) -> Iterator[ast.Name]:
    """The module's variables in the annotations that loading meets. `own` are a class's names."""
    unmet = _only_for_checkers(scope)
    for node in (one for one in statements_in(scope) if one not in unmet):
        hidden = own.union(one.name for one in type_parameters(node))
        annotations: list[ast.expr | None] = []
        if isinstance(node, ast.ClassDef):
            yield from _annotation_names(node, hidden.union(dict(bindings(node.body))))
        elif isinstance(node, FunctionNode):
            annotations = [*(one.annotation for one in parameters(node.args)), node.returns]
        elif isinstance(node, ast.AnnAssign):
            annotations = [node.annotation]
        for part in (part for one in annotations if one for part in ast.walk(one)):
            if isinstance(part, ast.Name) and not (part.id in hidden or part.id in PREDEFINED):
                yield part


def _lines_of_binding(tree: ast.Module) -> dict[str, int]:
    """The line after which each of a module's names exists."""
    unmet = {name for one in _only_for_checkers(tree) for _, name in bindings([one])}
    ready: dict[str, int] = {}
    for name, node in bindings(tree.body):
        line = sys.maxsize if node in unmet else getattr(node, "end_lineno", 0)
        ready[name] = min(line, ready.get(name, line))
    return ready


def _only_for_checkers(scope: ast.AST) -> set[ast.stmt]:
    return {
        inner
        for node in statements_in(scope)
        if isinstance(node, ast.If) and last_name(node.test) == "TYPE_CHECKING"
        for inner in statements_in(ast.Module(node.body, []))
    }
