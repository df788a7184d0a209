"""Calls to offer for a function: from its docstring, from the file, or from its signature."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from exerscope_core.source import normalize, parse
from exerscope_core.syntax.calls.examples import doctest_examples
from exerscope_core.syntax.calls.templates import has_gap, template
from exerscope_core.syntax.functions import Function, last_name
from exerscope_core.syntax.names import PREDEFINED, bindings, free_names
from exerscope_core.syntax.unparsing import unparse

_MOST = 10


@dataclass(frozen=True)
class Suggestion:
    call: str
    origin: Literal["doctest", "call", "test", "project", "signature"]
    """A `call` is in the function's own file, and a `test` or `project` one is in another.
    A `signature` is only a start: it holds `...` for each value that has no known type."""
    complete: bool = True
    """False if the user must still fill in a value."""
    setup: tuple[str, ...] = ()
    """The import statements that the call needs and the function's file lacks."""
    file: str | None = None
    """For a call in another file, that file's path from the workspace's root."""


def suggest_calls(text: str, function: Function) -> list[Suggestion]:
    """Calls of a function, best first. The last is made from the signature."""
    text = normalize(text)
    tree = parse(text)
    if function.inner:
        return []
    found = [
        Suggestion(example.call, "doctest")
        for example in doctest_examples(text, function)
        if function.name in example.call or function.name.startswith("__")
    ]
    found += [Suggestion(call, "call") for call in _calls_in_file(tree, function)]
    made = template(tree, function)
    found = [*found[: _MOST - 1], Suggestion(made, "signature", not has_gap(made))]
    return [one for at, one in enumerate(found) if all(one.call != o.call for o in found[:at])]


def _calls_in_file(tree: ast.Module, function: Function) -> Iterator[str]:
    calls, lasting = _calls_and_lasting_names(tree)
    for call in calls:
        is_method = isinstance(call.func, ast.Attribute)
        if last_name(call.func) != function.name or is_method != bool(function.owner):
            continue
        if lasting.issuperset(free_names(call)):
            try:
                yield unparse(call)
            except RecursionError:
                continue


@lru_cache(maxsize=4)
def _calls_and_lasting_names(tree: ast.Module) -> tuple[list[ast.Call], frozenset[str]]:
    """A file's calls, and the names that mean the same wherever they stand in it."""
    nodes = list(ast.walk(tree))
    calls = sorted((n for n in nodes if isinstance(n, ast.Call)), key=lambda call: call.lineno)
    plain = [statement for statement in tree.body if not isinstance(statement, ast.If | ast.For)]
    defined = {name for name, node in bindings(plain) if not isinstance(node, ast.Name)}
    constants = {name for name, _ in bindings(plain) if name.isupper()}
    variables = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    variables |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    return calls, ((PREDEFINED | defined) - variables - {"input", "super"}) | constants
