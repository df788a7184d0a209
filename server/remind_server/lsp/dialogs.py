"""Questions and text for editors that have no input box and no panel."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from remind_server.lsp.plain_text import plain_text
from remind_server.lsp.server import ReMindServer


async def choose(server: ReMindServer, message: str, choices: Sequence[str]) -> str | None:
    """`None` if the question is dismissed."""
    actions = [types.MessageActionItem(choice) for choice in choices]
    params = types.ShowMessageRequestParams(types.MessageType.Info, plain_text(message), actions)
    try:
        chosen = await server.window_show_message_request_async(params)
    except JsonRpcException:
        return None
    return chosen.title if chosen and chosen.title in choices else None


async def reveal(server: ReMindServer, uri: str, selection: types.Range | None = None) -> None:
    if server.client_can("window.show_document.support"):
        params = types.ShowDocumentParams(uri=uri, take_focus=True, selection=selection)
        with suppress(JsonRpcException):
            await server.window_show_document_async(params)


async def show_text(server: ReMindServer, name: str, text: str) -> None:
    """Opens text as a document, unless the client shows the command's result itself."""
    if server.settings.ui_commands:
        return
    if not server.client_can("window.show_document.support"):
        # This is a document, such as a request to a model, so its backticks stay.
        server.window_show_message(types.ShowMessageParams(types.MessageType.Info, text))
        return
    path = Path(server.scratch.name, name)
    await asyncio.to_thread(path.write_text, text, encoding="utf-8", errors="backslashreplace")
    await reveal(server, path.as_uri())
