"""What the lines of an edit alone say about it, which is known long before a program is loaded."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from remind_server.lsp.state.outline import without_comments

_CODE = re.compile(r"\s*[^\s#]")
_DEFINITION = re.compile(r"\s*(?:async\s+)?(def|class)\s+(\w+)")
_CLOSES_A_BRACKET = re.compile(r"\s*[)\]}]")
_REACHES_FURTHER = re.compile(
    r"""^\s*(?:@|(?:async|def|class|global|import|from)\b)|"{3}|'{3}|\\$"""
)


@dataclass(frozen=True)
class Edit:
    key: str
    touched: range
    """The old lines, from the line of code above them, whose statement they may continue."""
    added_lines: int
    lost: tuple[int, ...]
    """The old lines whose code is gone."""
    changes_code: bool
    """False if only comments and blank lines differ."""
    within: str | None
    """The top-level function or class, if the edit is confined to the body of a function in it."""


def edit_between(key: str, old: Sequence[str], new: Sequence[str], first: int = 0) -> Edit:
    """The two versions of a document are known to agree before the line `first`."""
    stop, added = len(old), len(new) - len(old)
    while first < min(stop, stop + added) and old[first] == new[first]:
        first += 1
    while first < min(stop, stop + added) and old[stop - 1] == new[stop + added - 1]:
        stop -= 1
    removed, put = old[first:stop], new[first : stop + added]
    before, after = (without_comments("\n".join(lines)) for lines in (removed, put))
    kept = set(after)
    above = next((n for n in reversed(range(first)) if _CODE.match(old[n])), 0)
    return Edit(
        key,
        range(above, stop),
        added,
        tuple(n for n, code in enumerate(before, first) if code and code not in kept),
        list(filter(None, before)) != list(filter(None, after)),
        _definition_around(old[:first], [*removed, *put]),
    )


def _definition_around(above: Sequence[str], changed: list[str]) -> str | None:
    if any(map(_REACHES_FURTHER.search, changed)):
        return None
    depth = min((_indent(line) for line in changed if _CODE.match(line)), default=2**31)
    in_function = False
    for line in reversed(above):
        if _CODE.match(line) and _indent(line) < depth and not _CLOSES_A_BRACKET.match(line):
            depth, found = _indent(line), _DEFINITION.match(line)
            in_function |= found is not None and found[1] == "def"
            if not depth:
                return found[2] if found and in_function else None
    return None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
