"""Evaluates a function's call again when an edit has taken its result away.

It shows no message and no progress, and never asks a model. The program is loaded during the
pause after the last key, so that only the evaluation comes after it.
"""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from exerscope_core.errors import InputError
from remind_server.lsp.features.computing import compute
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.live_call import LiveCall
from remind_server.lsp.state.results import Change, Result, Shown, Watch
from remind_server.lsp.state.snapshot import Basis, Snapshot, Subject

_log = logging.getLogger(__name__)

_LOAD_AFTER_SECONDS = 0.05
"""The lenses that an editor asks for with an edit come first."""
_AT_ONCE = asyncio.Semaphore(3)
# A load cannot be stopped. With one thread, typing leaves at most one useless load under way.
_LOADER = ThreadPoolExecutor(1, "live")


def register(server: ReMindServer) -> None:
    # First, so that the other listeners see whether a cleared result is going to come back.
    server.result_listeners.insert(0, partial(_result_changed, server))
    server.results.edit_listeners.append(partial(_edited, server))
    server.at_shutdown.callback(_drop_all, server)


def follow(server: ReMindServer, subject: Subject, call: LiveCall) -> None:
    """Makes a call its function's present one, unless a later request has given another."""
    old = server.live.get(subject)
    if old is None or old.turn <= call.turn:
        drop(server, subject)
        call.lost_id = old.lost_id if old else None
        server.live[subject] = call
        _wake(server, subject, call)


def follow_interrupted(server: ReMindServer, watch: Watch, *, stopped_model: bool) -> None:
    """For a request whose code changed before it had its answer."""
    if not watch.is_dismissed and server.documents.find(watch.query.uri):
        call = _call_of(watch)
        call.stopped_model, call.edited_at = stopped_model, asyncio.get_running_loop().time()
        follow(server, watch.subject, call)
        server.refresh()


def drop(server: ReMindServer, subject: Subject) -> None:
    if call := server.live.pop(subject, None):
        call.stop()


def settings_changed(server: ReMindServer) -> None:
    for subject, call in server.live.items():
        call.stop()
        _wake(server, subject, call)


def _drop_all(server: ReMindServer) -> None:
    for subject in list(server.live):
        drop(server, subject)


def _call_of(watch: Watch) -> LiveCall:
    return LiveCall(replace(watch.query, for_model=False), watch.scope, watch.turn, watch.files)


def _result_changed(server: ReMindServer, shown: Shown, change: Change, by: str | None) -> None:
    if not isinstance(shown, Result):
        return
    watch = shown.watch
    call = server.live.get(watch.subject)
    if change == "added":
        watch.succeeds = call.lost_id if call else None
        if call and call.turn == watch.turn and shown.prediction.method == "evaluate":
            call.stop()
            call.files, call.problem = watch.files, None
        else:
            follow(server, watch.subject, _call_of(watch))
        server.live[watch.subject].lost_id = None
    elif change == "cleared" and call:
        if server.documents.find(call.query.uri):
            call.files, call.lost_id = call.files | watch.files, watch.id
            _wake(server, watch.subject, call)
        else:
            drop(server, watch.subject)


def _edited(server: ReMindServer, key: str | None, path: Path | None) -> None:
    """With no `key`, any file may have changed."""
    for subject, call in list(server.live.items()):
        is_own = key in (None, call.scope) or any(path and f.name == path.name for f in call.files)
        if not server.documents.find(call.query.uri):
            drop(server, subject)
        elif is_own or (call.problem and not call.files):
            call.edited_at = asyncio.get_running_loop().time()
            _wake(server, subject, call)


def _wake(server: ReMindServer, subject: Subject, call: LiveCall) -> None:
    """Starts the pause anew. An evaluation goes on until its own watch finds its code changed."""
    shown = server.results.of_subject(subject)
    has_result = shown is not None and shown.watch.turn >= call.turn
    if server.settings.live_results and not has_result and not call.is_evaluating:
        call.stop()
        call.task = asyncio.create_task(_update(server, subject, call))


async def _update(server: ReMindServer, subject: Subject, call: LiveCall) -> None:
    result, problem = None, None
    try:
        snapshot, basis = await _load_during_pause(server, subject, call)
        call.is_evaluating = True
        _set_problem(server, call, None)
        watch = server.results.adopt(call.query, snapshot, basis, call.turn)
        result = await server.results.while_current(watch, _evaluate(server, watch, snapshot))
    except InputError as error:
        problem = str(error)
    except Exception as error:
        _log.exception("A live result could not be evaluated")
        problem = f"An internal {type(error).__name__} is in the log."
    call.task, call.is_evaluating = None, False
    if result:
        server.results.show(result)
    elif problem:
        _set_problem(server, call, problem)
    else:
        _wake(server, subject, call)


async def _load_during_pause(
    server: ReMindServer, subject: Subject, call: LiveCall
) -> tuple[Snapshot, Basis]:
    loop, pause = asyncio.get_running_loop(), server.settings.live_delay / 1000
    await asyncio.sleep(call.edited_at + min(pause, _LOAD_AFTER_SECONDS) - loop.time())
    snapshot = server.snapshot(call.query.uri)
    try:
        basis = await loop.run_in_executor(_LOADER, _load, snapshot, call)
    except InputError:
        await asyncio.sleep(call.edited_at + pause - loop.time())
        raise
    await asyncio.sleep(call.edited_at + pause - loop.time())
    if basis.subject != subject:
        raise InputError(f"It no longer calls {subject[1]}.")
    return snapshot, basis


def _load(snapshot: Snapshot, call: LiveCall) -> Basis:
    basis = snapshot.load(call.query, call.files)
    snapshot.refuse_gaps_elsewhere(basis, call.files)
    return basis


async def _evaluate(server: ReMindServer, watch: Watch, snapshot: Snapshot) -> Result:
    async with _AT_ONCE:
        return await compute(server, watch, snapshot)


def _set_problem(server: ReMindServer, call: LiveCall, problem: str | None) -> None:
    if problem != call.problem:
        call.problem = problem
        server.refresh()
