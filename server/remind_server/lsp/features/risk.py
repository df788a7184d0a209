"""`remind.explainRisk`: the reasons for a risk lens, and the lines behind them."""

from typing import Any

from lsprotocol import types

from exerscope_core.errors import InputError
from remind_server.lsp import dialogs
from remind_server.lsp.commands import AtFunction, command
from remind_server.lsp.server import ReMindServer


def register(server: ReMindServer) -> None:
    command(server, "remind.explainRisk", AtFunction)(_explain)


async def _explain(server: ReMindServer, at: AtFunction) -> dict[str, Any]:
    document = server.documents.get(at.uri)
    around = [
        each for each in await server.definitions(document) if each.contains(at.position.line)
    ]
    if not around:
        raise InputError("There is no function here: put the cursor inside one.")
    definition = around[-1]
    risk = definition.risk
    if risk is None:
        raise InputError(f"{definition.qualname} is nested too deeply to be scored.")

    def location(number: int) -> dict[str, Any]:
        text = document.lines[number]
        where = server.columns.code_range(number, text)
        return {"uri": document.uri, "range": where, "line": number + 1, "text": text.strip()}

    explained = {
        "function": definition.qualname,
        "title": risk.title(),
        "level": risk.level,
        "rank": risk.rank,
        "explanation": risk.explanation(definition.offset + 1),
        "statistics": risk.statistics(),
        "contributors": [
            {
                "label": contributor.label,
                "weight": contributor.weight,
                "locations": [location(line + definition.offset) for line in contributor.lines],
            }
            for contributor in risk.contributors
        ],
    }
    if not server.settings.ui_commands:
        await _lead_to_lines(server, document.uri, explained)
    return explained


async def _lead_to_lines(server: ReMindServer, uri: str, explained: dict[str, Any]) -> None:
    message = " ".join([f"{explained['title']}.", *explained["explanation"]])
    ranges: dict[str, types.Range] = {
        f"{contributor['label']}: line {location['line']}": location["range"]
        for contributor in explained["contributors"]
        for location in contributor["locations"][:3]
    }
    if not ranges:
        server.tell(message)
    elif chosen := await dialogs.choose(server, message, list(ranges)):
        await dialogs.reveal(server, uri, ranges[chosen])
