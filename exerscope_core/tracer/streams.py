"""Standard streams in memory, with the `buffer` and the encoding that real ones have."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

MAX_OUTPUT_BYTES = 10_000_000


class OutputLimit(BaseException):
    """The program printed more than `MAX_OUTPUT_BYTES`."""


class _Sink(io.BufferedIOBase):
    def __init__(self, descriptor: int) -> None:
        self.data = bytearray()
        self.overflowed = False
        self._descriptor = descriptor

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def write(self, data: Any) -> int:
        if len(self.data) + len(data) <= MAX_OUTPUT_BYTES:
            self.data += data
        elif self._descriptor == 1:
            self.overflowed = True
            raise OutputLimit
        return len(data)


class _Input(io.BytesIO):
    def fileno(self) -> int:
        return 0


class Streams:
    """With `stdin` None the process's own streams stay in place, and nothing is captured."""

    def __init__(self, stdin: str | None) -> None:
        self._stdin = stdin
        self.printed = _Sink(1)

    def take(self) -> str:
        """What was printed since the last time."""
        text = self.printed.data.decode(errors="replace")
        self.printed.data.clear()
        return text

    @contextmanager
    def installed(self) -> Iterator[None]:
        if self._stdin is None:
            yield
            return
        typed = _Input(self._stdin.encode(errors="replace"))
        sinks: list[Any] = [self.printed, _Sink(2)]
        stdout, stderr = (io.TextIOWrapper(s, "utf-8", None, "\n", False, True) for s in sinks)
        streams = {"stdin": io.TextIOWrapper(typed, "utf-8"), "stdout": stdout, "stderr": stderr}
        streams |= {f"__{name}__": stream for name, stream in streams.items()}
        before = {name: getattr(sys, name) for name in streams}
        vars(sys).update(streams)
        try:
            yield
        finally:
            vars(sys).update(before)
