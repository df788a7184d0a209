"""Parsing and comparing values given as `repr` text. Nothing is evaluated.

Values are equal as Python's `==` has it, except that floats have a tolerance and `nan` equals
itself. A comparison has three outcomes: `None` means that the texts do not settle it.

The Inspector rests on this file, so it guesses at nothing. What a text that is no value may mean
is for grading alone to say, in `spellings`.
"""

import ast
import cmath
import math
import re
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from exerscope_core.source import normalize, parse_expression
from exerscope_core.syntax.strings import comments_in
from exerscope_core.syntax.unparsing import unparse

RELATIVE_TOLERANCE = 1e-9
ABSOLUTE_TOLERANCE = 1e-12
MAX_VALUE_LENGTH = 1_000_000
"""Longer texts are compared as text."""
_MAX_UNMATCHED = 200
"""Members of a set, or keys, that are paired off by trying each against each."""


@dataclass(frozen=True)
class Opaque:
    """A value that is known only by its text, such as an object's `repr`."""

    text: str
    name: str | None = None
    """For `Point(1, y=2)`: `Point`. Its arguments are in `keywords` and `arguments`."""
    keywords: tuple[str | None, ...] = ()
    arguments: tuple[object, ...] = ()

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return self.text


_ELISION = Opaque("...")
_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ANGLED = re.compile(rf"{_STRING}|(<[A-Za-z_](?:[^<>]|<[^<>]*>)*>)")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F.]+")
_NO_VALUE = (SyntaxError, ValueError, TypeError, ArithmeticError, RecursionError, MemoryError)
_NAMES = {"inf": math.inf, "Infinity": math.inf, "nan": math.nan, "NaN": math.nan}
_FLOAT = re.compile(r"[-+]?(\d+\.\d*|\.\d+|\d+)([eE][-+]?\d+)?", re.ASCII)


def parse_value(text: str) -> object:
    """The value that the text shows. What is not plain data becomes `Opaque`."""
    text = text.strip()
    if len(text) <= MAX_VALUE_LENGTH:
        marked = normalize(_ANGLED.sub(_mark_angled, text) if "<" in text else text)
        try:
            tree = parse_expression(marked)
            if not _has_comment(marked):
                value = _value(tree, marked.encode().split(b"\n"))
                # The tree leaves out the brackets around `(a)`, which are part of the text.
                if not isinstance(value, Opaque) or value.name:
                    return value
        except _NO_VALUE:
            pass
    return Opaque(text)


def compare(a: str, b: str) -> bool | None:
    """Whether two texts show equal values, or `None` if they do not settle it."""
    if a == b and "..." not in a and " at 0x" not in a:
        return True
    return equal_values(_parsed(a), _parsed(b))


def same_value(a: str, b: str) -> bool:
    """Whether two texts show equal values or, failing that, read alike but for addresses."""
    verdict = compare(a, b)
    if verdict is None:
        return _ADDRESS.sub("", a.strip()) == _ADDRESS.sub("", b.strip())
    return verdict


def same_stdout(a: str, b: str, *, any_digits: bool = False) -> bool:
    """Whether printed texts agree line by line, but for trailing space and the floats' tolerance.

    `3.10` is not `3.1`, nor `5` `5.0`, unless `any_digits` lets a float be spelt in any way.
    """
    left, right = (normalize(text).rstrip().split("\n") for text in (a, b))
    return len(left) == len(right) and all(
        _same_line(*lines, any_digits) for lines in zip(left, right, strict=True)
    )


def equal_values(a: object, b: object) -> bool | None:
    """`compare` for values that `parse_value` gave."""
    if isinstance(a, Opaque) or isinstance(b, Opaque):
        return _equal_objects(a, b) if isinstance(a, Opaque) and isinstance(b, Opaque) else None
    if isinstance(a, int | float | complex) and isinstance(b, int | float | complex):
        return _equal_numbers(a, b)
    if isinstance(a, OrderedDict) and isinstance(b, OrderedDict):
        return _equal_sequences(a.items(), b.items())
    if isinstance(a, dict) and isinstance(b, dict):
        return _equal_dicts(a, b)
    if isinstance(a, set | frozenset) and isinstance(b, set | frozenset):
        return _equal_members(a - b, b - a)
    if isinstance(a, list | tuple | deque) and isinstance(b, type(a)):
        return _equal_sequences(a, b)
    if any(isinstance(v, set | dict) and _ELISION in v for v in (a, b)):
        return None
    return a == b


def _parsed(text: str) -> object:
    return _parsed_once(text) if len(text) < 2000 else parse_value(text)


_parsed_once = lru_cache(maxsize=4096)(parse_value)


def _mark_angled(match: re.Match[str]) -> str:
    return f"__angled__({match[1]!r})" if match[1] else match[0]


def _has_comment(text: str) -> bool:
    """Python's parser drops what follows a `#`, and so would read `No#1` and `No#2` alike."""
    return any(comments_in(text))


def _value(node: ast.expr, lines: list[bytes]) -> object:
    """`lines` is the parsed text, in the bytes that the tree's columns count."""
    match node:
        case ast.Constant(value=constant):
            return _ELISION if constant is Ellipsis else constant
        case ast.List(elts=items):
            return [_value(item, lines) for item in items]
        case ast.Tuple(elts=items):
            return (*(_value(item, lines) for item in items),)
        case ast.Set(elts=items):
            return {_value(item, lines) for item in items}
        case ast.Dict(keys=keys, values=values) if all(keys):
            pairs = zip(keys, values, strict=True)
            return {_value(key, lines): _value(value, lines) for key, value in pairs if key}
        case ast.Name(id=name) | ast.Attribute(value=ast.Name(id="math"), attr=name) if (
            name in _NAMES
        ):
            return _NAMES[name]
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            if isinstance(number := _value(operand, lines), int | float | complex):
                return -number if isinstance(sign, ast.USub) else number
        case ast.BinOp(op=ast.Add() | ast.Sub() as sign, right=ast.Constant(complex() as part)):
            if isinstance(real := _value(node.left, lines), int | float):
                return real + part if isinstance(sign, ast.Add) else real - part
        case ast.Call(func=ast.Name(id="__angled__"), args=[ast.Constant(value=str() as text)]):
            return Opaque(text)
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if _is_dotted(node.func):
            return _constructed(name, node, lines)
    return Opaque(_as_written(node, lines))


def _is_dotted(node: ast.expr) -> bool:
    """Whether it is a name such as `datetime.date`, and not `Query(1).limit`, which holds data."""
    return _is_dotted(node.value) if isinstance(node, ast.Attribute) else isinstance(node, ast.Name)


def _as_written(node: ast.expr, lines: list[bytes]) -> str:
    """An object's `repr` need not be Python, so its spaces and spelling are part of it."""
    own = lines[node.lineno - 1 : node.end_lineno]
    own[-1] = own[-1][: node.end_col_offset]
    return b"\n".join(own)[node.col_offset :].decode()


def _bytearray(data: object = b"") -> bytearray:
    if not isinstance(data, bytes):  # A number would be a size to allocate.
        raise TypeError
    return bytearray(data)


_COLLECTIONS: dict[str, Callable[..., object]] = {
    "set": set,
    "frozenset": frozenset,
    "dict": dict,
    "Counter": Counter,
    "OrderedDict": OrderedDict,
    "deque": deque,
    "defaultdict": lambda _factory=None, items=(): dict(items),
    "bytearray": _bytearray,
    "float": float,
}


def _constructed(name: str, call: ast.Call, lines: list[bytes]) -> object:
    positional = [_value(argument, lines) for argument in call.args]
    named = {keyword.arg or "": _value(keyword.value, lines) for keyword in call.keywords}
    try:
        if name == "range":
            return range(*map(_whole_number, positional))
        # A range as an argument could stand for more items than fit in memory.
        if name in _COLLECTIONS and not any("range(" in repr(v) for v in positional):
            return _COLLECTIONS[name](*positional, **named)
    except (TypeError, ValueError):
        pass
    keywords = (*[None] * len(positional), *named)
    return Opaque(unparse(call), name, keywords, (*positional, *named.values()))


def _whole_number(value: object) -> int:
    if not isinstance(value, int):
        raise TypeError
    return value


def _equal_numbers(a: complex, b: complex) -> bool:
    if a == b:
        return True
    if (isinstance(a, int) or isinstance(b, int)) and _is_whole(a) and _is_whole(b):
        return False  # The tolerance is for rounding, and would let 1e10 pass for 10000000001.
    try:
        if cmath.isnan(a) or cmath.isnan(b):
            return cmath.isnan(a) and cmath.isnan(b)
        return cmath.isclose(a, b, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)
    except OverflowError:
        return False


def _is_whole(number: complex) -> bool:
    return isinstance(number, int) or (isinstance(number, float) and number.is_integer())


def _equal_objects(a: Opaque, b: Opaque) -> bool | None:
    if a.name is None or a.name != b.name or a.keywords != b.keywords:
        settled = a.text == b.text and "..." not in a.text and not _ADDRESS.search(a.text)
        return True if settled else None
    match a.name, a.arguments, b.arguments:
        case "Decimal", (str() | int() as left,), (str() | int() as right,) if left != right:
            try:
                return Decimal(left) == Decimal(right)
            except ArithmeticError:
                return None
    return _equal_sequences(a.arguments, b.arguments)


def _all_of(verdicts: Iterable[bool | None]) -> bool | None:
    result: bool | None = True
    for verdict in verdicts:
        if verdict is False:
            return False
        if verdict is None:
            result = None
    return result


def _equal_sequences(a: Collection[object], b: Collection[object]) -> bool | None:
    if _ELISION in a or _ELISION in b:
        return None
    return len(a) == len(b) and _all_of(map(equal_values, a, b))


def _equal_dicts(a: dict[Any, object], b: dict[Any, object]) -> bool | None:
    shared = _all_of(equal_values(value, b[key]) for key, value in a.items() if key in b)
    if _ELISION in a or _ELISION in b:
        return _all_of([shared, None])
    rest = _equal_members(
        [item for item in a.items() if item[0] not in b],
        [item for item in b.items() if item[0] not in a],
    )
    return _all_of([shared, rest])


def _equal_members(a: Collection[object], b: Collection[object]) -> bool | None:
    """Pairs off members that `==` told apart: floats within the tolerance, and objects."""
    if _ELISION in a or _ELISION in b:
        return None
    if len(a) != len(b):
        # Objects that read alike collapse into one member, so their number proves nothing.
        return None if any(isinstance(member, Opaque) for member in (*a, *b)) else False
    if len(a) > _MAX_UNMATCHED:
        return False if all(isinstance(member, int | str) for member in (*a, *b)) else None
    return _all_of(_has_equal(member, others) for own, others in ((a, b), (b, a)) for member in own)


def _has_equal(member: object, others: Iterable[object]) -> bool | None:
    verdicts = {equal_values(member, other) for other in others}
    return True if True in verdicts else None if None in verdicts else False


def _same_line(a: str, b: str, any_digits: bool) -> bool:
    left, right = a.rstrip().split(" "), b.rstrip().split(" ")
    return len(left) == len(right) and all(
        _same_word(*words, any_digits) for words in zip(left, right, strict=True)
    )


def _same_word(a: str, b: str, any_digits: bool) -> bool:
    if a == b:
        return True
    if not (_FLOAT.fullmatch(a) and _FLOAT.fullmatch(b) and "." in a + b):
        return False
    if not any_digits and (repr(float(a)), repr(float(b))) != (a, b):
        return False
    return math.isfinite(float(a)) and compare(a, b) is True
