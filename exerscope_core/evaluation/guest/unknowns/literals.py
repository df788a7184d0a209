"""Makes values out of the text that a trace or the user gives for the outside world."""

import ast
import builtins
import collections
import datetime
import io
import re
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import Path
from typing import Any
from uuid import UUID

from ..variation.sets import watched
from .value import is_unknown, named, origin_of

_CLASS_CALL = re.compile(r"(\w+\.)*[A-Z]\w*\(")
_NUMBERS = {"inf": float("inf"), "nan": float("nan")}
_MAKERS: dict[str, Any] = {
    **{name: getattr(datetime, name) for name in ("date", "datetime", "time", "timedelta")},
    **{name: getattr(collections, name) for name in ("Counter", "OrderedDict", "deque")},
    **{kind.__name__: kind for kind in (Decimal, Fraction, UUID, Path, io.StringIO)},
    **{kind.__name__: kind for kind in (float, range, bytearray, dict, set, frozenset)},
    "timezone": datetime.timezone,
    "PosixPath": Path,
    "float64": float,
    "int64": int,
}


class NoValue(Exception):
    """The text shows no value in full."""


def claimed_value(text: str, namespace: dict[str, Any]) -> Any:
    """`Reply(status=200)`, of a class that is not known, is an unknown with a known attribute."""
    try:
        return _value(ast.parse(text.strip(), mode="eval").body, namespace)
    except Exception as error:
        raise NoValue from error


def users_value(text: str, namespace: dict[str, Any]) -> Any:
    """Any expression. `...` leaves the value unknown."""
    try:
        stated = claimed_value(text, namespace)
    except NoValue:
        stated = None
    else:
        if not is_unknown(stated):
            return stated
    node = ast.parse(text.strip(), mode="eval").body
    names = _MAKERS | namespace
    if stated is not None and not _starts_from_real_name(node, names):
        return stated
    try:
        return eval(text.strip(), names)
    except Exception as error:
        # A real class need not take its attributes as arguments: `Response(status_code=200)`.
        if isinstance(error, TypeError | AttributeError) and isinstance(node, ast.Call):
            keywords = {k.arg or "": _part(k.value, namespace) for k in node.keywords}
            if origin_of(made := _object(ast.unparse(node), keywords)).is_object:
                return made
        raise NoValue from error


def _starts_from_real_name(node: ast.expr, names: dict[str, Any]) -> bool:
    """True of `np.array([1])` if numpy is there, and not of `Reply(status=200)`."""
    while isinstance(node, ast.Call | ast.Attribute):
        node = node.func if isinstance(node, ast.Call) else node.value
    return not isinstance(node, ast.Name) or (node.id in names and not is_unknown(names[node.id]))


def _value(node: ast.expr, namespace: dict[str, Any]) -> Any:
    def each(nodes: list[Any]) -> list[Any]:
        return [_value(part, namespace) for part in nodes]

    match node:
        case ast.Constant(value=constant) if constant is not Ellipsis:
            return constant
        case ast.List(elts=parts):
            return each(parts)
        case ast.Tuple(elts=parts):
            return tuple(each(parts))
        case ast.Set(elts=parts):
            return watched(set(each(parts)))
        case ast.Dict(keys=keys, values=values):
            return dict(zip(each(keys), each(values), strict=True))
        case ast.Name(id=name):
            return _NUMBERS[name]
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand, namespace)
        case ast.Attribute(attr="utc" | "UTC"):
            return datetime.timezone.utc  # noqa: UP017 (Python 3.10 has no `UTC`)
        case ast.Attribute(value=ast.Name(id=name), attr=member):
            return namespace[name][member] if _is_class(namespace[name], Enum) else _refuse()
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            keywords = {k.arg or "": _part(k.value, namespace) for k in node.keywords}
            if maker := _maker(name, namespace):
                return watched(maker(*each(node.args), **keywords))
            return _object(ast.unparse(node), keywords)
    return _refuse()


def _part(node: ast.expr, namespace: dict[str, Any]) -> Any:
    try:
        return _value(node, namespace)
    except Exception:
        return named(ast.unparse(node))


def _maker(name: str, namespace: dict[str, Any]) -> Any:
    """A class whose `repr` is a call that makes an equal object."""
    own: Any = namespace.get(name, vars(builtins).get(name))
    if _is_class(own, object) and (
        hasattr(own, "__dataclass_fields__") or issubclass(own, tuple | BaseException)
    ):
        return own
    if name in _MAKERS:
        return _MAKERS[name]
    return _refuse() if own is not None and not is_unknown(own) else None


def _object(text: str, keywords: dict[str, Any]) -> Any:
    made = named(text)
    origin_of(made).known |= keywords
    origin_of(made).is_object = _CLASS_CALL.match(text) is not None
    return made


def _is_class(value: Any, base: type) -> bool:
    return issubclass(type(value), type) and issubclass(value, base)


def _refuse() -> Any:
    raise NoValue
