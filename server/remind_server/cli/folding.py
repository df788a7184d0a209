"""Which rows of a large call tree are worth showing in a terminal."""

from collections import deque
from collections.abc import Collection
from functools import partial
from itertools import pairwise

from remind_core.checks.read.timeline import PlacedStep, Timeline
from remind_server.call_tree import CallTree, Row

_SHORT_TRACE = 32
_SHORT_LOOP = 4
_FIRST_ROWS, _LAST_ROWS = 40, 20
_AROUND_MARK = 2
_ROOM = 80


def shown_rows(tree: CallTree, marked: Collection[int], depth: int | None = None) -> list[Row]:
    """Calls are open down to `depth` or, with none, while there is room, the outermost first.

    A long loop keeps its first two iterations and its last. A marked step is always shown.
    """
    timeline = tree.timeline
    steps = [timeline.steps[index] for index in marked if index in timeline.steps]
    keep = partial(_kept, _in_long_loops(timeline, marked), steps)
    opened = {call.number for placed in steps for call in placed.call.with_callers()}
    top = tree.top_rows()
    listed = [top[position] for position in keep(top)]
    room = _ROOM - len(listed)
    waiting = deque((row.call, 1) for row in listed if row.call)
    while waiting:
        call, level = waiting.popleft()
        own = tree.own_rows(call)
        listed = [own[position] for position in keep(own)]
        fits = len(listed) <= room if depth is None else level <= depth
        if call is not tree.main and (fits or call.number in opened):
            opened.add(call.number)
            room -= len(listed)
            waiting += [(row.call, level + 1) for row in listed if row.call]
    return tree.rows(opened, keep)


def _in_long_loops(timeline: Timeline, marked: Collection[int]) -> set[int]:
    hidden = set[int]()
    if len(timeline.steps) > _SHORT_TRACE:
        for starts in timeline.loop_runs:
            if len(starts) > _SHORT_LOOP:
                for start, end in pairwise(starts[2:]):
                    # Between two iterations of a generator, its consumer has steps of its own.
                    call = timeline.steps[start].call
                    is_one_call = call is timeline.steps[end].call
                    if is_one_call and not any(start <= mark < end for mark in marked):
                        hidden.update(range(start, end))
    return hidden


def _kept(hidden: set[int], marks: list[PlacedStep], rows: list[Row]) -> list[int]:
    def is_near_mark(row: Row) -> bool:
        first, last = row.first - _AROUND_MARK, row.last + _AROUND_MARK
        return any(first <= mark.index <= last or mark is row.step for mark in marks)

    shown = [
        position
        for position, row in enumerate(rows)
        if (row.step.index if row.step else row.first) not in hidden
    ]
    near = [position for position in shown if is_near_mark(rows[position])] if marks else []
    return sorted({*shown[:_FIRST_ROWS], *shown[-_LAST_ROWS:], *near})
