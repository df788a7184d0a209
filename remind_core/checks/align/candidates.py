"""The visits that a mention may stand for, the plainest first."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import accumulate

from remind_core.checks.align.gaps import (
    Earlier,
    Gap,
    between,
    leave,
    note_fork,
    note_fork_across_calls,
)
from remind_core.checks.read.routes import is_direct
from remind_core.checks.read.statement_index import Scope, Statement
from remind_core.checks.read.trace_steps import Mention, Reading
from remind_core.checks.read.visits import Run, Visit

_MAX_OMITTING = 4
"""How many of a mention's candidates may leave statements out, and of how many calls."""
_MAX_FOLDED = 20
"""How many visits a branch may have, if a trace states its effect on the `if` itself."""


class Way(IntEnum):
    """How a mention follows the one before. A higher one is plainer, so a fault in it is surer."""

    UNSEEN = -1
    """It is in a function that outside code may have called, out of the sandbox's sight."""
    FLOATS = 0
    """It is about no visit: see `Mention.floats`."""
    BEYOND = 1
    """It lies past the last event."""
    REPEATS = 2
    """It lists again a statement that is under way, in this call or in a caller."""
    OMITS = 3
    ADVANCES = 4


@dataclass(slots=True)
class Candidate:
    way: Way
    at: Visit
    """How far the run has got."""
    match: Visit | None = None
    """The visit that the mention stands for, if there is one."""
    gap: Gap | None = None


class Candidates:
    def __init__(self, reading: Reading, run: Run) -> None:
        self._code = reading.code
        self._reading = reading
        self._run = run
        self._skips = list(accumulate(int(mention.after_skip) for mention in reading.mentions))
        """How many skips there are up to each mention."""
        self._ceilings: dict[int, int] = {}
        """By that count: the visit from which what follows the next skip is known not to fit."""
        self.work = 0
        """Counts the visits looked at, for the search's budget."""

    def of(self, index: int, at: Visit) -> Iterator[Candidate]:
        """The candidates for the mention with this index, once the run has got to `at`."""
        mention = self._reading.mentions[index]
        if mention.after_skip:
            yield from self._after_skip(index, at)
            return
        earlier = (self._reading.mentions[index - 1] if index else None, mention.previous)
        statement = mention.statement
        # Where a trace lists no headers, the same line twice is more likely two iterations.
        is_headless = statement.loop is not None and self._reading.counts[statement.loop] < 2
        repeats = self._repeats(statement, at, earlier, is_headless)
        is_next = any(
            v.statement is statement for v in self._run.visits[at.index + 1 : at.index + 2]
        )
        if not is_headless and (statement.is_composite or not is_next):
            yield from repeats
        omitting: list[Candidate] = []
        for candidate in self._later(statement, at, earlier, self._ceiling(index)):
            if candidate.way is Way.ADVANCES:
                yield candidate
            else:
                omitting.append(candidate)
        yield from repeats
        if _may_float(mention) and not self._is_branch_not_taken(statement, at):
            yield Candidate(Way.FLOATS, at)
        yield from self._unseen(statement, at)
        yield from sorted(omitting, key=lambda c: len(c.gap.stretches) if c.gap else 0)
        if not self._run.complete and self._may_be_beyond(statement, at, earlier):
            yield Candidate(Way.BEYOND, at)

    def _is_branch_not_taken(self, statement: Statement, at: Visit) -> bool:
        """Whether a lambda's line is listed right after the decision that kept it from running."""
        visits = self._run.by_statement.get(statement)
        if not statement.names.escapes or (visits and visits[0] <= at.index + 1):
            return False
        visit = next((v for v in at.with_callers() if v.scope is statement.scope), None)
        if visit is None or visit.statement is None or visit.branch is None or visit.is_opaque:
            return False
        return is_direct(visit.statement, statement, not visit.branch)

    def _unseen(self, statement: Statement, at: Visit) -> Iterator[Candidate]:
        """Outside code may have called the statement's function, if an opaque visit is near."""
        if not self._run.opaque:
            return
        near = self._run.near(at)
        self.work += len(near)
        scope = statement.scope
        if any(visit.scope is scope for visit in near):
            return
        if any(visit.is_opaque and not _enters(visit, scope) for visit in near):
            yield Candidate(Way.UNSEEN, at)

    def _repeats(
        self, statement: Statement, at: Visit, earlier: Earlier, is_headless: bool
    ) -> Iterator[Candidate]:
        if at.statement is statement:
            is_simple = not (statement.is_composite or at.callees)
            if not (is_headless and is_simple and is_direct(statement, statement, None)):
                yield Candidate(Way.REPEATS, at, at)
        gap, visit = Gap(), at
        while visit.call.caller and gap.is_clean and statement in self._run.callers:
            self.work += 1
            suspends = visit.statement and visit.statement.suspends
            visit = visit.call.caller if suspends else leave(gap, visit, earlier)
            if visit.statement is statement and gap.is_clean:
                yield Candidate(Way.REPEATS, at, visit)

    def _later(
        self, statement: Statement, at: Visit, earlier: Earlier, ceiling: int
    ) -> Iterator[Candidate]:
        seen: set[Visit] = set()
        omitting = 0
        for visit in self._in_later_calls(statement, at):
            if visit.index > ceiling or omitting == _MAX_OMITTING:
                break
            seen.add(visit)
            candidate = _advance(at, visit, earlier)
            omitting += candidate.way is Way.OMITS
            yield candidate
        # That search may have ended inside callees, short of the calls that are under way.
        gap, visit = Gap(), at
        while visit.call.caller and not gap.hides_mistake and len(gap.stretches) < _MAX_OMITTING:
            self.work += 1
            if visit.statement is statement and not gap.is_clean:
                unwound = Gap(list(gap.stretches))
                note_fork_across_calls(unwound, at, statement, earlier)
                yield Candidate(Way.OMITS, at, visit, unwound)
            later = visit.call.next_visit(statement, visit.position)
            if later and later not in seen and later.index <= ceiling:
                yield _advance(at, later, earlier)
            visit = leave(gap, visit, earlier)

    def _in_later_calls(self, statement: Statement, at: Visit) -> Iterator[Visit]:
        """The statement's next visit, and its first in each call that follows that one's."""
        indexes = self._run.by_statement.get(statement, [])
        found = bisect_right(indexes, at.index)
        while found < len(indexes):
            visit = self._run.visits[indexes[found]]
            yield visit
            found = bisect_right(indexes, visit.call.last_index)

    def _after_skip(self, index: int, at: Visit) -> Iterator[Candidate]:
        """The earliest first, which leaves the most room for the rest of the trace."""
        mention = self._reading.mentions[index]
        statement, visits = mention.statement, self._run.visits
        if at.statement is statement:
            yield Candidate(Way.REPEATS, at, at)
        call = at.call
        while call.caller and statement in self._run.callers:
            self.work += 1
            if call.caller.statement is statement:
                yield Candidate(Way.REPEATS, visits[call.last_index], call.caller)
            call = call.caller.call
        indexes = self._run.by_statement.get(statement, [])
        for found in range(bisect_right(indexes, at.index), len(indexes)):
            if indexes[found] > self._ceiling(index):
                break
            yield Candidate(Way.ADVANCES, visits[indexes[found]], visits[indexes[found]])
        yield from self._between_items(statement, at, self._ceiling(index))
        if _may_float(mention):
            yield Candidate(Way.FLOATS, at)
        if self._run.opaque and self._run.opaque[-1].index >= at.index:
            yield from self._unseen_after_skip(statement, at)
        if not (self._run.complete or (indexes and self._code.is_unique(statement))):
            yield Candidate(Way.BEYOND, at)

    def _between_items(self, statement: Statement, at: Visit, ceiling: int) -> Iterator[Candidate]:
        """A skip may end where a generator hands an item to a statement that is listed again."""
        for visit in self._yields.get(statement, ()):
            self.work += 1
            if at.index < visit.index <= ceiling:
                yield Candidate(Way.REPEATS, visit, visit.call.caller)

    @cached_property
    def _yields(self) -> dict[Statement | None, list[Visit]]:
        """By statement: the visits in which a generator that it runs is suspended."""
        found = defaultdict(list)
        for visit in self._run.visits:
            if visit.statement and visit.statement.suspends and visit.call.caller:
                found[visit.call.caller.statement].append(visit)
        return found

    def _unseen_after_skip(self, statement: Statement, at: Visit) -> Iterator[Candidate]:
        for visit in self._run.opaque:
            self.work += 1
            if visit.index >= at.index:
                yield from self._unseen(statement, visit)

    def _ceiling(self, index: int) -> int:
        return self._ceilings.get(self._skips[index], len(self._run.visits))

    def rule_out_skip(self, index: int, at: Visit) -> None:
        """A skip that leads nowhere from one visit leads nowhere from a later one."""
        before = self._skips[index] - 1
        self._ceilings[before] = min(self._ceilings.get(before, at.index), at.index)

    def _may_be_beyond(self, statement: Statement, at: Visit, earlier: Earlier) -> bool:
        if self._code.runs_once(statement.scope) and any(self._in_later_calls(statement, at)):
            return False
        gap, visit = Gap(), at
        while not visit.call.is_open:
            visit = leave(gap, visit, earlier)
        if visit.call.next_visit(statement, visit.position):
            return False
        if gap.add(visit.call, visit.position + 1, len(visit.call.visits)):
            note_fork(gap, visit, statement, earlier)
        return not gap.hides_mistake


def with_its_branch(visit: Visit) -> Candidate | None:
    """An `if` and the branch that it took as one step, which some models write."""
    if visit.statement is None or visit.statement.head.kind != "if":
        return None
    at = visit
    for later in visit.next_in_call(_MAX_FOLDED):
        if later.statement and not visit.statement.encloses(later.statement):
            break
        at = later
    gap = Gap()
    if not gap.add(visit.call, visit.position + 1, at.position + 1) or gap.hides_mistake:
        return None
    return Candidate(Way.OMITS, at, visit, gap)


def _advance(at: Visit, visit: Visit, earlier: Earlier) -> Candidate:
    gap = between(at, visit, earlier)
    if gap.is_clean:
        return Candidate(Way.ADVANCES, visit, visit)
    return Candidate(Way.OMITS, visit, visit, gap)


def _enters(visit: Visit, scope: Scope) -> bool:
    return any(callee.visits[0].scope is scope for callee in visit.callees)


def _may_float(mention: Mention) -> bool:
    """A step that gives the statement's own variable a value describes the statement itself."""
    if not mention.floats:
        return False
    names = mention.statement.names
    is_own = (names.bound - names.captured - names.private).intersection(mention.values)
    return mention.statement.head.kind == "with" or not is_own
