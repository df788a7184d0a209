"""Random numbers. The program gets an unknown value, and a library other numbers each trial."""

import os
import random
from collections.abc import Callable
from contextlib import suppress
from os import urandom
from types import ModuleType
from typing import Any

from ..outside.guards import guard, guard_random, outside_message
from ..state import Abort, state
from .imports import AfterImport

_TRIALS = 7
"""A library's toss of a coin comes out the same in all trials once in 128 times."""
_PASSING_ON = ("random", "secrets", "uuid")


class Entropy:
    def __init__(self, on_draw: Callable[..., None], after_import: AfterImport) -> None:
        self._on_draw = on_draw
        self._numpy: Any = None
        """numpy's global generator, while nobody has seeded it. It draws in native code."""
        self._numpy_before = b""
        for name in filter(vars(os).__contains__, ("urandom", "getrandom")):
            guard(os, name, self._draw_bytes)
        vars(random)["_urandom"] = os.urandom
        guard_random(self._draw_number)
        after_import.add("numpy.random", self._watch_numpy)

    def begin_call(self) -> None:
        if self._numpy:
            self._numpy.seed(list(urandom(16)))
            self._numpy_before = self._numpy_state()

    def end_call(self) -> None:
        if self._numpy_before and self._numpy and self._numpy_before != self._numpy_state():
            with suppress(Abort):
                self._on_draw("entropy", _TRIALS, is_direct=False)

    def _draw_number(self, real: Any) -> None:
        """The program's own choice among a few could agree in all trials, so it is never varied."""
        is_direct = state.initiator().is_program(*_PASSING_ON)
        if is_direct and (state.has_started or not state.is_called_back()):
            state.need(outside_message(real))
        self._draw()

    def _draw_bytes(self, real: Any, *arguments: Any, **keywords: Any) -> Any:
        drawn = real(*arguments, **keywords)
        self._draw()
        return drawn

    def _draw(self) -> None:
        initiator = state.initiator()
        if not initiator.is_importing and "tempfile" not in initiator.packages:
            self._on_draw("entropy", _TRIALS, is_direct=initiator.is_program(*_PASSING_ON))

    def _watch_numpy(self, module: ModuleType) -> None:
        def seed(real: Any, seed: Any = None) -> None:
            real(seed)
            self._numpy = None if seed is not None else self._numpy

        self._numpy = module.mtrand._rand
        guard(module, "seed", seed)
        if state.has_started:
            self._numpy_before = self._numpy_state()

    def _numpy_state(self) -> bytes:
        _, keys, position, *_ = self._numpy.get_state()
        return bytes(keys.tobytes()) + b"%d" % position
