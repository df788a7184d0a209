"""The program's `set` and `frozenset`: the real ones, but for the order of their members."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from ....tracer.objects import ATOMS
from .current_trial import has_fixed_hash, variation

_MAX_ROTATIONS = 6
_SHUFFLES = 4
_NEW_SETS = """__and__ __or__ __sub__ __xor__ __rand__ __ror__ __rsub__ __rxor__ copy union
    intersection difference symmetric_difference"""

_numbers: dict[int, int] = {}
_popping: dict[int, list[Any]] = {}
in_result: list[bool] = []
"""Not empty while the result is being written. That text is compared as a set."""


def _as_stored(value: Any) -> Iterator[Any]:
    base: Any = set if issubclass(type(value), set) else frozenset
    return base.__iter__(value)  # type: ignore[no-any-return]


def _has_real_order(value: Any) -> bool:
    """In the project's own Python, a set of numbers has the same order in every run."""
    return variation.keeps_fixed_order and all(map(has_fixed_hash, islice(_as_stored(value), 100)))


def _members(value: Any) -> list[Any]:
    members = list(_as_stored(value))
    if ATOMS.issuperset(map(type, members)):
        try:
            members.sort()
        except TypeError:
            members.sort(key=repr)
    return members


def _ordered(value: Any) -> list[Any]:
    """The members in this trial's order: sorted, reversed, rotated or shuffled."""
    if _has_real_order(value):
        return list(_as_stored(value))
    members = _members(value)
    size = len(members)
    if size < 2:
        return members
    rotations = min(size, _MAX_ROTATIONS)
    trials = 2 * rotations + _SHUFFLES
    variation.note("order", trials)
    if variation.trial >= 2 * rotations:
        variation.chance(_numbers.setdefault(id(value), len(_numbers))).shuffle(members)
        return members
    cut = variation.trial // 2 * size // rotations
    members = members[cut:] + members[:cut]
    return members[::-1] if variation.trial % 2 else members


def _iterate(self: Any) -> Iterator[Any]:
    def members(order: list[Any]) -> Iterator[Any]:
        for member in order:
            if len(self) != len(order):
                break
            yield member
        if len(self) != len(order):
            raise RuntimeError("Set changed size during iteration")

    return _as_stored(self) if self and _has_real_order(self) else members(_ordered(self))


def _text(self: Any) -> str:
    name = type(self).__name__
    if not self:
        return f"{name}()"
    listed = repr(_members(self) if in_result else _ordered(self))[1:-1]
    return f"{{{listed}}}" if name == "set" else f"{name}({{{listed}}})"


def _pop(self: Any) -> Any:
    if _has_real_order(self):
        return set.pop(self)
    waiting = _popping.setdefault(id(self), [])
    while waiting and waiting[-1] not in self:
        waiting.pop()
    if len(self) < 100 or not waiting:  # A large set is not put in order for each member.
        waiting[:] = _ordered(self)[::-1]
    if not waiting:
        raise KeyError("pop from an empty set")
    set.remove(self, waiting[-1])
    return waiting.pop()


def watched(value: Any) -> Any:
    """A real set as one of the program's. Anything else is left as it is."""
    kind = type(value)
    if kind not in (set, frozenset) or not variation.imitates or (value and _has_real_order(value)):
        return value
    return Set(value) if kind is set else FrozenSet(value)


def _watching(method: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: watched(method(*arguments))


class _LikeItsBase(type):
    def __eq__(cls, other: object) -> bool:
        return other is cls or (other is cls.__mro__[1] and (cls is Set or cls is FrozenSet))

    def __hash__(cls) -> int:
        return hash(cls.__mro__[1])

    def __instancecheck__(cls, value: object) -> bool:
        is_ours = cls is Set or cls is FrozenSet
        return isinstance(value, cls.__mro__[1]) if is_ours else super().__instancecheck__(value)


def _imitation(base: type, **more: object) -> Any:
    methods = {name: _watching(getattr(base, name)) for name in _NEW_SETS.split()}
    own = {"__module__": "builtins", "__slots__": (), "__iter__": _iterate, "__repr__": _text}
    return _LikeItsBase(base.__name__, (base,), {**methods, **own, **more})


Set = _imitation(set, pop=_pop)
FrozenSet = _imitation(frozenset)
