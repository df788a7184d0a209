"""Sums up what each condition looked at, so that the host can see whether that varies.

`now.day == 29 and now.month == 2` is false on nearly every date that could be tried. That its
operands differ between trials shows that a real run could go the other way.
"""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from numbers import Number
from typing import Any
from zlib import crc32

from ....tracer.arrays import is_scalar
from ....tracer.objects import class_of

Key = tuple[str | None, int, str]
"""The file, the line, and whether the value is `compared`, `passed` to a test, or `tested`."""

_WATCHED_AT_A_TIME = 2000
_NUMBERS = (int, float, timedelta)
_KINDS = {
    "tested": _NUMBERS,
    "passed": (*_NUMBERS, datetime, date, time),
    "compared": (*_NUMBERS, datetime, date, time, str, bytes),
}


class Operands:
    def __init__(self, hooks: Any, scratch: str) -> None:
        """`scratch` is left out of texts: it differs between trials, and stands for any folder."""
        self._hooks = hooks
        self._scratch = scratch
        self._sums: dict[tuple[str | None, int], int] = {}
        self._left = 0

    def watch(self) -> None:
        """Sums the next operands only, since that slows a long loop down."""
        self._left = _WATCHED_AT_A_TIME
        self._hooks.operand = self._note

    def report(self) -> list[Any]:
        return list(self._sums.items())

    def _note(self, key: Key, value: Any) -> Any:
        self._left -= 1
        if self._left < 0:
            self._hooks.operand = unwatched
        parts = value[:10] if type(value) in (tuple, list) and key[2] == "compared" else (value,)
        for part in parts:
            text = self._text(part, _KINDS[key[2]])
            self._sums[key[:2]] = self._sums.get(key[:2], 0) + crc32(text.encode(errors="replace"))
        return value

    def _text(self, value: Any, kinds: tuple[Any, ...]) -> str:
        kind = type(value)
        for base in kinds:
            if issubclass(kind, base):
                if base is int:
                    return hex(int.__index__(value))
                text = base.__repr__(value[:200] if kind in (str, bytes) else value)
                return "" if self._scratch in text else text
        is_decimal = kind.__module__ == "decimal" and issubclass(kind, Number)
        is_numpy_scalar = kind.__module__ == "numpy" and is_scalar(class_of(value))
        return repr(value) if is_decimal or is_numpy_scalar else ""


unwatched: Callable[[Key, Any], Any] = dict[Key, Any]().get
"""Gives back its second argument, at the speed of a built-in function."""
