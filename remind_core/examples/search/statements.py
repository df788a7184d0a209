"""The statements of some code as a trace names them: each by its first line."""

import ast
from collections.abc import Iterator

_DEFINITIONS = (ast.Module, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
BLOCKS = ("body", "cases", "handlers", "orelse", "finalbody")


def steps_within(node: ast.AST) -> Iterator[ast.AST]:
    """At any depth and in source order, with `except` and `case` clauses, and no docstrings."""
    has_docstring = isinstance(node, _DEFINITIONS) and ast.get_docstring(node) is not None
    for child in [one for block in BLOCKS for one in getattr(node, block, ())][has_docstring:]:
        if not isinstance(child, ast.Global | ast.Nonlocal):
            yield child
            yield from steps_within(child)


def line_of(step: ast.AST) -> int:
    line: int = getattr(step, "pattern", step).lineno  # type: ignore[union-attr]
    return line
