"""Asking a scripted server through the real client."""

from contextlib import aclosing

import pytest

from remind_core.models.endpoint import Endpoint
from remind_core.models.openai_client import OpenAIModel
from remind_core.models.protocol import Message, ModelError, Request
from tests.support.model_server import ScriptedServer

KEY = "secret-0123456789"
MESSAGES = (Message("system", "Be brief."), Message("user", "What is 2 + 2?"))
PROSE = Request(MESSAGES)
STRUCTURED = Request(MESSAGES, {"type": "object"})


def opened(server, key="", **options):
    return aclosing(OpenAIModel("m", base_url=Endpoint(server.url, key), **options))


async def ask(server, *requests, **options):
    """The reply to the last request."""
    async with opened(server, **options) as model:
        return [await model.complete(request) for request in requests or [PROSE]][-1]


async def failure(response, request=PROSE, *, streams=True, **options):
    """The error for a server that always responds in this way, and that server."""
    with (
        ScriptedServer(lambda body: response, streams=streams) as server,
        pytest.raises(ModelError) as caught,
    ):
        await ask(server, request, **options)
    return caught.value, server
