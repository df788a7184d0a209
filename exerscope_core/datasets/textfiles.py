"""Reads data files as text: compressed or not, UTF-8 or marked UTF-16, with any line ends."""

import codecs
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TextIO

import webencodings
from xopen import xopen

from exerscope_core.errors import InputError

MAX_TEXT = 200_000_000
"""Characters in a file that is read whole, or in one line of a file that is streamed."""


@dataclass(frozen=True)
class BadRow:
    """A row that could not be used. The other rows of its file are."""

    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.message}"


class _Decoder(webencodings.IncrementalDecoder, codecs.IncrementalDecoder):  # type: ignore[misc]
    """Decodes as a byte order mark says, or else as UTF-8. A codec's decoder needs both bases."""


_CODEC = codecs.CodecInfo(
    codecs.utf_8_encode, codecs.utf_8_decode, incrementaldecoder=partial(_Decoder, "utf-8")
)
codecs.register({"by_byte_order_mark": _CODEC}.get)


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """The file as a stream with `\\n` line ends. What goes wrong in reading is an `InputError`."""
    try:
        with (
            path.open("rb") as named,
            # Given a name, xopen would trust its `.gz`, which a browser keeps when it unpacks.
            open(named.fileno(), "rb", closefd=False) as unnamed,
            xopen(unnamed, encoding="by_byte_order_mark", threads=0) as text,
        ):
            yield text
    except InputError:
        raise
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8.") from None
    except Exception as error:  # Each of xopen's decompressors has its own class of error.
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise InputError(f"Cannot read {path}: {cause}.") from None


def read_text(path: Path, limit: int = MAX_TEXT) -> str:
    with open_text(path) as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise InputError(f"{path} is longer than the limit of {limit:,} characters.")
    return text


def read_json(path: Path, limit: int = MAX_TEXT) -> object:
    try:
        return json.loads(read_text(path, limit))
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{path} is not valid JSON at {where}: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path} nests too deeply, or holds too long a number.") from None


def json_lines(path: Path, limit: int = MAX_TEXT) -> Iterator[tuple[int, object]]:
    """Each line's number and its JSON value, or a `BadRow`. Blank lines are passed over."""
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(limit + 1), ""), 1):
            if len(line) > limit:
                raise InputError(
                    f"{path}, line {number} is longer than the limit of {limit:,} characters."
                )
            # Files that were joined keep their byte order marks.
            if text := line.removeprefix("\ufeff").strip():
                yield number, _row(text, path, number)


def _row(text: str, path: Path, number: int) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        return BadRow(str(path), number, f"not valid JSON at column {error.colno}: {error.msg}")
    except (RecursionError, ValueError):
        return BadRow(str(path), number, "nests too deeply, or holds too long a number")
