"""Finds the strings and comments of any text, by the rules of Python 3.14.

`tokenize` follows the Python that we run on. Before 3.12 it ends an f-string at the first quote
inside a field, and it gives up on half-typed code. Places are offsets into the text.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_PLAIN = re.compile(
    r"""
      \#[^\n]*+
    | \"\"\"(?:[^"\\]++|\\.|"(?!""))*+\"\"\"
    | '''(?:[^'\\]++|\\.|'(?!''))*+'''
    | \"\"\" | '''
    | "(?:[^"\\\n]++|\\.)*+"?
    | '(?:[^'\\\n]++|\\.)*+'?
    """,
    re.VERBOSE | re.DOTALL,
)
_PREFIX = re.compile(r"(?<!\w)(?:[bft]r|r[bft]|[bfrtu])\Z", re.IGNORECASE)
_PREFIX_LETTERS = frozenset("bfrtuBFRTU")
_IN_TEXT = re.compile(r"""\\N\{|\\[^{}]|[{}'"\n]""")
_IN_FIELD = re.compile(r"""[=!<>]=|[#'"()\[\]{}:!=]""")
_BEFORE_A_BRACE = re.compile(r"\s*+(?=\})")
_DEEPEST = 150
"""Python's own limit on f-strings inside f-strings."""
_MOST_ERRORS = 20
"""After these, all strings are taken as plain, since each attempt may read to the text's end."""


class ScanError(Exception):
    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message)
        self.offset = offset


class Field(NamedTuple):
    """`{code=!conversion:spec}`. A part that is absent is at the place of the next one."""

    start: int
    equals: int
    bang: int
    colon: int
    end: int
    inner: list["Token"]
    """The strings and comments before the colon."""
    spec: list["range | Field"]


class Token(NamedTuple):
    """A string with its prefix, or a comment."""

    start: int
    end: int
    prefix: str
    """In lower case."""
    quote: str
    """One or three quotes, or `#`."""
    parts: list[range | Field] | None = None
    """The text and the fields of an f-string or a template string."""
    error: ScanError | None = None
    """Why its fields cannot be read. It then ends where a plain string would."""

    @property
    def is_comment(self) -> bool:
        return self.quote == "#"

    @property
    def is_stray(self) -> bool:
        """Whether it is triple quotes that nothing closes."""
        return self.end - self.start - len(self.prefix) == len(self.quote) == 3

    @property
    def has_fields(self) -> bool:
        return "f" in self.prefix or "t" in self.prefix


def scan(text: str) -> Iterator[Token]:
    """The strings and comments that are inside no other. Stray triple quotes are one token."""
    end, errors = 0, list[ScanError]()
    while found := _PLAIN.search(text, end):
        token = _plain(text, found)
        if token.has_fields and len(errors) < _MOST_ERRORS:
            try:
                token = _with_fields(text, token, 1)
            except ScanError as error:
                errors.append(error)
                token = token._replace(error=error)
        end = token.end
        yield token


def skeleton(text: str, tokens: Iterable[Token]) -> str:
    """The text with spaces for each comment and quotes for each string, at the same offsets."""
    pieces, end = [], 0
    for token in tokens:
        filler = " " if token.is_comment else '"'
        pieces += [text[end : token.start], filler * (token.end - token.start)]
        end = token.end
    return "".join([*pieces, text[end:]])


def fields_in(parts: list[range | Field] | None) -> Iterator[Field]:
    """Those in format specifications too."""
    for part in parts or ():
        if isinstance(part, Field):
            yield part
            yield from fields_in(part.spec)


def with_inner(tokens: Iterable[Token]) -> Iterator[Token]:
    """Each token, followed by those inside its fields."""
    for token in tokens:
        yield token
        for field in fields_in(token.parts):
            yield from with_inner(field.inner)


def plain_end(text: str, token: Token) -> int:
    """Where the string would end if it had no fields, as every string does before Python 3.12."""
    found = _PLAIN.match(text, token.start + len(token.prefix))
    return found.end() if found else token.end


def comments_in(text: str) -> Iterator[tuple[int, int, str]]:
    """The line, from 1, the column and the text of each comment, also of one inside a field."""
    line, counted = 1, 0
    for token in with_inner(scan(text)) if "#" in text else ():
        if token.is_comment:
            line, counted = line + text.count("\n", counted, token.start), token.start
            column = token.start - text.rfind("\n", 0, token.start) - 1
            yield line, column, text[token.start : token.end]


def _plain(text: str, found: re.Match[str]) -> Token:
    start, end = found.span()
    quote = text[start]
    if quote == "#":
        return Token(start, end, "", quote)
    if text.startswith(quote * 3, start):
        quote *= 3
    if text[start - 1] in _PREFIX_LETTERS and (
        prefix := _PREFIX.search(text, max(start - 2, 0), start)
    ):
        return Token(prefix.start(), end, prefix[0].lower(), quote)
    return Token(start, end, "", quote)


def _with_fields(text: str, token: Token, depth: int) -> Token:
    parts, end = _parts(text, token, token.start + len(token.prefix + token.quote), depth, None)
    return token._replace(end=end + len(token.quote), parts=parts)


def _parts(
    text: str, token: Token, start: int, depth: int, brace: int | None
) -> tuple[list[range | Field], int]:
    """Reads to the closing quote, or to the end of the specification of the field at `brace`."""
    parts: list[range | Field] = []
    at = start
    while found := _IN_TEXT.search(text, at):
        mark, at = found[0], found.end()
        if mark == "\\N{":
            at = at - 1 if "r" in token.prefix else text.find("}", at) + 1 or at
        elif mark in "{}" and brace is None and text.startswith(mark, at):
            at += 1
        elif mark == "{":
            field = _field(text, token, found.start(), depth)
            parts += [range(start, field.start), field]
            start = at = field.end
        elif mark == "}" or text.startswith(token.quote, found.start()):
            if (mark == "}") != (brace is not None):
                problem = "single '}' is not allowed" if brace is None else "expecting '}'"
                raise _error(token, problem, found.start())
            return [*parts, range(start, found.start())], found.start()
        elif mark == "\n" and len(token.quote) == 1:
            # Python 3.12 lets the closing brace stand on a later line than the specification.
            if brace is not None and (spaces := _BEFORE_A_BRACE.match(text, at)):
                return [*parts, range(start, found.start())], spaces.end()
            break
    if brace is not None:
        raise _error(token, "expecting '}'", brace)
    raise ScanError(f"unterminated {kind_of(token)} literal", token.start)


def _field(text: str, token: Token, start: int, depth: int) -> Field:
    if depth >= _DEEPEST:
        raise _error(token, "nested too deeply", start)
    inner: list[Token] = []
    first: dict[str, int] = {}
    at, opened = start + 1, 0
    while found := _IN_FIELD.search(text, at):
        mark, at = found[0], found.end()
        if mark in "#'\"" and (plain := _PLAIN.match(text, found.start())):
            nested = _plain(text, plain)
            inner.append(_with_fields(text, nested, depth + 1) if nested.has_fields else nested)
            at = inner[-1].end
        elif mark in "([{":
            opened += 1
        elif opened:
            opened -= mark in ")]}"
        elif mark in ")]":
            break
        elif mark in ":}":
            colon = found.start()
            spec, end = _parts(text, token, at, depth + 1, start) if mark == ":" else ([], colon)
            bang = first.get("!", colon)
            return Field(start, min(first.get("=", bang), bang), bang, colon, end + 1, inner, spec)
        else:
            first.setdefault(mark, found.start())
    raise _error(token, "expecting '}'", start)


def kind_of(token: Token) -> str:
    """What Python's messages call a string with fields."""
    return "t-string" if "t" in token.prefix else "f-string"


def _error(token: Token, problem: str, offset: int) -> ScanError:
    return ScanError(f"{kind_of(token)}: {problem}", offset)
