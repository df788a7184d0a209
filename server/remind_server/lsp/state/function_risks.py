"""The functions of one document and their risk.

A function is read again only when its own text changes, and is scored again only when that or the
text of a function which it reaches does.
"""

import ast
import re
import threading
from dataclasses import dataclass

from exerscope_core.errors import InputError
from exerscope_core.risk.body import Body, read_body
from exerscope_core.risk.call_graph import Linked, Names, imports_of, reached_from, with_callees
from exerscope_core.risk.profile import Profile
from exerscope_core.risk.score import Risk, assess
from exerscope_core.source import MAX_SOURCE_BYTES
from exerscope_core.syntax.functions import Function, functions
from exerscope_core.syntax.reachability import extent_of
from remind_server.lsp.state.error_recovery import parse_block
from remind_server.lsp.state.outline import Outline

_IMPORT = re.compile(r"\n[ \t]*+((?:import|from)[ \t](?:\([^()]*+\)|\\\n|[^\n(\\]++)*+)")
_NOT_SCORED = (None, "Risk: not scored · nested too deeply")

_Scored = tuple[Risk | None, str]


@dataclass(frozen=True)
class _Facts:
    """What a chunk's text alone says about a function. Lines are those of `parse_block`."""

    name: str
    inner: bool
    line: int
    lines: range
    has_doctests: bool
    body: Body | None


@dataclass(frozen=True)
class Definition:
    """A function in a document. Lines count from 0."""

    qualname: str
    facts: _Facts
    offset: int
    """Turns a line of `facts`, or of its risk, into one of the document."""
    risk: Risk | None
    risk_title: str

    @property
    def line(self) -> int:
        return self.facts.line + self.offset

    def contains(self, line: int) -> bool:
        return line - self.offset in self.facts.lines


class _Scores:
    """Scores the functions of one file under one set of names, and remembers its latest round."""

    def __init__(self, qualnames: list[str], imports: list[str], profile: Profile) -> None:
        self.basis = (qualnames, imports, id(profile))
        self._profile = profile
        self._names = Names(qualnames, _imported(imports))
        self._linked: dict[tuple[str, Body], Linked] = {}
        self._scored: dict[tuple[Linked, ...], _Scored] = {}

    def of(self, bodies: list[tuple[str, Body]]) -> dict[tuple[str, Body], _Scored]:
        self._linked = {key: self._linked.get(key) or self._names.link(*key) for key in bodies}
        named = {qualname: linked for (qualname, _), linked in self._linked.items()}
        known, self._scored, found = self._scored, {}, {}
        follows_calls = self._profile.follows_calls
        for key, linked in self._linked.items():
            reached = reached_from(linked, named.__getitem__) if follows_calls else {}
            needed = (linked, *reached.values())
            if not (scored := known.get(needed)):
                risk = assess(with_callees(linked, reached), self._profile)
                scored = risk, risk.title()
            found[key] = self._scored[needed] = scored
        return found


class Analysis:
    """Keeps only what the latest text needs, so that editing takes no more memory."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._text = ""
        self._profile: Profile | None = None
        self._chunks: dict[str, tuple[_Facts, ...]] = {}
        self._scores: _Scores | None = None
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
        outline = Outline(text)
        known, chunks, placed = self._chunks, {}, []
        for chunk in outline.chunks():
            lines = outline.lines[chunk.lines.start : chunk.lines.stop]
            source = "\n".join(lines)
            chunks[source] = known[source] if source in known else _analyse(lines)
            placed += [
                (".".join((*chunk.classes, facts.name)), facts, chunk.lines.start - 2)
                for facts in chunks[source]
            ]
        bodies = [(qualname, facts.body) for qualname, facts, _ in placed if facts.body]
        qualnames = [qualname for qualname, _ in bodies]
        imports = _IMPORT.findall("\n".join(["", *outline.code]))
        if self._scores is None or self._scores.basis != (qualnames, imports, id(profile)):
            self._scores = _Scores(qualnames, imports, profile)
        scored = self._scores.of(bodies)
        self._text, self._profile, self._chunks = text, profile, chunks
        self._definitions = [
            Definition(name, facts, at, *(scored[name, facts.body] if facts.body else _NOT_SCORED))
            for name, facts, at in placed
        ]


def _imported(statements: list[str]) -> dict[str, bool]:
    """`imports_of` for a file that need not parse as a whole."""
    parsed = filter(None, (parse_block([statement]) for statement in statements))
    return imports_of(ast.Module([node for tree, _ in parsed for node in tree.body], []))


def _analyse(lines: list[str]) -> tuple[_Facts, ...]:
    parsed = parse_block(lines)
    if parsed is None:
        return ()
    tree, padded = parsed
    return tuple(_facts(function, padded) for function in functions(tree))


def _facts(function: Function, lines: list[str]) -> _Facts:
    extent = extent_of(function.node)
    try:
        body = read_body(function.node, lines)
    except (InputError, RecursionError):
        body = None
    return _Facts(
        name=function.qualname,
        inner=function.inner,
        line=function.node.lineno,
        lines=extent,
        has_doctests=any(">>>" in lines[number - 1] for number in extent),
        body=body,
    )
