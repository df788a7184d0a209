"""The model that the settings name: an endpoint, or one that the editor has."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from remind_core.models.cache import CachedModel
from remind_core.models.endpoint import origin
from remind_core.models.protocol import ChatModel
from remind_core.models.settings import open_model as open_endpoint
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.editor_model import EditorModel
from remind_server.lsp.state.endpoint import endpoint_for
from remind_server.lsp.state.settings import Settings


def destination(settings: Settings) -> str:
    """Where code would be sent, in words."""
    if settings.provider == "vscode":
        return f"{settings.model}, through the editor"
    return f"{settings.model} at {origin(settings.url)}"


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
            endpoint = endpoint_for(settings.url, settings.key, ui_commands=settings.ui_commands)
            opening = open_endpoint(settings.model, endpoint, cache=settings.cache)
            server.endpoints[identity] = await server.at_shutdown.enter_async_context(opening)
        yield server.endpoints[identity]
