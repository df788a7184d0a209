"""Varies the timing of threads: late and reversed in one trial, at once in another."""

import sys
import threading
from itertools import count
from time import sleep
from types import FrameType
from typing import Any

from ..outside.guards import guard_method
from ..state import state
from ..unknowns.trace_claims import claims
from ..variation.current_trial import variation

_FIRST_DELAY = 0.2
"""Each later thread waits half as long, so even a busy machine lets it overtake."""
_START_DELAY = 0.01
_HEAD_START = 0.05
_MOST_DELAYED = 6


class Threads:
    def __init__(self) -> None:
        self.trial = 0
        self._entries, self._started = count(), count()
        self._turns: dict[threading.Thread, int] = {}
        """The order in which the threads were started, until each takes up its first task."""
        guard_method(threading.Thread, "start", self._start)

    def _start(self, real: Any, thread: threading.Thread) -> None:
        if not state.has_started:
            real(thread)
            return
        variation.note("threads", 2)
        claims.note_opaque()  # The steps of a thread are not recorded.
        if self.trial:
            sys.setswitchinterval(1e-6)
        if self.trial % 2:
            threading.settrace(self._delay)
            self._turns[thread] = next(self._entries)
        real(thread)
        if self.trial == 2 and next(self._started) < _MOST_DELAYED:
            thread.join(_HEAD_START)

    def _delay(self, frame: FrameType, _event: str, _argument: object) -> None:
        """Holds a thread up as it starts, and as it takes up a task of the program."""
        caller = frame.f_back
        if caller and caller.f_code.co_name == "_bootstrap_inner":
            sleep(_START_DELAY)
        elif state.is_program(frame.f_code) and len(list(state.frames())) == 1:
            turn = self._turns.pop(threading.current_thread(), None)
            sleep(_FIRST_DELAY * 0.5 ** (next(self._entries) if turn is None else turn))
