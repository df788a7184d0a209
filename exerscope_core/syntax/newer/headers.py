"""Finds generic definitions, `type` statements and `except A, B:` in text, without parsing it."""

import keyword
import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from exerscope_core.syntax.strings import Token

_GAP = r"(?:[ \t\f]|\\\n)"
_NAME = r"[\w\x80-\U0010ffff]++"
# No boundary is asked for before a keyword, because a search for plain words is much quicker.
_HEADER = re.compile(
    rf"(?:def|class|type){_GAP}++(?P<name>{_NAME}){_GAP}*+(?=\[|=(?!=))"
    rf"|except(?!{_NAME}){_GAP}*+\*?+"
)
_END_OF_A_WORD = re.compile(_NAME)
_MARK = re.compile(r"[=!<>:]=|[()\[\]{},:=\n]|\\\n|\b(?:lambda|as)\b")
_SEPARATORS = frozenset({*",:=)]}\n", "as"})
_SPACE = " \t\f\n"


class Header(NamedTuple):
    """Its places are offsets into the text."""

    kind: Literal["generic", "alias", "except"]
    start: int
    """Of the keyword."""
    name: range
    items: range
    """The type parameters with their brackets, or the types of exceptions. It may be empty."""


def skeleton(text: str, tokens: Iterable[Token]) -> str:
    """The text with spaces for each comment and quotes for each string, at the same offsets."""
    pieces, end = [], 0
    for token in tokens:
        filler = " " if token.is_comment else '"'
        pieces += [text[end : token.start], filler * (token.end - token.start)]
        end = token.end
    return "".join([*pieces, text[end:]])


def headers_in(code: str) -> Iterator[Header]:
    """`code` is a `skeleton`. What is half-typed is left out, for Python's parser to report."""
    for found in _HEADER.finditer(code):
        start, end = found.span()
        if start and _END_OF_A_WORD.match(code, start - 1):
            continue
        if found["name"] is None:
            if types := _several_types(code, end):
                yield Header("except", start, range(0), types)
        elif not keyword.iskeyword(found["name"]):
            name, is_alias = range(*found.span("name")), found[0].startswith("type")
            items = _bracketed(code, end) if code[end] == "[" else range(end, end)
            if items or (is_alias and code[end] == "="):
                yield Header("alias" if is_alias else "generic", start, name, items)


def marks_in(code: str, span: range) -> Iterator[tuple[str, int]]:
    """The punctuation that is inside no brackets and no lambda's parameters, with its offsets."""
    depth = lambdas = 0
    for found in _MARK.finditer(code, span.start, span.stop):
        mark = found[0]
        if mark in "([{":
            depth += 1
        elif depth:
            depth -= mark in ")]}"
        elif mark == "lambda":
            lambdas += 1
        elif lambdas:
            lambdas -= mark == ":"
        elif mark in _SEPARATORS:
            yield mark, found.start()


def split(code: str, span: range, separator: str) -> list[range]:
    cuts = [at for mark, at in marks_in(code, span) if mark == separator]
    starts = [span.start, *(at + len(separator) for at in cuts)]
    return [range(*ends) for ends in zip(starts, [*cuts, span.stop], strict=True)]


def trimmed(code: str, span: range) -> range:
    """From the first token to the last."""
    text = code[span.start : span.stop].replace("\\\n", "  ").rstrip(_SPACE)
    stop = span.start + len(text)
    return range(stop - len(text.lstrip(_SPACE)), stop)


def _bracketed(code: str, start: int) -> range:
    marks = marks_in(code, range(start + 1, len(code)))
    mark, at = next((one for one in marks if one[0] in ")]}"), ("", start))
    return range(start, at + 1 if mark == "]" else start)


def _several_types(code: str, start: int) -> range | None:
    has_comma = False
    for mark, at in marks_in(code, range(start, len(code))):
        has_comma |= mark == ","
        if mark != ",":
            return trimmed(code, range(start, at)) if has_comma and mark != "as" else None
    return None
