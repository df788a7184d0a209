"""In what two answers to one call differ, and where the paths that led to them part."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from exerscope_core.evaluation.probes import Probe
from exerscope_core.traces.execution import Event, Execution
from exerscope_core.traces.values import same_value
from remind_core.examples.diff.edits import Edit, FileLine
from remind_core.examples.search.answers import Evaluated

Aspect = Literal["result", "exception", "printed", "arguments", "effects"]


@dataclass(frozen=True)
class Renamings:
    """What differs between the versions by our own doing, or without meaning anything."""

    old_root: str
    new_root: str
    parameters: Mapping[str, str]

    def text(self, old: str) -> str:
        return old.replace(self.old_root, self.new_root)

    def variable(self, old: str) -> str:
        name, dot, rest = old.partition(".")
        return self.parameters.get(name, name) + dot + rest


def aspects(old: Probe | Execution, new: Probe | Execution, renamings: Renamings) -> list[Aspect]:
    """Without both answers, only a call that each was about to make can be known to differ."""
    found: list[Aspect] = []
    before, after = ([getattr(one, "call", one) for one in side.effects] for side in (old, new))
    before = [renamings.text(str(call)) for call in before]
    if not (old.decided and new.decided):
        is_outrun = (old.decided and after[len(before) :]) or (new.decided and before[len(after) :])
        differs = is_outrun or any(a != b for a, b in zip(before, after, strict=False))
        return ["effects"] if differs and "limit" not in (old.status, new.status) else []
    if old.raises != new.raises:
        found.append("exception")
    elif not _same(renamings.text(old.output or ""), new.output or ""):
        found.append("result")
    if renamings.text(old.stdout) != new.stdout:
        found.append("printed")
    if changed_differently(old.mutated, new.mutated, renamings):
        found.append("arguments")
    if before != after:
        found.append("effects")
    return found


def changed_differently(
    old: Mapping[str, str], new: Mapping[str, str], renamings: Renamings
) -> set[str]:
    """The arguments, by their new names, that the versions leave in different states."""
    was = {renamings.variable(name): renamings.text(value) for name, value in old.items()}
    return {name for name in {*was, *new} if not _same(was.get(name, ""), new.get(name, ""))}


def _same(old: str, new: str) -> bool:
    return old == new or same_value(old, new)


@dataclass(frozen=True)
class Parting:
    """The first step that the two traces do not share."""

    before: int | None
    after: int | None
    """An index into each version's events. `None` if that trace has ended by then."""


def parting_of(before: Evaluated, after: Evaluated, edit: Edit) -> Parting | None:
    """`None` if the traces agree, as they do when only printed text differs.

    Statements that only one version has are passed over at first, since after a refactoring they
    would hide the step that went another way.
    """
    olds, news = before.execution.events, after.execution.events
    old_places = set(edit.counterparts.values())
    paired = zip(
        (n for n, event in enumerate(olds) if place_of(event, before) in old_places),
        (n for n, event in enumerate(news) if place_of(event, after) in edit.counterparts),
        strict=False,
    )
    found, is_same_statement = _first_unlike(before, after, edit, paired)
    if found and is_same_statement:
        return found
    shared = min(len(olds), len(news))
    found, _ = _first_unlike(before, after, edit, ((n, n) for n in range(shared)))
    if found or len(olds) == len(news):
        return found
    return Parting(shared if olds[shared:] else None, shared if news[shared:] else None)


def _first_unlike(
    before: Evaluated, after: Evaluated, edit: Edit, pairs: Iterable[tuple[int, int]]
) -> tuple[Parting | None, bool]:
    """The first pair of steps that differ, and whether they are of corresponding statements.

    A step whose value differs gives way to a step in a function that it called, if one differs.
    """
    found, depth = None, -1
    for first, second in pairs:
        old, new = before.execution.events[first], after.execution.events[second]
        if new.depth <= depth:
            break
        was = edit.counterparts.get(place_of(new, after))
        # Code that only builds the arguments is no part of the edit, and is matched by its text.
        if was != place_of(old, before) if was else before.code_at(first) != after.code_at(second):
            return Parting(first, second), False
        if not _does_the_same(old, new):
            found, depth = Parting(first, second), new.depth
    return found, True


def place_of(event: Event, within: Evaluated) -> FileLine:
    return FileLine(event.file or within.program.entry.name, event.line or 0)


def _does_the_same(old: Event, new: Event) -> bool:
    """Values are compared without their names, which may have changed."""
    olds, news = ([*sorted(one.set.values()), one.returned or ""] for one in (old, new))
    is_alike = len(olds) == len(news) and all(map(_same, olds, news))
    return is_alike and (old.branch, old.raised) == (new.branch, new.raised)


def cause_of(after: Evaluated, parting: Parting | None, edit: Edit) -> FileLine | None:
    """The changed line that most likely made the difference: the last one before the parting."""
    places: Sequence[FileLine] = [place_of(event, after) for event in after.execution.events]
    at = len(places) if parting is None or parting.after is None else parting.after + 1
    nearest = (place for place in (*reversed(places[:at]), *places[at:]) if place in edit.in_bodies)
    outside = (place for place in edit.changed if place not in edit.in_bodies)
    return next(nearest, None) or next(outside, None) or next(iter(edit.changed), None)
