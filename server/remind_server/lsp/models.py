"""The model that the settings name: an endpoint, or one that the editor has."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict, replace
from uuid import uuid4

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcMethodNotFound

from remind_core.models.cache import CachedModel
from remind_core.models.endpoint import Endpoint, find_endpoint, origin
from remind_core.models.openai_client import DEFAULT_TIMEOUT
from remind_core.models.protocol import ChatModel, ModelError, Reply, Request
from remind_core.models.settings import open_model as open_endpoint
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.settings import Settings


class EditorModel:
    """Asks the client with `remind/chat`, which VS Code answers from `vscode.lm`."""

    def __init__(self, server: ReMindServer, name: str) -> None:
        self._server = server
        self.name = name

    async def complete(self, request: Request) -> Reply:
        try:
            async with asyncio.timeout(DEFAULT_TIMEOUT):
                reply = await self._ask([asdict(message) for message in request.messages])
        except TimeoutError:
            message = f"The editor's model gave no reply in {DEFAULT_TIMEOUT:g} seconds."
            raise ModelError(message, transient=True) from None
        except JsonRpcMethodNotFound:
            raise ModelError("This editor has no models of its own: set an endpoint.") from None
        except JsonRpcException as error:
            transient = isinstance(error.data, dict) and error.data.get("transient") is True
            raise ModelError(error.message, transient=transient) from None
        text = getattr(reply, "text", None)
        if not isinstance(text, str):
            raise ModelError("The editor's model replied with no text.")
        return Reply(text, _count(reply, "promptTokens"), _count(reply, "completionTokens"))

    async def _ask(self, messages: list[dict[str, str]]) -> object:
        protocol, request_id = self._server.protocol, str(uuid4())
        params = {"model": self.name, "messages": messages}
        try:
            return await protocol.send_request_async("remind/chat", params, request_id)
        except asyncio.CancelledError:
            protocol.notify(types.CANCEL_REQUEST, types.CancelParams(request_id))
            raise


def _count(reply: object, name: str) -> int:
    value = getattr(reply, name, 0)
    return value if isinstance(value, int) else 0


def destination(settings: Settings) -> str:
    """Where code would be sent, in words."""
    if settings.model is None:
        return "nowhere, since no model is in use"
    if settings.provider == "vscode":
        return f"{settings.model}, through the editor"
    return f"{settings.model} at {origin(settings.url)}"


def endpoint_for(url: str, key: str | None) -> Endpoint:
    """`key` is the one that the client gave for this URL, if it gave one."""
    advice = "give it one with Choose model, or in the setting apiKey"
    return replace(find_endpoint(url, key=key), key_advice=advice)


@asynccontextmanager
async def open_model(server: ReMindServer) -> AsyncIterator[ChatModel | None]:
    """`None` if no model is set, or if the workspace is not trusted."""
    settings = server.settings
    if settings.model is None:
        yield None
    elif settings.provider == "vscode":
        model = EditorModel(server, settings.model)
        yield CachedModel(model, f"editor {settings.model}") if settings.cache else model
    else:
        # It stays open, to keep its connections and what it has learnt about the endpoint.
        identity = (settings.model, settings.url, settings.key or "", settings.cache)
        if identity not in server.endpoints:
            endpoint = endpoint_for(settings.url, settings.key)
            opening = open_endpoint(settings.model, endpoint, cache=settings.cache)
            server.endpoints[identity] = await server.at_shutdown.enter_async_context(opening)
        yield server.endpoints[identity]
