"""Keeps text readable on a stream that lacks some characters, as a pipe on Windows does.

Our own signs are spelt in ASCII there. A character of the user's is never replaced by another: it
becomes Python's escape for it, so that a value which is shown still means the same.
"""

import codecs
import io
import re
import sys
from functools import partial

SIGNS = {
    "→": "->",
    "←": "<-",
    "…": "...",
    "·": "|",
    "×": "x",
    "–": "-",
    "›": ">",
    "†": "+",
    "‡": "++",
}

_STRING_OR_SIGN = re.compile(
    rf"""(?<!\w)[bfrt]{{0,2}}(['"])(?:(?:\\.|(?!\1)[^\\\n])*\1|[^\n…]*(?=…))|[{"".join(SIGNS)}]"""
)
"""A sign inside a string literal, even one that was cut short, is the user's."""


def fit_stream(stream: object) -> None:
    """Makes the stream take any text."""
    if isinstance(stream, io.TextIOWrapper):
        errors = "backslashreplace"
        if _is_narrow(stream.encoding):
            errors = f"remind-{stream.encoding}"
            codecs.register_error(errors, partial(_fit_the_rest, stream.encoding))
        stream.reconfigure(errors=errors)


def verbatim(text: str) -> str:
    """For text that is the user's throughout, so that none of it is taken for a sign of ours."""
    return _escaped(text, _output_encoding())


def as_shown(text: str) -> str:
    """The text as standard output will have it."""
    encoding = _output_encoding()
    return _fitted(text, encoding) if _is_narrow(encoding) else text


def _fit_the_rest(encoding: str, error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return _fitted(error.object, encoding)[error.start :], len(error.object)


def _fitted(text: str, encoding: str) -> str:
    lacking = {sign: spelt for sign, spelt in SIGNS.items() if _escaped(sign, encoding) != sign}
    return _escaped(_STRING_OR_SIGN.sub(lambda one: lacking.get(one[0], one[0]), text), encoding)


def _escaped(text: str, encoding: str) -> str:
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _is_narrow(encoding: str) -> bool:
    return not codecs.lookup(encoding).name.startswith("utf")


def _output_encoding() -> str:
    return getattr(sys.stdout, "encoding", None) or "utf-8"
