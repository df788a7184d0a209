"""`repr` text of bounded size, made without running any code of the program."""

import re
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection, Iterable
from enum import Enum
from itertools import islice
from types import FunctionType, MemberDescriptorType
from typing import Any

MAX_ITEMS = 300
MAX_CHARACTERS = 4_000
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+(?=[>;,])")
ATOMS = frozenset({int, float, bool, str, bytes, complex, type(None), range})

_MAX_DEPTH = 12
_SHOWN_WHEN_LONG = 6
_MAX_BITS = 12_000  # Below the 4,300 digits that Python converts.
_NUMBERS = frozenset({int, float, bool, type(None)})
_LIBRARY_VALUES = frozenset({"datetime", "decimal", "fractions", "pathlib", "uuid", "re", "array"})
_VIEWS: frozenset[type] = frozenset({type({}.keys()), type({}.values()), type({}.items())})


def render(value: object, items: int = MAX_ITEMS) -> tuple[str, bool]:
    """The text, and whether it is exact. Text that is not exact serves only for display."""
    if type(value) in ATOMS:
        return _atom(value)
    renderer = _Renderer(items)
    return renderer.text(value), renderer.exact


def attributes(value: object) -> dict[str, Any]:
    """What an instance holds, read past any property or `__getattr__`."""
    found: dict[str, Any] = {}
    for base in type(value).__mro__[:-1]:
        if "__slots__" not in vars(base):
            continue
        for name, slot in vars(base).items():
            if type(slot) is MemberDescriptorType:
                try:
                    found[name] = slot.__get__(value)
                except AttributeError:
                    continue
    if type(value).__dictoffset__:
        found.update(object.__getattribute__(value, "__dict__"))
    return found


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
        self._open: list[int] = []

    def text(self, value: Any) -> str:
        kind = type(value)
        if kind in ATOMS:
            text, exact = _atom(value)
            self.exact &= exact
            return text
        if id(value) in self._open or len(self._open) > _MAX_DEPTH:
            return self._inexact("...")
        self._open.append(id(value))
        try:
            return self._compound(value, kind)
        except Exception:  # A half-built object, or a subclass that breaks its base's rules.
            return self._inexact(f"<{kind.__name__} object>")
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
        name = kind.__name__
        if kind.__module__ == "builtins" and issubclass(kind, set | frozenset):
            return self._set(value, name)
        if kind is Counter or kind is OrderedDict:
            return f"{name}({self._mapping(value) if value else ''})"
        if kind is defaultdict:
            factory = value.default_factory
            made = repr(factory) if factory is None or type(factory) is type else "<function>"
            return f"defaultdict({made}, {self._mapping(value)})"
        if kind is deque:
            bound = "" if value.maxlen is None else f", maxlen={value.maxlen}"
            return f"deque([{self._items(value)}]{bound})"
        if kind in _VIEWS:
            return f"{name}([{self._items(value)}])"
        if kind is bytearray:
            return f"bytearray({self.text(bytes(value[: MAX_CHARACTERS + 1]))})"
        return self._instance(value, kind)

    def _instance(self, value: Any, kind: Any) -> str:
        if kind.__module__.partition(".")[0] in _LIBRARY_VALUES or kind is type:
            text = repr(value)
            return self._inexact(ADDRESS.sub("", text)) if " at 0x" in text else text
        method = kind.__repr__
        if issubclass(kind, Enum) and method.__module__ == "enum":
            return f"<{kind.__name__}.{value._name_}: {self.text(value._value_)}>"
        if issubclass(kind, tuple) and _written_in(method, "collections"):
            return self._record(kind.__name__, zip(value._fields, value, strict=True))
        if hasattr(kind, "__dataclass_fields__") and hasattr(method, "__wrapped__"):
            held = attributes(value)
            shown = [name for name, field in kind.__dataclass_fields__.items() if field.repr]
            return self._record(kind.__qualname__, ((n, held[n]) for n in shown if n in held))
        if kind is FunctionType:
            return self._inexact(f"<function {value.__qualname__}>")
        if "__origin__" in vars(kind):
            return self._inexact("<unknown>")
        return self._inexact(f"<{kind.__name__} object>")

    def _record(self, name: str, fields: Iterable[tuple[str, object]]) -> str:
        return f"{name}({', '.join(f'{key}={self.text(value)}' for key, value in fields)})"

    def _items(self, values: Collection[Any]) -> str:
        if len(values) <= self._left and _NUMBERS.issuperset(map(type, values)):
            self._left -= len(values)
            return repr(list(values))[1:-1]
        return self._joined(values, self.text)

    def _mapping(self, value: dict[Any, Any]) -> str:
        pairs = self._joined(value.items(), lambda p: f"{self.text(p[0])}: {self.text(p[1])}")
        return f"{{{pairs}}}"

    def _set(self, value: Any, name: str) -> str:
        if not value:
            return f"{name}()"
        # The base's own iterator: the sandbox watches the one of its sets.
        base: Any = set if name == "set" else frozenset
        members = list(islice(base.__iter__(value), max(self._left, 0) + 1))
        if len(members) > self._left:
            return self._inexact(f"<{name} of {len(value)} items>")
        if {int, float}.issuperset(map(type, members)):
            text = self._items(sorted(members))
        else:
            self._left -= len(members)
            text = ", ".join(sorted(map(self.text, members)))
        return f"{{{text}}}" if name == "set" else f"frozenset({{{text}}})"

    def _joined(self, values: Collection[Any], show: Callable[[Any], str]) -> str:
        if len(values) <= self._left:
            self._left -= len(values)
            return ", ".join(map(show, values))
        shown = min(self._left, _SHOWN_WHEN_LONG)
        self._left = min(self._left - shown, _SHOWN_WHEN_LONG**2)
        return self._inexact(", ".join([*map(show, islice(values, shown)), "..."]))


def _written_in(method: object, module: str) -> bool:
    return type(method) is FunctionType and method.__globals__.get("__name__") == module
