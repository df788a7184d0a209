"""Counts the calls that are not made, so that each of several alike can get a value of its own."""

from collections import Counter
from typing import NamedTuple

from ..state import Need
from ..unknowns.assume_keys import plain, unnumbered

Spellings = tuple[str, str, str]
"""As in `Origin`: with the arguments' values, the same fully qualified, and as written."""


class NumberedCall(NamedTuple):
    spellings: Spellings
    """What to name the call's value. A repeated call of a clock is `time.time()#2`."""
    texts: tuple[str, ...]
    """All that the left side of an assumption may say to mean this call."""


class CallNumbers:
    def __init__(self) -> None:
        self.repeated: set[str] = set()
        """The names of the varying functions whose latest call was not their first."""
        self._counts: Counter[str] = Counter()

    def next(self, spellings: Spellings, *others: str, varies: bool) -> NumberedCall:
        """If the function `varies`, a text with no number means its first call alone."""
        shown, qualified, written = spellings
        alike, as_written = self._counts[plain(qualified)] + 1, self._counts[f" {written}"] + 1
        numbers = [(shown, alike), (qualified, alike), (written, as_written)]
        numbers += [(text, alike) for text in others]
        names = [f"{text}#{n}" if varies and n > 1 else text for text, n in numbers]
        texts = (*names, *(f"{text}#{n}" for text, n in numbers))
        return NumberedCall((names[0], names[1], names[2]), texts)

    def count(self, spellings: Spellings, name: str, *, varies: bool) -> None:
        self._counts.update((plain(spellings[1]), f" {spellings[2]}"))
        if varies and self._counts[plain(spellings[1])] > 1:
            self.repeated.add(name)
        else:
            self.repeated.discard(name)


def in_order_of_calls(needs: list[Need]) -> list[Need]:
    """Each need once, with `time.time()` before `time.time()#2`, as the program makes them."""
    alike: dict[object, list[Need]] = {}
    for need in dict.fromkeys(needs):
        alike.setdefault(unnumbered(need.expression) if need.expression else need, []).append(need)

    def by_number(need: Need) -> tuple[int, str]:
        return len(need.expression or ""), need.expression or ""

    return [need for group in alike.values() for need in sorted(group, key=by_number)]
