"""Which steps of a long trace are worth a row in a terminal."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from exerscope_core.program import Program
from exerscope_core.traces.trace import Step, Trace
from remind_core.checks.read.timeline import Timeline

_SHORT_TRACE = 32
_SHORT_LOOP = 4
_FIRST_ROWS, _LAST_ROWS = 40, 20
_AROUND_MARK = 2


def shown_steps(program: Program, steps: Sequence[Step], marked: Collection[int]) -> list[int]:
    """Indexes in order. A long loop keeps its first two iterations, its last, and those marked."""
    if len(steps) <= _SHORT_TRACE:
        return list(range(len(steps)))
    hidden = set[int]()
    for starts in Timeline(program, Trace(steps=list(steps))).loop_runs:
        if len(starts) > _SHORT_LOOP:
            for start, end in pairwise(starts[2:]):
                if not any(start <= mark < end for mark in marked):
                    hidden.update(range(start, end))
    shown = [index for index in range(len(steps)) if index not in hidden]
    near = {mark + offset for mark in marked for offset in range(-_AROUND_MARK, _AROUND_MARK + 1)}
    return sorted({*shown[:_FIRST_ROWS], *shown[-_LAST_ROWS:], *near.intersection(shown)})
