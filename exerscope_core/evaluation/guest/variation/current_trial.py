"""What is fixed within one run and may differ in the next: set order, addresses, clocks, threads.

The program gets one possible behaviour, chosen by `trial`. Each use is noted, and the host then
runs further trials. What they all agree on does not depend on the choice.
"""

from random import Random
from typing import Any

from ..state import state

_ADDRESS_TRIALS = 8
_WHAT = {
    "order": "the order of a set, which differs between runs",
    "address": "an object's address or hash",
    "clock": "the date or the time",
    "entropy": "random numbers",
    "threads": "the timing of threads",
}


class Variation:
    def __init__(self) -> None:
        self.trial = 0
        self.imitates = True
        """False where the program has Python's own sets and addresses."""
        self.keeps_fixed_order = False
        """Whether a set of numbers has its real order, as it can in the project's own Python."""
        self.causes: dict[str, dict[str, Any]] = {}
        self._addresses: dict[int, int] = {}

    def note(self, kind: str, trials: int) -> None:
        if kind not in self.causes:
            file, line = state.place()
            self.causes[kind] = {"kind": kind, "what": _WHAT[kind], "file": file, "line": line}
        self.causes[kind]["trials"] = max(trials, self.causes[kind].get("trials", 0))

    def address(self, value: object, /) -> int:
        return self._scrambled(id(value))

    def hash(self, value: object, /) -> int:
        """A `__hash__` gets the real one: its result decides only the order of a set."""
        real = hash(value)
        if has_fixed_hash(value) or any(f.f_code.co_name == "__hash__" for f in state.frames()):
            return real
        return self._scrambled(real) - 3 * 2**45

    def _scrambled(self, number: int) -> int:
        self.note("address", _ADDRESS_TRIALS)
        if number not in self._addresses:
            self._addresses[number] = self.chance(len(self._addresses)).randrange(2**46, 2**47)
        return self._addresses[number]

    def chance(self, number: int) -> Random:
        return Random(number * 1000 + self.trial)


def has_fixed_hash(value: Any) -> bool:
    kind = type(value)
    if kind is tuple:
        return all(map(has_fixed_hash, value))
    return kind in (int, bool) or (kind is float and value == value)


variation = Variation()
