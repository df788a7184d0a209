"""A number that changes when a value does, also in the parts that its text leaves out."""

from io import BytesIO, StringIO
from typing import Any

from . import arrays
from .objects import Class, are_atoms, class_of, is_atom, pairs, state
from .rendering import is_simple_value, render

_ATOMS_PER_UNIT = 24
_BYTES_PER_UNIT = 4_096
_MAX_DEPTH = 12
_OBJECT_DEPTH = 6
_LIBRARY_OBJECT = 3
"""How many levels of that depth a library's object uses. Those lead to much that is shared."""
_FREE_UNITS = 300


class Allowance:
    """Bounds the work that one run spends on large values. A unit takes a few microseconds.

    It counts work and not time, so that every run of a call reports the same changes.
    """

    def __init__(self, units: int = 150_000) -> None:
        self._left = units
        self._reserve = units // 2

    def fingerprint(self, value: object, *, is_named: bool = True) -> int | None:
        """`None` if it costs too much. Half is kept for values that the statement names."""
        limit = max(self._left - (0 if is_named else self._reserve), 0)
        walk = _Walk(_FREE_UNITS + limit)
        try:
            return walk.number(value, 0, _OBJECT_DEPTH)
        except Exception:  # Too large, half-built, or changed meanwhile by another thread.
            return None
        finally:
            self._left -= max(walk.spent - _FREE_UNITS, 0)


class _TooLarge(Exception):
    pass


class _Walk:
    def __init__(self, limit: int) -> None:
        self.spent = 0
        self._limit = limit

    def _spend(self, units: int) -> None:
        if self.spent + units > self._limit:
            raise _TooLarge
        self.spent += units

    def number(self, value: Any, depth: int, objects: int) -> int:
        if is_atom(value):
            return hash((type(value), value, value == -1))  # -1 has the hash of -2.
        self._spend(1)
        of_class = class_of(value)
        if depth > _MAX_DEPTH:
            return 0
        if arrays.is_array(of_class):
            return self._array(value, depth + 1, objects)
        if arrays.is_labelled(of_class):
            self._spend(5)
            return self._sequence(arrays.labelled_parts(value), depth + 1, objects)
        contents = self._contents(value, of_class, depth + 1, objects)
        if contents is not None and (of_class.module == "builtins" or not of_class.built_in):
            return contents
        objects -= 1 if of_class.is_own else _LIBRARY_OBJECT
        held = state(value) if objects >= 0 else {}
        self._spend(len(held) // 2)
        parts = self._sequence(list(held.values()), depth + 1, objects)
        return hash((of_class.name, contents, tuple(held), parts))

    def _contents(self, value: Any, of_class: Class, depth: int, objects: int) -> int | None:
        """A hash of what the value holds outside its attributes, such as items, or `None`."""
        base = of_class.built_in
        if base in (str, bytes, int, float):
            return hash(base.__repr__(value))
        if base is not None:
            self._spend(base.__len__(value) // _ATOMS_PER_UNIT)
        if base is dict:
            keys = [key for key, _ in pairs(value)]
            parts = (keys, list(dict.values(value)))
            return hash(tuple(self._sequence(part, depth, objects) for part in parts))
        if base in (set, frozenset):
            members = list(base.__iter__(value))
            if are_atoms(members):
                return hash((frozenset(members), -1 in members))
            return hash(frozenset(self.number(member, depth, objects) for member in members))
        if base is not None:
            return self._sequence(list(base.__iter__(value)), depth, objects)
        kind = type(value)
        if kind is StringIO or kind is BytesIO:
            return 0 if value.closed else self._buffer(value.getvalue())
        if kind is bytearray or of_class.module == "array":
            return self._buffer(memoryview(value).cast("B"))
        return hash(render(value)[0]) if is_simple_value(of_class) else None

    def _buffer(self, data: str | bytes | memoryview) -> int:
        self._spend(len(data) // _BYTES_PER_UNIT)
        return hash(bytes(data) if isinstance(data, memoryview) else data)

    def _sequence(self, items: list[Any], depth: int, objects: int) -> int:
        if are_atoms(items):
            return hash((tuple(items), items.count(-1)))
        self._spend(len(items) // 2)
        return hash(tuple([self.number(item, depth, objects) for item in items]))

    def _array(self, value: Any, depth: int, objects: int) -> int:
        array = arrays.plain_array(value)
        if array.dtype.hasobject:
            self._spend(array.size // _ATOMS_PER_UNIT)
            data = self._sequence(array.ravel().tolist(), depth, objects)
        else:
            self._spend(array.nbytes // _BYTES_PER_UNIT)
            data = hash(tuple(map(hash, arrays.chunks(array))))
        added = [] if array is value else list(state(value).values())  # Such as a mask.
        return hash((array.shape, array.dtype.str, data, self._sequence(added, depth, objects)))
