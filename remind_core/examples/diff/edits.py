"""Matches the statements of two versions of some code, and so finds the lines that changed."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from exerscope_core.syntax.functions import FunctionNode
from exerscope_core.syntax.unparsing import unparse
from remind_core.examples.diff.dependencies import Part
from remind_core.examples.diff.fingerprints import header_fingerprint
from remind_core.examples.search.statements import line_of, steps_within


class FileLine(NamedTuple):
    file: str
    """The path from the workspace's root."""
    line: int


@dataclass
class Edit:
    changed: list[FileLine] = field(default_factory=list)
    """In the new version. For a statement that was deleted, the one that now follows."""
    in_bodies: set[FileLine] = field(default_factory=set)
    """Those of them that a call can pass, as it cannot pass a constant or a signature."""
    counterparts: dict[FileLine, FileLine] = field(default_factory=dict)
    """For a statement of the new version, the one of the old that it stands in place of."""
    nodes: list[ast.AST] = field(default_factory=list)
    """The changed statements of both versions."""


def edit_between(old: Sequence[Part], new: Sequence[Part]) -> Edit:
    edit, left, unpaired = Edit(), list(old), list(new)
    keys: list[Callable[[Part], object]] = [
        lambda part: (part.file, part.text),
        lambda part: part.text,
        lambda part: (part.file, part.name),
        lambda part: part.name,
    ]
    for key in keys:
        waiting: dict[object, list[Part]] = {}
        for part in left:
            waiting.setdefault(key(part), []).append(part)
        unpaired, parts = [], unpaired
        for part in parts:
            if namesakes := waiting.get(key(part)):
                _match(namesakes.pop(0), part, edit)
            else:
                unpaired.append(part)
        left = [part for parts in waiting.values() for part in parts]
    for part in unpaired:
        _note_changed(part, _steps(part), edit)
    edit.nodes += (part.node for part in left)
    return edit


def _steps(part: Part) -> list[ast.AST]:
    return [part.node, *steps_within(part.node)]


def _match(old: Part, new: Part, edit: Edit) -> None:
    before, after = _steps(old), _steps(new)

    def pair(olds: Sequence[ast.AST], news: Sequence[ast.AST]) -> None:
        for one, other in zip(olds, news, strict=False):
            edit.counterparts[FileLine(new.file, line_of(other))] = FileLine(old.file, line_of(one))

    if old.text == new.text:
        return pair(before, after)
    olds, news = _headers(old), _headers(new)
    if olds == news:  # Only one variable was put for another, or a statement's block changed.
        olds, news = ([_first_line(step) for step in steps] for steps in (before, after))
    changed: list[ast.AST] = []
    for kind, a, b, c, d in SequenceMatcher(None, olds, news, autojunk=False).get_opcodes():
        pair(before[a:b], after[c:d])
        if kind != "equal":
            changed += after[c:d] or [after[min(c, len(after) - 1)]]
            edit.nodes += before[a:b]
    _note_changed(new, changed or after[:1], edit)


def _headers(part: Part) -> list[str]:
    """With the depth of each, since moving a statement out of a loop is an edit too."""
    depths: dict[ast.AST, int] = {part.node: 0}
    for node in ast.walk(part.node):
        depths |= dict.fromkeys(ast.iter_child_nodes(node), depths.get(node, 0) + 1)
    return [f"{depths[step]} {header_fingerprint(step, part.node)}" for step in _steps(part)]


def _first_line(step: ast.AST) -> str:
    return unparse(step).strip().partition("\n")[0]


def _note_changed(part: Part, steps: Sequence[ast.AST], edit: Edit) -> None:
    for step in steps:
        place = FileLine(part.file, line_of(step))
        edit.changed += [place] * (place not in edit.changed)
        edit.nodes.append(step)
        if isinstance(part.node, FunctionNode) and step is not part.node:
            edit.in_bodies.add(place)
