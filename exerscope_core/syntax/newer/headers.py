"""Finds generic definitions, `type` statements and `except A, B:` in text, without parsing it."""

import keyword
import re
from collections.abc import Container, Iterator
from typing import Literal, NamedTuple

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


def headers_in(code: str) -> Iterator[Header]:
    """`code` is a `skeleton`. What is half-typed is left out, for Python's parser to report."""
    end = 0
    while found := _HEADER.search(code, end):
        start, end = found.span()
        if start and _END_OF_A_WORD.match(code, start - 1):
            continue
        if found["name"] is None:
            marks = _marks_until(code, end, _SEPARATORS - {","})
            if len(marks) > 1 and marks[-1][0] == ":":
                yield Header("except", start, range(0), trimmed(code, range(end, marks[-1][1])))
            end = marks[-1][1]
        elif not keyword.iskeyword(found["name"]):
            name, is_alias = range(*found.span("name")), found[0].startswith("type")
            if code[end] == "[":
                mark, at = _marks_until(code, end + 1, {*")]}"})[-1]
                brackets, end = range(end, at + 1), at
                if mark == "]":
                    yield Header("alias" if is_alias else "generic", start, name, brackets)
            elif is_alias:
                yield Header("alias", start, name, range(end, end))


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


def _marks_until(code: str, start: int, endings: Container[str]) -> list[tuple[str, int]]:
    """The last is the first of the `endings`, or else an empty one at the end of the code."""
    marks = []
    for mark, at in marks_in(code, range(start, len(code))):
        marks.append((mark, at))
        if mark in endings:
            return marks
    return [("", len(code))]
