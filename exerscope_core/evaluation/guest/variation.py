"""What is fixed within one Python but may differ in the user's: set order, addresses, versions.

The program gets one possible behaviour, chosen by `turn`. Each use is noted, and the host then
runs further turns. What they all agree on does not depend on the choice.
"""

import re
from collections.abc import Iterable
from functools import reduce
from itertools import chain, islice
from operator import add
from random import Random
from typing import Any

from .scene import scene

_CHUNK = 4096
_ADDRESS_TURNS = 8
_SAME_IN_ALL_VERSIONS = re.compile(
    r"invalid literal for int\(\)|could not convert string to float|pop from empty list"
    r"|(list|tuple|string|pop|list assignment) index out of range|unsupported operand type"
    r"|can only concatenate|substring not found|empty separator|pop from an empty deque"
    r"|'\w+' object (has no attribute|is not (subscriptable|iterable|callable))"
    r"|object of type '\w+' has no len|not enough values to unpack|list\.remove\(x\)"
    r"|'[<>]=?' not supported between|.* is not a valid \w+$|Expecting value: line 1 column 1"
)


class Variation:
    def __init__(self) -> None:
        self.turn = 0
        self.python = (3, 14)
        """The user's version."""
        self.causes: dict[str, dict[str, Any]] = {}
        self._addresses: dict[int, int] = {}

    def note(self, what: str, turns: int = 2, *, sampled: bool = False) -> None:
        """`sampled` says that the turns cover only some of the possibilities."""
        if what not in self.causes:
            file, line = scene.place()
            self.causes[what] = {"what": what, "file": file, "line": line, "sampled": sampled}
        self.causes[what]["turns"] = max(turns, self.causes[what].get("turns", 0))

    def is_other(self, what: str) -> bool:
        """For two possibilities: whether this turn takes the one that is not the user's."""
        self.note(what)
        return self.turn % 2 == 1

    def address(self, value: object, /) -> int:
        self.note("an object's address", _ADDRESS_TURNS, sampled=True)
        if id(value) not in self._addresses:
            self._addresses[id(value)] = self.chance(len(self._addresses)).randrange(2**46, 2**47)
        return self._addresses[id(value)]

    def chance(self, number: int) -> Random:
        source = Random(number * 1000 + self.turn)
        vars(source)["_is_seeded"] = True
        return source

    def sum(self, values: Iterable[Any], /, start: Any = 0) -> Any:
        """Python 3.12 began to correct for rounding as it adds floats."""
        if type(values) is range or isinstance(start, str | bytes | bytearray):
            return sum(values, start)
        rest = iter(values)
        while True:
            chunk = list(islice(rest, _CHUNK))
            if float in (kinds := {type(start), *map(type, chunk)}):
                break
            start = sum(chunk, start)
            if len(chunk) < _CHUNK:
                return start
        chunk += rest
        if not kinds <= {int, float, bool}:
            return sum(chunk, start)
        corrected, plain = sum(chunk, start), reduce(add, chain([start], chunk))
        if repr(corrected) == repr(plain):
            return plain
        is_other = self.is_other("how `sum` rounds floats, which changed in Python 3.12")
        return corrected if (self.python >= (3, 12)) != is_other else plain

    def reword(self, error: BaseException) -> None:
        """Gives a caught exception of Python's own another text in every second turn."""
        texts = [part for part in error.args if type(part) is str]
        if isinstance(error, KeyError | StopIteration | SystemExit) or not texts:
            return
        what = "the text of an exception, which changes between versions of Python"
        if not _SAME_IN_ALL_VERSIONS.match(texts[0]) and self.is_other(what):
            error.args = ("",)
            if texts[0].startswith("Illegal trailing comma"):  # json placed this error otherwise.
                vars(error).update(msg="", pos=0, lineno=0, colno=0)


variation = Variation()
