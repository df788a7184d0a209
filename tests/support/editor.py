"""An editor for tests and benchmarks: a pytest-lsp client of a real `remind serve`."""

import asyncio
import os
from contextlib import asynccontextmanager, suppress

from lsprotocol import types
from pygls.protocol import default_converter
from pytest_lsp import LanguageClient

from tests.support.command import COMMAND

DEADLINE = 240
"""Seconds. The first evaluation may have to build the sandbox."""

CAPABILITIES = {
    "window": {"workDoneProgress": True, "showDocument": {"support": True}, "showMessage": {}},
    "workspace": {
        "applyEdit": True,
        "workspaceEdit": {"documentChanges": True, "resourceOperations": ["create"]},
        "codeLens": {"refreshSupport": True},
        "inlayHint": {"refreshSupport": True},
        "didChangeWatchedFiles": {"dynamicRegistration": True},
    },
    "textDocument": {
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}},
    },
    "notebookDocument": {"synchronization": {}},
}


def _converter():
    """lsprotocol would read a code action that has a command as a command."""
    converter = default_converter()
    converter.register_structure_hook(
        types.Command | types.CodeAction,
        lambda action, _: converter.structure(
            action, types.Command if isinstance(action["command"], str) else types.CodeAction
        ),
    )
    return converter


def _plain(value):
    """pygls gives the parameters of a custom message as named tuples."""
    if hasattr(value, "_asdict"):
        return {name: _plain(item) for name, item in value._asdict().items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value


async def until(condition):
    """Waits for a condition, and returns its value."""
    async with asyncio.timeout(DEADLINE):
        while not (value := condition()):
            await asyncio.sleep(0.01)
    return value


class Editor:
    def __init__(self, folder):
        self.client = LanguageClient(converter_factory=_converter)
        self.registrations = []
        self.sections = []
        self.configuration = None
        """The answer to `workspace/configuration`."""
        self._version = 0
        self._start_over(folder)
        self._listen()

    def _start_over(self, folder):
        self.folder = folder
        self._opened = []
        self.messages = []
        """The text of each message shown."""
        self.progress = []
        """Each progress value, with its `token`."""
        self.changes = []
        self.questions = []
        self.shown = []
        self.edits = []
        self.refreshes = 0
        self.published = {}
        self.chat = None
        """An async function that answers `remind/chat`."""
        self.max_input_tokens = None
        self.choose = lambda titles: None
        self.before_progress = None
        """An async function that delays the answer to `window/workDoneProgress/create`."""

    async def move_to(self, folder, settings):
        """Closes everything and opens another workspace, which is quicker than a new server."""
        for uri in self._opened:
            self.close(uri)
        await self.command("remind.clear")
        self.configure(**settings)
        old, new = ([types.WorkspaceFolder(f.as_uri(), f.name)] for f in (self.folder, folder))
        event = types.WorkspaceFoldersChangeEvent(added=new, removed=old)
        self.client.workspace_did_change_workspace_folders(
            types.DidChangeWorkspaceFoldersParams(event)
        )
        await self.command("remind.clear")
        self._start_over(folder)

    def _listen(self):
        feature = self.client.feature

        def collect(method, keep, answer=None):
            @feature(method)
            def handler(params):
                keep(params)
                return answer

        collect(types.WINDOW_SHOW_MESSAGE, lambda p: self.messages.append(p.message))
        collect(types.PROGRESS, lambda p: self.progress.append({"token": p.token, **p.value}))
        collect("remind/resultChanged", lambda p: self.changes.append(_plain(p)))
        collect(
            types.WINDOW_SHOW_DOCUMENT,
            lambda p: self.shown.append(p),
            types.ShowDocumentResult(True),
        )
        applied = types.ApplyWorkspaceEditResult(True)
        collect(types.WORKSPACE_APPLY_EDIT, lambda p: self.edits.append(p.edit), applied)
        collect(types.CLIENT_REGISTER_CAPABILITY, self.registrations.append)
        collect(types.WORKSPACE_INLAY_HINT_REFRESH, lambda _: None)
        collect(
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS,
            lambda p: self.published.update({p.uri: list(p.diagnostics)}),
        )

        @feature(types.WORKSPACE_CODE_LENS_REFRESH)
        def refresh(_):
            self.refreshes += 1

        @feature(types.WORKSPACE_CONFIGURATION)
        def configuration(params):
            self.sections += [item.section for item in params.items]
            return [self.configuration]

        @feature(types.WINDOW_WORK_DONE_PROGRESS_CREATE)
        async def create(_):
            if self.before_progress:
                await self.before_progress()

        @feature(types.WINDOW_SHOW_MESSAGE_REQUEST)
        def ask(params):
            titles = [action.title for action in params.actions]
            self.questions.append((params.message, titles))
            chosen = self.choose(titles)
            return chosen and types.MessageActionItem(chosen)

        @feature("remind/chatModel")
        def describe(_):
            return {"maxInputTokens": self.max_input_tokens}

        @feature("remind/chat")
        async def chat(params):
            return await self.chat(_plain(params))

    @property
    def process(self):
        return self.client._server

    def uri(self, name):
        return name if ":" in name else (self.folder / name).as_uri()

    def open(self, text, name="main.py"):
        """Opens a buffer, which is not written to the disk. `name` may be a URI."""
        item = types.TextDocumentItem(self.uri(name), "python", 0, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self._opened.append(item.uri)
        return item.uri

    def close(self, uri):
        named = types.TextDocumentIdentifier(uri)
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(named))

    def edit(self, uri, start, text, end=None):
        """Puts text at `(line, character)`, in place of all up to `end`."""
        self._version += 1
        document = types.VersionedTextDocumentIdentifier(uri=uri, version=self._version)
        params = types.DidChangeTextDocumentParams(document, [change(start, text, end)])
        self.client.text_document_did_change(params)

    def configure(self, **settings):
        params = types.DidChangeConfigurationParams({"remind": settings})
        self.client.workspace_did_change_configuration(params)

    async def command(self, name, **argument):
        return await self.execute(types.Command(title="", command=name, arguments=[argument]))

    async def execute(self, command, request_id=None):
        params = types.ExecuteCommandParams(command.command, command.arguments)
        method = types.WORKSPACE_EXECUTE_COMMAND
        async with asyncio.timeout(DEADLINE):
            return await self.client.protocol.send_request_async(method, params, request_id)

    async def predict(self, uri, call, **more):
        return await self.command("remind.predict", uri=uri, call=call, **more)

    async def lenses(self, uri):
        params = types.CodeLensParams(types.TextDocumentIdentifier(uri))
        return list(await self.client.text_document_code_lens_async(params))

    async def titles(self, uri, start=""):
        """`(line, title)` of each lens whose title starts so."""
        found = [(lens.range.start.line, lens.command.title) for lens in await self.lenses(uri)]
        return [(line, title) for line, title in found if title.startswith(start)]

    async def lens(self, uri, start):
        """Waits for a lens whose title starts so. It asks again when told to, as editors do."""
        async with asyncio.timeout(DEADLINE):
            while True:
                seen = self.refreshes
                lenses = await self.lenses(uri)
                if found := [lens for lens in lenses if lens.command.title.startswith(start)]:
                    return found[0]
                await until(lambda seen=seen: self.refreshes > seen)

    async def lens_lines(self, uri, start="Predict output"):
        return [line for line, _ in await self.titles(uri, start)]

    async def diagnostics(self, uri):
        """Those that stand once the server has taken in every edit sent so far."""
        await self.hover(uri, 0, 0)
        return self.published.get(uri, [])

    async def hover(self, uri, line, character):
        named, at = types.TextDocumentIdentifier(uri), types.Position(line, character)
        hover = await self.client.text_document_hover_async(types.HoverParams(named, at))
        return hover and hover.contents.value

    async def hints(self, uri):
        whole = types.Range(types.Position(0, 0), types.Position(10**6, 0))
        params = types.InlayHintParams(text_document=types.TextDocumentIdentifier(uri), range=whole)
        return list(await self.client.text_document_inlay_hint_async(params))

    async def actions(self, uri, line, **context):
        """The command of each code action, by its title."""
        params = types.CodeActionParams(
            text_document=types.TextDocumentIdentifier(uri),
            range=types.Range(types.Position(line, 0), types.Position(line, 0)),
            context=types.CodeActionContext([], **context),
        )
        found = await self.client.text_document_code_action_async(params)
        return {each.title: each if type(each) is types.Command else each.command for each in found}


def change(start, text, end=None):
    where = types.Range(types.Position(*start), types.Position(*(end or start)))
    return types.TextDocumentContentChangePartial(range=where, text=text)


def at(line):
    return {"line": line, "character": 0}


def corners(where):
    return where.start.line, where.start.character, where.end.line, where.end.character


@asynccontextmanager
async def editor(
    folder, *, settings=None, asked=None, env=None, capabilities=CAPABILITIES, command=COMMAND
):
    """A server started in `folder`, its workspace. It is sent `settings`, or `asked` if it asks."""
    session = Editor(folder)
    session.configuration = asked
    client = session.client
    await client.start_io(*command, "serve", cwd=folder, env={**os.environ, **(env or {})})
    try:
        params = types.InitializeParams(
            capabilities=default_converter().structure(capabilities, types.ClientCapabilities),
            workspace_folders=[types.WorkspaceFolder(folder.as_uri(), folder.name)],
            initialization_options=settings,
        )
        async with asyncio.timeout(DEADLINE):
            session.capabilities = (await client.initialize_session(params)).capabilities
        yield session
        if session.process.returncode is None:
            async with asyncio.timeout(DEADLINE):
                await client.shutdown_session()
    finally:
        with suppress(ProcessLookupError):
            session.process.kill()
        await client.stop()
