"""Reads the expressions that users type: a call, and an assumed value."""

import ast
import re
from collections import Counter
from collections.abc import Iterable

from exerscope_core.errors import InputError
from exerscope_core.source import parse_expression

MAX_CALL_CHARACTERS = 1_000_000
_MAX_ASSUMPTION_CHARACTERS = 100_000
_LONE_EQUALS_SIGN = re.compile(r"(?<![=!<>:])=(?!=)")
CALL_NUMBER = re.compile(r"(?<=\))#(?:\d+|\*)")
"""In an assumption, `#2` after a call stands for the second such call, and `#*` for every one."""


def parse_call(call: str) -> ast.expr:
    """The syntax tree of a call, which may be any expression."""
    if not call.strip():
        raise InputError("The call is empty: write it as in Python, such as f([1, 2]).")
    if len(call) > MAX_CALL_CHARACTERS:
        raise InputError(
            f"The call is longer than the limit of {MAX_CALL_CHARACTERS:,} characters."
        )
    try:
        return _expression(call)
    except SyntaxError as error:
        cause = error.msg.rstrip(".?")
        raise InputError(f"The call {shortened(call)} does not parse: {cause}.") from None


def parse_assumption(text: str) -> tuple[str, str]:
    """The two sides of `fetch_rate("EUR", cached=True)=1.08`."""
    if len(text) > _MAX_ASSUMPTION_CHARACTERS:
        raise InputError(
            f"An assumption is longer than the limit of {_MAX_ASSUMPTION_CHARACTERS:,} characters."
        )
    for sign in _LONE_EQUALS_SIGN.finditer(text):
        expression, value = text[: sign.start()].strip(), text[sign.end() :].strip()
        if not _parses(CALL_NUMBER.sub("", expression)):
            continue
        if not _parses(value):
            raise InputError(
                f"The value assumed for {shortened(expression)} does not parse: "
                "write it as in Python, with quotes around text."
            )
        return expression, value
    raise InputError(
        f"The assumption {shortened(text)} is not of the form EXPRESSION=VALUE, "
        'such as fetch_rate("EUR")=1.08.'
    )


def parse_assumptions(texts: Iterable[str]) -> dict[str, str]:
    """Values by their expressions. Several for one call go to its first, its second and so on."""
    values, seen = {}, Counter[str]()
    for expression, value in map(parse_assumption, texts):
        seen[expression] += 1
        is_repeated = seen[expression] > 1 and expression.endswith(")")
        values[f"{expression}#{seen[expression]}" if is_repeated else expression] = value
    return values


def shortened(text: str) -> str:
    """The user's text on one short line, to quote in a message."""
    text = " ".join(text.split())
    return f"`{text}`" if len(text) <= 60 else f"`{text[:57]}...`"


def _parses(text: str) -> bool:
    try:
        _expression(text)
    except SyntaxError:
        return False
    return True


def _expression(text: str) -> ast.expr:
    try:
        return parse_expression(text.strip())
    except (RecursionError, MemoryError):
        raise SyntaxError("it is nested more deeply than Python's parser allows") from None
    except ValueError as error:
        raise SyntaxError(str(error)) from None
