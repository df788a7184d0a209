"""Calls into the standard library whose result changed after Python 3.11, for some arguments.

Where the user's Python is older than the change, such a call gets no result.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from email import utils as addresses
from functools import partial, wraps
from ipaddress import IPv6Address
from pathlib import PurePath
from pkgutil import resolve_name
from typing import Any, NamedTuple
from urllib.parse import uses_netloc

from .guards import rebind_in_random, wrap_in_class
from .scene import Need, scene
from .variation import variation

_HOUR_24 = re.compile(r"(^|[T ])24")
_QUOTED_ORDERED_DICT = re.compile(r"""^['"].*OrderedDict\(\{|['"]OrderedDict\(\{""")
_TYPE = "int|float|str|bytes|bool|list|dict|tuple|set"
_UNION = re.compile(rf"(\b({_TYPE})|\]) \| ({_TYPE}|None)\b")
_OLDER_UNION = re.compile(r"\b(Optional|Union)\[")


class _Change(NamedTuple):
    names: str
    minor: int
    what: str
    applies: Callable[..., object]
    """Gets the call's arguments by position, with `self` or `cls` for a method."""


def _refuse_before(minor: int, what: str) -> None:
    if scene.modules and variation.python < (3, minor):
        scene.halt(f"{what} is not the same in Python 3.{variation.python[1]} and the sandbox.")


def refuse_annotations() -> None:
    _refuse_before(14, "Where a class keeps its annotations")


def _has_a_whole_float(*arguments: object) -> bool:
    return any(type(argument) is float and argument.is_integer() for argument in arguments)


def _has_a_short_year(day: date, pattern: str) -> bool:
    return day.year < 1000 and any(code in pattern for code in ("%Y", "%G", "%F", "%C"))


def _lacks_a_host(parts: tuple[str, ...] | list[str]) -> bool:
    if not isinstance(parts, tuple | list) or parts[1]:
        return False
    scheme, _, path, *_ = parts
    return path[:2] == "//" or bool(scheme and scheme in uses_netloc and path[:1] != "/")


def _is_malformed(read: Callable[..., object], text: object) -> bool:
    return isinstance(text, str | list | tuple) and read(text) != read(text, strict=False)


def _ends_in_a_dot(path: PurePath) -> bool:
    return path.name.endswith(".") and bool(path.name.strip("."))


def _holds_ipv4(address: IPv6Address) -> bool:
    return address.ipv4_mapped is not None


_CHANGES = [
    _Change(
        "random.Random:randrange random.Random:randint",
        12,
        "Drawing an integer between floats",
        _has_a_whole_float,
    ),
    _Change("fractions.Fraction:__format__", 13, "Formatting a fraction", lambda _, spec: spec),
    _Change("datetime.date:strftime", 13, "The text of a year below 1000", _has_a_short_year),
    _Change("ipaddress.IPv6Address:__str__", 13, "The text of a mapped address", _holds_ipv4),
    _Change(
        "urllib.parse:urlunsplit urllib.parse:urlunparse",
        13,
        "The text of a URL with no host",
        _lacks_a_host,
    ),
    *(
        _Change(
            f"email.utils:{read.__name__}",
            13,
            "Reading a malformed address",
            partial(_is_malformed, read),
        )
        for read in (addresses.parseaddr, addresses.getaddresses)
    ),
    _Change(
        "datetime.datetime:fromisoformat datetime.time:fromisoformat",
        14,
        "Reading the hour 24",
        lambda _, text: _HOUR_24.search(text),
    ),
    _Change(
        "pathlib.PurePath:suffix pathlib.PurePath:suffixes pathlib.PurePath:stem",
        14,
        "The suffix of a name that ends in a dot",
        _ends_in_a_dot,
    ),
]


def install() -> None:
    for change in _CHANGES:
        for path, _, name in (entry.partition(":") for entry in change.names.split()):
            owner = resolve_name(path)
            if isinstance(owner, type):
                wrap_in_class(owner, name, partial(_watched, change=change))
            else:
                vars(owner)[name] = _watched(vars(owner)[name], change)
    rebind_in_random("randrange", "randint")


def _watched(real: Any, change: _Change) -> Callable[..., Any]:
    @wraps(real)
    def call(*arguments: Any, **keywords: Any) -> Any:
        applies: object = False
        with suppress(Exception):  # Wrong arguments are for the real function to refuse.
            applies = change.applies(*arguments)
        if applies:
            _refuse_before(change.minor, change.what)
        return real(*arguments, **keywords)

    return call


def newer_text(result: dict[str, Any], files: list[dict[str, Any]]) -> Need | None:
    """An OrderedDict itself compares equal in either spelling, so only its text counts."""
    stdout, output = result["stdout"], result.get("output") or ""
    if variation.python < (3, 12) and (
        "OrderedDict({" in stdout or _QUOTED_ORDERED_DICT.search(output)
    ):
        return Need("The text of an OrderedDict changed in Python 3.12.")
    if (
        variation.python < (3, 14)
        and any(_OLDER_UNION.search(file["text"]) for file in files)
        and _UNION.search(stdout + output)
    ):
        return Need("The text of `Optional` and `Union` changed in Python 3.14.")
    return None


class ClassProperty:
    """Stands for `classmethod(property(...))`, which stopped chaining in Python 3.13."""

    def __init__(self, real: Any) -> None:
        self._real = real

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if scene.is_caller():
            _refuse_before(13, "`@classmethod` above `@property`")
        return self._real.__get__(instance, owner)
