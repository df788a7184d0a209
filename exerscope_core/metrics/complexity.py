"""Lines of code, cyclomatic complexity and cognitive complexity."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

from complexipy import code_complexity

from exerscope_core.cfg import cyclomatic
from exerscope_core.cfg.builder import Scope
from exerscope_core.errors import InputError


@dataclass(frozen=True)
class Complexity:
    lines_of_code: int
    """Without blank lines, comments and docstrings."""
    cyclomatic: int
    cognitive: int


def complexity(node: ast.AST, lines: Sequence[str]) -> Complexity:
    """Measures a function, a whole class or a module."""
    first, last = getattr(node, "lineno", 1), getattr(node, "end_lineno", len(lines))
    prose = {line for text in _docstrings(node) for line in _own_lines(text, lines)}
    count = sum(
        lines[number - 1].lstrip()[:1] not in ("", "#") and number not in prose
        for number in range(first, last + 1)
    )
    source = "\n".join(lines[first - 1 : last])
    if getattr(node, "col_offset", 0):
        source = f"class _:\n{source}"  # Makes room for the indentation, and adds nothing.
    return Complexity(count, cyclomatic(cast(Scope, node), lines), _cognitive(source))


def _cognitive(source: str) -> int:
    try:
        return code_complexity(f"{source}\n", no_ignore=True, with_plans=False).complexity
    except ValueError as error:
        raise InputError(f"The code's cognitive complexity cannot be measured: {error}") from None


def _docstrings(root: ast.AST) -> Iterator[ast.Expr]:
    pending = [root]
    while pending:
        match pending.pop():
            case ast.Expr(value=ast.Constant(value=str())) as text:
                yield text
            case node:
                for block in ("body", "orelse", "finalbody", "handlers", "cases"):
                    pending.extend(getattr(node, block, ()))


def _own_lines(text: ast.Expr, lines: Sequence[str]) -> range:
    shares_a_line = bool(lines[text.lineno - 1][: text.col_offset].strip())
    return range(text.lineno + shares_a_line, (text.end_lineno or text.lineno) + 1)
