"""Brings kept calls back when their file opens, follows renames, and forgets on request."""

import asyncio
from contextlib import suppress

from lsprotocol import types

from exerscope_core.errors import InputError
from remind_server.lsp.commands import AtFunction, AtResult, command
from remind_server.lsp.features import live_results
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.documents import Document, key_of, path_of
from remind_server.lsp.state.kept import query_of
from remind_server.lsp.state.live_call import LiveCall
from remind_server.lsp.state.snapshot import Subject

_restoring: set[asyncio.Task[None]] = set()

_RENAMED = types.FileOperationRegistrationOptions(
    [
        types.FileOperationFilter(types.FileOperationPattern(glob, kind), "file")
        for glob, kind in (
            ("**/*.{py,pyw,ipynb}", types.FileOperationPatternKind.File),
            ("**", types.FileOperationPatternKind.Folder),
        )
    ]
)


class _Forget(AtFunction):
    call: str


def register(server: ReMindServer) -> None:
    command(server, "remind.clear", AtResult)(_clear)
    command(server, "remind.forgetCall", _Forget)(_forget)

    @server.feature(types.WORKSPACE_DID_RENAME_FILES, _RENAMED)
    async def renamed(params: types.RenameFilesParams) -> None:
        for each in params.files:
            if (old := path_of(each.old_uri)) and (new := path_of(each.new_uri)):
                await server.analyse(server.kept.files.rename, old, new)
                for document in server.documents.all():
                    if document.path and document.path.is_relative_to(new):
                        restore(server, document)


def restore(server: ReMindServer, document: Document) -> None:
    """Gives each function of a document that has just opened the call that it last showed."""
    if document.path and document.is_python:
        _restoring.add(task := asyncio.create_task(_restore(server, document)))
        task.add_done_callback(_restoring.discard)


async def _restore(server: ReMindServer, document: Document) -> None:
    with suppress(InputError):
        snapshot, clears = server.snapshot(document.uri), server.clears
        kept = await server.analyse(server.kept.functions, snapshot)
        shown = {name: function.calls[0] for name, function in kept.items() if function.shown}
        for definition in await server.definitions(document) if shown else []:
            subject = document.key, definition.qualname
            is_wanted = server.documents.find(document.uri) is document and server.clears == clears
            has_call = subject in server.live or any(
                watch.subject == subject for watch in server.results.watches()
            )
            if is_wanted and definition.qualname in shown and not has_call:
                query = query_of(document.uri, shown[definition.qualname])
                live_results.follow(server, subject, LiveCall(query, snapshot.scope))


async def _forget(server: ReMindServer, asked: _Forget) -> None:
    snapshot = server.snapshot(asked.uri)
    function = await server.analyse(snapshot.function_at, asked.position.line)
    subject = key_of(asked.uri), function.qualname
    await server.analyse(server.kept.forget, snapshot, function.qualname, asked.call)
    if subject in server.live and server.live[subject].query.call == asked.call:
        _dismiss(server, {subject})


async def _clear(server: ReMindServer, asked: AtResult) -> dict[str, int]:
    await server.results.settled()
    watches = server.results.watches()
    documents = server.documents.all()
    if asked.id is not None:
        subjects = {watch.subject for watch in watches if watch.id == asked.id}
    elif asked.uri is None or asked.position is None:
        documents = [each for each in documents if not asked.uri or each.key == key_of(asked.uri)]
        keys = {document.key for document in documents}
        known = (*server.live, *(watch.subject for watch in watches))
        subjects = {subject for subject in known if not asked.uri or subject[0] in keys}
    else:
        key, line = key_of(asked.uri), asked.position.line
        around = await server.definitions(server.documents.get(asked.uri))
        subjects = {watch.subject for watch in watches if watch.placement.is_about(key, line)}
        subjects |= {(key, each.qualname) for each in around if each.contains(line)}
    snapshots = {document.key: server.snapshot(document.uri) for document in documents}
    cleared = _dismiss(server, subjects)

    def clear_kept() -> None:
        if asked.id is None and asked.uri is None:
            server.kept.files.clear(folders)
        is_whole = asked.id is None and (asked.uri is None or asked.position is None)
        for key, snapshot in snapshots.items():
            if is_whole and not (asked.uri and snapshot.is_notebook):
                server.kept.clear(snapshot)
            else:
                for function in (name for where, name in subjects if where == key):
                    server.kept.clear(snapshot, function)

    folders = server.folders
    await server.analyse(clear_kept)
    return {"cleared": cleared}


def _dismiss(server: ReMindServer, subjects: set[Subject]) -> int:
    """Takes these functions' results away for good, and says how many there were."""
    count = sum(shown.watch.subject in subjects for shown in server.results)
    server.clears += 1
    for subject in subjects:
        live_results.drop(server, subject)
    for watch in server.results.watches():
        if watch.subject in subjects:
            watch.is_dismissed = True
            server.results.clear(watch)
    server.refresh()
    return count
