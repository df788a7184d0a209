"""Lines of code, as radon counts them.

radon tokenizes a statement once for each of its lines, which is too slow to repeat after every
edit. Its counts add up over statements, so it is given one statement at a time, and each answer
is remembered.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from radon.raw import analyze

from exerscope_core.syntax.strings import scan

_LONGEST = 40
"""Lines. radon's time grows with the square of a statement's length."""
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


class LineCounts(NamedTuple):
    """Neither count includes blank lines, comments or docstrings."""

    source: int
    logical: int
    """A statement counts the same on however many lines it is written."""


def count_lines(node: ast.AST, lines: Sequence[str]) -> LineCounts:
    """Counts a function, a whole class or a module."""
    first, last = getattr(node, "lineno", 1), getattr(node, "end_lineno", len(lines))
    starts, prose = {first, last + 1}, set[int]()
    for statement in statements_below(node):
        if not lines[statement.lineno - 1][: statement.col_offset].strip():
            starts.add(statement.lineno)
            if is_docstring(statement):
                prose.update(range(statement.lineno, (statement.end_lineno or 0) + 1))
    counts = [
        _count(tuple(lines[number - 1] for number in range(start, stop) if number not in prose))
        for start, stop in pairwise(sorted(starts))
    ]
    return LineCounts(sum(c.source for c in counts), sum(c.logical for c in counts))


def statements_below(root: ast.AST) -> Iterator[ast.stmt]:
    """The statements at any depth, those of inner functions and classes included."""
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt):
            yield node
        for block in _BLOCKS:
            pending.extend(getattr(node, block, ()))


def is_docstring(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Constant(value=str())):
            return True
    return False


@lru_cache(maxsize=4096)
def _count(statement: tuple[str, ...]) -> LineCounts:
    code = sum(line.lstrip()[:1] not in ("", "#") for line in statement)
    if 0 < code <= _LONGEST:
        try:
            counted = analyze(_with_plain_strings("\n".join(statement)))
            return LineCounts(counted.sloc, counted.lloc)
        except SyntaxError:
            pass  # radon also ends a line at a form feed in a string, and then cannot go on.
    return LineCounts(code, min(code, 1))


def _with_plain_strings(code: str) -> str:
    """radon uses `tokenize`, and each version of that reads a string's fields in its own way."""
    for token in reversed([*scan(code)]) if "{" in code else ():
        if token.parts:
            filler = re.sub(r"\S", "x", code[token.start : token.end])
            code = f"{code[: token.start]}r'''{filler}'''{code[token.end :]}"
    return code
