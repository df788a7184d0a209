"""What a trace leaves out between two visits, and whether that hides a mistake."""

from dataclasses import dataclass, field
from itertools import islice

from remind_core.checks.read.routes import is_direct, route
from remind_core.checks.read.statement_index import Statement
from remind_core.checks.read.trace_steps import Mention
from remind_core.checks.read.visits import Call, Visit

_OMISSIONS_KEPT = 50

Earlier = tuple[Mention | None, ...]
"""The mentions that may be about the visit at which a gap starts."""


@dataclass(slots=True)
class Gap:
    """The visits that a trace leaves out, but for those of calls that it steps over whole."""

    stretches: list[tuple[Call, int, int]] = field(default_factory=list)
    """Ranges of positions in a call, each with a visit that the trace ought to list."""
    lost: Visit | None = None
    """The header of an iteration that is left out whole."""
    fork: Visit | None = None
    """A visit from which the trace plainly goes another way than the code did."""

    @property
    def is_clean(self) -> bool:
        return not self.stretches

    @property
    def hides_mistake(self) -> bool:
        return self.lost is not None or self.fork is not None

    def omitted(self) -> list[Statement]:
        visits = (call.visits[i] for call, start, end in self.stretches for i in range(start, end))
        due = (visit.statement for visit in visits if visit.statement and visit.must_be_listed)
        return list(islice(due, _OMISSIONS_KEPT))

    def add(self, call: Call, start: int, end: int) -> bool:
        """Takes in the positions from `start` up to `end`, and says whether they matter."""
        if start >= end or call.due_before[end] == call.due_before[start]:
            return False
        self.stretches.append((call, start, end))
        if self.lost is None and call.iteration_ends[start] <= end:
            self.lost = _first_header(call, start, end)
        return True


def between(source: Visit, target: Visit, earlier: Earlier) -> Gap:
    """The gap from one visit to a later one."""
    gap = Gap()
    entered = []
    first, last = source, target
    while source.call is not target.call:
        if source.call.level >= target.call.level:
            source = leave(gap, source, earlier)
        else:
            entered.append(target)
            target = target.call.caller or target
    if gap.add(source.call, source.position + 1, target.position) and target.statement:
        note_fork(gap, source, target.statement, earlier)
    for visit in reversed(entered):
        gap.add(visit.call, 0, visit.position)
    if first.call is not last.call and not gap.is_clean and last.statement:
        note_fork_across_calls(gap, first, last.statement, earlier)
    return gap


def leave(gap: Gap, visit: Visit, earlier: Earlier) -> Visit:
    """Adds the rest of a visit's call to the gap, and gives the visit that made the call."""
    call = visit.call
    if gap.add(call, visit.position + 1, len(call.visits)):
        last = call.visits[-1].statement
        only_result = call.due_before[-1] - call.due_before[visit.position + 1] == 1
        if not (only_result and last and last.head.kind in ("return", "raise")):
            note_fork(gap, visit, None, earlier)
    return call.caller or visit


def note_fork(gap: Gap, visit: Visit, target: Statement | None, earlier: Earlier) -> None:
    """Notes a listed visit from which only the way not taken leads straight to the target."""
    source = visit.statement
    mention = next((m for m in earlier if m and m.statement is source), None)
    if gap.fork or not (source and mention) or (target and target.scope is not source.scope):
        return
    if visit.branch is None:
        forks = visit.raised is not None and source.is_guarded and is_direct(source, target, None)
    elif mention.stated_branch is None:
        forks = is_direct(source, target, not visit.branch)
    else:
        forks = route(source.scope, source, target, visit.branch) is None
    if forks:
        gap.fork = visit


def note_fork_across_calls(gap: Gap, visit: Visit, target: Statement, earlier: Earlier) -> None:
    """In a recursion, the branch not taken can pass for a step of another call."""
    if not visit.callees:
        note_fork(gap, visit, target, tuple(m for m in earlier if m and m.stated_branch is None))


def _first_header(call: Call, start: int, end: int) -> Visit | None:
    for position in range(start, end):
        visit = call.visits[position]
        if visit.statement and visit.statement.is_loop and visit.branch is not False:
            return visit
    return None
