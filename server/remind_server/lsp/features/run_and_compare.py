"""`remind.runAndCompare`: the call run for real, and where the prediction first differs."""

import threading
from dataclasses import replace
from functools import partial
from typing import Any

from exerscope_core.errors import InputError
from exerscope_core.runs import single
from exerscope_core.traces.execution import Execution, Limits
from remind_core.checks.findings import Finding
from remind_core.checks.read.timeline import Timeline
from remind_core.checks.verdict import check_against
from remind_core.models.concurrency import in_thread
from remind_core.prediction import Answer
from remind_server.lsp import wording
from remind_server.lsp.commands import AtResult, command
from remind_server.lsp.progress import progress
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.results import Result
from remind_server.lsp.state.shown_values import ShownValues
from remind_server.lsp.state.snapshot import Basis, Snapshot

_LIMITS = Limits(seconds=30, memory_mb=2048)

_Outcome = tuple[Execution, list[Finding], Timeline | None]
"""The run, where the prediction differs from it and, for a result with no trace, the run's own."""


class _Run(AtResult):
    interpreter: str | None = None


def register(server: ReMindServer) -> None:
    command(server, "remind.runAndCompare", _Run)(_run_and_compare)


async def _run_and_compare(server: ReMindServer, asked: _Run) -> dict[str, Any] | None:
    server.require_trust("Running code")
    result = await asked.result(server)
    python = asked.interpreter or server.settings.interpreter
    outcome = await server.results.while_current(result.watch, _work(server, result, python))
    if outcome is None:
        return None
    ran, result.differences, timeline = outcome
    if timeline:
        result.timeline, result.values = timeline, ShownValues(timeline)
    predicted = wording.answer(result.prediction)
    result.ran = ran
    result.run_agrees = Answer.of(ran).agrees_with(result.prediction) if predicted else None
    server.results.updated(result)
    difference = _first_difference(server, result)
    message = _summary(result, ran, difference)
    server.tell(message)
    return Answer.of(ran).model_dump() | {
        "id": result.watch.id,
        "agrees": result.run_agrees,
        "message": message,
        "difference": difference,
    }


async def _work(server: ReMindServer, result: Result, python: str | None) -> _Outcome:
    snapshot = server.snapshot(result.watch.query.uri)
    call = wording.one_line(result.watch.query.call or "the script", 40)
    async with progress(server, f"Running {call}"):
        return await in_thread(partial(_run, snapshot, result, python))


def _run(
    snapshot: Snapshot, result: Result, python: str | None, cancel: threading.Event
) -> _Outcome:
    watch, trace = result.watch, result.prediction.trace
    # A file is imported whole, as Python would. Cells that the call does not need are not run.
    query = replace(watch.query, assume={}, for_model=False, whole=not snapshot.is_notebook)
    ran = single.run(
        snapshot.program(query, snapshot.source.text),
        limits=_LIMITS,
        python=python,
        cancel=cancel,
    )
    if not ran.decided:
        raise InputError(ran.reason.message if ran.reason else "The run ended with no result.")
    renumbered = _renumbered(ran, snapshot.load(watch.query), watch.basis)
    if trace is None:
        return ran, [], Timeline(watch.basis.program, renumbered.trace())
    if result.prediction.status in ("undecided", "failed"):
        return ran, [], None
    findings = check_against(watch.basis.program, trace, renumbered).findings
    return ran, [finding for finding in findings if finding.severity == "error"], None


def _renumbered(ran: Execution, now: Basis, then: Basis) -> Execution:
    """The run's events in the predicted code, with the line numbers that it had then."""
    old = dict(zip(now.places, then.places, strict=False))
    events = [
        event.model_copy(update={"line": old[event.file, event.line][1]})
        for event in ran.events
        if event.line is not None and (event.file, event.line) in old
    ]
    return replace(ran, events=events)


def _first_difference(server: ReMindServer, result: Result) -> dict[str, Any] | None:
    if not result.differences:
        return None
    first, placement = result.differences[0], result.watch.placement
    return {
        "message": placement.renumbered(first.message, first.file),
        "location": placement.span(first.file, first.range, server.columns),
    }


def _summary(result: Result, ran: Execution, difference: dict[str, Any] | None) -> str:
    real = f"The real run {wording.one_line(Answer.of(ran).in_words(), 200)}"
    predicted = wording.one_line(result.prediction.in_words(), 200)
    unsettled = f", which cannot be compared with the prediction: that {predicted}."
    verdict = {
        True: ", as predicted.",
        False: f", but the prediction {predicted}.",
        None: unsettled if wording.answer(result.prediction) else ".",
    }
    where = f" The first difference: {difference['message']}" if difference else ""
    return real + verdict[result.run_agrees] + where
