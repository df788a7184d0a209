"""The functions of one document and their risk, cached by each function's own text."""

import threading
from dataclasses import dataclass

from exerscope_core.errors import InputError
from exerscope_core.risk.profile import Profile
from exerscope_core.risk.score import Risk, assess
from exerscope_core.source import MAX_SOURCE_BYTES
from exerscope_core.syntax.functions import Function, functions
from exerscope_core.syntax.reachability import extent_of
from remind_server.lsp.state.error_recovery import parse_block
from remind_server.lsp.state.outline import Outline


@dataclass(frozen=True)
class _Facts:
    """What a chunk's text alone says about a function. Lines are those of `parse_block`."""

    name: str
    inner: bool
    line: int
    lines: range
    has_doctests: bool
    risk: Risk | None
    risk_title: str


@dataclass(frozen=True)
class Definition:
    """A function in a document. Lines count from 0."""

    qualname: str
    facts: _Facts
    offset: int
    """Turns a line of `facts`, or of its risk, into one of the document."""

    @property
    def line(self) -> int:
        return self.facts.line + self.offset

    def contains(self, line: int) -> bool:
        return line - self.offset in self.facts.lines


class Analysis:
    """Keeps only what the latest text needs, so that editing takes no more memory."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._text = ""
        self._profile: Profile | None = None
        self._chunks: dict[str, tuple[_Facts, ...]] = {}
        self._definitions: list[Definition] = []

    def definitions(self, text: str, profile: Profile) -> list[Definition]:
        """Every function that parses, in source order."""
        if len(text) > MAX_SOURCE_BYTES:
            return []
        with self._lock:
            if profile is not self._profile or text != self._text:
                self._update(text, profile)
            return self._definitions

    def _update(self, text: str, profile: Profile) -> None:
        known = self._chunks if profile is self._profile else {}
        outline = Outline(text)
        chunks, definitions = {}, []
        for chunk in outline.chunks():
            lines = outline.lines[chunk.lines.start : chunk.lines.stop]
            source = "\n".join(lines)
            chunks[source] = known[source] if source in known else _analyse(lines, profile)
            definitions += [
                Definition(".".join((*chunk.classes, facts.name)), facts, chunk.lines.start - 2)
                for facts in chunks[source]
            ]
        self._text, self._profile = text, profile
        self._chunks, self._definitions = chunks, definitions


def _analyse(lines: list[str], profile: Profile) -> tuple[_Facts, ...]:
    parsed = parse_block(lines)
    if parsed is None:
        return ()
    tree, padded = parsed
    return tuple(_facts(function, padded, profile) for function in functions(tree))


def _facts(function: Function, lines: list[str], profile: Profile) -> _Facts:
    extent = extent_of(function.node)
    try:
        risk = assess(function.node, lines, profile)
    except (InputError, RecursionError):
        risk = None
    return _Facts(
        name=function.qualname,
        inner=function.inner,
        line=function.node.lineno,
        lines=extent,
        has_doctests=any(">>>" in lines[number - 1] for number in extent),
        risk=risk,
        risk_title=risk.title() if risk else "Risk: not scored · nested too deeply",
    )
