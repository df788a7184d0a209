"""Splits source into statements by its layout alone, so that it need not be valid Python.

Lines count from 0 here, and a block is a `range` of them.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from exerscope_core.syntax.strings import Token, scan

_ENDS_AT_A_DOCSTRING = re.compile(r":[ \t]*\n[ \t]+[rR]?(?:\"\"\"|''')\Z")
_DEFINITION = re.compile(r"\s*(?:async\s+)?(def|class)\s+(\w+)")
_CLAUSE = re.compile(r"\s*(?:else|elif|except|finally)\b")
_UP_TO_A_FORM_FEED = re.compile(r"^[ \t\f]*\f", re.MULTILINE)
_AS_ROUND = bytes.maketrans(b"[{]}", b"(())")
_NO_BRACKETS = bytes(set(range(128)) - set(b"()[]{}\n"))
# Stands in a masked line for the rest of a string that began on an earlier one.
_IN_STRING = "\0"


@dataclass(frozen=True)
class Chunk:
    """A function that is inside no other, with its decorators."""

    lines: range
    classes: tuple[str, ...]


class Outline:
    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        masked = _masked(text)
        self.code = masked.split("\n")
        """The same lines, with no comments and with empty strings."""
        self._indents = _indents(masked)
        self._opened = _opened(masked)

    def in_string(self, number: int) -> bool:
        return self.code[number].startswith(_IN_STRING)

    def definition(self, block: range) -> tuple[str, str, int] | None:
        """The keyword, name and line of the function or class that a statement defines."""
        numbers = block if self.code[block.start].lstrip().startswith("@") else block[:1]
        for number in numbers:
            if found := _DEFINITION.match(self.code[number]):
                return found[1], found[2], number
        return None

    def chunks(self) -> Iterator[Chunk]:
        pending = [(block, tuple[str, ...]()) for block in self.statements()][::-1]
        while pending:
            block, classes = pending.pop()
            keyword, name, _ = self.definition(block) or (None, "", 0)
            if keyword == "def":
                yield Chunk(block, classes)
            elif len(block) > 1:
                inside = (*classes, name) if keyword else classes
                pending.extend((member, inside) for member in reversed(self.members(block)))

    def members(self, block: range) -> list[range]:
        """The statements in the bodies of a compound statement."""
        indent = self._indents[block.start]
        found: list[range] = []
        number = self._after_line(block.start, block.stop)
        while number < block.stop:
            if self._starts_line(number) and self._indents[number] > indent:
                found.append(self._statement(number, block.stop))
                number = found[-1].stop
            else:
                number = self._after_line(number, block.stop)
        return found

    def statements(self) -> Iterator[range]:
        number = 0
        while number < len(self.code):
            if self._starts_line(number):
                block = self._statement(number, len(self.code))
                yield block
                number = block.stop
            else:
                number += 1

    def _starts_line(self, number: int) -> bool:
        return bool(self.code[number].strip())

    def _statement(self, start: int, stop: int) -> range:
        indent = self._indents[start]
        decorating = self.code[start].lstrip().startswith("@")
        defining = decorating or _DEFINITION.match(self.code[start])
        end = number = self._after_line(start, stop)
        while number < stop:
            line = self.code[number]
            if not line.strip():
                number += 1
                continue
            if self._indents[number] <= indent:
                if decorating and (line.lstrip().startswith("@") or _DEFINITION.match(line)):
                    decorating = line.lstrip().startswith("@")
                elif defining or not _CLAUSE.match(line):
                    break
            end = number = self._after_line(number, stop)
        return range(start, end)

    def _after_line(self, start: int, stop: int) -> int:
        """Where a logical line ends. One whose bracket is never closed ends by indentation."""
        depth = 0
        for number in range(start, stop):
            line = self.code[number]
            if number > start and _DEFINITION.match(line):
                return self._after_indented(start, number)
            depth += self._opened[number]
            continued = line.endswith("\\") or (number + 1 < stop and self.in_string(number + 1))
            if depth <= 0 and not continued:
                return number + 1
        return self._after_indented(start, stop)

    def _after_indented(self, start: int, stop: int) -> int:
        indent = self._indents[start]
        end = start + 1
        for number in range(start + 1, stop):
            if self._starts_line(number):
                if self._indents[number] <= indent and not self.in_string(number):
                    break
                end = number + 1
        return end


def without_comments(text: str) -> list[str]:
    """The lines with no comments, and with no spaces at their ends but those inside a string."""

    def marked(token: Token) -> str:
        return text[token.start : token.end].replace("\n", f"{_IN_STRING}\n")

    return [line.rstrip() for line in _with_strings(text, marked).split("\n")]


def _with_strings(text: str, written: Callable[[Token], str]) -> str:
    """The text with no comments, and with each string written anew."""
    pieces: list[str] = []
    end = 0
    for token in scan(text):
        pieces += (text[end : token.start], "" if token.is_comment else written(token))
        end = token.end
    return "".join([*pieces, text[end:]])


def _indents(code: str) -> list[int]:
    if "\f" in code:
        code = _UP_TO_A_FORM_FEED.sub("", code)
    return [len(line) - len(line.lstrip()) for line in code.expandtabs().split("\n")]


def _opened(code: str) -> list[int]:
    """How many more brackets each line opens than it closes."""
    brackets = code.encode("ascii", "ignore").translate(_AS_ROUND, _NO_BRACKETS)
    return [2 * line.count(b"(") - len(line) if line else 0 for line in brackets.split(b"\n")]


def _masked(text: str) -> str:
    unclosed = False

    def mask(token: Token) -> str:
        nonlocal unclosed
        unclosed = unclosed or token.is_stray
        return '""' + f"\n{_IN_STRING}" * text.count("\n", token.start, token.end)

    masked = _with_strings(text, mask)
    if unclosed and (stray := _stray_quotes(text)) is not None:
        text = f"{text[:stray]}''{text[stray + 3 :]}"
        return _with_strings(text, mask)
    return masked


def _stray_quotes(text: str) -> int | None:
    """Half-typed triple quotes pair up with the next docstring's, and turn the rest inside out."""
    strays = (one for one in scan(text) if _ENDS_AT_A_DOCSTRING.search(text, one.start, one.end))
    return next((one.start + len(one.prefix) for one in strays), None)
