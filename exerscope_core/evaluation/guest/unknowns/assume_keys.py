"""Tells whether two pieces of source text name the same thing."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

_STRING_OR_GAP = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|\s+|,\s*(?=\))""")


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """With one kind of quote, and no spaces outside of strings."""
    return _STRING_OR_GAP.sub(lambda found: f"'{found[1][1:-1]}'" if found[1] else "", text)


class Keys:
    """The left sides of assumptions. A key may omit what is before a dot; `...` is any text."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self.values = values
        self._words = {word for key in values for word in re.findall(r"\w+", key)}
        # An exact key goes before one with a gap.
        self._patterns = [(key, _pattern(key)) for key in sorted(values, key=lambda k: "..." in k)]

    def mentions(self, word: str) -> bool:
        return word in self._words

    def find(self, spellings: Iterable[str]) -> str | None:
        if not self._patterns:
            return None
        texts = [plain(text) for text in spellings]
        return next((k for k, p in self._patterns if any(map(p.fullmatch, texts))), None)


def _pattern(key: str) -> re.Pattern[str]:
    body = ".*".join(map(re.escape, plain(key).split("...")))
    return re.compile(body if key.isidentifier() else rf"(?:.*\.)?{body}|\({body}\)", re.S)
