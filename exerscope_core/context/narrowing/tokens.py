"""Estimates the room that code takes in a prompt."""

from collections.abc import Iterable

_CHARACTERS_PER_TOKEN = 3.5


def tokens_of(lines: Iterable[str]) -> int:
    """Each line that is not blank is sent with its number."""
    return round(
        sum(len(line.strip()) / _CHARACTERS_PER_TOKEN + 3 for line in lines if line.strip())
    )
