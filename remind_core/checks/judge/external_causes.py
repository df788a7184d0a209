"""Where the outside world, and not a mistake, may be why a trace and an evaluation differ.

The sandbox takes a call that it cannot make to return, to change nothing and to run none of the
program's code, unless it is told otherwise. A difference proves nothing if the trace can be read as
saying that one such call did more.
"""

from collections.abc import Iterator

from remind_core.checks.align.candidates import Way
from remind_core.checks.align.case import Case
from remind_core.checks.align.comparison import differing_value
from remind_core.checks.read.routes import route
from remind_core.checks.read.visits import Visit, is_immutable


def first_external_cause(case: Case) -> Visit | None:
    """The earliest visit from which the evaluation cannot be held against the trace."""
    if not case.run.opaque:
        return None
    visits = (visit for visit in _Causes(case).visits() if visit.is_finished or visit.callees)
    return min(visits, key=lambda visit: visit.index, default=None)


class _Causes:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._code = case.code
        self._run = run = case.run
        self._failure = failure = case.alignment.failure
        self._listed = {visit: mention for mention, visit in case.matches.items()}
        self._at = failure.last.at if failure else run.visits[-1]
        self._end = self._at.index
        self._target = None
        if failure and failure.index < len(case.reading.mentions):
            self._target = case.reading.mentions[failure.index]
        if failure and failure.visit and self._target:
            self._listed[failure.visit] = self._target
            self._end = max(self._end, failure.visit.index)
        self._listed_calls = {visit.call for visit in self._listed}
        self._states_values = any(mention.values for mention in case.reading.mentions)
        self._opaque = [visit for visit in run.opaque if visit.index <= self._end]

    def visits(self) -> Iterator[Visit]:
        if self._opaque and self._code.effects.may_be_called_back:
            yield self._opaque[0]
        yield from filter(self._may_have_changed_more, self._opaque)
        yield from filter(self._may_have_raised, self._opaque)
        yield from self._with_unseen_effects()
        yield from self._swallowed()
        if not (self._failure and self._failure.mismatch and self._failure.way > Way.REPEATS):
            yield from self._at_the_parting()

    def _may_have_changed_more(self, visit: Visit) -> bool:
        mention = self._listed.get(visit)
        if mention and mention.values:
            wrong = differing_value(self._run, mention, visit, visit)
            is_worked_out = not (visit.assumed or visit.callees)  # As from the user's own value.
            return bool(
                wrong and not (is_worked_out and wrong.name in mention.statement.names.bound)
            )
        if (mention and self._states_values) or self._is_stepped_over(visit):
            return False
        names = visit.statement and visit.statement.names
        if not (names and names.has_calls and names.bound):
            return False
        texts = filter(None, (self._run.value_before(visit, name) for name in names.read))
        return not all(map(is_immutable, texts))

    def _is_stepped_over(self, visit: Visit) -> bool:
        """Whether it is in a callee that the trace does not list, under a step that it does."""
        is_under_a_step = any(caller in self._listed for caller in visit.with_callers())
        return is_under_a_step and visit.call not in self._listed_calls

    def _may_have_raised(self, visit: Visit) -> bool:
        """The code is ready for an exception, and the trace does not show that there was none."""
        mention = self._listed.get(visit)
        if visit.raised or not _is_guarded(visit):
            return False
        if mention is None:
            return not self._is_stepped_over(visit)
        due = next((v for v in visit.next_in_call(3) if v.must_be_listed), None)
        is_left_out = due is not None and due.index < self._end and due not in self._listed
        return mention.before_skip or is_left_out

    def _with_unseen_effects(self) -> Iterator[Visit]:
        for mention, move in self._case.pairs:
            function = mention.statement.scope.syntax
            if move.way is Way.UNSEEN and self._code.effects.of_function(function):
                yield move.at
                return

    def _swallowed(self) -> Iterator[Visit]:
        """A context manager from outside may suppress any exception."""
        for visit in self._run.visits[self._run.opaque[0].index : self._end + 1]:
            if visit.raised and not visit.assumed and visit.statement and visit.statement.context:
                yield visit

    def _at_the_parting(self) -> Iterator[Visit]:
        """Opaque visits that may be why the trace goes another way, or ends otherwise."""
        at, target = self._at, self._target
        if self._failure is None and not self._case.trace.raises and not at.raised:
            return
        gap = self._failure and self._failure.gap
        for visit in (*self._run.near(at), *([gap.fork, gap.lost] if gap else [])):
            if visit and visit.is_opaque and self._may_lead_elsewhere(visit):
                yield visit
        source = at.statement
        needs_exception = target is None or not (
            source
            and source.scope is target.statement.scope
            and route(source.scope, source, target.statement, raising=False)
        )
        if needs_exception:
            yield from [visit for visit in self._opaque if _is_guarded(visit)][-1:]

    def _may_lead_elsewhere(self, visit: Visit) -> bool:
        statement, target = visit.statement, self._target
        if visit.branch is not None and not (visit.assumed or visit.callees):
            return False  # A condition that was worked out from values which the trace gave.
        if statement is None or target is None or visit.callees or _is_guarded(visit):
            return True
        calls_itself = target.statement.opens_scope and statement.names.has_calls
        is_read_from_the_trace = visit.assumed and (statement.is_decision or bool(visit.raised))
        return is_read_from_the_trace or (
            calls_itself and not self._code.runs_once(target.statement.scope)
        )


def _is_guarded(visit: Visit) -> bool:
    return any(v.statement and v.statement.is_guarded for v in visit.with_callers())
