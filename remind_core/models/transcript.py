"""A reply as it streams in: its text so far, its progress, and whether it will ever end."""

import time
from collections.abc import Callable

from remind_core.models.dialect import encodable

MAX_CHARACTERS = 1_000_000
"""More than any model's limit on output. It ends a reply that goes on without repeating."""

# A loop's trace differs from one iteration to the next, in a value or a counter. Only text that
# repeats to the letter is stopped, and only once it is longer than a right answer such as
# `[0] * 1000` would be. Thinking and white space hold no answer, so less of them is enough.
_REPEATED_TEXT = 20_000
_REPEATED_FILLER = 4_096
_FEWEST_REPEATS = 4
_CHARACTERS_BETWEEN_CHECKS = 512
_SECONDS_BETWEEN_REPORTS = 0.5


class Transcript:
    def __init__(self, progress: Callable[[str], None] | None) -> None:
        self.endless = False
        self._progress = progress
        self._text: list[str] = []
        self._thinking: list[str] = []
        self._size = self._checked_size = 0
        self._reported: float | None = None

    @property
    def text(self) -> str:
        return _joined(self._text)

    @property
    def thinking(self) -> str:
        return _joined(self._thinking)

    def add(self, piece: str, *, thinking: bool = False) -> None:
        if not piece:
            return
        pieces = self._thinking if thinking else self._text
        pieces.append(piece)
        self._size += len(piece)
        self._report("thinking" if thinking else "writing")
        if self._size - self._checked_size >= _CHARACTERS_BETWEEN_CHECKS:
            self._checked_size = self._size
            pieces[:] = ["".join(pieces)]
            is_filler = thinking or pieces[0][-_REPEATED_FILLER:].isspace()
            length = _REPEATED_FILLER if is_filler else _REPEATED_TEXT
            self.endless |= self._size > MAX_CHARACTERS or _ends_in_repeats(pieces[0], length)

    def _report(self, activity: str) -> None:
        now = time.monotonic()
        if self._reported is None:
            self._reported = now  # A reply that comes at once would only flicker.
        elif self._progress and now - self._reported >= _SECONDS_BETWEEN_REPORTS:
            self._reported = now
            self._progress(f"{activity}, {self._size:,} characters")


def _ends_in_repeats(text: str, length: int) -> bool:
    """Whether the last `length` characters are one passage, again and again."""
    if len(text) < length:
        return False
    tail = text[-length:]
    period = tail.find(tail[: -length // _FEWEST_REPEATS], 1)
    return period > 0 and tail[period:] == tail[:-period]


def _joined(pieces: list[str]) -> str:
    """A character outside the basic plane can arrive as two surrogates, in two pieces."""
    units = "".join(pieces).encode("utf-16", "surrogatepass")
    return encodable(units.decode("utf-16", "surrogatepass"))
