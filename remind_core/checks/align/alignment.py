"""Finds the visit that each mention of a trace stands for.

A trace may step over calls, leave statements out and list one twice, so a mention can have several
candidates. They are tried depth first, and a trace is wrong only if no choice of them fits. No
state is entered twice and the work has a budget, so the time is linear in trace and run.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from remind_core.checks.align.candidates import Candidate, Candidates, Way, with_its_branch
from remind_core.checks.align.comparison import Mismatch, mismatch
from remind_core.checks.align.gaps import Gap, leave
from remind_core.checks.read.trace_steps import Reading
from remind_core.checks.read.visits import Run, Visit

_BUDGET_BASE = 50_000
_BUDGET_PER_ITEM = 20
_PROBATION = 2
"""Further mentions that must fit, before a second choice is believed over the first."""


@dataclass(slots=True)
class Move(Candidate):
    """A candidate that fits its mention, after the moves that led to it."""

    before: "Move | None" = field(default=None, repr=False)
    second_choice: int | None = None
    """The latest mention so far for which a plainer candidate was passed over."""
    refuted: Visit | None = None
    """A visit whose mention is wrong. Its callees are still followed, as the cause may be there."""

    def then(self, to: Candidate, second_choice: int | None, refuted: Visit | None) -> "Move":
        return Move(to.way, to.at, to.match, to.gap, self, second_choice, refuted)


@dataclass
class Failure:
    """The first mention that fits no visit. One past the last stands for the trace's end."""

    index: int
    last: Move
    way: Way = Way.FLOATS
    visit: Visit | None = None
    mismatch: Mismatch | None = None
    gap: Gap | None = None
    is_ambiguous: bool = False
    """After a skip, other visits fail in the same way."""

    @property
    def rank(self) -> tuple[int, int, int]:
        """The failure with the highest rank is the one reported."""
        chosen = self.last.second_choice
        if chosen is not None and self.index - chosen <= _PROBATION:
            return chosen, -1, self.index
        return self.index, self.way, 0


@dataclass
class Alignment:
    start: int
    moves: list[Move]
    """For the mentions from `start`, as far as they fit. With no failure, the rest are unchecked:
    they lie past the last event, or the budget ran out."""
    tail: Gap | None = None
    """What is left out after the last mention."""
    failure: Failure | None = None

    @property
    def stop(self) -> int:
        return self.start + len(self.moves)


def align(reading: Reading, run: Run) -> Alignment:
    search = _Search(reading, run)
    attempts: list[Alignment] = []
    for start in _starts(reading, run):
        search.failure = None
        if found := search.from_mention(start):
            return found
        if failure := search.failure:
            attempts.append(Alignment(start, _moves_up_to(failure.last), failure=failure))
    best = max(attempts, key=lambda a: len(a.moves), default=Alignment(reading.starts[0], []))
    return replace(best, failure=None) if search.is_exhausted else best


def _starts(reading: Reading, run: Run) -> list[int]:
    """Of the places where the call may begin, those in the function where it did."""
    first, *others = reading.starts
    opening = next((visit.statement for visit in run.visits if visit.statement), None)
    return [first, *(i for i in others if i == 0 or reading.mentions[i].statement is opening)]


def _moves_up_to(last: Move) -> list[Move]:
    moves = []
    while last.before:
        moves.append(last)
        last = last.before
    return moves[::-1]


def _stays_under(visit: Visit, candidate: Candidate) -> bool:
    return candidate.way is not Way.BEYOND and visit.covers(candidate.at)


class _Search:
    def __init__(self, reading: Reading, run: Run) -> None:
        self._reading = reading
        self._mentions = reading.mentions
        self._run = run
        self._candidates = Candidates(reading, run)
        self._budget = _BUDGET_BASE + _BUDGET_PER_ITEM * (len(self._mentions) + len(run.visits))
        self._entered: set[tuple[int, Visit, Visit | None]] = set()
        self._first_skip = next((i for i, m in enumerate(self._mentions) if m.after_skip), None)
        self.failure: Failure | None = None

    @property
    def is_exhausted(self) -> bool:
        return self._candidates.work > self._budget

    def from_mention(self, start: int) -> Alignment | None:
        stack = [iter([Move(Way.ADVANCES, self._run.start)])]
        fallback = None
        while stack and not self.is_exhausted:
            move = next(stack[-1], None)
            index = start + len(stack) - 1
            if move is None:
                stack.pop()
            elif move.way is Way.BEYOND:
                return Alignment(start, _moves_up_to(move)[:-1])
            elif (state := (index, move.at, move.refuted)) not in self._entered:
                self._entered.add(state)
                if index < len(self._mentions):
                    stack.append(self._moves(index, move))
                elif (tail := self._tail(move.at)).hides_mistake or move.refuted:
                    self._note(Failure(index, move, gap=tail))
                elif tail.is_clean or self._first_skip is None:
                    return Alignment(start, _moves_up_to(move), tail)
                elif fallback is None:  # A longer skip may leave nothing out at the end.
                    fallback = Alignment(start, _moves_up_to(move), tail)
        return fallback

    def _moves(self, index: int, last: Move) -> Iterator[Move]:
        after_skip = self._mentions[index].after_skip
        objection: Gap | None = None
        rejected: Candidate | None = None
        has_moved = False
        for candidate in self._candidates.of(index, last.at):
            self._candidates.work += 1
            if candidate.gap and candidate.gap.hides_mistake:
                objection = objection or candidate.gap
            elif last.refuted and not _stays_under(last.refuted, candidate):
                has_moved |= objection is None
            elif fit := self._fitting(index, last, candidate):
                is_second = (has_moved or rejected) and not after_skip
                yield last.then(fit, index if is_second else last.second_choice, last.refuted)
                has_moved = True
            elif candidate.way > Way.REPEATS:
                rejected = rejected or candidate
        if after_skip and not last.refuted:
            self._candidates.rule_out_skip(index, last.at)
        if not (has_moved or rejected):
            self._note(Failure(index, last, gap=objection))
        elif not (has_moved or after_skip) and rejected and rejected.at.callees:
            yield last.then(rejected, last.second_choice, rejected.at)

    def _fitting(self, index: int, last: Move, candidate: Candidate) -> Candidate | None:
        mention, visit = self._mentions[index], candidate.match
        wrong = mismatch(self._run, mention, visit, visit) if visit else None
        if visit is None or wrong is None:
            return candidate
        lists_branch = mention.following and mention.statement.encloses(mention.following.statement)
        folded = with_its_branch(visit) if candidate.at is visit and not lists_branch else None
        if folded and mismatch(self._run, mention, visit, folded.at) is None:
            return folded
        self._note(Failure(index, last, candidate.way, visit, wrong))
        return None

    def _tail(self, visit: Visit) -> Gap:
        gap = Gap()
        while visit.call.caller and not self._reading.ends_open:
            self._candidates.work += 1
            visit = leave(gap, visit, tuple(self._mentions[-1:]))
        return gap

    def _is_cause(self, failure: Failure, refuted: Visit) -> bool:
        """Whether a failure lies in the callees of the refuted visit."""
        culprit = failure.visit or (failure.gap and (failure.gap.fork or failure.gap.lost))
        if culprit:
            return culprit is not refuted and refuted.covers(culprit)
        at = failure.last.at
        if at is refuted or at.statement is None or failure.index == len(self._mentions):
            return False
        return self._mentions[failure.index].statement.scope is at.statement.scope

    def _note(self, failure: Failure) -> None:
        if failure.last.refuted and not self._is_cause(failure, failure.last.refuted):
            return
        best = self.failure
        follows_skip = self._first_skip is not None and failure.index >= self._first_skip
        if best is None or failure.rank > best.rank:
            self.failure = failure
        elif failure.rank == best.rank and follows_skip:
            ours, theirs = (f.mismatch.agreeing if f.mismatch else 0 for f in (failure, best))
            if ours >= theirs:
                failure.is_ambiguous = ours == theirs and failure.visit is not best.visit
                self.failure = failure
