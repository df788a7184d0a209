"""How a command gets its argument, and how its failure becomes one sentence."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from types import SimpleNamespace
from typing import Any, TypeVar

from lsprotocol import types
from pydantic import BaseModel, Field, ValidationError
from pygls.exceptions import JsonRpcException

from exerscope_core.errors import InputError
from remind_core.models.protocol import ModelError
from remind_server.lsp.plain_text import plain_text
from remind_server.lsp.progress import CLIENT_TOKEN
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.documents import key_of
from remind_server.lsp.state.results import Result

_log = logging.getLogger(__name__)


class Arguments(BaseModel):
    """The one object that a command takes."""


class Position(BaseModel):
    line: int = Field(ge=0)
    character: int = 0


class AtFunction(Arguments):
    uri: str
    position: Position


class AtResult(Arguments):
    id: str | None = None
    uri: str | None = None
    position: Position | None = None

    async def result(self, server: ReMindServer) -> Result:
        await server.results.settled()
        if self.id is not None:
            found = [
                result for result in server.results.predictions() if result.watch.id == self.id
            ]
            if not found:
                raise InputError("That result is gone, since its code has changed: predict again.")
            return found[0]
        if self.uri is None or self.position is None:
            raise InputError("Name a result by its id, or by a uri and a position.")
        if result := result_at(server, self.uri, self.position.line):
            return result
        raise InputError("There is no prediction here yet: use Predict output first.")


def result_at(server: ReMindServer, uri: str, line: int) -> Result | None:
    """The result of the function that holds a line, or else one that used that line."""
    key = key_of(uri)
    results = server.results.in_document(key)
    own = (result for result in results if result.watch.placement.is_about(key, line))
    used = (result for result in results if result.watch.placement.line_at(key, line))
    return next(own, None) or next(used, None)


_A = TypeVar("_A", bound=Arguments)
Handler = Callable[[ReMindServer, _A], Awaitable[Any]]


def command(
    server: ReMindServer, name: str, shape: type[_A]
) -> Callable[[Handler[_A]], Handler[_A]]:
    """Registers a handler, which gets its argument as a `shape`."""

    def add(handler: Handler[_A]) -> Handler[_A]:
        async def run(arguments: Sequence[Any]) -> Any:
            return await handler(server, _read(name, shape, arguments[0] if arguments else {}))

        server.command(name)(run)
        return handler

    return add


def link(server: ReMindServer, title: str, name: str, **argument: Any) -> types.Command:
    """A command for a lens or a code action: the client's own, if it has them."""
    prefix = "remind.ui." if server.settings.ui_commands else "remind."
    return types.Command(title=title, command=prefix + name, arguments=[argument])


def register(server: ReMindServer) -> None:
    # pygls's own dispatch would go on with a command after its request is cancelled.
    async def execute(params: types.ExecuteCommandParams) -> Any:
        CLIENT_TOKEN.set(params.work_done_token)
        work = asyncio.create_task(_execute(server, params))
        try:
            await asyncio.wait([work])
        finally:
            work.cancel()
        result = None if work.cancelled() else work.result()
        # lsprotocol's converter would walk a long trace, slowly. This goes straight to `json`.
        return SimpleNamespace(**result) if isinstance(result, dict) else result

    def cancel(params: types.WorkDoneProgressCancelParams) -> None:
        if stop := server.cancellable.get(params.token):
            stop()

    server.replace(types.WORKSPACE_EXECUTE_COMMAND, execute)
    server.replace(types.WINDOW_WORK_DONE_PROGRESS_CANCEL, cancel)


async def _execute(server: ReMindServer, params: types.ExecuteCommandParams) -> Any:
    handler = server.protocol.fm.commands.get(params.command)
    try:
        if handler is None:
            raise InputError(f"There is no command named {params.command}.")
        return await handler(params.arguments or [])
    except (InputError, ModelError) as error:
        message = plain_text(str(error))
        data = {"modelError": True} if isinstance(error, ModelError) else None
        raise JsonRpcException(message, types.LSPErrorCodes.RequestFailed.value, data) from None
    except Exception as error:
        _log.exception("%s failed", params.command)
        message = f"ReMind failed with an internal {type(error).__name__}: its log has the details."
        raise JsonRpcException(message) from None


def _read(name: str, shape: type[_A], argument: object) -> _A:
    try:
        return shape.model_validate(argument)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        if not place:
            raise InputError(f"{name} takes one object as its argument.") from None
        raise InputError(f"{name} cannot use its `{place}`: {problem['msg']}.") from None
