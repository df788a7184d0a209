"""A shape is the set of expressions that may stand in one place of a call. A value is one of them.

Values are text with a structure, so that they can be varied and shrunk without being evaluated.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple


@dataclass(frozen=True)
class Scalar:
    kind: type[int] | type[float] | type[str] | type[bytes]
    examples: tuple[Any, ...] = ()
    bounds: tuple[int, int] | None = None


@dataclass(frozen=True)
class Fixed:
    """One expression, such as `None`, an enumeration's member or a name from the set-up."""

    text: str


@dataclass(frozen=True, eq=False)
class Either:
    options: "tuple[Shape, ...]"
    """The most natural comes first. With none, no value can be built."""


@dataclass(frozen=True, eq=False)
class Repeated:
    kind: Literal["list", "tuple", "set", "dict", "bare"]
    """A `dict` has pairs as its items. A `bare` one has no brackets, as for `*args`."""
    item: "Shape"


@dataclass(frozen=True, eq=False)
class Field:
    shape: "Shape"
    name: str = ""
    label: str = ""
    """What stands before the value: `rate=`, or `'key': `."""
    is_optional: bool = False


@dataclass(frozen=True, eq=False)
class Form:
    """A fixed number of parts: a call, a tuple, a dictionary with known keys, `object.method()`."""

    opening: str
    fields: tuple[Field, ...]
    closing: str
    separator: str = ", "


Shape = Scalar | Fixed | Either | Repeated | Form

NOTHING = Either(())
NONE = Fixed("None")
BOOLEAN = Either((Fixed("False"), Fixed("True")))
INTEGER, FLOAT, TEXT, BYTES = Scalar(int), Scalar(float), Scalar(str), Scalar(bytes)

_BRACKETS = {"list": "[]", "tuple": "()", "set": "{}", "dict": "{}", "bare": ("", "")}
_SIMPLEST_FIRST = str.maketrans({"a": "\0", "b": "\1", "c": "\2"})


class Value(NamedTuple):
    shape: Shape
    text: str
    atom: Any = None
    """The number or the text that a scalar stands for."""
    parts: "tuple[Value | None, ...]" = ()
    """`None` for an optional field that is left out."""

    @property
    def size(self) -> tuple[int, str]:
        """Sorts the value that is easier to read first. An empty text looks like a special case."""
        return len(self.text) + 2 * self.text.count("''"), self.text.translate(_SIMPLEST_FIRST)

    def with_part(self, index: int, part: "Value | None") -> "Value":
        return composed(self.shape, (*self.parts[:index], part, *self.parts[index + 1 :]))

    def slot(self, index: int) -> Shape:
        """The shape of all that may stand in the place of a part."""
        if isinstance(self.shape, Repeated):
            return self.shape.item
        assert isinstance(self.shape, Form)
        return self.shape.fields[index].shape

    def scalars(self, path: tuple[int, ...] = ()) -> "Iterator[tuple[tuple[int, ...], Value]]":
        """Each scalar in it, with the indexes that lead there."""
        if isinstance(self.shape, Scalar):
            yield path, self
        for index, part in enumerate(self.parts):
            if part:
                yield from part.scalars((*path, index))

    def with_atom(self, path: Sequence[int], atom: Any) -> "Value":
        if not path:
            assert isinstance(self.shape, Scalar)
            return scalar(self.shape, atom)
        part = self.parts[path[0]]
        assert part
        return self.with_part(path[0], part.with_atom(path[1:], atom))


def scalar(shape: Scalar, atom: Any) -> Value:
    if shape.bounds:
        atom = min(max(atom, shape.bounds[0]), shape.bounds[1])
    if shape.kind is float:
        atom = round(float(atom), 6) + 0.0  # The sum has no negative zero.
    elif shape.kind is int:
        atom = round(atom)
    return Value(shape, repr(atom), atom)


def fixed(shape: Fixed) -> Value:
    return Value(shape, shape.text)


def composed(shape: Shape, parts: Iterable[Value | None]) -> Value:
    if isinstance(shape, Repeated):
        return _repeated(shape, [part for part in parts if part])
    assert isinstance(shape, Form)
    parts, texts, has_gap = tuple(parts), [], False
    for field, part in zip(shape.fields, parts, strict=True):
        has_gap |= part is None and not field.label
        if part and part.text and (field.label or not has_gap):
            texts.append(field.label + part.text)
    return Value(shape, shape.opening + shape.separator.join(texts) + shape.closing, None, parts)


def _repeated(shape: Repeated, items: list[Value]) -> Value:
    if shape.kind in ("set", "dict"):  # Nobody writes a member or a key twice.
        keys = (item.parts[0] if shape.kind == "dict" else item for item in items)
        items = list({key and key.text: i for key, i in zip(keys, items, strict=True)}.values())
    opening, closing = _BRACKETS[shape.kind][0], _BRACKETS[shape.kind][1]
    comma = "," if shape.kind == "tuple" and len(items) == 1 else ""
    text = opening + ", ".join(item.text for item in items) + comma + closing
    return Value(shape, "set()" if shape.kind == "set" and not items else text, None, (*items,))


def either(options: Iterable[Shape]) -> Shape:
    flat = [one for option in options for one in options_of(option)]
    flat = [one for one in dict.fromkeys(flat) if is_buildable(one)]
    return flat[0] if len(flat) == 1 else Either((*flat,))


def options_of(shape: Shape) -> tuple[Shape, ...]:
    return shape.options if isinstance(shape, Either) else (shape,)


def is_buildable(shape: Shape) -> bool:
    if isinstance(shape, Form):
        return all(field.is_optional or is_buildable(field.shape) for field in shape.fields)
    return bool(options_of(shape))


def wrapped(opening: str, *parts: Shape, closing: str = ")", separator: str = ", ") -> Form:
    return Form(opening, tuple(map(Field, parts)), closing, separator)


def tuple_of(parts: Sequence[Shape]) -> Form:
    return wrapped("(", *parts, closing=",)" if len(parts) == 1 else ")")


def dict_of(key: Shape, value: Shape) -> Repeated:
    return Repeated("dict", wrapped("", key, value, closing="", separator=": "))


def member_of(owner: Shape, member: Shape) -> Form:
    return wrapped("", owner, member, closing="", separator=".")


def simplest(shape: Shape) -> Value:
    """Of a shape that is buildable."""
    match shape:
        case Scalar():
            return scalar(shape, "a" if shape.kind is str else b"a" if shape.kind is bytes else 0)
        case Fixed():
            return fixed(shape)
        case Either():
            return simplest(shape.options[0])
        case Repeated():
            return composed(shape, ())
        case Form():
            return composed(
                shape, (None if f.is_optional else simplest(f.shape) for f in shape.fields)
            )
