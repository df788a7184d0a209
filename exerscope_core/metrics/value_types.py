"""ExeRScope's seven categories of value, with Type Match and Value Match."""

import re
from dataclasses import dataclass
from typing import Literal, get_args

from exerscope_core.traces.values import Opaque, parse_value

Category = Literal["Int", "Decimal", "String", "Binary", "List", "Tuple", "Object"]
CATEGORIES: tuple[Category, ...] = get_args(Category)

_BY_TYPE: dict[str, Category] = {
    "int": "Int",
    "float": "Decimal",
    "Decimal": "Decimal",
    "str": "String",
    "bool": "Binary",
    "list": "List",
    "tuple": "Tuple",
}
_PRINTED_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?|-?inf|nan")


@dataclass(frozen=True)
class TypeMatch:
    category: Category
    """The category of the true value."""
    type_match: bool
    value_match: bool
    """The type matches, and the value is right."""


def category_of(text: str, *, printed: bool = False) -> Category:
    """The category of a value given as `repr` text or, with `printed`, as printed output."""
    return _BY_TYPE.get(_type_name(text, printed), "Object")


def match_types(expected: str, prediction: str, right: bool, *, printed: bool = False) -> TypeMatch:
    """Compares types exactly, even within the category Object: `None` does not match a dict."""
    truth = _type_name(expected, printed)
    guess = _type_name(prediction, printed) if right or prediction.strip() else None
    # `22` and `'22'` print alike, so there the recorded output does not tell against a string.
    same = guess == truth or (printed and right and guess == "str")
    return TypeMatch(_BY_TYPE.get(truth, "Object"), same, same and right)


def _type_name(text: str, printed: bool) -> str:
    text = text.strip()
    if printed:
        if text in ("True", "False", "true", "false"):
            return "bool"
        if not (text[:1] in tuple("[({<") or text == "None" or _PRINTED_NUMBER.fullmatch(text)):
            return "str"
    value = parse_value(text)
    if isinstance(value, dict):
        return "dict"
    if not isinstance(value, Opaque):
        return type(value).__name__
    if text.startswith(("'", '"')) or (printed and not text.startswith("<")):
        return "str"
    if text.lstrip("-").isdecimal():  # Too long for Python to parse.
        return "int"
    return value.name or "object"
