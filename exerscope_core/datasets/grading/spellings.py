"""What a prediction means when it is not written as `repr` would write it.

A text has at most one meaning, which is found without a look at the right answer. So no way of
writing can be right for two different values.
"""

import re
from collections import deque
from dataclasses import dataclass
from typing import Literal

from exerscope_core.datasets.syntax import claim_in, same_code
from exerscope_core.traces.values import MAX_VALUE_LENGTH, Opaque, parse_value

Spelling = Literal["quotes", "number", "constants", "wrapped", "digits"]
SPELLINGS: dict[Spelling, str] = {
    "quotes": "a string with its quotes left off or mistyped",
    "number": "a number as people or spreadsheets type it",
    "constants": "true, false or null",
    "wrapped": "a value in an assertion, in backticks or before a comment",
    "digits": "a printed float with other digits",
}

_MINUS = "[\N{MINUS SIGN}\N{EN DASH}]"
_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_CURLY_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_FULL_WIDTH = {ord(sign) + 0xFEE0: sign for sign in "+,-.0123456789"}
_GROUPED = [
    re.compile(rf"([-+]?)({whole})(?:{point}(\d+))?", re.ASCII)
    for whole, point in (
        (r"[1-9]\d{0,2}(?:,\d{3})+", r"\."),
        (r"[1-9]\d?(?:,\d\d)+,\d{3}", r"\."),  # India's lakhs and crores.
        (rf"[1-9]\d{{0,2}}(?:[{_SPACES}'\u2019]\d{{3}})+", "[.,]"),
        # One point alone is a decimal point, unless a decimal comma follows it.
        (r"[1-9]\d{0,2}(?:\.\d{3}(?=,)|(?:\.\d{3}){2,})", ","),
    )
]
_CONSTANTS = {"true": "True", "false": "False", "null": "None"}
_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_IN_BACKTICKS = re.compile(r"(`+)(?:[a-z]*\n)?([^`].*?)\1", re.DOTALL)
_BEFORE_COMMENT = re.compile(rf"((?:{_STRING}|[^'\"#])+)(?<=\s)# [^\n]*")


@dataclass(frozen=True)
class Reading:
    spelling: Spelling
    text: str
    """The prediction as it would have been written to need no leniency."""


def meaning(prediction: str, call: str | None = None) -> Reading | None:
    """The lenient reading of a prediction, or `None` if it is blank or already a Python value."""
    text = prediction.strip()
    if not text or len(text) > MAX_VALUE_LENGTH:
        return None
    if number := typed_number(text):
        return Reading("number", number)
    if _is_value(text):
        return None
    if asserted := _asserted(text, call):
        return Reading("wrapped", asserted)
    for spelling, rewritten in _rewritings(text):
        if rewritten != text and _is_value(rewritten):
            return Reading(spelling, rewritten)
    if len(text) > 1 and text[0] == text[-1] in "'\"":
        return Reading("quotes", quoted(text[1:-1]))  # As in `'it's'`.
    return Reading("quotes", quoted(prediction.strip("\n")))


def typed_number(text: str) -> str | None:
    """Python's spelling of a number whose digits stand in groups, such as `12,000.5`."""
    text = re.sub(f"^{_MINUS}", "-", text.strip().translate(_FULL_WIDTH))
    for pattern in _GROUPED:
        if found := pattern.fullmatch(text):
            sign, whole, fraction = found.groups()
            return sign + re.sub(r"\D", "", whole) + (f".{fraction}" if fraction else "")
    return None


def _rewritings(text: str) -> list[tuple[Spelling, str]]:
    """A correction for each loose spelling. The caller keeps the first that gives a value."""
    wrapped = _IN_BACKTICKS.fullmatch(text)
    commented = _BEFORE_COMMENT.fullmatch(text)
    return [
        ("number", _outside_strings(text, {_MINUS: "-"})),
        ("number", text.translate(_FULL_WIDTH) if re.fullmatch(r"\W?[\d.\uff0e]+", text) else text),
        ("constants", _outside_strings(text, {rf"(?i:\b{k}\b)": v for k, v in _CONSTANTS.items()})),
        ("quotes", text.translate(_CURLY_QUOTES)),
        ("wrapped", wrapped[2] if wrapped else commented[1] if commented else text),
    ]


def _outside_strings(text: str, replacements: dict[str, str]) -> str:
    parts = re.split(f"({_STRING})", text)
    for pattern, replacement in replacements.items():
        parts[::2] = [re.sub(pattern, replacement, part) for part in parts[::2]]
    return "".join(parts)


def _asserted(text: str, call: str | None) -> str | None:
    """The right side of `assert f(1) == 2`, provided that the left side is the call asked about."""
    claim = claim_in(text)
    return claim[1] if call and claim and same_code(claim[0], call) else None


def quoted(text: str) -> str:
    """Puts quotes around the text if that makes a valid `repr`, and else returns its `repr`."""
    for quote in "'\"":
        literal = quote + text + quote
        if isinstance(value := parse_value(literal), str) and repr(value) == literal:
            return literal
    return repr(text)


def _is_value(text: str) -> bool:
    return _is_plain(parse_value(text))


def _is_plain(value: object) -> bool:
    if isinstance(value, dict):
        return all(map(_is_plain, value.items()))
    if isinstance(value, list | tuple | set | frozenset | deque):
        return all(map(_is_plain, value))
    return not isinstance(value, Opaque)
