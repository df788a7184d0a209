"""`remind.suggestInputs` and `remind.reachLine`: calls that the user need not invent."""

from typing import Any

from lsprotocol import types

from remind_server.lsp import wording
from remind_server.lsp.commands import command
from remind_server.lsp.features import calls, predictions
from remind_server.lsp.features.exploring import SearchAt, find_inputs
from remind_server.lsp.server import ReMindServer
from remind_server.search_wording import answer


def register(server: ReMindServer) -> None:
    command(server, "remind.suggestInputs", SearchAt)(_suggest)
    command(server, "remind.reachLine", SearchAt)(_reach)


async def _suggest(server: ReMindServer, at: SearchAt) -> dict[str, Any]:
    found, message = await find_inputs(server, at)
    reply: dict[str, Any] = found.as_json() | {"message": message}
    for entry, one in zip(reply["calls"], found.calls, strict=True):
        entry["answer"] = wording.one_line(answer(one.execution), 200)
    if not server.settings.ui_commands and (
        call := await calls.choose_found(server, found, message)
    ):
        await predictions.evaluate_and_keep(server, at.uri, call)
    return reply


async def _reach(server: ReMindServer, at: SearchAt) -> dict[str, Any] | None:
    found, message = await find_inputs(server, at, for_line=True)
    if not found.calls:
        server.tell(message, types.MessageType.Warning)
        return found.as_json() | {"message": message, "id": None}
    call = found.calls[0].call
    prediction = await predictions.evaluate_and_keep(server, at.uri, call)
    if prediction is None:
        return None
    message = f"{wording.one_line(call, 200)} reaches line {at.position.line + 1}."
    server.tell(message)
    return found.as_json() | {"message": message, "id": prediction["id"]}
