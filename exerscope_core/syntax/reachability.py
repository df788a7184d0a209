"""The part of a program that a call can reach, judged by names alone."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from exerscope_core.source import lines_of, parse

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_PLAIN_DECORATORS = ("staticmethod", "classmethod", "property")
_LOOKUPS = {"getattr", "globals", "locals", "vars", "eval", "exec", "methodcaller", "__dict__"}


def reachable_code(code: str, call: str) -> str:
    """The code with `pass` for each function and method that nothing reachable names.

    Every line keeps its number. Whatever might be called without being named stays: special and
    decorated methods, those of a class with a base, and everything once names are looked up.
    """
    tree = parse(code)
    candidates = [*_called_by_name(tree)]
    unreached: dict[str, list[_Function]] = defaultdict(list)
    for function in candidates:
        unreached[function.name].append(function)
    waiting: set[ast.AST] = {*candidates}
    pending: list[ast.AST] = [tree, parse(call.strip())]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name | ast.Attribute):
            name = node.id if isinstance(node, ast.Name) else node.attr
            if name in _LOOKUPS:
                return code
            pending += unreached.pop(name, ())
        pending += (child for child in ast.iter_child_nodes(node) if child not in waiting)
    lines = lines_of(code)
    for function in (function for namesakes in unreached.values() for function in namesakes):
        first = min(part.lineno for part in (function, *function.decorator_list))
        last = function.end_lineno or function.lineno
        indent = lines[function.lineno - 1][: function.col_offset]
        lines[first - 1 : last] = [f"{indent}pass", *[""] * (last - first)]
    return "\n".join(lines)


def _called_by_name(scope: ast.Module | ast.ClassDef) -> Iterator[_Function]:
    for node in scope.body:
        if isinstance(node, _Function):
            is_special = node.name.startswith("__") and node.name.endswith("__")
            if not is_special and _only(node.decorator_list, _PLAIN_DECORATORS):
                yield node
        elif isinstance(node, ast.ClassDef):
            marks = [*node.bases, *node.decorator_list]
            if not node.keywords and _only(marks, ("object", "dataclass")):
                yield from _called_by_name(node)


def _only(expressions: list[ast.expr], names: tuple[str, ...]) -> bool:
    return all(isinstance(one, ast.Name) and one.id in names for one in expressions)
