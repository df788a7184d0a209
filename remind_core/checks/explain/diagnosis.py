"""Puts the point where an alignment fails into words: the root cause, as one finding."""

from itertools import chain, islice

from remind_core.checks.align.alignment import Failure
from remind_core.checks.align.comparison import Mismatch, mismatch
from remind_core.checks.explain.wording import finding_at, place, short
from remind_core.checks.findings import Finding, Kind
from remind_core.checks.read.routes import route
from remind_core.checks.read.statement_index import Statement
from remind_core.checks.read.trace_steps import Mention
from remind_core.checks.read.visits import Run, Visit

_LOOK_AHEAD = 200
"""Visits that are searched for the decision at which the trace went another way."""
_OPERANDS_SHOWN = 4
_OPERAND_LIMIT = 60


class Diagnosis:
    def __init__(self, run: Run, mentions: list[Mention], failure: Failure) -> None:
        self._run = run
        self._failure = failure
        self._mention = mentions[failure.index] if failure.index < len(mentions) else None
        self._previous = mentions[failure.index - 1] if failure.last.before else None
        self._culprit = self._mention or mentions[-1]
        self.step = self._culprit.step

    def of_statement(self) -> Finding | None:
        """The finding, if the trace is at the right statement and says something wrong of it."""
        failure, mention = self._failure, self._mention
        if out_of_order := self._out_of_order():
            return out_of_order
        if not (mention and failure.visit and failure.mismatch):
            return None
        visit, wrong, statement = failure.visit, failure.mismatch, mention.statement
        if wrong.name is None:
            return self._wrong_way(visit, statement)
        if failure.is_ambiguous:
            message = (
                f"The trace has `{wrong.name}` = {short(wrong.claimed)} after"
                f" `{statement.head.text}`, but no run of it after the skip gives that."
            )
            return finding_at(statement, "wrong-value", self.step, message, claimed=wrong.claimed)
        if visit.raised and wrong.name in statement.names.bound:
            return self._wrong_way(visit, statement)
        if statement.is_loop and (miscount := self._miscount(visit, mention, wrong)):
            return miscount
        message = (
            f"`{wrong.name}` is {short(wrong.expected)} after `{statement.head.text}`"
            f"{self._context(visit, statement)}, but the trace has {short(wrong.claimed)}."
        )
        return self._finding("wrong-value", visit, statement, message, wrong)

    def of_path(self) -> Finding:
        """The finding, if the trace goes where the code did not."""
        gap = self._failure.gap
        source = self._source()
        if handler := self._unraised(source):
            return handler
        fork = (gap and gap.fork) or self._find_fork(source) or (gap and gap.lost)
        if fork and fork.statement:
            return self._wrong_way(fork, fork.statement)
        return self._elsewhere(source)

    def _out_of_order(self) -> Finding | None:
        """The step before jumped ahead, past the statement that the trace lists now."""
        early, gap = self._previous, self._failure.last.gap
        if not (self._mention and early and gap and self._mention.statement in gap.omitted()):
            return None
        due = gap.omitted()[0]
        message = (
            f"The trace goes to `{early.statement.head.text}` on line {early.statement.line},"
            f" but `{due.head.text}` on {place(due, early.statement)} runs at that point."
        )
        return finding_at(early.statement, "infeasible-edge", early.step, message)

    def _miscount(self, visit: Visit, mention: Mention, wrong: Mismatch) -> Finding | None:
        """A header with the values of an iteration other than the one that is due."""
        statement = mention.statement
        if wrong.name not in statement.names.bound:
            return None
        if visit.branch is False:
            return self._wrong_way(visit, statement)
        later = visit.call.next_visit(statement, visit.position)
        if not later or later.branch is False or mismatch(self._run, mention, later, later):
            return None
        message = (
            f"Iteration {visit.iteration} of `{statement.head.text}` has {wrong.name} ="
            f" {short(wrong.expected)}, but the trace leaves it out and goes on with"
            f" {short(wrong.claimed)}."
        )
        return self._finding("loop-count", visit, statement, message, wrong)

    def _source(self) -> Visit:
        """The visit under way in the function that the trace's next step is in."""
        at = self._failure.last.at
        if self._mention is None:
            return at
        scope = self._mention.statement.scope
        later = islice(self._run.visits, at.index + 1, at.index + _LOOK_AHEAD)
        return next((v for v in chain(at.with_callers(), later) if v.scope is scope), at)

    def _unraised(self, visit: Visit) -> Finding | None:
        source, target = visit.statement, self._mention and self._mention.statement
        if not (source and target and source.scope is target.scope) or visit.raised:
            return None
        if route(source.scope, source, target, raising=False) or not source.is_guarded:
            return None
        if not route(source.scope, source, target) or self._find_fork(visit):
            return None
        message = (
            f"`{source.head.text}` raises no exception here{self._context(visit, source)},"
            f" but the trace goes to the handler on line {target.line}."
        )
        return self._finding("wrong-branch", visit, source, message)

    def _find_fork(self, start: Visit) -> Visit | None:
        """The first decision whose other outcome leads more directly to the trace's next step."""
        target = self._mention.statement if self._mention else None
        for visit in start.call.visits[start.position : start.position + _LOOK_AHEAD]:
            if not (source := visit.statement):
                continue
            goal = target if target and target.scope is source.scope else None
            if visit.branch is not None and not self._is_stated(visit):
                taken = route(source.scope, source, goal, visit.branch, raising=False)
                other = route(source.scope, source, goal, not visit.branch, raising=False)
                if other and (taken is None or other.length < taken.length):
                    return visit
            elif visit.raised and source.head.kind != "raise":
                return visit
        return None

    def _is_stated(self, visit: Visit) -> bool:
        listed = self._previous and self._failure.last.match is visit
        return bool(listed and self._previous and self._previous.branch is not None)

    def _wrong_way(self, visit: Visit, statement: Statement) -> Finding:
        text, taken = statement.head.text, visit.branch
        here = f"here{self._context(visit, statement)}"
        if taken is None:
            message = f"`{text}` raises {visit.raised} {here}, but the trace goes on past it."
            return self._finding("wrong-branch", visit, statement, message)
        outcome = Mismatch(None, str(not taken), str(taken))
        if statement.is_loop:
            message = _miscounted_loop(visit, statement, here)
            return self._finding("loop-count", visit, statement, message, outcome)
        verb = "skips" if taken else "enters"
        message = f"`{text}` is {taken} {here}, but the trace {verb} the branch."
        if statement.head.kind == "case":
            verdict = "matches" if taken else "does not match"
            message = f"`{text}` {verdict} {here}, but the trace {verb} it."
        elif statement.head.kind == "assert":
            message = f"`{text}` {'holds' if taken else 'fails'} {here}, unlike in the trace."
        return self._finding("wrong-branch", visit, statement, message, outcome)

    def _elsewhere(self, visit: Visit) -> Finding:
        target, start = self._culprit.statement, self._failure.last.at.index + 1
        later = self._run.visits[start : start + _LOOK_AHEAD]
        due = next((v.statement for v in later if v.must_be_listed), None)
        reality = f"{place(due, target)} runs next" if due else "nothing more runs"
        message = f"The trace goes to `{target.head.text}` on line {target.line}, but {reality}."
        source = visit.statement
        if source and source.head.kind in ("match", "case"):
            return self._finding("wrong-branch", visit, source, message)
        return finding_at(target, "infeasible-edge", self.step, message, iteration=visit.iteration)

    def _context(self, visit: Visit, statement: Statement) -> str:
        """` (num = -33, iteration 3)`: what the statement read, and when."""
        read = dict.fromkeys(statement.names.read)
        known = (
            f"{name} = {short(text, _OPERAND_LIMIT)}"
            for name in read
            if name not in statement.names.private
            and (text := self._run.value_before(visit, name))
            and not text.startswith("<")
        )
        facts = list(islice(known, _OPERANDS_SHOWN))
        if visit.iteration:
            facts.append(f"iteration {visit.iteration}")
        return f" ({', '.join(facts)})" if facts else ""

    def _finding(
        self,
        kind: Kind,
        visit: Visit,
        statement: Statement,
        message: str,
        wrong: Mismatch | None = None,
    ) -> Finding:
        is_listed = self._failure.last.match is visit and not self._failure.mismatch
        return finding_at(
            statement,
            kind,
            self._previous.step if self._previous and is_listed else self.step,
            message,
            iteration=visit.iteration,
            claimed=wrong.claimed if wrong else None,
            expected=wrong.expected if wrong else None,
        )


def _miscounted_loop(visit: Visit, statement: Statement, here: str) -> str:
    text, number = statement.head.text, visit.iteration or 1
    if statement.head.kind == "while":
        deed = "leaves that iteration out" if visit.branch else "runs the loop's body"
        return f"`{text}` is {visit.branch} {here}, but the trace {deed}."
    if visit.branch:
        return f"`{text}` has another item {here}, but the trace leaves that iteration out."
    done = f"{number - 1} iteration{'s' * (number != 2)}"
    return f"`{text}` has no more items after {done}, but the trace runs another."
