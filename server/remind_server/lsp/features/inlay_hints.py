"""Traced values at the ends of their lines."""

from collections.abc import Iterator

from lsprotocol import types

from remind_core.checks.read.statement_index import Scope
from remind_core.checks.read.timeline import PlacedStep
from remind_server.lsp.features.traced_functions import traced_functions
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.results import Result
from remind_server.lsp.state.shown_values import NOT_KNOWN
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
        for result, scope in traced_functions(server.results.in_document(document.key)):
            placement = result.watch.placement
            for line, label, tooltip in _hints(result, scope):
                place = placement.place(scope.file.name, line)
                if (
                    place
                    and place.uri == placement.uris[document.key]
                    and params.range.start.line <= place.line <= params.range.end.line
                ):
                    end = server.columns.code_range(place.line, place.text).end
                    hint = types.InlayHint(end, label, tooltip=tooltip, padding_left=True)
                    hints.setdefault(place.line, hint)
        return [hints[line] for line in sorted(hints)]


def _hints(result: Result, scope: Scope) -> Iterator[tuple[int, str, str]]:
    """The line, label and tooltip of each hint in a function."""
    values, code = result.values, result.timeline.code
    for line, visits in values.by_line.items():
        if (visits[0].call.scope or code.scope_at(*line)) is scope:
            statement = code.statement(*line)
            is_cut = values.may_go_on(visits[-1].end)
            is_cut = is_cut and not (statement and code.is_unique(statement))
            if label := _label(result, visits, is_cut=is_cut):
                yield line[1], label, _tooltip(result, visits, is_cut=is_cut)
    if values.call and values.call.scope is scope and not scope.is_module:
        ending = one_line(values.tree.ending(values.call), _VALUE_WIDTH * 2)
        label = f"{one_line(values.label or '', _LABEL_WIDTH)} {ending}".rstrip()
        yield scope.lines.start, label, "The call that is chosen in the trace panel."


def _label(result: Result, visits: list[PlacedStep], *, is_cut: bool) -> str:
    values: dict[str, list[str]] = {}
    for visit in visits:
        for name, value in visit.step.set.items():
            values.setdefault(name, []).append(value)
        for name in visit.step.unknown:
            if name in values and name not in visit.step.set:
                values[name].append(NOT_KNOWN)
    parts = [f"{name} = {_series(series, is_cut)}" for name, series in values.items()]
    branches = [str(visit.step.branch) for visit in visits if visit.step.branch is not None]
    label = one_line("; ".join(parts) or _series(branches, is_cut), _LABEL_WIDTH)
    if label and is_cut:
        label += " (cut)"
    raised = dict.fromkeys(filter(None, map(result.timeline.raised, visits)))
    ending = one_line(f"raises {', '.join(raised)}", _LABEL_WIDTH) if raised else ""
    return "; ".join(filter(None, [label, ending]))


def _series(values: list[str], is_cut: bool) -> str:
    """The first values and the last. Where the trace is cut, its last value is not the last."""
    if is_cut and values:
        values = [*values[: _VALUES - 1], "…"]
    elif len(values) > _VALUES:
        values = [*values[: _VALUES - 2], "…", values[-1]]
    if len(values) > 1 and len(values[-1]) > _VALUE_WIDTH:
        return f"…, {values[-1]}"
    width = _VALUE_WIDTH if len(values) > 1 else _LABEL_WIDTH
    return ", ".join(one_line(value, width) for value in values)


def _tooltip(result: Result, visits: list[PlacedStep], *, is_cut: bool) -> str:
    call = one_line(result.values.label or result.watch.query.call or "the script", 200)
    standing = status(result.prediction) + one_line(proviso(result.prediction.conditions), 400)
    standing = standing if result.prediction.trace else "a real run"
    cut = " The trace leaves out later steps, so more may follow." if is_cut else ""
    return (
        f"{counted(len(visits), 'visit')} in the trace of {call} ({standing}).{cut} "
        "Hover over a variable for its values."
    )
