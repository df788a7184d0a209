"""Three features that only profiles of version 1 weigh, counted as those profiles were fitted."""

import ast
from collections.abc import Sequence

from exerscope_core.metrics.lines import is_docstring, statements_below

_PREDICATES = ("all", "any", "bool", "startswith", "endswith")


def retired_amounts(root: ast.AST, nodes: list[ast.AST], lines: Sequence[str]) -> dict[str, float]:
    returned = [node.value for node in nodes if isinstance(node, ast.Return) and node.value]
    return {
        "lines": _lines(root, lines),
        "yes-or-no": bool(returned) and all(map(_is_predicate, returned)),
        "constant": sum(isinstance(v, ast.Constant) for v in returned) / (len(returned) or 1),
    }


def _lines(root: ast.AST, lines: Sequence[str]) -> int:
    """Unlike radon's count, this leaves out a comment's line inside brackets."""
    prose: set[int] = set()
    for text in filter(is_docstring, statements_below(root)):
        shares_a_line = bool(lines[text.lineno - 1][: text.col_offset].strip())
        prose.update(range(text.lineno + shares_a_line, (text.end_lineno or text.lineno) + 1))
    first, last = getattr(root, "lineno", 1), getattr(root, "end_lineno", len(lines))
    return sum(
        lines[number - 1].lstrip()[:1] not in ("", "#") and number not in prose
        for number in range(first, last + 1)
    )


def _is_predicate(value: ast.expr) -> bool:
    match value:
        case ast.Compare() | ast.UnaryOp(op=ast.Not()) | ast.Constant(value=bool()):
            return True
        case ast.BoolOp(values=operands):
            return all(map(_is_predicate, operands))
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name in _PREDICATES or name.startswith("is")
    return False
