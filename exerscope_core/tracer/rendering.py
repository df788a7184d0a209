"""`repr` text of bounded size, made without running any code of the program.

Where a value's own `repr` cannot be known without running it, the text is made from what the value
holds, as in `User(id=1, name='a')`, and is not exact.
"""

import re
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection, Iterable
from enum import Enum
from io import BytesIO, StringIO
from itertools import islice
from types import FunctionType
from typing import Any

from . import arrays
from .objects import Class, are_atoms, attributes, class_of, is_atom, pairs, state
from .records import as_record

MAX_ITEMS = 300
MAX_CHARACTERS = 4_000
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+(?=[>;,])")

_MAX_DEPTH = 12
_SHOWN_WHEN_LONG = 6
_MAX_BITS = 12_000  # Below the 4,300 digits that Python converts.
_OBJECT_DEPTH = 2
_OBJECT_CHARACTERS = 200
_ATTRIBUTE_CHARACTERS = 80
_ATTRIBUTE_ITEMS = 12
_NUMBERS = frozenset({int, float, bool, type(None)})
_ORDERED = frozenset({int, float})
_VALUE_MODULES = frozenset(
    {"datetime", "decimal", "fractions", "ipaddress", "pathlib", "re", "uuid", "zoneinfo"}
)
_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
_NAMES_IN_A_WRAPPER = frozenset({"__class__", "__name__", "__repr__", "super", "type"})


def render(value: object, items: int = MAX_ITEMS) -> tuple[str, bool]:
    """The text, and whether it is exact. Text that is not exact serves only for display."""
    if is_atom(value):
        return _atom(value)
    renderer = _Renderer(items)
    return renderer.text(value), renderer.exact


def is_simple_value(of_class: Class) -> bool:
    """Whether its instances never change, and hold nothing but what their text shows."""
    return (
        of_class.module.partition(".")[0] in _VALUE_MODULES
        or "enum.Enum" in of_class.lineage
        or arrays.is_scalar(of_class)
    )


def _atom(value: Any) -> tuple[str, bool]:
    kind = type(value)
    if kind is str or kind is bytes:
        if len(value) > MAX_CHARACTERS:
            return f"{value[:60]!r}...", False
        text = repr(value)
        return text, " at 0x" not in text
    if kind is int and value.bit_length() > _MAX_BITS:
        return f"<int of {value.bit_length()} bits>", False
    return repr(value), True


class _Renderer:
    def __init__(self, items: int) -> None:
        self.exact = True
        self._left = items
        self._open: list[object] = []
        self._open_objects = 0

    def text(self, value: Any) -> str:
        if is_atom(value):
            text, exact = _atom(value)
            self.exact &= exact
            return text
        if len(self._open) > _MAX_DEPTH or any(value is outer for outer in self._open):
            return self._inexact("...")
        self._open.append(value)
        try:
            return self._compound(value, type(value))
        except Exception:  # A half-built object, or a subclass that breaks its base's rules.
            return self._inexact(f"<{class_of(value).name} object>")
        finally:
            self._open.pop()

    def _inexact(self, text: str) -> str:
        self.exact = False
        return text

    def _compound(self, value: Any, kind: type) -> str:
        if kind is list:
            return f"[{self._items(value)}]"
        if kind is tuple:
            return f"({self._items(value)}{',' if len(value) == 1 else ''})"
        if kind is dict:
            return self._mapping(value)
        of_class = class_of(value)
        name = of_class.name
        if of_class.module == "builtins" and of_class.built_in in (set, frozenset):
            return self._set(value, name)
        if kind is Counter or kind is OrderedDict:
            self.exact &= kind is Counter or are_atoms(dict.keys(value))  # See `pairs`.
            return f"{name}({self._mapping(value) if value else ''})"
        if kind is defaultdict:
            factory = value.default_factory
            made = repr(factory) if factory is None or type(factory) is type else "<function>"
            return f"defaultdict({made}, {self._mapping(value)})"
        if kind is deque:
            bound = "" if value.maxlen is None else f", maxlen={value.maxlen}"
            return f"deque([{self._items(value)}]{bound})"
        if any(kind is view for view in _VIEWS):
            return f"{name}([{self._items(value)}])"
        if kind is bytearray:
            return f"bytearray({self.text(bytes(value[: MAX_CHARACTERS + 1]))})"
        if kind is StringIO or kind is BytesIO:
            return self._inexact(f"{name}({self.text(value.getvalue())})")
        if of_class.module == "array":
            return f"array({value.typecode!r}, [{self._items(value)}])" if value else repr(value)
        if of_class.module == "string.templatelib" and name == "Template":
            strings, fields = self.text(value.strings), self.text(value.interpolations)
            return f"Template(strings={strings}, interpolations={fields})"
        if of_class.module == "string.templatelib" and name == "Interpolation":
            parts = (value.value, value.expression, value.conversion, value.format_spec)
            return name + self.text(parts)
        if of_class.module == "typing" and name == "TypeAliasType":
            return self._inexact(value.__name__)
        if kind is type:
            return repr(value)
        if kind is FunctionType:
            return self._inexact(f"<function {value.__qualname__}>")
        return self._instance(value, of_class)

    def _instance(self, value: Any, of_class: Class) -> str:
        if of_class.is_proxy and "__origin__" in vars(of_class.kind):
            return self._inexact("<unknown>")
        if issubclass(of_class.kind, Enum):
            return self._member(value, of_class)
        if record := as_record(value, of_class):
            return self._record(*record)
        if is_simple_value(of_class):
            return self._simple(value, of_class)
        if (is_array := arrays.is_array(of_class)) or arrays.is_labelled(of_class):
            writer = arrays.ArrayText(self.text)
            text = writer.of_array(value) if is_array else writer.of_labelled(value)
            self.exact &= writer.is_whole
            return text
        if of_class.built_in:
            return self._subclass(value, of_class)
        if issubclass(of_class.kind, BaseException):
            given = vars(BaseException)["args"].__get__(value)
            return self._inexact(f"{of_class.name}({self._items(given)})")
        if of_class.is_code or of_class.module == "builtins":
            return self._inexact(f"<{of_class.name} object>")
        return self._inexact(f"{of_class.name}({self._attributes(value, of_class)})")

    def _member(self, value: Any, of_class: Class) -> str:
        held = attributes(value)
        name = f"{of_class.name}.{held['_name_']}"
        if of_class.member("__repr__").__module__ != "enum":
            return self._inexact(name)
        return f"<{name}: {self.text(held['_value_'])}>"

    def _simple(self, value: Any, of_class: Class) -> str:
        zone = value.tzinfo if of_class.member("tzinfo") else None
        if zone is not None and not is_simple_value(class_of(zone)):
            # Its `repr` would run that of the time zone.
            naive = repr(value.replace(tzinfo=None))
            return self._inexact(f"{naive[:-1]}, tzinfo={class_of(zone).name}(...))")
        text = repr(value)
        return self._inexact(ADDRESS.sub("", text)) if " at 0x" in text else text

    def _subclass(self, value: Any, of_class: Class) -> str:
        """A text, a number or a container, read through the methods of its built-in base."""
        base, method = of_class.built_in, of_class.member("__repr__")
        if base is dict:
            text = self._mapping(value)
        elif base in (set, frozenset):
            text = self._set(value, base.__name__)
        elif base in (list, tuple, deque):
            items = list(islice(base.__iter__(value), max(self._left, 0) + 1))
            text = self.text(tuple(items) if base is tuple else items)
        else:
            text = self.text(base.__getnewargs__(value)[0])
        if method is vars(base)["__repr__"] and base not in (set, frozenset, deque):
            # A subclass that reads its items in its own way may not hold what it seems to.
            self.exact &= of_class.is_own or all(
                of_class.member(name) is vars(base).get(name)
                for name in ("__iter__", "__getitem__")
            )
            return text
        self.exact &= base is str and _only_wraps(method)
        return f"{of_class.name}({text})"

    def _attributes(self, value: object, of_class: Class) -> str:
        held = state(value) if self._open_objects < _OBJECT_DEPTH and self._left > 0 else None
        if held is None or not (held or of_class.is_own):
            return "..."
        left, parts = self._left, list[str]()
        self._open_objects += 1
        try:
            for name, part in held.items():
                if sum(map(len, parts)) > _OBJECT_CHARACTERS // self._open_objects:
                    break
                # A library hides a secret, such as a password, in a private attribute.
                if of_class.is_own or name[:1] != "_" or not is_atom(part):
                    self._left = _ATTRIBUTE_ITEMS
                    parts.append(f"{name}={_clipped(self.text(part), part)}")
        finally:
            self._open_objects -= 1
            self._left = left - _SHOWN_WHEN_LONG * len(parts)
        return ", ".join(parts if len(parts) == len(held) else [*parts, "..."])

    def _record(self, name: str, fields: Iterable[tuple[str, object]]) -> str:
        return f"{name}({', '.join(f'{key}={self.text(value)}' for key, value in fields)})"

    def _items(self, values: Collection[Any]) -> str:
        if len(values) <= self._left and are_atoms(values, _NUMBERS):
            self._left -= len(values)
            return repr(list(values))[1:-1]
        return self._joined(values, self.text)

    def _mapping(self, value: dict[Any, Any]) -> str:
        items = self._joined(pairs(value), lambda p: f"{self.text(p[0])}: {self.text(p[1])}")
        return f"{{{items}}}"

    def _set(self, value: Any, name: str) -> str:
        if not value:
            return f"{name}()"
        # The base's own iterator: the sandbox watches the one of its sets.
        base: Any = set if name == "set" else frozenset
        members = list(islice(base.__iter__(value), max(self._left, 0) + 1))
        if len(members) > self._left:
            return self._inexact(f"<{name} of {len(value)} items>")
        if are_atoms(members, _ORDERED):
            text = self._items(sorted(members))
        else:
            self._left -= len(members)
            text = ", ".join(sorted(map(self.text, members)))
        return f"{{{text}}}" if name == "set" else f"frozenset({{{text}}})"

    def _joined(self, values: Collection[Any], show: Callable[[Any], str]) -> str:
        if len(values) <= self._left:
            self._left -= len(values)
            return ", ".join(map(show, values))
        shown = max(min(self._left, _SHOWN_WHEN_LONG), 0)
        self._left = min(self._left - shown, _SHOWN_WHEN_LONG**2)
        return self._inexact(", ".join([*map(show, islice(values, shown)), "..."]))


def _clipped(text: str, value: object) -> str:
    """An attribute's text or, if that is long, something shorter that is still well formed."""
    if len(text) <= _ATTRIBUTE_CHARACTERS:
        return text
    if type(value) is str or type(value) is bytes:
        return f"{value[: _ATTRIBUTE_CHARACTERS // 2]!r}..."
    closing = {"[": "]", "(": ")", "{": "}"}.get(text[0])
    return f"{text[0]}...{closing}" if closing else f"{class_of(value).name}(...)"


def _only_wraps(method: object) -> bool:
    """Whether a `__repr__` just puts the class's name around its base's: `Markup('<b>')`."""
    if type(method) is not FunctionType:
        return False
    names = set(method.__code__.co_names)
    return {"__name__", "__repr__"} <= names <= _NAMES_IN_A_WRAPPER
