"""Which steps of a long trace are worth a row in a terminal."""

import ast
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from exerscope_core.program import Program
from exerscope_core.source import parse
from exerscope_core.syntax.functions import functions, statements_in
from exerscope_core.traces.trace import Step

_SHORT_TRACE = 32
_SHORT_LOOP = 4
_FIRST_ROWS, _LAST_ROWS = 40, 20
_AROUND_MARK = 2


class _Loop(NamedTuple):
    lines: range
    scope: range
    """The lines of its function. A step outside them is a callee's, and does not end the loop."""


def shown_steps(program: Program, steps: Sequence[Step], marked: Collection[int]) -> list[int]:
    """Indexes in order. A long loop keeps its first two iterations, its last, and those marked."""
    if len(steps) <= _SHORT_TRACE:
        return list(range(len(steps)))
    hidden = set[int]()
    for starts in _iterations(program, steps):
        if len(starts) > _SHORT_LOOP:
            for start, end in pairwise(starts[2:]):
                if not any(start <= mark < end for mark in marked):
                    hidden.update(range(start, end))
    shown = [index for index in range(len(steps)) if index not in hidden]
    near = {mark + offset for mark in marked for offset in range(-_AROUND_MARK, _AROUND_MARK + 1)}
    return sorted({*shown[:_FIRST_ROWS], *shown[-_LAST_ROWS:], *near.intersection(shown)})


def _iterations(program: Program, steps: Sequence[Step]) -> Iterator[list[int]]:
    """For each run of a loop, the steps at which its iterations start."""
    loops = _loops(program)
    running: dict[tuple[str | None, int | None], list[int]] = {}
    for index, step in enumerate(steps):
        place = (step.file, step.line)
        for header in list(running):
            loop = loops[header]
            left = step.line in loop.scope and step.line not in loop.lines if step.line else False
            if (left and step.file == header[0]) or (place == header and step.branch is False):
                yield running.pop(header)
        if place in loops and step.branch is not False:
            running.setdefault(place, []).append(index)
    yield from running.values()


def _loops(program: Program) -> dict[tuple[str | None, int | None], _Loop]:
    loops: dict[tuple[str | None, int | None], _Loop] = {}
    for file in program.files:
        tree = parse(file.text, file.name)
        for scope in (tree, *(function.node for function in functions(tree))):
            for node in statements_in(scope):
                if isinstance(node, ast.For | ast.AsyncFor | ast.While):
                    around = _lines(node if isinstance(scope, ast.Module) else scope)
                    name = None if file is program.entry else file.name
                    loops[name, node.lineno] = _Loop(_lines(node), around)
    return loops


def _lines(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)
