"""The values that are one step simpler than a given one."""

from collections.abc import Iterator
from typing import Any

from remind_core.examples.inputs.shapes import (
    Form,
    Repeated,
    Scalar,
    Shape,
    Value,
    composed,
    options_of,
    scalar,
    simplest,
)


def simpler(value: Value, slot: Shape) -> list[Value]:
    """The simplest first. `slot` is the shape of all that may stand in the value's place."""
    found = {one.text: one for one in (*_variants(value, slot), *_with_equals_changed(value))}
    return sorted((one for one in found.values() if one.size < value.size), key=lambda v: v.size)


def _variants(value: Value, slot: Shape) -> Iterator[Value]:
    yield from map(simplest, options_of(slot))
    shape = value.shape
    if isinstance(shape, Scalar):
        yield from (scalar(shape, atom) for atom in _atoms(value.atom))
    if isinstance(shape, Repeated):
        yield from (composed(shape, parts) for parts in _shorter(value.parts))
        numbers = [p for p in value.parts if p and isinstance(p.atom, int | float)]
        if numbers[1:] and len(numbers) == len(value.parts):  # Often only the total matters.
            yield composed(shape, [numbers[0].with_atom((), sum(one.atom for one in numbers))])
    for index, part in enumerate(value.parts):
        if part and isinstance(shape, Form) and shape.fields[index].is_optional:
            yield value.with_part(index, None)
        for variant in _variants(part, value.slot(index)) if part else ():
            yield value.with_part(index, variant)


def _with_equals_changed(value: Value) -> Iterator[Value]:
    """Where a condition needs two parts to be equal, neither can be simplified alone."""
    paths: dict[str, list[tuple[int, ...]]] = {}
    atoms = {}
    for path, one in value.scalars():
        paths.setdefault(one.text, []).append(path)
        atoms[one.text] = one.atom
    for text, places in paths.items():
        for atom in _atoms(atoms[text]) if places[1:] else ():
            changed = value
            for path in places:
                # A set loses a member that becomes equal to another, and later paths then shift.
                if dict(changed.scalars()).get(path, value).text == text:
                    changed = changed.with_atom(path, atom)
            yield changed


def _atoms(atom: Any) -> Iterator[Any]:
    if isinstance(atom, int | float):
        sign = -1 if atom < 0 else 1
        yield from (0, 1, 2, 3, 5, 10, 100, sign, -atom, int(atom), round(atom, 1), sign / 2)
        yield from (int(atom) // 2, int(atom) // 10, int(atom) * 3 // 4, atom - sign)
        yield from (round(atom, -digits) for digits in (1, 2))
        return
    yield from _shorter(atom)
    if isinstance(atom, str):
        yield "a"
        for old in sorted(set(atom)):
            news = "A" if old.isupper() else "1" if old.isdigit() else ""
            yield from (atom.replace(old, new) for new in f"ab{news}")


def _shorter(items: Any) -> Iterator[Any]:
    """Without each half, each quarter and so on, down to each single item."""
    width = len(items)
    while width:
        yield from (items[:at] + items[at + width :] for at in range(0, len(items), width))
        width //= 2
    yield from (items[:at] + items[at + 2 :] for at in range(1, min(len(items), 12), 2))
