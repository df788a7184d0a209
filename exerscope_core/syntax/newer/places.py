"""Converts between offsets into a text and the places that `ast` gives its nodes."""

import ast
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, TypeVar

Position = tuple[int, int]
"""A line, and a column in UTF-8 bytes."""
_Node = TypeVar("_Node", bound=ast.AST)


class Places:
    def __init__(self, text: str) -> None:
        self._text = text
        self._starts = [0, *(found.end() for found in re.finditer("\n", text)), len(text) + 1]
        self._columns: dict[int, Sequence[int]] = {}

    def position(self, offset: int) -> Position:
        line = bisect_right(self._starts, offset)
        return line, self._columns_of(line)[offset - self._starts[line - 1]]

    def span(self, node: ast.AST) -> range:
        start, stop = (
            self._starts[line - 1] + bisect_left(self._columns_of(line), column)
            for line, column in ends_of(node)
        )
        return range(start, stop)

    def put(self, node: _Node, span: range) -> _Node:
        return put_between(node, self.position(span.start), self.position(span.stop))

    def _columns_of(self, line: int) -> Sequence[int]:
        """That of each character, and that of the line's end."""
        if line not in self._columns:
            text = self._text[self._starts[line - 1] : self._starts[line] - 1]
            widths = accumulate((len(one.encode()) for one in text), initial=0)
            self._columns[line] = range(len(text) + 1) if text.isascii() else list(widths)
        return self._columns[line]


def ends_of(node: Any) -> tuple[Position, Position]:
    return (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)


def put_between(node: _Node, start: Position, end: Position) -> _Node:
    vars(node).update(zip(ast.expr._attributes, (*start, *end), strict=True))
    return node
