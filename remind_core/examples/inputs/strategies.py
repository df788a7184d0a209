"""Draws new values of a shape with Hypothesis, keeping to those that a person might write."""

import re
import string
from contextlib import suppress
from functools import cached_property, partial
from random import Random
from typing import Any, TypeVar

from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import HypothesisException

from exerscope_core.context.user_folders import sandbox_folder
from remind_core.examples.inputs.constants import Constants
from remind_core.examples.inputs.shapes import (
    Either,
    Fixed,
    Form,
    Repeated,
    Scalar,
    Shape,
    Value,
    composed,
    fixed,
    is_buildable,
    scalar,
)

T = TypeVar("T")

WORDS = ("a", "b", "ab", "abc", "Abc", "a b", "a,b", "12", "1.5", "Hi there.", " a ", "A", "")
_CHARACTERS = (*"abcAB12 ",)
_READABLE = f"{string.ascii_letters}{string.digits}{string.punctuation} "
_DRAWN_AT_ONCE = 20
_USES_OF_A_DRAW = 25

# It would otherwise keep its caches in the working folder, which is the user's.
set_hypothesis_home_dir(sandbox_folder() / "hypothesis")


class Sampler:
    """Starting Hypothesis costs more than probing a call, so each value is used several times."""

    def __init__(self, constants: Constants, random: Random) -> None:
        self._constants = constants
        self._random = random
        self._strategies: dict[Shape, st.SearchStrategy[Value]] = {}
        self._drawn: dict[Shape, list[Value]] = {}
        self._uses_left: dict[Shape, int] = {}

    def one(self, shape: Shape) -> Value:
        """Of a shape that is buildable."""
        if isinstance(shape, Either):
            return self.one(self._random.choice(shape.options))
        if isinstance(shape, Fixed):
            return fixed(shape)
        if self._uses_left.get(shape, 0) <= 0:
            self._drawn.setdefault(shape, []).extend(self.several(shape, _DRAWN_AT_ONCE))
            self._uses_left[shape] = _DRAWN_AT_ONCE * _USES_OF_A_DRAW
        self._uses_left[shape] -= 1
        return self._random.choice(self._drawn[shape])

    def several(self, shape: Shape, count: int) -> list[Value]:
        """At least one, and fewer than `count` if the shape has no more."""
        return self._draw(self._strategy(shape), count)

    @cached_property
    def _matching_texts(self) -> list[str]:
        found = []
        for pattern in self._constants.patterns:
            # The pattern may be wrong, or need characters that are hard to read.
            with suppress(re.error, HypothesisException, NotImplementedError):
                texts = st.from_regex(pattern, fullmatch=True, alphabet=_READABLE)
                found += self._draw(texts, _DRAWN_AT_ONCE // 2)
        return found

    def _draw(self, strategy: st.SearchStrategy[T], count: int) -> list[T]:
        found: list[T] = []

        @seed(self._random.getrandbits(32))
        @settings(
            max_examples=count,
            phases=[Phase.generate],
            database=None,
            deadline=None,
            verbosity=Verbosity.quiet,
            suppress_health_check=list(HealthCheck),
        )
        @given(strategy)
        def collect(value: T) -> None:
            found.append(value)

        collect()
        return found

    def _strategy(self, shape: Shape) -> st.SearchStrategy[Value]:
        if shape not in self._strategies:
            self._strategies[shape] = self._new_strategy(shape)
        return self._strategies[shape]

    def _new_strategy(self, shape: Shape) -> st.SearchStrategy[Value]:
        match shape:
            case Scalar():
                return self._atoms(shape).map(partial(scalar, shape))
            case Fixed():
                return st.just(fixed(shape))
            case Either():
                return st.one_of(*map(self._strategy, shape.options))
            case Repeated() if not is_buildable(shape.item):
                return st.just(composed(shape, ()))
            case Repeated():
                most = 2 if shape.kind == "bare" else 4
                items = st.lists(self._strategy(shape.item), max_size=most)
                return items.map(partial(composed, shape))
            case Form():
                return self._form(shape)

    def _form(self, shape: Form) -> st.SearchStrategy[Value]:
        """About one or two optional fields are given, however many there are."""
        odds = max(1, sum(field.is_optional for field in shape.fields) // 2)
        parts: list[st.SearchStrategy[Value | None]] = []
        for field in shape.fields:
            part: st.SearchStrategy[Value | None]
            part = self._strategy(field.shape) if is_buildable(field.shape) else st.none()
            if field.is_optional:
                chances = st.sampled_from([*[st.none()] * odds, part])
                part = chances.flatmap(lambda chosen: chosen)
            parts.append(part)
        return st.tuples(*parts).map(partial(composed, shape))

    def _atoms(self, shape: Scalar) -> st.SearchStrategy[Any]:
        if shape.bounds:
            return st.integers(*shape.bounds)
        known: list[Any]
        if shape.kind in (int, float):
            known = [n + step for n in self._constants.numbers for step in (0, 1, -1)]
            plain: list[Any] = [st.integers(0, 10), st.integers(-10, 100)]
            plain += [st.integers(-20, 100).map(lambda n: n / 4)] * (shape.kind is float)
        else:
            known = list(self._constants.texts)
            pieces = st.sampled_from([*_CHARACTERS, *known[:20]])
            plain = [st.sampled_from(WORDS), st.lists(pieces, max_size=5).map("".join)]
            plain += [st.sampled_from(self._matching_texts)] if self._matching_texts else []
            if separators := [text for text in known if 0 < len(text) < 3 and not text.isalnum()]:
                fields = st.lists(st.sampled_from("12a"), min_size=2, max_size=4)
                plain.append(st.builds(str.join, st.sampled_from(separators), fields))
        atoms = st.one_of(*plain, *[st.sampled_from(known)] * bool(known))
        if shape.kind is bytes:
            atoms = atoms.map(lambda text: text.encode(errors="replace"))
        return st.sampled_from(shape.examples) | atoms if shape.examples else atoms
