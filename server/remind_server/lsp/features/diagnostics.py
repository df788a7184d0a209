"""Publishes findings and assumptions, and tells the client when a result changes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

from lsprotocol import types

from remind_core.checks.findings import Finding
from remind_server.lsp import wording
from remind_server.lsp.features.traced_functions import dimmed_lines
from remind_server.lsp.positions import Columns
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.documents import key_of
from remind_server.lsp.state.placement import location_of
from remind_server.lsp.state.results import Change, DifferenceResult, DoctestResult, Result, Shown
from remind_server.wording import proviso, raising

_Severity = types.DiagnosticSeverity


@dataclass(frozen=True)
class Divergence:
    """A finding as the editor shows it."""

    finding: Finding
    state: Literal["open", "repaired"]
    message: str
    feedback: str | None
    location: types.Location


def divergences(result: Result, columns: Columns) -> list[Divergence]:
    prediction, placement = result.prediction, result.watch.placement

    def shown(finding: Finding, state: Literal["open", "repaired"], lead: str = "") -> Divergence:
        return Divergence(
            finding,
            state,
            lead + placement.renumbered(finding.message, finding.file),
            finding.feedback and placement.renumbered(finding.feedback, finding.file),
            placement.span(finding.file, finding.range, columns)
            or location_of(placement.anchor, columns),
        )

    known = {(finding.kind, finding.step) for finding in prediction.findings}
    new = [finding for finding in result.differences if (finding.kind, finding.step) not in known]
    return [
        *(shown(finding, "open") for finding in sorted(prediction.findings, key=_cause_first)),
        *(shown(finding, "open", "Against the real run: ") for finding in new),
        *(shown(finding, "repaired", "Repaired: ") for finding in prediction.repaired),
    ]


def _cause_first(finding: Finding) -> tuple[bool, float]:
    return finding.severity != "error", math.inf if finding.step is None else finding.step


def register(server: ReMindServer) -> None:
    published: dict[str, str] = {}
    server.result_listeners.append(partial(_result_changed, server, published))


def _result_changed(
    server: ReMindServer, published: dict[str, str], shown: Shown, change: Change, by: str | None
) -> None:
    watch = shown.watch
    if change != "replaced":
        _publish(server, published, watch.placement.uris)
        server.refresh()
    if change == "chosen" or not isinstance(shown, Result):
        return
    notice: dict[str, object] = {"id": watch.id, "uri": watch.placement.anchor.uri}
    if change == "added":
        if watch.succeeds:
            notice |= {"id": watch.succeeds, "change": "replaced", "by": watch.id}
            server.protocol.notify("remind/resultChanged", notice)
        return
    notice |= {"change": change} | ({"by": by} if by else {})
    if change == "cleared" and server.settings.live_results and watch.subject in server.live:
        notice["live"] = True
    server.protocol.notify("remind/resultChanged", notice)


def _publish(server: ReMindServer, published: dict[str, str], touched: dict[str, str]) -> None:
    """`published` holds the URIs that have diagnostics, by their keys."""
    by_key: dict[str, list[types.Diagnostic]] = {}
    uris = published | touched
    found = [each for shown in server.results for each in _diagnostics(shown, server.columns)]
    for uri, diagnostic in (*found, *dimmed_lines(server)):
        by_key.setdefault(key_of(uri), []).append(diagnostic)
        uris[key_of(uri)] = uri
    published.clear()
    published.update({key: uris[key] for key in by_key})
    for key, uri in uris.items():
        params = types.PublishDiagnosticsParams(uri, by_key.get(key, []))
        server.text_document_publish_diagnostics(params)


def _diagnostics(shown: Shown, columns: Columns) -> Iterator[tuple[str, types.Diagnostic]]:
    placement = shown.watch.placement
    if isinstance(shown, Result):
        for each in divergences(shown, columns):
            severity = _Severity.Warning if each.state == "open" else _Severity.Information
            yield _diagnostic(each.location, each.finding.kind, severity, each.message)
    if isinstance(shown, DifferenceResult):
        location, message = location_of(shown.place, columns), wording.difference(shown, 400)
        yield _diagnostic(location, "differs", _Severity.Warning, message)
        return
    for file, line, code, severity, message in _remarks(shown):
        location = placement.line(file, line, columns) or location_of(placement.anchor, columns)
        yield _diagnostic(location, code, severity, message)


def _remarks(
    shown: Result | DoctestResult,
) -> Iterator[tuple[str | None, int, str, _Severity, str]]:
    if isinstance(shown, DoctestResult):
        for line, message in shown.mismatches.items():
            yield None, line, "doctest-mismatch", _Severity.Warning, message
        return
    prediction = shown.prediction
    for assumed in prediction.assumptions:
        who = "You fixed" if assumed.source == "user" else "The model assumed"
        message = f"{who} {assumed.expression} = {wording.one_line(assumed.value, 200)}."
        yield assumed.file, assumed.line, "assumption", _Severity.Information, message
    for condition in prediction.conditions:
        if condition.line and prediction.evaluated:
            message = f"The answer holds if {wording.one_line(condition.text, 400)}."
            yield condition.file, condition.line, "condition", _Severity.Information, message
    for effect in prediction.effects:
        message = f"This would call {wording.one_line(effect.call, 200)}. The call was not made."
        yield effect.file, effect.line, "effect", _Severity.Hint, message
    if (raised := prediction.raised_at) and prediction.evaluated_raises:
        call = shown.watch.query.call or "The script"
        ending = raising(prediction.evaluated_raises, prediction.message)
        message = f"{wording.one_line(call, 50)} {wording.one_line(ending, 400)}"
        message += wording.one_line(proviso(prediction.conditions), 400)
        yield raised.file, raised.line, "raises", _Severity.Information, message
    stop = prediction.stopped_at
    if prediction.status == "undecided" and stop and stop.line:
        message = f"Evaluation stopped here: {shown.watch.placement.renumbered(stop.message)}"
        yield stop.file, stop.line, "undecided", _Severity.Information, message
        for unknown in prediction.unknowns[1:]:
            if unknown.line and unknown.expression:
                message = f"This needs a value too: {wording.one_line(unknown.expression, 200)}"
                yield unknown.file, unknown.line, "undecided", _Severity.Information, message


def _diagnostic(
    location: types.Location, code: str, severity: _Severity, message: str
) -> tuple[str, types.Diagnostic]:
    return location.uri, types.Diagnostic(
        range=location.range, message=message, severity=severity, code=code, source="remind"
    )
