"""Commands that make predictions."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from lsprotocol import types

from exerscope_core.errors import InputError
from exerscope_core.evaluation import evaluator
from exerscope_core.program import EngineSettings
from exerscope_core.syntax.calls.parsing import parse_assumptions, parse_call
from exerscope_core.syntax.calls.suggestions import suggest_calls
from exerscope_core.traces.trace import Step
from remind_core.agents.prompts import files_sent
from remind_core.methods import METHODS, choose_method
from remind_core.predict import preview
from remind_server.lsp import dialogs, wording
from remind_server.lsp.commands import Arguments, AtFunction, Position, command
from remind_server.lsp.features import calls, live_results
from remind_server.lsp.features.computing import compute
from remind_server.lsp.progress import Report, progress
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.kept import query_of
from remind_server.lsp.state.models import destination, open_model
from remind_server.lsp.state.results import Result, Watch
from remind_server.lsp.state.snapshot import Query, Snapshot

MAX_SHOWN_STEPS = 2000


class _Call(Arguments):
    uri: str
    call: str | None = None
    position: Position | None = None
    method: str | None = None
    stdin: str | None = None
    assume: list[str] | None = None
    setup: list[str] | None = None


def register(server: ReMindServer) -> None:
    command(server, "remind.predict", _Call)(_predict)
    command(server, "remind.previewContext", _Call)(_preview)


def method_for(server: ReMindServer, asked: str | None) -> str:
    settings = server.settings
    if not settings.trusted or not (settings.model or asked):
        return "evaluate"
    return choose_method(asked or settings.method, has_model=settings.model is not None).name


async def prepare_sandbox(method: str, settings: EngineSettings, report: Report) -> None:
    """Says why the first evaluation after an installation takes long."""
    if METHODS[method].evaluates and not await asyncio.to_thread(evaluator.is_ready, settings):
        report("Compiling the sandbox, which is done once")
        with suppress(InputError):  # The method says what a missing sandbox means for it.
            await asyncio.to_thread(evaluator.prepare, settings)


def as_json(result: Result, *, whole: bool) -> dict[str, Any]:
    """Unless it is `whole`, a long trace ends in a `skip`."""
    prediction, trace = result.prediction, result.prediction.trace
    if not whole and trace and len(trace.steps) > MAX_SHOWN_STEPS:
        cut = trace.model_copy(update={"steps": [*trace.steps[:MAX_SHOWN_STEPS], Step(skip=True)]})
        prediction = prediction.model_copy(update={"trace": cut})
    added: dict[str, Any] = {"id": result.watch.id, "title": wording.title(result)}
    added["offersGuarded"] = _offers_guarded(result)
    return prediction.model_dump(mode="json") | added


def _offers_guarded(result: Result) -> bool:
    """Whether the guarded engine would have the package that WebAssembly lacked."""
    prediction, is_trusted = result.prediction, result.watch.basis.program.settings.trusted
    return is_trusted and prediction.engine == "wasm" and bool(prediction.missing_packages)


async def _predict(server: ReMindServer, asked: _Call) -> dict[str, Any] | None:
    method = method_for(server, asked.method)
    call = asked.call and asked.call.strip()
    if call == "":
        parse_call(call)  # Refuses it, where it would pass for a script.
    if call is not None or asked.position is None:
        return await run(server, await _query(server, asked, call, method), method)
    call = await calls.ask_for_call(server, AtFunction(uri=asked.uri, position=asked.position))
    if call is None:
        return None
    return await run(server, await _query(server, asked, call, method), method, clicked=True)


async def evaluate_and_keep(server: ReMindServer, uri: str, call: str) -> dict[str, Any] | None:
    """For a call that a search has found. No model is paid for one that the user did not choose."""
    query = await _query(server, _Call(uri=uri), call, "evaluate")
    return await run(server, query, "evaluate", clicked=True)


async def _query(server: ReMindServer, asked: _Call, call: str | None, method: str) -> Query:
    """The call as it was typed, with all that is kept for it and all that the request adds."""
    snapshot = server.snapshot(asked.uri)
    kept = await calls.completed(server, snapshot, call, asked.position)
    given = parse_assumptions(asked.assume or [])
    query = replace(
        query_of(asked.uri, kept),
        stdin=kept.stdin if asked.stdin is None else asked.stdin,
        assume=kept.assume | given,
        setup=kept.setup if asked.setup is None else calls.checked_setup(asked.setup),
        for_model=METHODS[method].needs_model,
    )
    if given:
        await server.analyse(snapshot.check_values, query, given)
    return query


async def run(
    server: ReMindServer, query: Query, method: str, *, clicked: bool = False
) -> dict[str, Any] | None:
    """Keeps a call and shows its result. If `clicked`, the reply is ignored, so it is told."""
    snapshot = server.snapshot(query.uri)
    answers_first = METHODS[method].needs_model and METHODS[method].evaluates
    first = replace(query, for_model=False) if answers_first else query
    watch = await server.results.watch(first, snapshot)
    try:
        await server.analyse(server.kept.keep, snapshot, watch.subject[1], query)
        title = f"Predicting {wording.one_line(query.call or 'the script', 40)}"
        async with progress(server, title) as report:
            settings = await asyncio.to_thread(evaluator.settings_for, watch.basis.program)
            await prepare_sandbox(method, settings, report)
            if answers_first:
                await _answer_first(server, watch, snapshot, report)
                watch = await _for_model(server, watch, query, snapshot)
            work = _work(server, watch, snapshot, method, report)
            result = await server.results.while_current(watch, work)
    except BaseException:
        server.results.release(watch)
        raise
    if result is None:
        live_results.follow_interrupted(server, watch, stopped_model=query.for_model)
        return None
    standing = server.results.of_subject(watch.subject)
    if result.prediction.status != "failed" or not _has_answered(standing):
        server.results.show(standing := result)
    server.results.release(watch)
    if result.prediction.model_error:
        server.tell(result.prediction.model_error, types.MessageType.Error)
    elif result.prediction.status in ("failed", "undecided"):
        why = [wording.reason(result) or wording.title(result), *result.prediction.notes]
        server.tell(" ".join(why), types.MessageType.Warning)
    elif clicked and not server.client_can("workspace.code_lens.refresh_support"):
        server.tell(wording.title(result))
    reply = await server.analyse(partial(as_json, whole=not server.settings.ui_commands), result)
    return reply | {"id": (standing or result).watch.id}


def _has_answered(result: Result | None) -> bool:
    return result is not None and result.prediction.status != "failed"


async def _answer_first(
    server: ReMindServer, watch: Watch, snapshot: Snapshot, report: Report
) -> None:
    """Shows the evaluated answer while the model works, unless this very call has its answer."""
    await server.results.settled()
    standing = server.results.of_subject(watch.subject)
    asked = standing and replace(standing.watch.query, for_model=False)
    if not (_has_answered(standing) and asked == watch.query):
        with suppress(InputError):  # The method says what a missing engine means for it.
            work = compute(server, watch, snapshot, report=report)
            if result := await server.results.while_current(watch, work):
                server.results.show(result)


async def _for_model(server: ReMindServer, first: Watch, query: Query, snapshot: Snapshot) -> Watch:
    """The same call as a model may see it, or `first` if the user has cleared that meanwhile."""
    watch = await server.results.watch(query, snapshot, first.turn)
    watch.read_files, watch.whole_files = first.read_files, first.whole_files
    server.results.release(watch if first.is_dismissed else first)
    return first if first.is_dismissed else watch


async def _work(
    server: ReMindServer, watch: Watch, snapshot: Snapshot, method: str, report: Report
) -> Result:
    if not watch.query.for_model:
        return await compute(server, watch, snapshot, method, report=report)
    await server.results.settled()  # No model is paid for code that has changed already.
    server.asking.add(watch)
    server.refresh()
    try:
        async with open_model(server) as model:
            return await compute(server, watch, snapshot, method, model, report)
    finally:
        server.asking.discard(watch)
        server.refresh()


async def _preview(server: ReMindServer, asked: _Call) -> dict[str, Any]:
    method = method_for(server, asked.method)
    sends = METHODS[method].needs_model
    where = destination(server.settings) if sends else "nowhere, since no model is in use"
    method = method if sends else "remind-checked"
    snapshot, call = server.snapshot(asked.uri), asked.call
    if call is None and asked.position is not None:
        call = await server.analyse(_first_call, snapshot, asked.position.line)
    basis = await server.analyse(snapshot.load, await _query(server, asked, call, method))
    program = basis.program
    text = await server.analyse(preview, program, method)
    heading = "\n".join([f"This would be sent to: {where}.", *program.notes])
    await dialogs.show_text(server, "request.txt", f"{heading}\n\n{text}")
    files = [file.name for file in await server.analyse(files_sent, program)]
    return {"text": text, "destination": where, "files": files, "notes": list(program.notes)}


def _first_call(snapshot: Snapshot, line: int) -> str:
    return suggest_calls(snapshot.source.text, snapshot.function_at(line))[0].call
