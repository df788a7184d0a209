"""A model that the editor has. The client is asked for it, and VS Code asks `vscode.lm`."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import asdict
from typing import Any
from uuid import uuid4

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcMethodNotFound

from remind_core.models.failures import is_filtered, is_overflow
from remind_core.models.openai_client import DEFAULT_TIMEOUT
from remind_core.models.protocol import (
    ContextOverflowError,
    ModelError,
    RefusalError,
    Reply,
    Request,
    UnavailableError,
)
from remind_core.models.transcript import Transcript
from remind_server.lsp.server import ReMindServer

_DESCRIBING_SECONDS = 5.0
_CUT_OFF = re.compile(r"response (is )?too long", re.I)  # Copilot throws this at its limit.

_listeners: dict[str, Callable[[str, bool], None]] = {}
"""Receivers of streamed text, by the token of the `remind/chat` request that they wait for."""


def register(server: ReMindServer) -> None:
    @server.feature("remind/chatProgress")
    def hear(params: Any) -> None:
        token, text = getattr(params, "token", None), getattr(params, "text", None)
        if isinstance(text, str) and (listener := _listeners.get(str(token))):
            listener(text, getattr(params, "thinking", False) is True)


class EditorModel:
    def __init__(self, server: ReMindServer, name: str) -> None:
        self._server = server
        self.name = name

    async def context_tokens(self) -> int | None:
        try:
            async with asyncio.timeout(_DESCRIBING_SECONDS):
                return _count(await self._ask("remind/chatModel"), "maxInputTokens") or None
        except (TimeoutError, JsonRpcException):
            return None

    async def complete(self, request: Request) -> Reply:
        transcript = Transcript(request.progress)
        try:
            reply = await self._chat(request, transcript)
        except TimeoutError:
            if transcript.endless:
                return Reply(transcript.text, cut_off=True, endless=True)
            message = f"The editor's model was silent for {DEFAULT_TIMEOUT:g} seconds."
            raise ModelError(message, transient=True) from None
        except JsonRpcException as error:
            if _CUT_OFF.search(error.message):
                return Reply(transcript.text, cut_off=True)
            raise _failure(error) from None
        text = getattr(reply, "text", None)
        if not isinstance(text, str):
            raise ModelError("The editor's model replied with no text.")
        return Reply(text, _count(reply, "promptTokens"), _count(reply, "completionTokens"))

    async def _chat(self, request: Request, transcript: Transcript) -> object:
        """Raises `TimeoutError` after a silence, and as soon as the reply proves endless."""
        token, messages = str(uuid4()), [asdict(message) for message in request.messages]
        async with asyncio.timeout(DEFAULT_TIMEOUT) as deadline:

            def hear(text: str, thinking: bool) -> None:
                transcript.add(text, thinking=thinking)
                if not deadline.expired():
                    wait = 0 if transcript.endless else DEFAULT_TIMEOUT
                    deadline.reschedule(asyncio.get_running_loop().time() + wait)

            _listeners[token] = hear
            try:
                return await self._ask("remind/chat", messages=messages, token=token)
            finally:
                del _listeners[token]

    async def _ask(self, method: str, **params: object) -> object:
        protocol, request_id = self._server.protocol, str(uuid4())
        try:
            return await protocol.send_request_async(
                method, {"model": self.name, **params}, request_id
            )
        except asyncio.CancelledError:
            protocol.notify(types.CANCEL_REQUEST, types.CancelParams(request_id))
            raise


def _failure(error: JsonRpcException) -> ModelError:
    """Classifies an error. Providers have no code for an overflow or a filter, only a message."""
    data = error.data if isinstance(error.data, dict) else {}
    if isinstance(error, JsonRpcMethodNotFound):
        return UnavailableError("This editor has no models of its own: set an endpoint.")
    if is_overflow(error.message):
        return ContextOverflowError(error.message)
    if is_filtered(error.message):
        return RefusalError(error.message)
    if data.get("unavailable") is True:
        return UnavailableError(error.message)
    return ModelError(error.message, transient=data.get("transient") is True)


def _count(reply: object, name: str) -> int:
    value = getattr(reply, name, 0)
    return value if isinstance(value, int) else 0
