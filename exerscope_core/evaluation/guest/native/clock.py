"""The clock. The program gets an unknown value from it, and a library another date each trial."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, timezone
from functools import partial
from time import sleep, time_ns
from typing import Any

from ..outside.guards import Watcher, guard, guard_method, outside_message
from ..state import Abort, state
from .extension_clock import redirect_extensions
from .imports import AfterImport
from .sqlite_clock import redirect_clock

_STARTS = {"future": 4_233_768_437, "past": 741_755_223}
"""A Friday night, 29 February 2104, and a Sunday morning in July 1993."""
_DRIFT = 41 * 86_400 * 10**9
_MOST_DRIFTS = 200
_PASSING_ON = ("datetime", "_pydatetime", "uuid")
_ELAPSED = ("monotonic", "perf_counter", "process_time", "thread_time", "clock_gettime")
_MOMENT_AT = {"localtime": 0, "gmtime": 0, "ctime": 0, "asctime": 0, "strftime": 1}
"""Without this argument, these read the clock."""


class Clock:
    def __init__(self, on_read: Callable[..., None], after_import: AfterImport) -> None:
        self._on_read = on_read
        self._name = "now"
        self._shift = self._reads = 0
        self._skipped = 0
        """The nanoseconds of sleep that took no time."""
        guard(time, "time", lambda _real: self._read() / 1e9)
        guard(time, "time_ns", lambda _real: self._read())
        guard(time, "sleep", self._sleep)
        for name in filter(vars(time).__contains__, _ELAPSED):
            guard(time, name, self._elapsed(1e-9))
            guard(time, f"{name}_ns", self._elapsed(1))
        for name, position in _MOMENT_AT.items():
            is_parts = name in ("strftime", "asctime")
            guard(time, name, self._with_moment(position, is_parts=is_parts))
        guard_method(date, "today", lambda _real, kind: kind.fromtimestamp(self._read() / 1e9))
        guard_method(datetime, "now", self._now)
        guard_method(datetime, "utcnow", self._utc_now)
        after_import.add("sqlite3.dbapi2", partial(redirect_clock, self._read_natively))
        redirect_extensions(self._read_natively)
        after_import.add("selectors", lambda module: self._skip_waiting(module.DefaultSelector))
        after_import.add(
            "asyncio.windows_events", lambda module: self._skip_waiting(module.IocpProactor)
        )

    def set(self, name: str) -> None:
        if name != self._name:
            self._name = name
            self._shift = _STARTS[name] * 10**9 - time_ns() if name in _STARTS else 0

    def _read(self) -> int:
        initiator = state.initiator()
        is_direct = initiator.is_program(*_PASSING_ON)
        if not initiator.is_importing and "logging" not in initiator.packages:
            self._on_read("clock", 2, is_direct=is_direct)
            self._reads += state.has_started
        return self._tick()

    def _read_natively(self) -> int:
        """No exception can pass through native code. The call that it serves is stopped later."""
        if not state.initiator().is_importing:
            with suppress(Abort):
                self._on_read("clock", 2, is_direct=False)
            self._reads += state.has_started
        return self._tick()

    def _tick(self) -> int:
        """In the trial that is in the past, weeks pass between readings, to vary durations too."""
        drift = min(self._reads, _MOST_DRIFTS) * _DRIFT if self._name == "past" else 0
        return time_ns() + self._shift + self._skipped + drift

    def _now(self, _real: Any, kind: Any, tz: Any = None) -> Any:
        return kind.fromtimestamp(self._read() / 1e9, tz)

    def _utc_now(self, real: Any, kind: Any) -> Any:
        return self._now(real, kind, timezone.utc).replace(tzinfo=None)  # noqa: UP017 (3.10)

    def _elapsed(self, unit: float) -> Watcher:
        def watcher(real: Any, *arguments: Any) -> Any:
            if state.initiator().is_program() and not state.is_called_back():
                state.need(outside_message(real))
            return real(*arguments) + self._skipped * unit

        return watcher

    def _with_moment(self, position: int, *, is_parts: bool) -> Watcher:
        def watcher(real: Any, *arguments: Any) -> Any:
            if len(arguments) < position or any(a is not None for a in arguments[position:]):
                return real(*arguments)
            seconds = self._read() / 1e9
            return real(*arguments[:position], time.localtime(seconds) if is_parts else seconds)

        return watcher

    def _sleep(self, _real: Any, seconds: float) -> None:
        """With no other thread, nothing happens meanwhile, so no time need pass."""
        if threading.active_count() > 1 or not isinstance(seconds, int | float) or not seconds > 0:
            sleep(seconds)
        else:
            self._skipped += int(seconds * 1e9)

    def _skip_waiting(self, waiter: type) -> None:
        """Makes `asyncio.sleep` take no time either."""

        def select(real: Any, selector: Any, timeout: float | None = None) -> Any:
            if timeout is None or timeout <= 0 or threading.active_count() > 1:
                return real(selector, timeout)
            if not (ready := real(selector, 0)):
                self._skipped += int(timeout * 1e9) + 1
            return ready

        guard_method(waiter, "select", select)
