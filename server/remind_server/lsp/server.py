"""The server's state, and what every feature asks of it."""

import asyncio
import logging
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from exerscope_core.errors import InputError
from exerscope_core.risk.profile import Profile
from exerscope_core.syntax.calls.suggestions import Suggestion
from remind_core.models.protocol import ChatModel
from remind_server.lsp.life_cycle import LifeCycleProtocol
from remind_server.lsp.plain_text import plain_text
from remind_server.lsp.positions import Columns
from remind_server.lsp.state.documents import Document, Documents, code_of, key_of, path_of
from remind_server.lsp.state.function_risks import Definition
from remind_server.lsp.state.kept import Kept
from remind_server.lsp.state.live_call import LiveCall
from remind_server.lsp.state.results import Change, Results, Shown, Watch
from remind_server.lsp.state.settings import Settings
from remind_server.lsp.state.snapshot import Buffer, Snapshot, Subject

_T = TypeVar("_T")
_log = logging.getLogger(__name__)

# Clients built on lsprotocol cannot read a selector that names no notebook.
_PYTHON_CELLS = types.NotebookDocumentSyncOptions(
    [types.NotebookDocumentFilterWithNotebook("*", [types.NotebookCellLanguage("python")])]
)


class ReMindServer(LanguageServer):
    """Its state is changed on the event loop alone. Worker threads get snapshots."""

    protocol: LifeCycleProtocol
    profile: "asyncio.Future[Profile]"
    kept: Kept

    def __init__(self) -> None:
        super().__init__(
            "remind",
            version("remind-lsp"),
            notebook_document_sync=_PYTHON_CELLS,
            protocol_cls=LifeCycleProtocol,
        )
        self.settings = Settings()
        self.started_untrusted = False
        self.columns = Columns()
        self.documents = Documents()
        self.results = Results(self.snapshot, self.analyse, self._announce)
        self.result_listeners: list[Callable[[Shown, Change, str | None], None]] = []
        self.cancellable: dict[types.ProgressToken, Callable[[], object]] = {}
        self.live: dict[Subject, LiveCall] = {}
        self.asking: set[Watch] = set()
        """The calls that a model is at work on."""
        self.clears = 0
        """How often the user has cleared results."""
        self.offered: tuple[str, list[Suggestion]] | None = None
        """The latest offer of calls, after its scope. A typed call gets its imports from it."""
        self.endpoints: dict[tuple[str, str, str, bool], ChatModel] = {}
        self.at_shutdown = AsyncExitStack()
        # Apart from asyncio's own threads, which predictions may all be using.
        self._analysts = ThreadPoolExecutor(3, "analysis")

    def replace(self, method: str, handler: Callable[[Any], Any]) -> None:
        """Handles a method with none of pygls's own handling before it."""
        self.protocol.fm.builtin_features.pop(method, None)
        self.feature(method)(handler)

    def report_server_error(self, error: Exception, source: Any) -> None:
        """Logs what pygls would show: a failed request has its response already."""
        if getattr(error, "code", None) != types.LSPErrorCodes.RequestFailed:
            _log.error("%s: %s", type(error).__name__, error)

    def capability(self, path: str) -> Any:
        """What the client has said under a dotted name, or `None`."""
        found: object = self.client_capabilities
        for name in path.split("."):
            found = getattr(found, name, None)
        return found

    def client_can(self, path: str) -> bool:
        return bool(self.capability(path))

    def require_trust(self, action: str) -> None:
        if not self.settings.trusted:
            raise InputError(f"{action} needs a trusted workspace.")

    def tell(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        """Shows a command's outcome, unless the client does so itself."""
        if not self.settings.ui_commands:
            self.show(message, kind)

    def show(self, message: str, kind: types.MessageType) -> None:
        """Every message of the server's own is shown here."""
        self.window_show_message(types.ShowMessageParams(kind, plain_text(message)))

    def engine_may_have_changed(self) -> None:
        """Clears the results that another engine, interpreter or set-up would have to make anew."""
        self.results.disk_changed()
        if self.settings.ui_commands:
            self.protocol.notify("remind/engineChanged", {})

    def refresh(self) -> None:
        if self.client_can("workspace.code_lens.refresh_support"):
            self.workspace_code_lens_refresh(None)
        if self.client_can("workspace.inlay_hint.refresh_support"):
            self.workspace_inlay_hint_refresh(None)

    @property
    def folders(self) -> list[Path]:
        uris = [folder.uri for folder in self.workspace.folders.values()]
        return [path for uri in uris or [self.workspace.root_uri or ""] if (path := path_of(uri))]

    @property
    def root(self) -> Path | None:
        return next(iter(self.folders), None)

    @cached_property
    def scratch(self) -> "tempfile.TemporaryDirectory[str]":
        """For text that is shown as a document. It goes when the server does."""
        return tempfile.TemporaryDirectory(prefix="remind-", ignore_cleanup_errors=True)

    def analyse(self, work: Callable[..., _T], *arguments: Any) -> "asyncio.Future[_T]":
        """Runs work that parses, off the event loop."""
        return asyncio.get_running_loop().run_in_executor(self._analysts, partial(work, *arguments))

    async def definitions(self, document: Document) -> list[Definition]:
        """The functions of a document as it is when this returns."""
        profile = await asyncio.shield(self.profile)

        def analyse(lines: tuple[str, ...]) -> list[Definition]:
            text = code_of(lines, cell=document.notebook is not None)
            return document.analysis.definitions(text, profile)

        while document.is_python:
            lines = document.lines
            found = await self.analyse(analyse, lines)
            await self.results.settled()
            if lines is document.lines:
                return found
        return []

    def snapshot(self, uri: str) -> Snapshot:
        return self.snapshot_of(self.documents.get(uri))

    def snapshot_of(self, document: Document) -> Snapshot:
        """The document need not be open."""
        path = document.path
        around = [each for each in self.folders if path is None or path.is_relative_to(each)]
        folder = max(around, key=lambda folder: len(folder.parts), default=None)
        return Snapshot(
            parts=tuple(
                Buffer(d.uri, d.lines) for d in self.documents.with_earlier_cells(document)
            ),
            is_notebook=document.notebook is not None,
            path=path,
            folder=folder,
            others={
                other.path: Buffer(other.uri, other.lines)
                for other in self.documents.files()
                if other.path and other is not document
            },
            scope=key_of(document.notebook or document.uri),
            edits=self.results.edits,
            engine=self.settings.engine_for(folder),
        )

    def _announce(self, shown: Shown, change: Change, by: str | None) -> None:
        for listener in self.result_listeners:
            listener(shown, change, by)
