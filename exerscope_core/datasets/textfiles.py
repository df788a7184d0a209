"""Reading data files as people save them: gzipped or not, with any BOM and any line ends."""

import codecs
import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TextIO, cast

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


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """The file as a stream with `\\n` line ends. What goes wrong in reading is an `InputError`."""
    with ExitStack() as stack:
        try:
            raw = stack.enter_context(path.open("rb"))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        try:
            data = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
            wide = data.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            encoding = "utf-16" if wide else "utf-8-sig"
            yield stack.enter_context(io.TextIOWrapper(cast(IO[bytes], data), encoding))
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text: save it as UTF-8.") from None
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError(f"{path} is a gzip file that is damaged or cut short.") from None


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
