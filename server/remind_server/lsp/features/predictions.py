"""Commands that make and clear predictions."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any

from lsprotocol import types

from exerscope_core.errors import InputError
from exerscope_core.evaluation import evaluator
from exerscope_core.program import EngineSettings
from exerscope_core.syntax.calls.parsing import parse_assumption
from exerscope_core.traces.trace import Step
from remind_core.agents.prompts import files_sent
from remind_core.checks.read.timeline import Timeline
from remind_core.methods import METHODS, choose_method
from remind_core.predict import predict, preview
from remind_server.lsp import dialogs, wording
from remind_server.lsp.commands import Arguments, AtFunction, AtResult, Position, command
from remind_server.lsp.features import calls
from remind_server.lsp.progress import Report, progress
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.documents import key_of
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


def register(server: ReMindServer) -> None:
    command(server, "remind.predict", _Call)(_predict)
    command(server, "remind.previewContext", _Call)(_preview)
    command(server, "remind.clear", AtResult)(_clear)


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
    if call is not None or asked.position is None:
        return await run(server, await _query(server, asked, call, method), method)
    call = await calls.ask_for_call(server, AtFunction(uri=asked.uri, position=asked.position))
    if call is None:
        return None
    return await run(server, await _query(server, asked, call, method), method, clicked=True)


async def _query(server: ReMindServer, asked: _Call, call: str | None, method: str) -> Query:
    subject = await server.analyse(server.snapshot(asked.uri).subject, call)
    fixed = server.fixed_values.get(subject, {}) | dict(map(parse_assumption, asked.assume or []))
    return Query(asked.uri, call, asked.stdin or "", fixed, METHODS[method].needs_model)


async def run(
    server: ReMindServer, query: Query, method: str, *, clicked: bool = False
) -> dict[str, Any] | None:
    """Predicts and shows a result. If `clicked`, the editor ignores the reply, so it is told."""
    snapshot = server.snapshot(query.uri)
    watch = await server.results.watch(query, snapshot)
    calls.remember(server, watch)
    result = await server.results.while_current(watch, _work(server, watch, method))
    if result is None:
        return None
    read = (snapshot.root / name for name in result.prediction.files_read)
    watch.read_files = frozenset(path for path in read if path.suffix != ".py")
    server.results.show(result)
    if result.prediction.model_error:
        server.tell(result.prediction.model_error, types.MessageType.Error)
    elif result.prediction.status in ("failed", "undecided"):
        why = [wording.reason(result) or wording.title(result), *result.prediction.notes]
        server.tell(" ".join(why), types.MessageType.Warning)
    elif clicked and not server.client_can("workspace.code_lens.refresh_support"):
        server.tell(wording.title(result))
    return await server.analyse(partial(as_json, whole=not server.settings.ui_commands), result)


async def _work(server: ReMindServer, watch: Watch, method: str) -> Result:
    program = watch.basis.program
    title = f"Predicting {wording.one_line(program.call or 'the script', 40)}"
    async with progress(server, title) as report, open_model(server) as model:
        await prepare_sandbox(method, program.settings, report)
        prediction = await predict(
            program, method=method, model=model, rounds=server.settings.rounds, progress=report
        )
    return Result(watch, prediction, await server.analyse(Timeline, program, prediction.trace))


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
    return calls.suggest(snapshot, line)[2][0].call


async def _clear(server: ReMindServer, asked: AtResult) -> dict[str, int]:
    await server.results.settled()
    watches = [shown.watch for shown in server.results]
    if asked.id is not None:
        watches = [watch for watch in watches if watch.id == asked.id]
    elif asked.uri is None:
        server.fixed_values.clear()
    elif asked.position is None:
        watches = [watch for watch in watches if watch.subject[0] == key_of(asked.uri)]
        server.forget_fixed_values(asked.uri)
    else:
        key, line = key_of(asked.uri), asked.position.line
        watches = [watch for watch in watches if watch.placement.is_about(key, line)]
    for watch in watches:
        server.fixed_values.pop(watch.subject, None)
        server.results.clear(watch)
    return {"cleared": len(watches)}
