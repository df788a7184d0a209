"""Makes small changes to a call that did something new, within the shapes of its arguments."""

import re
from random import Random
from typing import Any

from remind_core.examples.inputs.constants import Constants
from remind_core.examples.inputs.shapes import (
    Either,
    Form,
    Repeated,
    Scalar,
    Shape,
    Value,
    composed,
    is_buildable,
    scalar,
)
from remind_core.examples.inputs.strategies import WORDS, Sampler

_CHARACTERS = "abcdeinouxyzABEZ01259  .,-_!?/:()\né"
_NUMBER = re.compile(r"\d{1,9}")
_TOKEN = re.compile(r"\w+|\W")


class Mutator:
    def __init__(self, constants: Constants, random: Random) -> None:
        self.sampler = Sampler(constants, random)
        self._random = random
        self._numbers = constants.numbers or (0, 1)
        self._texts = constants.texts or WORDS
        self._atoms: list[Any] = []
        """Those of the call that is being changed, since conditions often compare two of them."""

    def changed(self, call: Value, shape: Shape) -> Value:
        self._atoms = [one.atom for _, one in call.scalars()]
        for _ in range(self._random.choice((1, 1, 1, 2, 2, 3, 5))):
            call = self._changed(call, shape)
        return call

    def _changed(self, value: Value, slot: Shape) -> Value:
        random, shape = self._random.random, value.shape
        can_change = isinstance(shape, Scalar | Repeated) or value.parts
        chance = 0.25 if isinstance(slot, Either) else 0.02 if isinstance(shape, Form) else 0.1
        if (not can_change or random() < chance) and is_buildable(slot):
            return self.sampler.one(slot)
        if isinstance(shape, Scalar):
            return scalar(shape, self._atom(value.atom, shape))
        if isinstance(shape, Repeated) and (not value.parts or random() < 0.5):
            return composed(shape, self._rearranged([*filter(None, value.parts)], shape.item))
        if not value.parts:
            return value
        index = self._random.randrange(len(value.parts))
        part, slot = value.parts[index], value.slot(index)
        if part is None:
            return value.with_part(index, self.sampler.one(slot)) if is_buildable(slot) else value
        if isinstance(shape, Form) and shape.fields[index].is_optional and random() < 0.2:
            return value.with_part(index, None)
        return value.with_part(index, self._changed(part, slot))

    def _rearranged(self, items: list[Value], item: Shape) -> list[Value]:
        random = self._random
        at, to = random.randrange(len(items) + 1), random.randrange(len(items) + 1)
        match random.randrange(10) if items else 0:
            case 0 | 1 if is_buildable(item):
                items.insert(at, self.sampler.one(item))
            case 2:
                items.insert(at, random.choice(items))
            case 3 if items:
                items.insert(at, self._changed(random.choice(items), item))
            case 4:
                del items[at - 1]
            case 5:
                del items[min(at, to) : max(at, to)]
            case 6:
                items.insert(to, items.pop(at - 1))
            case 7:
                items.sort(key=lambda one: one.size, reverse=random.random() < 0.5)
            case 8:
                items = [self._changed(one, item) for one in items]
            case 9:
                length = self._length(len(items) * 2)
                items = ([*items, *reversed(items)] * length)[:length]
        return items

    def _length(self, usual: int) -> int:
        number = self._random.choice(self._numbers)
        is_length = isinstance(number, int) and 1 < number <= 300
        return int(number) + self._random.randint(0, 1) if is_length else usual

    def _atom(self, atom: Any, shape: Scalar) -> Any:
        random = self._random
        if random.random() < 0.12:
            alike = [one for one in (*self._atoms, *shape.examples) if type(one) is type(atom)]
            return random.choice(alike or [atom])
        if isinstance(atom, bytes):
            return self._text(atom.decode("latin-1"), ()).encode("latin-1", "replace")
        if isinstance(atom, str):
            return self._text(atom, shape.examples)
        if isinstance(atom, float) and random.random() < 0.3:
            return atom + random.choice((0.5, -0.5, 0.1, -0.1, 0.01, -0.01, 0.005, -atom % 1))
        return self._number(atom)

    def _number(self, number: int | float) -> int | float:
        random = self._random
        match random.randrange(12):
            case 0 | 1:
                return number + random.choice((1, -1, 2, -2))
            case 2 | 3:
                return random.choice(self._numbers) + random.choice((0, 0, 1, -1))
            case 4:
                return -number
            case 5 if abs(number) < 1000:
                return number * random.choice((2, 3, 10, random.choice(self._numbers)))
            case 6:
                return number // random.choice((2, 10))
            case 7:
                return number + random.choice(self._numbers) * random.choice((1, -1))
            case 8:
                return random.randint(0, random.choice((30, 130, 1100)))
            case 9:
                others = [one for one in self._atoms if isinstance(one, int | float)] or [1]
                return random.choice(others) + random.choice((1, -1, random.choice(others)))
        return random.randint(0, 10)

    def _text(self, text: str, examples: tuple[Any, ...]) -> str:
        random = self._random
        at, to = sorted(random.randrange(len(text) + 1) for _ in range(2))
        known, example = random.choice(self._texts), random.choice((*examples, text))
        letter = random.choice(random.choice((example, example, known, "")) or _CHARACTERS)
        piece = random.choice(
            (letter, letter, known, random.choice(_TOKEN.findall(example) or "a"))
        )
        match random.randrange(13):
            case 0:
                return known
            case 1:
                return random.choice((piece + text, text + piece))
            case 2 | 3:
                return text[:at] + piece + text[at:]
            case 4:
                return text[:at] + letter + text[at + 1 :]
            case 5:
                return text[:at] + text[at + 1 :]
            case 6:
                return random.choice((text[:at] + text[to:], text[at:], text[:to]))
            case 7:
                return text[:to] + text[at:]
            case 8:
                recased = text[:at] + text[at : at + 1].swapcase() + text[at + 1 :]
                return random.choice((recased, recased, text.upper(), text.lower(), text[::-1]))
            case 9 | 10 if numbers := list(_NUMBER.finditer(text)):
                found = random.choice(numbers)
                width = len(found[0]) if random.random() < 0.5 else 1
                digits = str(int(self._number(int(found[0])))).zfill(width)
                return text[: found.start()] + digits + text[found.end() :]
            case 11:
                length = self._length(len(text) + 3)
                return (text + letter * length)[:length]
        tokens = _TOKEN.findall(text) or [""]
        tokens[random.randrange(len(tokens))] = piece
        return "".join(tokens)
