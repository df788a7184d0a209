"""A value from the outside world. It can be passed on and worked with, but never looked at."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from itertools import islice
from opcode import opname
from sys import _getframe
from typing import Any, NoReturn

from ....tracer.objects import ATOMS, attributes
from ....tracer.rendering import render
from ..outside.call_effects import Known, known_of
from ..state import Need, state

_MAX_SHOWN = 120
_MAX_NEEDS = 20
_FIRST_IN_PLACE_OPERATOR = 13
_PLAIN_DUNDERS = frozenset({"__name__", "__version__", "__file__", "__doc__", "__dict__"})
# These only ask whether a default or a member is one of their own markers.
_CLASS_BUILDERS = frozenset({"dataclasses", "typing", "enum", "abc", "functools"})


@dataclass(eq=False)
class Origin:
    """Where an unknown value comes from."""

    spellings: tuple[str, str, str]
    """Its expression: with the arguments' values, the same fully qualified, and as written."""
    need: Need
    """What to say if the program looks at the value."""
    first_call: "Origin | None" = None
    """The first step on the way that can fail: `connect()` in `connect().query().rows`."""
    is_derived: bool = False
    """It was computed from an unknown value, so a value is better given for that one."""
    is_given: bool = False
    """True if the user or the model gave this value or one that came of it, so it did not raise."""
    never_fails: bool = False
    is_plain: bool = False
    """It is a number, a text or a date, such as a clock gives, so arithmetic on it succeeds."""
    is_object: bool = False
    """It was given as `Name(...)`, so it is true and is not `None`."""
    replaces: bool = False
    """It took the place of an object that outside code may have changed."""
    known: dict[str, Any] = field(default_factory=dict)
    """Attributes that were given."""
    is_users_object: bool = False
    """The user gave it as `Name(...)`, so what a trace says of the whole object is passed over."""
    users_attributes: frozenset[str] = frozenset()
    """Those of `known` that the user gave. No trace replaces them."""
    parent: "Origin | None" = None
    """The origin of the value from which this one was taken or computed."""
    other_needs: tuple[Need, ...] = ()
    """The needs of further unknown values that went into it."""

    @property
    def needs(self) -> tuple[Need, ...]:
        return tuple(dict.fromkeys((self.need, *self.other_needs)))[:_MAX_NEEDS]

    @property
    def shown(self) -> str:
        return self.spellings[0]

    @property
    def is_name(self) -> bool:
        return self.shown.replace(".", "_").isidentifier()


class Unknown:
    __slots__ = ("__origin__",)

    def __init__(self, origin: Origin) -> None:
        state.touch_outside()
        if origin.need.line is None:
            file, line = state.place()
            origin.need = origin.need._replace(file=file, line=line)
        object.__setattr__(self, "__origin__", origin)

    def __getattr__(self, name: str) -> Any:
        if name[:2] == "__" == name[-2:] and name not in _PLAIN_DUNDERS:
            raise AttributeError(name)
        member = part_of(self, f".{name}")
        return state.on_unknown(member, member=(self, name))

    def __getitem__(self, key: object) -> Any:
        item = part_of(self, f"[{_subscript(key)}]")
        origin = origin_of(item)
        origin.first_call = origin.first_call or origin
        state.on_supposing(origin)
        return state.on_unknown(item, may_raise=True)

    def __setattr__(self, name: str, _value: object = None) -> None:
        origin_of(self).known.pop(name, None)

    __delattr__ = __setattr__

    def __setitem__(self, _key: object, _value: object = None) -> None:
        """Reading it back is unknown all the same."""

    __delitem__ = __setitem__

    def __enter__(self) -> "Unknown":
        return self

    def __exit__(self, kind: type | None, *_details: object) -> None:
        if kind and not state.abort:
            if Known.SWALLOWS in known_of(origin_of(self).spellings[1]):
                force(self)
            state.on_supposing(origin_of(part_of(self, ".__exit__(...)")))

    async def __aenter__(self) -> "Unknown":
        return self

    async def __aexit__(self, *details: Any) -> None:
        self.__exit__(*details)

    def __await__(self) -> Generator[None, None, "Unknown"]:
        yield from ()
        return self

    def __bool__(self) -> bool:
        return origin_of(self).is_object or state.guess_or_abort(origin_of(self).needs)

    def __iter__(self) -> Iterator["Unknown"]:
        return iter([part_of(self, "[0]")] if state.guess_or_abort(origin_of(self).needs) else [])

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` asks for this."""
        if _getframe(1).f_globals.get("__name__") in _CLASS_BUILDERS:
            return Unknown
        force(self)


def is_unknown(value: object) -> bool:
    return type(value) is Unknown


def origin_of(unknown: object) -> Origin:
    origin: Origin = object.__getattribute__(unknown, "__origin__")
    return origin


def force(unknown: object, *_arguments: object, **_keywords: object) -> NoReturn:
    state.needs_ahead += origin_of(unknown).needs
    state.need(origin_of(unknown).need)


def named(shown: str, qualified: str | None = None) -> Unknown:
    """An unknown value for a name of the outside world, such as a missing module."""
    return Unknown(Origin((shown, qualified or shown, shown), needed(shown)))


def needed(expression: str) -> Need:
    message = f"`{expression}` depends on the outside world."
    return Need(message, *state.place(), expression)


def part_of(parent: object, suffix: str, written: str | None = None) -> Unknown:
    """The unknown attribute, item or call result that `suffix` takes from an unknown value."""
    before = origin_of(parent)
    shown, qualified, source = before.spellings
    spellings = (_bounded(shown + suffix), qualified + suffix, source + (written or suffix))
    if len(spellings[1]) > 10 * _MAX_SHOWN:
        spellings = (spellings[0],) * 3
    need = before.need if before.is_derived else needed(spellings[0])
    if need.line is None:  # It is in the call, and not in a file.
        need = need._replace(file=before.need.file, line=before.need.line)
    origin = Origin(spellings, need, before.first_call, before.is_derived, parent=before)
    origin.is_plain, origin.other_needs = before.is_plain, before.other_needs
    return Unknown(origin)


def derived(operands: tuple[Any, ...], shown: str) -> Unknown:
    """The result of a computation that an unknown value went into."""
    before, shown = origin_of(first_unknown(operands)), _bounded(shown)
    origin = Origin((shown,) * 3, before.need, before.first_call, is_derived=True, parent=before)
    origin.is_plain = all(origin_of(one).is_plain for one in operands if is_unknown(one))
    origin.other_needs = needs_in(operands)
    return Unknown(origin)


def needs_in(value: object, depth: int = 4) -> tuple[Need, ...]:
    """The needs of all unknown values within a value."""
    if is_unknown(value):
        return origin_of(value).needs
    parts = parts_of(value) if depth and type(value) not in ATOMS else ()
    needs = (need for part in parts for need in needs_in(part, depth - 1))
    return tuple(dict.fromkeys(needs))[:_MAX_NEEDS]


def sketch(value: Any) -> str:
    """Source text for a value, with the expressions that its unknown parts come from."""
    kind = type(value)
    if kind is Unknown:
        return origin_of(value).shown
    if kind is dict and holds_unknown(value):
        pairs = (f"{sketch(key)}: {sketch(part)}" for key, part in value.items())
        return f"{{{', '.join(pairs)}}}"
    if kind in (list, tuple) and holds_unknown(value):
        parts = ", ".join(map(sketch, value))
        return f"[{parts}]" if kind is list else f"({parts}{',' if len(value) == 1 else ''})"
    return render(value)[0]


def text_of(value: object) -> str:
    """Short source text for an argument, or `...`."""
    if is_unknown(value):
        return origin_of(value).shown
    text, exact = render(value, 20)
    return text if exact and len(text) <= _MAX_SHOWN and "<" not in text[:1] else "..."


def shaped(unknown: object, shape: tuple[Any, ...]) -> object:
    """Unknown or given parts, for a target such as `a, (b, c)`."""
    if not (shape and is_unknown(unknown)):
        return unknown
    return tuple(shaped(item_of(unknown, n), part) for n, part in enumerate(shape))


def item_of(unknown: object, position: int) -> object:
    """What unpacking or a loop takes from an unknown value. The user may have given it."""
    return state.on_unknown(part_of(unknown, f"[{position}]"))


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
    return state.is_own_module(kind.__module__) and not issubclass(kind, type)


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
        operands = (self, *others)
        result = derived(operands, template.format(*map(text_of, operands)))
        sign = template.strip("({01}) ")
        is_divisor = sign in ("/", "//", "%", "**") and (
            template.startswith("({1}") or any(map(is_unknown, others))
        )
        if is_divisor or not (origin_of(result).is_plain or sign in ("==", "!=")):
            state.on_supposing(origin_of(result))
        return state.on_unknown(result)

    return apply


def _is_in_place() -> bool:
    frame = _getframe(2)
    instruction, argument = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
    name = opname[instruction]
    return name.startswith("INPLACE_") or (
        name == "BINARY_OP" and argument >= _FIRST_IN_PLACE_OPERATOR
    )


_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%"}
_ARITHMETIC |= {"pow": "**", "matmul": "@", "lshift": "<<", "rshift": ">>"}
_ARITHMETIC |= {"and": "&", "or": "|", "xor": "^"}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_LOOKING = """repr str format bytes hash len aiter reversed contains index int float complex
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
