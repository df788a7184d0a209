"""Leaves out the statements that do not parse, so that the rest of a file can be predicted."""

import ast
import keyword
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from exerscope_core.errors import InputError
from exerscope_core.source import MAX_SOURCE_BYTES, parse
from remind_server.lsp.state.outline import Outline

_NAME = re.compile(r"[^\W\d]\w*")
# The part of a line that names what it binds or changes.
_TARGETS = re.compile(
    r"\s*(?:(?:async\s+)?(?:def|class)\s+\w+|(?:import|from|del)\s.*|[^(=]*=(?!=)|\w+(?=[.\[]))"
)


@dataclass(frozen=True)
class Gap:
    """A statement that was left out."""

    lines: range
    """The statement's lines, counted from 1."""
    names: frozenset[str]
    """What it may have defined or changed."""


@dataclass(frozen=True)
class Repaired:
    text: str
    gaps: tuple[Gap, ...] = ()

    def gap_needed_by(self, code: str) -> Gap | None:
        names = set(_NAME.findall("\n".join(Outline(code).code))) if self.gaps else set()
        return next((gap for gap in self.gaps if gap.names & names), None)


def parse_block(lines: Sequence[str]) -> tuple[ast.Module, list[str]] | None:
    """Parses a statement at any indentation. Its tree and lines have one extra line on top."""
    padded = ["if True:" if lines[0].lstrip("\f")[:1].isspace() else "", *lines]
    try:
        return parse("\n".join(padded)), padded
    except InputError:
        return None


def repair(text: str) -> Repaired:
    try:
        parse(text)
    except InputError:
        if len(text) > MAX_SOURCE_BYTES:
            raise
    else:
        return Repaired(text)
    outline = Outline(text)
    lines, gaps = list(outline.lines), []
    for statement in outline.statements():
        for block in _broken(outline, statement):
            lines[block.start : block.stop] = [""] * len(block)
            names = _names(outline, block, statement)
            gaps.append(Gap(range(block.start + 1, block.stop + 1), names))
    return Repaired("\n".join(lines), tuple(gaps))


def _broken(outline: Outline, statement: range) -> Iterator[range]:
    """A statement that does not parse or, where that is enough, the members of its class."""
    lines = outline.lines[statement.start : statement.stop]
    if parse_block(lines) and not lines[0].lstrip("\f")[:1].isspace():
        return
    members = [
        member
        for member in (outline.members(statement) if _is_class(outline, statement) else [])
        if not parse_block(outline.lines[member.start : member.stop])
    ]
    for member in members:
        lines[member.start - statement.start : member.stop - statement.start] = [""] * len(member)
    yield from members if members and parse_block(lines) else [statement]


def _is_class(outline: Outline, block: range) -> bool:
    definition = outline.definition(block)
    return definition is not None and definition[0] == "class"


def _names(outline: Outline, block: range, statement: range) -> frozenset[str]:
    if definition := outline.definition(block):
        name = definition[1]
        # Python calls a special method without its name being written.
        owner = outline.definition(statement) if name.endswith("__") else None
        return frozenset({name, owner[1]} if owner else {name})
    if outline.code[block.start].lstrip().startswith(("from ", "import ")):
        targets = [outline.code[number] for number in block]
    else:
        targets = [found[0] for number in block if (found := _TARGETS.match(outline.code[number]))]
    return frozenset(_NAME.findall(" ".join(targets))) - frozenset(keyword.kwlist)
