"""Lines of code, cyclomatic complexity and cognitive complexity."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from complexipy import code_complexity

from exerscope_core.cfg import cyclomatic
from exerscope_core.cfg.builder import Scope
from exerscope_core.errors import InputError
from exerscope_core.metrics.lines import count_lines


@dataclass(frozen=True)
class Complexity:
    lines_of_code: int
    """radon's source lines: without blank lines, comments and docstrings."""
    cyclomatic: int
    cognitive: int


def complexity(node: ast.AST, lines: Sequence[str]) -> Complexity:
    """Measures a function, a whole class or a module."""
    first, last = getattr(node, "lineno", 1), getattr(node, "end_lineno", len(lines))
    source = "\n".join(lines[first - 1 : last])
    if getattr(node, "col_offset", 0):
        source = f"class _:\n{source}"  # Makes room for the indentation, and adds nothing.
    count = count_lines(node, lines).source
    return Complexity(count, cyclomatic(cast(Scope, node), lines), _cognitive(source))


def _cognitive(source: str) -> int:
    try:
        return code_complexity(f"{source}\n", no_ignore=True, with_plans=False).complexity
    except ValueError as error:
        raise InputError(f"The code's cognitive complexity cannot be measured: {error}") from None
