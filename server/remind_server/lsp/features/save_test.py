"""`remind.saveAsTest`: a result as a pytest case beside its file."""

from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from exerscope_core.errors import InputError
from exerscope_core.source import read_source
from remind_core.examples.pytest_paths import place_for_test
from remind_core.examples.save_test import as_pytest, check_test_file
from remind_server.lsp import dialogs
from remind_server.lsp.commands import AtResult, command
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.results import Result


def register(server: ReMindServer) -> None:
    command(server, "remind.saveAsTest", AtResult)(_save)


async def _save(server: ReMindServer, asked: AtResult) -> dict[str, Any]:
    return await save(server, await asked.result(server))


async def save(server: ReMindServer, result: Result) -> dict[str, Any]:
    document = server.documents.get(result.watch.query.uri)
    if document.notebook or document.path is None:
        return await _shown_instead(server, result)
    program = result.watch.basis.program
    path = await server.analyse(place_for_test, program, document.path)
    opened = server.documents.find(path.as_uri())
    uri = opened.uri if opened else path.as_uri()
    existing = "\n".join(opened.lines) if opened else await server.analyse(_read, path)
    await server.analyse(check_test_file, path, existing or "")
    if not _can_write(server, is_new=existing is None):
        return await _shown_instead(server, result, path)
    code = await _case(server, result, existing or "", path)
    lines = (existing or "").split("\n")
    end = types.Position(len(lines) - 1, server.columns.units(lines[-1], len(lines[-1])))
    if not await _apply(server, _appending(uri, code, end, is_new=existing is None)):
        raise InputError(f"The editor did not add the test to {path.name}.")
    await dialogs.reveal(server, uri)
    root = program.project.root if program.project else document.path.parent
    needed = (server.documents.find((root / file.name).as_uri()) for file in program.others)
    sources = [each.uri for each in (document, *needed) if each]
    return {"uri": uri, "code": code, "applied": True, "sources": sources}


async def _shown_instead(
    server: ReMindServer, result: Result, path: Path | None = None
) -> dict[str, Any]:
    code = await _case(server, result, "", path)
    await dialogs.show_text(server, "test_prediction.py", code)
    return {"uri": None, "code": code, "applied": False, "sources": []}


async def _case(server: ReMindServer, result: Result, existing: str, path: Path | None) -> str:
    program = result.watch.basis.program
    return await server.analyse(
        lambda: as_pytest(program, result.prediction, result.ran, existing=existing, path=path)
    )


def _read(path: Path) -> str | None:
    return read_source(path) if path.exists() else None


def _can_write(server: ReMindServer, *, is_new: bool) -> bool:
    creates = server.client_can("workspace.workspace_edit.resource_operations")
    return server.client_can("workspace.apply_edit") and (creates or not is_new)


def _appending(uri: str, code: str, end: types.Position, *, is_new: bool) -> types.WorkspaceEdit:
    edit = types.TextEdit(types.Range(end, end), code)
    if not is_new:
        return types.WorkspaceEdit(changes={uri: [edit]})
    create = types.CreateFile(uri=uri, options=types.CreateFileOptions(ignore_if_exists=True))
    document = types.OptionalVersionedTextDocumentIdentifier(uri=uri, version=None)
    return types.WorkspaceEdit(document_changes=[create, types.TextDocumentEdit(document, [edit])])


async def _apply(server: ReMindServer, edit: types.WorkspaceEdit) -> bool:
    params = types.ApplyWorkspaceEditParams(edit, "Save as test")
    try:
        return (await server.workspace_apply_edit_async(params)).applied
    except JsonRpcException:
        return False
