"""Tells whether two pieces of source text name the same thing."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

_STRING_OR_GAP = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|\s+|,\s*(?=\))""")
_CALL_NUMBER = re.compile(r"(?<=\))#(?:\d+|\*)")
EVERY_CALL = "#*"
_QUOTED_BRACKETS = str.maketrans("()", "\x01\x02")
_BALANCED = "[^()]*"
for _ in range(12):
    _BALANCED = rf"(?:[^()]|\({_BALANCED}\))*"


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """With one kind of quote, and no spaces outside of strings, and no brackets inside them."""
    return _STRING_OR_GAP.sub(
        lambda found: f"'{found[1][1:-1].translate(_QUOTED_BRACKETS)}'" if found[1] else "", text
    )


def unnumbered(text: str) -> str:
    """`time.time()` for `time.time()#2`, which names the second such call."""
    return _CALL_NUMBER.sub("", text)


class Keys:
    """The left sides of assumptions. A key may omit what is before a dot; `...` is any text.

    After a call, `#2` stands for the second such call, and `#*` for every one.
    """

    def __init__(self, values: Mapping[str, str]) -> None:
        self.values = values
        self._words = {word for key in values for word in re.findall(r"\w+", key)}
        # Of two keys that say as much, the later one holds: a call's own follow the project's.
        latest_first = [*values][::-1]
        self._patterns = [(key, _pattern(key)) for key in sorted(latest_first, key=_breadth)]

    def mentions(self, word: str) -> bool:
        return word in self._words

    def find(self, spellings: Iterable[str]) -> str | None:
        if not self._patterns:
            return None
        texts = [plain(text) for text in spellings]
        return next((k for k, p in self._patterns if any(map(p.fullmatch, texts))), None)

    def use_up(self, key: str) -> None:
        """The key has served its one call, and matches no other."""
        self._patterns = [pair for pair in self._patterns if pair[0] != key]


def _breadth(key: str) -> tuple[bool, ...]:
    """Orders keys so that the one that says most about a call is tried first."""
    return EVERY_CALL in key, "..." in key, unnumbered(key) == key


def _pattern(key: str) -> re.Pattern[str]:
    """A gap closes no bracket that it did not open, so `f(...)` is not `f(1) + f(2)`."""
    body = _BALANCED.join(map(re.escape, plain(key).split("...")))
    body = body.replace(re.escape(f"){EVERY_CALL}"), r"\)(?:#\d+)?")
    body = body.replace(re.escape(")#1."), r"\)\.")  # What comes of a first call has no number.
    return re.compile(body if key.isidentifier() else rf"(?:{_BALANCED}\.)?{body}|\({body}\)", re.S)
