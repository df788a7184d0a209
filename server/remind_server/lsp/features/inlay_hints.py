"""Traced values at the ends of their lines."""

from lsprotocol import types

from remind_core.checks.read.timeline import PlacedStep
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.results import Result
from remind_server.lsp.wording import one_line, status
from remind_server.wording import counted, proviso

_VALUES, _VALUE_WIDTH, _LABEL_WIDTH = 4, 24, 80


def register(server: ReMindServer) -> None:
    @server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    async def inlay_hints(params: types.InlayHintParams) -> list[types.InlayHint]:
        await server.results.settled()
        document = server.documents.find(params.text_document.uri)
        if document is None or not server.settings.inlay_hints:
            return []
        hints: dict[int, types.InlayHint] = {}
        for result in server.results.in_document(document.key):
            for line, visits in result.timeline.by_line.items():
                place = result.watch.placement.place(*line)
                if (
                    place
                    and place.uri == result.watch.placement.uris[document.key]
                    and params.range.start.line <= place.line <= params.range.end.line
                    and place.line not in hints
                    and (label := _label(visits))
                ):
                    end = server.columns.code_range(place.line, place.text).end
                    hints[place.line] = types.InlayHint(
                        end, label, tooltip=_tooltip(result, visits), padding_left=True
                    )
        return [hints[line] for line in sorted(hints)]


def _label(visits: list[PlacedStep]) -> str:
    # The first visits and the last are all that a label has room for.
    ends = visits if len(visits) <= 50 else visits[:25] + visits[-25:]
    values: dict[str, list[str]] = {}
    for visit in ends:
        for name, value in visit.step.set.items():
            values.setdefault(name, []).append(value)
    parts = [f"{name} = {_series(series)}" for name, series in values.items()]
    branches = [str(visit.step.branch) for visit in ends if visit.step.branch is not None]
    return one_line("; ".join(parts) or _series(branches), _LABEL_WIDTH)


def _series(values: list[str]) -> str:
    if len(values) > _VALUES:
        values = [*values[: _VALUES - 2], "…", values[-1]]
    if len(values) > 1 and len(values[-1]) > _VALUE_WIDTH:
        return f"…, {values[-1]}"
    width = _VALUE_WIDTH if len(values) > 1 else _LABEL_WIDTH
    return ", ".join(one_line(value, width) for value in values)


def _tooltip(result: Result, visits: list[PlacedStep]) -> str:
    call = one_line(result.watch.query.call or "the script", 200)
    standing = status(result.prediction) + one_line(proviso(result.prediction.conditions), 400)
    return (
        f"{counted(len(visits), 'visit')} in the trace of {call} ({standing}). "
        "Hover over a variable for its values."
    )
