"""The protocol's life cycle, which pygls does not enforce: every request gets a response."""

from typing import Any, Literal

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol

_Phase = Literal["new", "running", "shut down"]
_REFUSALS = {
    "new": (types.ErrorCodes.ServerNotInitialized, "Send `initialize` first."),
    "running": (types.ErrorCodes.InvalidRequest, "The server is already initialized."),
    "shut down": (types.ErrorCodes.InvalidRequest, "The server has been shut down."),
}


class LifeCycleProtocol(LanguageServerProtocol):
    _phase: _Phase = "new"
    exit_status = 0
    """1 after an `exit` that no `shutdown` came before."""

    def structure_message(self, data: dict[str, Any]) -> Any:
        """Answers a request that cannot be read, which pygls would leave waiting for ever."""
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            if "id" in data and "method" in data:
                self._refuse(data["id"], error if self._is_due(data["method"]) else None)
            raise

    def handle_message(self, message: Any) -> None:
        """Refuses a request that is out of turn, and drops such a notification."""
        method, is_request = getattr(message, "method", None), hasattr(message, "id")
        if method is None or self._is_due(method):
            if is_request and method in (types.INITIALIZE, types.SHUTDOWN):
                self._phase = "running" if method == types.INITIALIZE else "shut down"
            if method == types.EXIT and self._phase != "shut down":
                self.exit_status = 1
            super().handle_message(message)
        elif is_request:
            self._refuse(message.id)

    def _is_due(self, method: object) -> bool:
        expected: _Phase = "new" if method == types.INITIALIZE else "running"
        return method == types.EXIT or self._phase == expected

    def _refuse(self, request: int | str, error: JsonRpcException | None = None) -> None:
        code, sentence = _REFUSALS[self._phase]
        error = error or JsonRpcException(sentence, code.value)
        self._send_response(request, error=error.to_response_error())
