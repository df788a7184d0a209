"""Compares what a mention states with what a visit did."""

from collections.abc import Iterator
from dataclasses import dataclass

from remind_core.checks.read.trace_steps import Mention
from remind_core.checks.read.visits import Run, Visit

_MAX_PARSED = 50
"""Texts of one variable on one line that are parsed. Past it, a differing text proves nothing."""


@dataclass(frozen=True, slots=True)
class Mismatch:
    name: str | None
    """`None` for the branch."""
    claimed: str
    expected: str
    agreeing: int = 0
    """How many other values of the step are right."""


def mismatch(run: Run, mention: Mention, visit: Visit, end: Visit) -> Mismatch | None:
    """The first thing that the mention provably has wrong, with values as `end` leaves them."""
    if visit.assumed or end.assumed:
        return None
    if None not in (mention.branch, visit.branch) and mention.branch != visit.branch:
        return Mismatch(None, str(mention.branch), str(visit.branch))
    return differing_value(run, mention, visit, end)


def differing_value(run: Run, mention: Mention, visit: Visit, end: Visit) -> Mismatch | None:
    if not mention.values or not end.is_finished or _ends_context(end):
        return None
    wrong = []
    for name, claimed in mention.values.items():
        expected = run.value(visit.call.frame, name, end.events[-1])
        if expected is None or claimed == expected or not _is_checkable(mention, name):
            continue
        if run.differ(claimed, expected) and not _held_meanwhile(run, mention, visit, name):
            wrong.append((name, claimed, expected))
    if not wrong:
        return None
    bound = mention.statement.names.bound
    name, claimed, expected = min(wrong, key=lambda item: item[0] not in bound)
    return Mismatch(name, claimed, expected, len(mention.values) - len(wrong))


def _ends_context(visit: Visit) -> bool:
    """The last visit of a `with` block also shows what the program's own `__exit__` changed."""
    context = visit.statement and visit.statement.context
    if context is None or not visit.callees:
        return False
    return not any(v.statement and context.holds(v.statement) for v in visit.next_in_call(1))


def _is_checkable(mention: Mention, name: str) -> bool:
    """False where the name may be another frame's, or the statement may be only part done."""
    statement = mention.statement
    names = statement.names
    is_bound = name in names.bound or name.partition(".")[0] in names.bound
    in_parts = mention.is_partial
    if name in names.private and (in_parts or not is_bound):
        return False
    if not is_bound and statement.suspends:
        return False
    if not is_bound and in_parts and name.partition(".")[0] in names.captured:
        return False
    if not is_bound and statement.is_multiline and mention.before_skip:
        return False
    if mention.following and mention.is_repeated and (names.has_frames or statement.is_multiline):
        return name not in mention.following.values and (is_bound or not statement.is_multiline)
    return True


def _held_meanwhile(run: Run, mention: Mention, visit: Visit, name: str) -> bool:
    claimed = mention.values[name]
    texts = dict.fromkeys(_passing_texts(run, mention, visit, name))
    if claimed in texts or len(texts) > _MAX_PARSED:
        return True
    return any(text is None or not run.differ(claimed, text) for text in texts)


def _passing_texts(run: Run, mention: Mention, visit: Visit, name: str) -> Iterator[str | None]:
    """Other values that a true step may show, since the statement is listed before it ends."""
    for event in visit.events[:-1][: _MAX_PARSED + 1]:
        if text := run.value(visit.call.frame, name, event):
            yield text
    if len(visit.events) > _MAX_PARSED + 1:
        yield None
    in_parts = mention.statement.is_composite and mention.is_partial
    if (in_parts or (visit.callees and mention.is_repeated)) and (
        before := run.value_before(visit, name)
    ):
        yield before
    if name not in mention.statement.names.bound:
        for callee in visit.callees[:_MAX_PARSED]:
            if argument := run.value_before(callee.visits[0], name):
                yield argument
