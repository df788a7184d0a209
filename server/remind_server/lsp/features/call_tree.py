"""`remind.callTree` lists the rows that a panel has open, and `remind.showValues` picks one."""

from bisect import bisect_right
from functools import partial
from typing import Any

from pydantic import Field

from exerscope_core.errors import InputError
from remind_core.checks.read.timeline import PlacedStep, Timeline
from remind_server.call_tree import Row
from remind_server.lsp.commands import AtResult, command
from remind_server.lsp.positions import Columns
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.results import Result
from remind_server.lsp.state.shown_values import ShownValues

_FIRST_ROWS, _LAST_ROWS = 200, 50
_BEFORE_STEP, _AFTER_STEP = 20, 200


class _Rows(AtResult):
    open: list[int] = Field(default_factory=list)
    around: list[int] = Field(default_factory=list)
    step: int | None = None
    iteration: int | None = Field(default=None, ge=1)


class _Choice(AtResult):
    step: int | None = None
    call: int | None = None


def register(server: ReMindServer) -> None:
    command(server, "remind.callTree", _Rows)(_call_tree)
    command(server, "remind.showValues", _Choice)(_show_values)


async def _call_tree(server: ReMindServer, asked: _Rows) -> dict[str, Any]:
    result = await asked.result(server)
    opened, around, target = set(asked.open), asked.around, None
    if asked.step is not None:
        target = _target(result.timeline, asked.step, asked.iteration)
        opened |= {call.number for call in target.call.with_callers()}
        around = [*around, target.index]
    rows = await server.analyse(tree_rows, result, server.columns, opened, around)
    return {"rows": rows, "open": sorted(opened), "around": around, "step": target and target.index}


async def _show_values(server: ReMindServer, asked: _Choice) -> dict[str, str | None]:
    result = await asked.result(server)
    timeline = result.timeline
    if asked.step is not None:
        placed = _target(timeline, asked.step, None)
        values = ShownValues(timeline, placed.call, placed.within)
    elif asked.call is None:
        values = ShownValues(timeline)
    elif 0 <= asked.call < len(timeline.calls):
        values = ShownValues(timeline, timeline.calls[asked.call])
    else:
        raise InputError(f"The trace has no call {asked.call}.")
    if (values.call, values.within) != (result.values.call, result.values.within):
        server.results.choose(result, values)
    return {"label": values.label}


def _target(timeline: Timeline, index: int, iteration: int | None) -> PlacedStep:
    """A step or, with a number, the header of that iteration of the outermost loop around it."""
    if (placed := timeline.steps.get(index)) is None:
        raise InputError(f"The trace has no step {index}.")
    if iteration is None:
        return placed
    starts = [*placed.within.with_outer()][-1].starts if placed.within else []
    headers = (timeline.steps[start] for start in starts)
    if found := next((each for each in headers if each.iteration == iteration), None):
        return found
    raise InputError(f"The trace has no iteration {iteration:,} of this loop.")


def tree_rows(
    result: Result, columns: Columns, opened: set[int], around: list[int]
) -> list[dict[str, Any]]:
    """A long call lists its first rows, its last, and those around the steps in `around`."""
    rows = result.values.tree.rows(opened, partial(_kept, around))
    return [_as_json(result, columns, row, opened) for row in rows]


def _kept(around: list[int], rows: list[Row]) -> list[int]:
    kept = {*range(_FIRST_ROWS), *range(len(rows) - _LAST_ROWS, len(rows))}
    if len(rows) > _FIRST_ROWS + _LAST_ROWS:
        ordered = sorted((row.first, n) for n, row in enumerate(rows) if row.last >= row.first)
        for index in around:
            position = ordered[max(bisect_right(ordered, (index, len(rows))) - 1, 0)][1]
            kept.update(range(position - _BEFORE_STEP, position + _AFTER_STEP))
    return sorted(position for position in kept if 0 <= position < len(rows))


def _as_json(result: Result, columns: Columns, row: Row, opened: set[int]) -> dict[str, Any]:
    timeline, tree, placement = result.timeline, result.values.tree, result.watch.placement
    common = {"kind": row.kind, "level": row.level, "text": row.text}
    if call := row.call:
        scope = call.scope
        return common | {
            "text": tree.label(call),
            "call": call.number,
            "open": None if call is tree.main else call.number in opened,
            "depth": call.depth,
            "ending": tree.ending(call),
            "raises": tree.raised(call),
            "location": scope and placement.line(scope.file.name, scope.lines.start, columns),
        }
    if row.kind == "fold":
        within = placed.within if (placed := timeline.steps.get(row.first)) else None
        return common | {"step": row.first, "inLoop": within is not None}
    if (placed := row.step) is None:
        return common | {"step": row.first}
    place, location = placement.place(*placed.line), placement.line(*placed.line, columns)
    return common | {
        "text": place.text.strip() if place else "",
        "step": placed.index,
        "file": placed.line[0],
        "line": place.line + 1 if place else placed.line[1],
        "location": location,
        "values": placed.step.set if row.has_outcome else {},
        "branch": placed.step.branch if row.has_outcome else None,
        "raises": timeline.raised(placed) if row.has_outcome else None,
        "iteration": placed.iteration,
    }
