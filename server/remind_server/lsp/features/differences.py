"""What can be done with a difference from the last commit: see both traces, keep its call."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

from lsprotocol import types

from exerscope_core.errors import InputError
from remind_core.examples.search.answers import Evaluated
from remind_core.methods.evaluate import as_prediction
from remind_server.lsp import dialogs, wording
from remind_server.lsp.commands import Arguments, AtResult, command, link
from remind_server.lsp.features import predictions, save_test
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.documents import key_of
from remind_server.lsp.state.placement import location_of
from remind_server.lsp.state.results import DifferenceResult
from remind_server.search_wording import answer, outcome_of

_STEPS_AROUND = 500
"""So many steps are listed before the paths part, and as many after."""
_OPENING_SECONDS = 10


class _Named(Arguments):
    id: str

    async def found(self, server: ReMindServer) -> DifferenceResult:
        await server.results.settled()
        for one in server.results.differences():
            if one.watch.id == self.id:
                return one
        raise InputError("That difference is gone, since its code has changed: compare again.")


class _ToSave(_Named):
    expecting: Literal["before", "after"]


def register(server: ReMindServer) -> None:
    command(server, "remind.showDifference", _Named)(_show)
    command(server, "remind.keepDifference", _Named)(_keep)
    command(server, "remind.saveDifference", _ToSave)(_save)


def by_line(server: ReMindServer, key: str) -> dict[int, list[DifferenceResult]]:
    """Those in a document. A helper's line has its own first, and then those of its callers."""
    found: dict[int, list[DifferenceResult]] = {}
    for one in server.results.differences():
        if key_of((place := one.place).uri) == key:
            found.setdefault(place.line, []).append(one)
    return found


def actions(server: ReMindServer, found: DifferenceResult) -> Iterator[types.Command]:
    call, named = wording.one_line(found.difference.call, 40), {"id": found.watch.id}
    yield link(server, f"Show both traces of {call}", "showDifference", **named)
    yield link(server, f"Keep {call}", "keepDifference", **named)
    sides = {"before": found.difference.before, "after": found.difference.after}
    for side, words in (("before", "the last commit's"), ("after", "the present")):
        if sides[side].execution.decided:
            title = f"Save {call} as test, with {words} answer"
            yield link(server, title, "saveDifference", **named, expecting=side)


async def _show(server: ReMindServer, asked: _Named) -> dict[str, Any]:
    difference = (await asked.found(server)).difference
    parting = difference.parting
    before = await server.analyse(_trace, difference.before, parting and parting.before)
    after = await server.analyse(_trace, difference.after, parting and parting.after)
    await dialogs.show_text(server, "traces.txt", f"Last commit\n\n{before}\nNow\n\n{after}")
    return {"call": difference.call, "before": before, "after": after}


def _trace(side: Evaluated, parting: int | None) -> str:
    """With no line numbers, so that a comparison of two such texts shows only the real changes."""
    execution, events = side.execution, side.execution.events
    middle = len(events) if parting is None else parting
    shown = range(max(middle - _STEPS_AROUND, 0), min(middle + _STEPS_AROUND, len(events)))
    top = min((event.depth for event in events), default=0)
    lines = [side.call, answer(execution), "", *["…"] * (shown.start > 0)]
    for index in shown:
        event = events[index]
        lines += ["# The paths part here."] * (index == parting)
        outcome = f"  # {words}" if (words := outcome_of(event)) else ""
        lines.append("| " * min(event.depth - top, 20) + side.code_at(index) + outcome)
    lines += ["…"] * (shown.stop < len(events) or not execution.complete)
    return "".join(f"{wording.one_line(line, 4000)}\n" for line in lines)


async def _keep(server: ReMindServer, asked: _Named) -> dict[str, Any] | None:
    found = await asked.found(server)
    uri = found.watch.query.uri
    await dialogs.reveal(
        server, uri, location_of(found.watch.placement.anchor, server.columns).range
    )
    for _ in range(_OPENING_SECONDS * 20):
        if server.documents.find(uri) or not server.client_can("window.show_document.support"):
            break
        await asyncio.sleep(0.05)
    return await predictions.evaluate_and_keep(server, uri, found.difference.call)


async def _save(server: ReMindServer, asked: _ToSave) -> dict[str, Any] | None:
    before = (await asked.found(server)).difference.before
    if (kept := await _keep(server, asked)) is None:
        return None
    result = await AtResult(id=kept["id"]).result(server)
    if asked.expecting == "before":
        result = replace(result, prediction=as_prediction(before.program, before.execution))
    return await save_test.save(server, result)
