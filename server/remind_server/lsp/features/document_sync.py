"""Keeps documents and notebooks as the client has them, and tells the results of each change."""

from collections.abc import Iterable, Sequence
from functools import partial

from lsprotocol import types

from remind_server.lsp.features.kept_calls import restore
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.documents import key_of, path_of
from remind_server.lsp.state.results import Change, Shown

_ALWAYS_WATCHED = ("*.py", "pyproject.toml", ".python-version", "pyvenv.cfg")
"""Code, and the files that decide the set-up and the interpreter."""


def register(server: ReMindServer) -> None:
    handlers = {
        types.TEXT_DOCUMENT_DID_OPEN: partial(_opened, server),
        types.TEXT_DOCUMENT_DID_CHANGE: partial(_changed, server),
        types.TEXT_DOCUMENT_DID_CLOSE: partial(_closed, server),
        types.NOTEBOOK_DOCUMENT_DID_OPEN: partial(_notebook_opened, server),
        types.NOTEBOOK_DOCUMENT_DID_CHANGE: partial(_notebook_changed, server),
        types.NOTEBOOK_DOCUMENT_DID_CLOSE: partial(_notebook_closed, server),
    }
    for method, handler in handlers.items():
        server.replace(method, handler)

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def files_changed(params: types.DidChangeWatchedFilesParams) -> None:
        uris = [change.uri for change in params.changes]
        server.results.read_files_changed({path for uri in uris if (path := path_of(uri))})
        if not all(uri.endswith(".py") for uri in uris):
            server.engine_may_have_changed()
        elif not all(map(server.documents.find, uris)):  # An open file's buffer is what counts.
            server.results.disk_changed()

    watched = set(_ALWAYS_WATCHED)

    def watch_what_was_read(shown: Shown, change: Change, by: str | None) -> None:
        if names := {path.name for path in shown.watch.read_files} - watched:
            watched.update(names)
            watch_files(server, sorted(names))

    server.result_listeners.append(watch_what_was_read)


def watch_files(server: ReMindServer, names: Sequence[str] = _ALWAYS_WATCHED) -> None:
    if server.client_can("workspace.did_change_watched_files.dynamic_registration"):
        watchers = [types.FileSystemWatcher(f"**/{name}") for name in names]
        options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
        watch = types.Registration(names[0], types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([watch]))


def _opened(server: ReMindServer, params: types.DidOpenTextDocumentParams) -> None:
    document = server.documents.open(params.text_document)
    server.results.edited(document.uri, document.path)
    restore(server, document)


def _changed(server: ReMindServer, params: types.DidChangeTextDocumentParams) -> None:
    _apply(server, params.text_document.uri, params.content_changes)


def _apply(
    server: ReMindServer, uri: str, changes: Iterable[types.TextDocumentContentChangeEvent]
) -> None:
    if document := server.documents.find(uri):
        for change in changes:
            edit = document.apply(change, server.columns)
            server.results.edited(document.notebook or uri, document.path, edit)


def _closed(server: ReMindServer, params: types.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    _forget(server, uri)
    server.results.edited(uri, path_of(uri))


def _forget(server: ReMindServer, uri: str) -> None:
    server.documents.close(uri)
    server.kept.closed(key_of(uri))


def _notebook_opened(server: ReMindServer, params: types.DidOpenNotebookDocumentParams) -> None:
    notebook = params.notebook_document
    server.documents.close_notebook(notebook.uri)
    server.documents.splice_cells(notebook.uri, 0, 0, (cell.document for cell in notebook.cells))
    for cell in params.cell_text_documents:
        restore(server, server.documents.open(cell, notebook.uri))
    server.results.edited(notebook.uri)


def _notebook_changed(server: ReMindServer, params: types.DidChangeNotebookDocumentParams) -> None:
    notebook, cells = params.notebook_document.uri, params.change.cells
    if cells is None:
        return
    if structure := cells.structure:
        added = (cell.document for cell in structure.array.cells or [])
        splice = structure.array
        server.documents.splice_cells(notebook, splice.start, splice.delete_count, added)
        for closed in structure.did_close or []:
            _forget(server, closed.uri)
        for opened in structure.did_open or []:
            restore(server, server.documents.open(opened, notebook))
        server.results.edited(notebook)
    for edit in cells.text_content or []:
        _apply(server, edit.document.uri, edit.changes)


def _notebook_closed(server: ReMindServer, params: types.DidCloseNotebookDocumentParams) -> None:
    for cell in params.cell_text_documents:
        _forget(server, cell.uri)
    server.documents.close_notebook(params.notebook_document.uri)
    server.kept.closed(key_of(params.notebook_document.uri))
    server.results.edited(params.notebook_document.uri)
