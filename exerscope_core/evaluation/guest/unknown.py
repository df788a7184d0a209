"""A value from the outside world. It can be passed on and worked with, but never looked at."""

import sys
from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from itertools import islice
from opcode import opname
from typing import Any, NoReturn

from ...tracer.rendering import ATOMS, attributes, render
from .scene import Need, scene

_MAX_SHOWN = 120
_FIRST_IN_PLACE_OPERATOR = 13
_PLAIN_DUNDERS = frozenset({"__name__", "__version__", "__file__", "__doc__"})
# These only ask whether a default or a member is one of their own markers.
_CLASS_BUILDERS = frozenset({"dataclasses", "typing", "enum", "abc", "functools"})


@dataclass(eq=False)
class Origin:
    """Where an unknown value comes from."""

    spellings: tuple[str, str, str]
    """With the arguments' values; the same from the module's full name; as the source has it."""
    need: Need
    """What to say if the program looks at the value."""
    first_call: "Origin | None" = None
    """In `connect().query().rows`, that of `connect()`."""
    is_derived: bool = False
    """It was computed from an unknown value, so a value is better given for that one."""
    is_vouched_for: bool = False
    """Of a first call: a value was given for it, or for something that came of it."""
    is_object: bool = False
    """It was given as `Name(...)`, so it is true and is not `None`."""
    replaces: bool = False
    """It took the place of an object that outside code may have changed."""
    known: dict[str, Any] = field(default_factory=dict)
    """Attributes that were given."""
    owner: "Origin | None" = None
    """Of an attribute: that of the object."""

    @property
    def shown(self) -> str:
        return self.spellings[0]

    @property
    def is_name(self) -> bool:
        return self.shown.replace(".", "_").isidentifier()


class Unknown:
    __slots__ = ("__origin__",)

    def __init__(self, origin: Origin) -> None:
        scene.touch_outside()
        if origin.need.line is None:
            file, line = scene.place()
            origin.need = origin.need._replace(file=file, line=line)
        object.__setattr__(self, "__origin__", origin)

    def __getattr__(self, name: str) -> Any:
        if name[:2] == "__" == name[-2:] and name not in _PLAIN_DUNDERS:
            raise AttributeError(name)
        member = follow(self, f".{name}")
        origin_of(member).owner = origin_of(self)
        return scene.on_unknown(member, member=(self, name))

    def __getitem__(self, key: object) -> Any:
        item = follow(self, f"[{_subscript(key)}]")
        origin = origin_of(item)
        origin.first_call = origin.first_call or (None if origin.is_derived else origin)
        return scene.on_unknown(item, may_raise=True)

    def __setattr__(self, name: str, _value: object = None) -> None:
        origin_of(self).known.pop(name, None)

    __delattr__ = __setattr__

    def __setitem__(self, _key: object, _value: object = None) -> None:
        """Reading it back is unknown all the same."""

    __delitem__ = __setitem__

    def __enter__(self) -> "Unknown":
        return self

    def __exit__(self, kind: type | None, *_details: object) -> None:
        if kind and not scene.stop and "raises" in origin_of(self).shown.lower():
            force(self)  # Made to swallow an exception, as few are.

    async def __aenter__(self) -> "Unknown":
        return self

    async def __aexit__(self, *details: Any) -> None:
        self.__exit__(*details)

    def __await__(self) -> Generator[None, None, "Unknown"]:
        yield from ()
        return self

    def __bool__(self) -> bool:
        return origin_of(self).is_object or force(self)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` asks for this."""
        if sys._getframe(1).f_globals.get("__name__") in _CLASS_BUILDERS:
            return Unknown
        force(self)


def is_unknown(value: object) -> bool:
    return type(value) is Unknown


def origin_of(unknown: object) -> Origin:
    origin: Origin = object.__getattribute__(unknown, "__origin__")
    return origin


def force(unknown: object, *_arguments: object, **_keywords: object) -> NoReturn:
    scene.need(origin_of(unknown).need)


def named(shown: str, qualified: str | None = None) -> Unknown:
    """Something that belongs to the outside world, such as a module."""
    return Unknown(Origin((shown, qualified or shown, shown), needed(shown)))


def needed(expression: str) -> Need:
    message = f"`{expression}` depends on the outside world, which the sandbox cannot see."
    return Need(message, *scene.place(), expression)


def follow(parent: object, suffix: str, written: str | None = None) -> Unknown:
    """An attribute, an item or a call's result."""
    before = origin_of(parent)
    shown, qualified, source = before.spellings
    spellings = (_bounded(shown + suffix), qualified + suffix, source + (written or suffix))
    if len(spellings[1]) > 10 * _MAX_SHOWN:
        spellings = (spellings[0],) * 3
    need = before.need if before.is_derived else needed(spellings[0])
    if need.line is None:  # It is in the call, and not in a file.
        need = need._replace(file=before.need.file, line=before.need.line)
    return Unknown(Origin(spellings, need, before.first_call, before.is_derived))


def derived(source: object, shown: str, written: str | None = None) -> Unknown:
    """The result of a computation that an unknown value went into."""
    before, shown = origin_of(source), _bounded(shown)
    spellings = (shown, shown, written or shown)
    return Unknown(Origin(spellings, before.need, before.first_call, is_derived=True))


def text_of(value: object) -> str:
    """Short source text for an argument, or `...`."""
    if is_unknown(value):
        return origin_of(value).shown
    text, exact = render(value, 20)
    return text if exact and len(text) <= _MAX_SHOWN and "<" not in text[:1] else "..."


def shaped(unknown: object, shape: tuple[Any, ...]) -> object:
    """Unknown parts, for a target such as `a, (b, c)`."""
    if not shape:
        return unknown
    return tuple(shaped(follow(unknown, f"[{n}]"), part) for n, part in enumerate(shape))


def holds_unknown(value: object) -> bool:
    return first_unknown(value) is not None


def first_unknown(value: object, depth: int = 4) -> Unknown | None:
    if type(value) is Unknown:
        return value
    if depth and type(value) not in ATOMS:
        for part in parts_of(value):
            if (found := first_unknown(part, depth - 1)) is not None:
                return found
    return None


def parts_of(value: Any, limit: int = 1000) -> list[Any]:
    """What a container or an object of the program holds."""
    kind = type(value)
    if issubclass(kind, dict):
        return list(islice(dict.values(value), limit))
    if kind in (list, tuple, deque):
        return list(islice(value, limit))
    return list(attributes(value).values()) if is_program_object(value) else []


def is_program_object(value: object) -> bool:
    kind = type(value)
    is_own = scene.modules is not None and kind.__module__ in scene.modules.names
    return is_own and not issubclass(kind, type)


def _bounded(text: str) -> str:
    return text if len(text) <= 3 * _MAX_SHOWN else f"(...){text[text.rfind('.') :][:40]}"


def _subscript(key: object) -> str:
    if type(key) is not slice:
        return text_of(key)
    ends = (key.start, key.stop) if key.step is None else (key.start, key.stop, key.step)
    return ":".join("" if end is None else text_of(end) for end in ends)


def _operator(template: str) -> Callable[..., Any]:
    def apply(self: Unknown, *others: object) -> Any:
        if others and type(others[0]) in (list, set, dict, bytearray, deque) and _is_in_place():
            force(self)  # The container's other names would keep the old contents.
        return scene.on_unknown(derived(self, template.format(*map(text_of, (self, *others)))))

    return apply


def _is_in_place() -> bool:
    frame = sys._getframe(2)
    instruction, argument = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
    return opname[instruction] == "BINARY_OP" and argument >= _FIRST_IN_PLACE_OPERATOR


_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%"}
_ARITHMETIC |= {"pow": "**", "matmul": "@", "lshift": "<<", "rshift": ">>"}
_ARITHMETIC |= {"and": "&", "or": "|", "xor": "^"}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_LOOKING = """repr str format bytes hash len iter aiter reversed contains index int float complex
    round trunc floor ceil fspath mro_entries instancecheck subclasscheck copy deepcopy reduce_ex
    call dir"""

for _name, _sign in (_ARITHMETIC | _COMPARISONS).items():
    setattr(Unknown, f"__{_name}__", _operator(f"({{0}} {_sign} {{1}})"))
for _name, _sign in _ARITHMETIC.items():
    setattr(Unknown, f"__r{_name}__", _operator(f"({{1}} {_sign} {{0}})"))
for _name, _sign in {"neg": "-", "pos": "+", "invert": "~"}.items():
    setattr(Unknown, f"__{_name}__", _operator(f"({_sign}{{0}})"))
for _name in _LOOKING.split():
    setattr(Unknown, f"__{_name}__", force)
