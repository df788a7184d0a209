"""An event loop with no sockets and a clock of its own, in which sleeping takes no time."""

import asyncio
from typing import Any

from ..state import state


class _Loop(asyncio.BaseEventLoop):
    def __init__(self) -> None:
        super().__init__()
        self._now = 0.0
        self._selector = self

    def time(self) -> float:
        if state.is_caller():
            state.need("The program reads a clock.")
        self._now += 1e-7  # Equal delays then end in the order in which they began.
        return self._now

    def select(self, timeout: float | None) -> list[object]:
        if timeout is None:
            state.halt("The program waits for something that nothing in the sandbox will do.")
        self._now += timeout
        return []

    def _process_events(self, _events: object) -> None:
        """There are none."""

    def _write_to_self(self) -> None:
        """No other thread wakes it."""

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        """It would only log."""


def install() -> None:
    vars(asyncio.events)["new_event_loop"] = vars(asyncio)["new_event_loop"] = _Loop
    vars(asyncio.coroutines)["_is_debug_mode"] = lambda: False
