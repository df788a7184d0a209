"""Steers calls towards the point where a comparison in the code turns.

Coverage cannot tell that `3 * n + 7 == 1000` was nearly true. The values that were compared can.
"""

import ast
import math
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from exerscope_core.evaluation.probes import Line, Probe
from exerscope_core.program import Program
from exerscope_core.source import parse
from remind_core.examples.inputs.shapes import Value
from remind_core.examples.inputs.written_values import atom_of

Comparison = tuple[Line, object]
"""A line, and the literal that is compared with there or the number of a pair of operands."""

_MOST_AIMS = 8
_MOST_STEPS = 6
_MOST_SCALARS = 8


class _Operands(NamedTuple):
    literals: list[Any]
    pairs: list[tuple[ast.expr, ast.expr]]
    """The comparisons of two values that are both computed."""


class _Aim(NamedTuple):
    """A call was made by changing one number, at which the comparison had this gap."""

    comparison: Comparison
    path: tuple[int, ...]
    number: float
    gap: float
    steps: int


@lru_cache(maxsize=64)
def _operands_by_line(text: str) -> dict[int, _Operands]:
    found = defaultdict[int, _Operands](lambda: _Operands([], []))
    for node in ast.walk(parse(text)):
        if isinstance(node, ast.Compare):
            sides = [node.left, *node.comparators]
            literals = [atom_of(one) for side in sides for one in getattr(side, "elts", [side])]
            computed = [side for side in sides if not isinstance(side, ast.Constant)]
            for line in {side.lineno for side in computed}:
                found[line].literals.extend(one for one in literals[:8] if one is not None)
                found[line].pairs.extend(pairwise(computed))
    return dict(found)


class Comparisons:
    def __init__(self, program: Program) -> None:
        self.closest: dict[Comparison, tuple[float, Value]] = {}
        """For each comparison whose sides have never been equal: the nearest miss."""
        self._program = program
        self._signs: dict[Comparison, set[int]] = defaultdict(set)
        self._aims: dict[str, _Aim] = {}
        self._times_aimed: dict[Comparison, int] = defaultdict(int)

    def observe(self, call: Value, probe: Probe) -> tuple[bool, list[Value]]:
        """Whether a comparison came out in a new way, and the calls that are worth a try next."""
        is_new, further, aim = False, list[Value](), self._aims.pop(call.text, None)
        for comparison, (ours, theirs) in self._nearest(probe).items():
            signs = self._signs[comparison]
            if len(signs) == 3:
                continue
            gap = int(ours != theirs) if isinstance(ours, str) else ours - theirs
            if (sign := (gap > 0) - (gap < 0)) not in signs:
                signs.add(sign)
                is_new = True
            if aim and aim.comparison == comparison and gap:
                further += self._interpolated(call, aim, gap)
            if 0 in signs:
                self.closest.pop(comparison, None)
                if gap:
                    continue
            elif isinstance(ours, str) or abs(gap) < self.closest.get(comparison, (math.inf,))[0]:
                self.closest |= {} if isinstance(ours, str) else {comparison: (abs(gap), call)}
            else:
                continue
            if self._times_aimed[comparison] < _MOST_AIMS:
                is_text = isinstance(ours, str)
                aimed = [
                    *(
                        _replaced(call, ours, theirs)
                        if is_text
                        else self._moved(call, comparison, gap)
                    )
                ]
                self._times_aimed[comparison] += bool(aimed)
                further += aimed
        return is_new, further

    def _nearest(self, probe: Probe) -> dict[Comparison, tuple[Any, Any]]:
        by_line = defaultdict(list)
        for file, line, value in probe.operands:
            by_line[file, line].append(value)
        found: dict[Comparison, tuple[Any, Any]] = {}
        for place, values in by_line.items():
            source = self._program.file(place[0])
            operands = source and _operands_by_line(source.whole or source.text).get(place[1])
            if not operands:
                continue
            sides = [(one, value, one) for one in operands.literals for value in values]
            if count := len(operands.pairs):
                pairs = zip(values[::2], values[1::2], strict=False)
                sides += [((n % count,), *pair) for n, pair in enumerate(pairs)]
            for key, ours, theirs in sides:
                if isinstance(ours, str) != isinstance(theirs, str) or isinstance(theirs, bytes):
                    continue
                known = found.get((place, key))
                if known is None or _distance(ours, theirs) < _distance(*known):
                    found[place, key] = ours, theirs
        return found

    def _moved(self, call: Value, comparison: Comparison, gap: float) -> Iterator[Value]:
        numbers = [(p, one.atom) for p, one in call.scalars() if isinstance(one.atom, int | float)]
        for path, number in numbers[-_MOST_SCALARS:]:
            for step in (gap, -gap, 1, -1):
                moved = call.with_atom(path, number + step)
                self._aims[moved.text] = _Aim(comparison, path, number, gap, 0)
                yield moved

    def _interpolated(self, call: Value, aim: _Aim, gap: float) -> Iterator[Value]:
        """The secant method, which solves a linear condition in one step."""
        number = dict(call.scalars()).get(aim.path, call).atom
        if not isinstance(number, int | float) or gap == aim.gap or aim.steps >= _MOST_STEPS:
            return
        root = number - gap * (number - aim.number) / (gap - aim.gap)
        for near in (root, math.floor(root), math.ceil(root)) if abs(root) < 1e15 else ():
            moved = call.with_atom(aim.path, near)
            self._aims[moved.text] = aim._replace(number=number, gap=gap, steps=aim.steps + 1)
            yield moved


def _distance(ours: Any, theirs: Any) -> float:
    return float(ours != theirs if isinstance(ours, str) else abs(ours - theirs))


def _replaced(call: Value, ours: str, theirs: str) -> Iterator[Value]:
    """Where a text that was compared is part of an argument, the other side takes its place."""
    for path, one in [*call.scalars()][:_MOST_SCALARS] if ours != theirs else ():
        for old, new in ((ours, theirs), (theirs, ours)):
            if isinstance(one.atom, str) and old in one.atom:
                yield call.with_atom(path, one.atom.replace(old, new, 1) if old else one.atom + new)
