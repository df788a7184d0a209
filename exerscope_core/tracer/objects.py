"""Reads what an object holds without running any code of its class.

A property, a `__getattr__` or a `__repr__` may send a query, resolve a lazy object or change the
program, so everything here goes by the class's and the instance's own dictionaries.
"""

import sys
from collections import OrderedDict, deque
from collections.abc import Collection
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

ATOMS = frozenset({int, float, bool, str, bytes, complex, type(None), range})

_BUILT_INS = (dict, list, tuple, set, frozenset, deque, str, bytes, int, float)
_INSTALLED = ("site-packages", "dist-packages")
_OUR_PACKAGE = __name__.partition(".")[0]
_HEAP_TYPE = 1 << 9


class Class:
    """What decides how the instances of one class are read."""

    def __init__(self, kind: type) -> None:
        self.kind = kind
        self.name: str = _of_type(kind, "__name__")
        self.module = _module_of(kind)
        self._bases: tuple[type, ...] = _of_type(kind, "__mro__")[:-1]
        self._members = [_of_type(base, "__dict__") for base in self._bases]
        self.lineage = {
            f"{_module_of(base).partition('.')[0]}.{_of_type(base, '__name__')}"
            for base in self._bases
        }
        """Its bases by their packages' names, as in `pandas.Series`."""
        self.built_in: Any = next((base for base in _BUILT_INS if issubclass(kind, base)), None)
        self.is_own = _is_own(kind)
        """It is written in the workspace or in set-up code, and not in a library."""
        self.extends_library = any(
            not _is_own(base) and _module_of(base) not in ("abc", "typing") for base in self._bases
        )
        self.is_proxy = any("__class__" in members for members in self._members)
        """It poses as another object, which even its `__dict__` may go and fetch."""
        self.is_code = (
            issubclass(kind, type | ModuleType | FunctionType)
            or self.module.partition(".")[0] == _OUR_PACKAGE
        )
        self.slots = [
            (name, slot)
            for members in self._members
            if "__slots__" in members
            for name, slot in members.items()
            if type(slot) is MemberDescriptorType
        ]
        readers = (members.get("__dict__") for members in self._members)
        self.dictionary: Any = next(
            (r for r in readers if type(r) in (GetSetDescriptorType, MemberDescriptorType)), None
        )
        self._caches: dict[str, bool] = {}

    def member(self, name: str) -> Any:
        """A class attribute as it was written, or `None`. Those of `object` do not count."""
        return next((members[name] for members in self._members if name in members), None)

    def caches(self, name: str) -> bool:
        """Whether the attribute only remembers what a method gave, as with `cached_property`."""
        if name not in self._caches:
            descriptor = self.member(name)
            held = attributes(descriptor) if class_of(descriptor).member("__get__") else {}
            has_method = any(type(held.get(key)) is FunctionType for key in ("func", "fget"))
            self._caches[name] = has_method or issubclass(type(descriptor), property)
        return self._caches[name]


_classes: dict[int, Class] = {}


def class_of(value: object) -> Class:
    # By address, because a metaclass may define `__hash__`. The entry keeps the class alive.
    key = object.__hash__(type(value))
    return _classes.get(key) or _classes.setdefault(key, Class(type(value)))


def is_atom(value: object) -> bool:
    return type(type(value)) is type and type(value) in ATOMS


def are_atoms(values: Collection[object], kinds: frozenset[object] = ATOMS) -> bool:
    found = list(map(type, values))
    return {type}.issuperset(map(type, found)) and kinds.issuperset(found)


def attributes(value: object) -> dict[str, Any]:
    """What an instance holds, read past any property or `__getattr__`."""
    of_class = class_of(value)
    found: dict[str, Any] = {}
    for name, slot in of_class.slots:
        try:
            found[name] = slot.__get__(value)
        except AttributeError:
            continue
    if of_class.dictionary and not (of_class.is_proxy and not of_class.is_own):
        held = of_class.dictionary.__get__(value)
        if issubclass(type(held), dict):
            found.update(item for item in list(dict.items(held)) if type(item[0]) is str)
    return found


def state(value: object) -> dict[str, Any]:
    """The attributes that make up an object's value, without a library's bookkeeping."""
    of_class = class_of(value)
    if of_class.is_code or (of_class.is_proxy and not of_class.is_own):
        return {}
    held = attributes(value)
    if not of_class.extends_library:
        return held
    held |= _extra_fields(held)
    held = {k: v for k, v in held.items() if k[:2] != "__" and not of_class.caches(k)}
    if of_class.is_own:
        return {k: v for k, v in held.items() if k[:1] != "_" or not _is_library_object(v)}
    public = {k: v for k, v in held.items() if k[:1] != "_" and not class_of(v).is_code}
    # A collection keeps its items in private attributes, whatever else it has.
    is_collection = not of_class.built_in and of_class.member("__setitem__") is not None
    return held if is_collection or not (public or of_class.built_in) else public


def pairs(mapping: Any) -> Collection[tuple[Any, Any]]:
    """The items of any `dict`. An ordered one hashes its keys as it goes, which may run code."""
    if issubclass(type(mapping), OrderedDict) and are_atoms(dict.keys(mapping)):
        return OrderedDict.items(mapping)
    return dict.items(mapping)


def _extra_fields(held: dict[str, Any]) -> dict[str, Any]:
    """pydantic keeps the fields that a model does not declare apart from the others."""
    extra = held.get("__pydantic_extra__")
    return extra if type(extra) is dict else {}


def _is_library_object(value: object) -> bool:
    of_class = class_of(value)
    return not (of_class.is_own or of_class.built_in or is_atom(value))


def _of_type(kind: type, name: str) -> Any:
    """Reads a class's attribute without its metaclass, which could run the program's code."""
    return vars(type)[name].__get__(kind)


def _module_of(kind: type) -> str:
    try:
        module = _of_type(kind, "__module__")
    except AttributeError:
        return ""
    return module if type(module) is str else ""


def _is_own(kind: type) -> bool:
    module = _module_of(kind)
    package = module.partition(".")[0]
    if not _of_type(kind, "__flags__") & _HEAP_TYPE or package in ("", _OUR_PACKAGE):
        return False
    if package in sys.stdlib_module_names:
        return False
    loaded = sys.modules.get(module, sys.modules.get(package))
    if not issubclass(type(loaded), ModuleType):
        return True
    path = vars(ModuleType)["__dict__"].__get__(loaded).get("__file__")
    return type(path) is not str or not any(folder in path for folder in _INSTALLED)
