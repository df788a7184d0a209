"""Progress that the user can cancel."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from uuid import uuid4

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from remind_server.lsp.server import ReMindServer

CLIENT_TOKEN: ContextVar[types.ProgressToken | None] = ContextVar("token", default=None)
"""The token that came with the request being served."""


class Report:
    """Says what is being done. It may be called from any thread."""

    def __init__(self, server: ReMindServer, token: types.ProgressToken | None) -> None:
        self._server = server
        self._token = token
        self._loop = asyncio.get_running_loop()

    def __call__(self, message: str, percentage: float | None = None) -> None:
        done = None if percentage is None else max(0, min(100, int(percentage)))
        value = types.WorkDoneProgressReport(message=message, percentage=done, cancellable=True)
        self._loop.call_soon_threadsafe(self._send, value)

    def _send(self, value: types.WorkDoneProgressReport) -> None:
        if self._token is not None and self._token in self._server.cancellable:
            self._server.progress(types.ProgressParams(self._token, value))


@asynccontextmanager
async def progress(
    server: ReMindServer, title: str, on_cancel: Callable[[], object] | None = None
) -> AsyncIterator[Report]:
    """Shows progress while the block runs. The user's Cancel by default cancels this task."""
    token = CLIENT_TOKEN.get()
    if token is None:
        token = await _create(server)
    task = asyncio.current_task()
    if token is None or task is None:
        yield Report(server, None)
        return
    server.cancellable[token] = on_cancel or task.cancel
    begin = types.WorkDoneProgressBegin(title=title, cancellable=True)
    server.progress(types.ProgressParams(token, begin))
    try:
        yield Report(server, token)
    finally:
        server.cancellable.pop(token, None)
        server.progress(types.ProgressParams(token, types.WorkDoneProgressEnd()))


async def _create(server: ReMindServer) -> str | None:
    if not server.client_can("window.work_done_progress"):
        return None
    token = str(uuid4())
    try:
        await server.window_work_done_progress_create_async(
            types.WorkDoneProgressCreateParams(token)
        )
    except JsonRpcException:
        return None
    return token
