"""Where the outside world, and not a mistake, may be why a trace and an evaluation differ.

The sandbox takes a call that it cannot make to return, to change nothing and to run none of the
program's code, unless it is told otherwise. A difference proves nothing if the trace can be read as
saying that one such call did more.
"""

from collections.abc import Iterator

from exerscope_core.cfg.graph import ENTRY
from remind_core.checks.align.alignment import Alignment
from remind_core.checks.align.candidates import Way
from remind_core.checks.align.comparison import differing_value
from remind_core.checks.read.routes import route
from remind_core.checks.read.statement_index import Layout
from remind_core.checks.read.trace_steps import Mention, Reading
from remind_core.checks.read.visits import Run, Visit, is_immutable


def first_doubt(layout: Layout, reading: Reading, run: Run, alignment: Alignment) -> Visit | None:
    """The earliest visit from which the evaluation cannot be held against the trace."""
    if not run.opaque:
        return None
    doubts = _Doubts(layout, reading, run, alignment)
    visits = (visit for visit in doubts.visits() if visit.is_finished or visit.callees)
    return min(visits, key=lambda visit: visit.index, default=None)


class _Doubts:
    def __init__(self, layout: Layout, reading: Reading, run: Run, alignment: Alignment) -> None:
        self._layout = layout
        self._reading = reading
        self._run = run
        self._alignment = alignment
        self._failure = failure = alignment.failure
        self._listed: dict[Visit, Mention] = {
            move.match: mention
            for mention, move in alignment.paired(reading.mentions)
            if move.match
        }
        self._at = failure.last.at if failure else run.visits[-1]
        self._end = self._at.index
        self._target = None
        if failure and failure.index < len(reading.mentions):
            self._target = reading.mentions[failure.index]
        if failure and failure.visit and self._target:
            self._listed[failure.visit] = self._target
            self._end = max(self._end, failure.visit.index)
        self._listed_calls = {visit.call for visit in self._listed}
        self._states_values = any(mention.values for mention in reading.mentions)
        self._opaque = [visit for visit in run.opaque if visit.index <= self._end]

    def visits(self) -> Iterator[Visit]:
        if self._opaque and self._layout.effects.may_be_called_back:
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
        """It is in a callee that the trace does not list, under a step that it does list."""
        is_under_a_step = any(caller in self._listed for caller in visit.with_callers())
        return is_under_a_step and visit.call not in self._listed_calls

    def _may_have_raised(self, visit: Visit) -> bool:
        """The code is ready for an exception, and the trace does not show that there was none."""
        mention = self._listed.get(visit)
        if not _is_guarded(visit):
            return False
        if visit.raised:
            return False
        if mention is None:
            return not self._is_stepped_over(visit)
        later = visit.call.visits[visit.position + 1 : visit.position + 4]
        due = next((v for v in later if v.statement and not v.statement.is_quiet), None)
        is_left_out = due is not None and due.index < self._end and due not in self._listed
        return mention.before_skip or is_left_out

    def _with_unseen_effects(self) -> Iterator[Visit]:
        for mention, move in self._alignment.paired(self._reading.mentions):
            function = mention.statement.scope.cfg.nodes[ENTRY].syntax
            if move.way is Way.UNSEEN and self._layout.effects.of_function(function):
                yield move.at
                return

    def _swallowed(self) -> Iterator[Visit]:
        """A context manager from outside may suppress any exception."""
        for visit in self._run.visits[self._run.opaque[0].index : self._end + 1]:
            if visit.raised and not visit.assumed and visit.statement and visit.statement.context:
                yield visit

    def _at_the_parting(self) -> Iterator[Visit]:
        """The trace goes another way than the evaluation, or ends otherwise."""
        at, target = self._at, self._target
        if self._failure is None and not self._reading.raises and not at.raised:
            return
        following = self._run.visits[at.index + 1 : at.index + 2]
        gap = self._failure and self._failure.gap
        for visit in (*at.with_callers(), *following, *([gap.fork, gap.lost] if gap else [])):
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
            calls_itself and not self._layout.runs_once(target.statement.scope)
        )


def _is_guarded(visit: Visit) -> bool:
    return any(v.statement and v.statement.is_guarded for v in visit.with_callers())
