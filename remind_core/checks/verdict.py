"""Checks a trace step by step against an evaluation or a real run."""

import threading
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, replace
from functools import partial

from exerscope_core.program import Program
from exerscope_core.traces.execution import Assumption, Condition, Execution, Limits, Reason
from exerscope_core.traces.trace import Trace
from exerscope_core.traces.values import compare
from remind_core.checks.align.alignment import Alignment, Failure, align
from remind_core.checks.align.candidates import Way
from remind_core.checks.align.claims import Claims
from remind_core.checks.explain.diagnosis import Diagnosis
from remind_core.checks.explain.wording import folded, omission
from remind_core.checks.findings import Finding
from remind_core.checks.judge.conditions import first_in_another_python, first_unsure_turn
from remind_core.checks.judge.dependence import dependence
from remind_core.checks.judge.external_causes import first_doubt
from remind_core.checks.judge.loading import suspects_of
from remind_core.checks.judge.outcome import same_result, wrong_result
from remind_core.checks.judge.structure import structural_findings
from remind_core.checks.read.statement_index import Layout, Statement
from remind_core.checks.read.trace_steps import Reading, read_mentions
from remind_core.checks.read.visits import Run, Visit

_MAX_EVALUATIONS = 5
"""Each after the first has its claims numbered by the alignment of the one before."""
_DEFAULT_LIMITS = Limits()
_ONLY_STARTED = {"branch": None, "raised": None}
_NO_VALUE = "The trace gives no value for this step, which needs the outside world."
_UNSEEN = "The outside world may do more at this step than the evaluation can see."
_OTHER_PYTHON = "From this step on, the project's Python may differ from the one that evaluated."
_UNSURE_TURN = "Which way the code goes at this step rests on something that had to be supposed."


@dataclass(frozen=True)
class Verdict:
    findings: list[Finding]
    """The first provable error, with whatever follows from it left out. Then the warnings."""
    checked_steps: int
    """How many of the trace's steps were compared with the execution."""
    holds_until: int
    """How many leading steps have no error."""
    confirmed: bool
    """There is no error, and the execution reached the trace's answer with nothing supposed."""
    execution: Execution
    checked_values: int = 0
    """How many of the values that those steps state could be compared with the execution's."""

    @property
    def assumptions(self) -> list[Assumption]:
        return self.execution.assumptions


def check(
    program: Program,
    trace: Trace,
    *,
    limits: Limits = _DEFAULT_LIMITS,
    cancel: threading.Event | None = None,
) -> Verdict:
    """Evaluates the call, with the trace's own values for the outside world."""
    from exerscope_core.evaluation.evaluator import evaluate

    layout = Layout(program)
    evaluated = partial(evaluate, program, limits=limits, cancel=cancel)
    verdict = _check(layout, trace, evaluated, cancel)
    error = _error_of(verdict)
    # A trace may go through a set of numbers in any order, as long as its answer is right.
    if error and error.kind != "wrong-output" and layout.makes_sets():
        other = _check(layout, trace, partial(evaluated, any_order=True), cancel)
        is_answer_wrong = same_result(program, trace, verdict.execution) is False
        if _error_of(other) != error and (_error_of(other) or not is_answer_wrong):
            return other
    return verdict


def _check(
    layout: Layout,
    trace: Trace,
    evaluate: Callable[..., Execution],
    cancel: threading.Event | None,
) -> Verdict:
    reading = read_mentions(layout, trace)
    renumbered = Claims(layout, trace, reading)
    for _ in range(_MAX_EVALUATIONS):
        claims, stated = renumbered, renumbered.as_list()
        execution = evaluate(claims=stated)
        case = _Case(layout, trace, reading, execution)
        if execution.status != "undecided" and not case.run.opaque:
            return _fair_verdict(case)
        renumbered = Claims(layout, trace, reading, case.alignment)
        if renumbered.as_list() == stated or (cancel and cancel.is_set()):
            break
    if misplaced := claims.first_misplaced(case.run.visits, case.alignment):
        case = case.cut_at(misplaced, _NO_VALUE)
    return _fair_verdict(case)


def check_against(program: Program, trace: Trace, execution: Execution) -> Verdict:
    """Checks a trace against an execution that the caller has, such as a real run."""
    layout = Layout(program)
    return _fair_verdict(_Case(layout, trace, read_mentions(layout, trace), execution))


def check_structure(program: Program, trace: Trace) -> list[Finding]:
    """Steps that no path of the graph joins, and statements that the trace leaves out."""
    layout = Layout(program)
    return folded(structural_findings(layout, read_mentions(layout, trace)))


def _fair_verdict(case: "_Case") -> Verdict:
    """Holds against the trace only what stays wrong if the evaluation's conditions fail."""
    first = verdict = case.verdict()
    for allow in (_Case.in_another_python, _Case.with_unsure_values):
        if _error_of(verdict) and (allowed := allow(case)):
            case, verdict = allowed, allowed.verdict()
    while _error_of(verdict) and (allowed := case.before_first_doubt()):
        case, verdict = allowed, allowed.verdict()
    return first if _error_of(verdict) == _error_of(first) else verdict


def _error_of(verdict: Verdict) -> Finding | None:
    return next((finding for finding in verdict.findings if finding.severity == "error"), None)


def _cut_at(execution: Execution, visit: Visit, message: str) -> Execution:
    """What holds of an execution that may have parted from the real one at this visit."""
    first = visit.events[0]
    event = execution.events[first]
    events = [*execution.events[:first], event.model_copy(update=_ONLY_STARTED)]
    kept = {(e.file, e.line) for e in events[:-1] if e.assumed}
    return Execution(
        "undecided",
        events,
        reason=Reason(message=message, file=event.file, line=event.line),
        assumptions=[
            a for a in execution.assumptions if a.source == "user" or (a.file, a.line) in kept
        ],
        conditions=execution.conditions,
        engine=execution.engine,
        python=execution.python,
        notes=execution.notes,
        files_read=execution.files_read,
    )


class _Case:
    """One trace beside one execution."""

    def __init__(
        self,
        layout: Layout,
        trace: Trace,
        reading: Reading,
        execution: Execution,
        unsure: Mapping[int, Container[str]] | None = None,
    ) -> None:
        self._layout = layout
        self._trace = trace
        self._execution = execution
        self._as_read = reading
        self._is_ending_unsure = False
        self._agrees = same_result(layout.program, trace, execution)
        # A trace that stops at an exception has that to answer for, not the steps after it.
        if trace.raises and not self._agrees:
            reading = replace(reading, ends_open=True)
        self._reading = reading
        self.run = Run(layout, execution.events, complete=execution.decided and execution.complete)
        self.run.unsure = unsure or {}
        self.alignment: Alignment = align(layout, reading, self.run)

    def cut_at(self, visit: Visit, message: str) -> "_Case":
        return self._with(_cut_at(self._execution, visit, message), self.run.unsure)

    def in_another_python(self) -> "_Case | None":
        visit = first_in_another_python(self._layout, self.run, self._execution.conditions)
        return self.cut_at(visit, _OTHER_PYTHON) if visit else None

    def before_first_doubt(self) -> "_Case | None":
        visit = first_doubt(self._layout, self._reading, self.run, self.alignment)
        return self.cut_at(visit, _UNSEEN) if visit else None

    def with_unsure_values(self) -> "_Case | None":
        """With no word on the values, the decisions and the result that rest on a condition."""
        layout, execution = self._layout, self._execution
        on_loading = [
            condition
            for condition in execution.conditions
            if condition.kind in ("environment", "loading")
            or (condition.kind == "call" and not self._is_visited(condition))
        ]
        if not (on_loading or self.run.opaque):
            return None
        suspects = suspects_of(layout.program, on_loading)
        # Which steps agree with the evaluation is known only once the whole trace is aligned.
        lenient = self._with(execution, dependence(layout, self.run, suspects, {}).unsure)
        pairs = lenient.alignment.paired(self._reading.mentions)
        listed = {self.run.visits[m.match.index]: mention for mention, m in pairs if m.match}
        unsure = dependence(layout, self.run, suspects, listed)
        case = self._with(execution, unsure.unsure)
        if turn := first_unsure_turn(case._reading, case.run, case.alignment, unsure):
            return case.cut_at(turn, _UNSURE_TURN)
        is_about_printing = self._agrees is not False or layout.program.call is None
        is_result_unsure = unsure.result and not self._trace.raises
        case._is_ending_unsure = unsure.printed if is_about_printing else is_result_unsure
        return case

    def _is_visited(self, condition: Condition) -> bool:
        return self._layout.statement(condition.file, condition.line) in self.run.by_statement

    def _with(self, execution: Execution, unsure: Mapping[int, Container[str]]) -> "_Case":
        return _Case(self._layout, self._trace, self._as_read, execution, unsure)

    def verdict(self) -> Verdict:
        unchecked = self._unchecked_findings()
        error = self._first_error(unchecked)
        steps = len(self._trace.steps)
        holds_until = steps
        if error and error.step is not None and error.kind != "wrong-output":
            holds_until = error.step
        warnings = [
            finding
            for finding in (*self._omissions(with_tail=error is None), *unchecked)
            if finding.severity == "warning" and (finding.step or 0) <= holds_until
        ]
        return Verdict(
            findings=folded([error, *warnings] if error else warnings),
            checked_steps=self._checked_steps(holds_until),
            holds_until=holds_until,
            confirmed=bool(self._agrees) and not error and not self._rests_on_trust(),
            execution=self._execution,
            checked_values=self._checked_values(),
        )

    def _checked_values(self) -> int:
        pairs = (
            (claimed, self.run.value(move.match.call.frame, name, move.match.events[-1]))
            for mention, move in self.alignment.paired(self._reading.mentions)
            if move.match and move.match.events and not move.match.assumed
            for name, claimed in mention.values.items()
        )
        return sum(
            real is not None and (claimed == real or compare(claimed, real) is not None)
            for claimed, real in pairs
        )

    def _rests_on_trust(self) -> bool:
        has_unseen = any(move.way is Way.UNSEEN for move in self.alignment.moves)
        return has_unseen or bool(self._execution.assumptions or self._execution.conditions)

    def _first_error(self, unchecked: list[Finding]) -> Finding | None:
        if failure := self.alignment.failure:
            return self._diagnose(failure)
        return (
            next((finding for finding in unchecked if finding.severity == "error"), None)
            or self._reading.stray
            or self._wrong_result()
        )

    def _wrong_result(self) -> Finding | None:
        if self._is_ending_unsure:
            return None
        return wrong_result(self._layout.program, self._trace, self._execution, self._ending())

    def _diagnose(self, failure: Failure) -> Finding:
        diagnosis = Diagnosis(self.run, self._reading.mentions, failure)
        impossible = (
            finding
            for finding in structural_findings(self._layout, self._reading)
            if finding.severity == "error" and finding.step == diagnosis.step
        )
        return diagnosis.of_statement() or next(impossible, None) or diagnosis.of_path()

    def _unchecked_findings(self) -> list[Finding]:
        """Past the last event, the graph is all that there is to go by."""
        mentions, stop = self._reading.mentions, self.alignment.stop
        if self.alignment.failure or stop == len(mentions):
            return []
        findings = structural_findings(self._layout, self._reading)
        return [finding for finding in findings if (finding.step or 0) >= mentions[stop].step]

    def _omissions(self, *, with_tail: bool) -> list[Finding]:
        mentions, alignment = self._reading.mentions, self.alignment
        gaps = [(move.gap, index) for index, move in enumerate(alignment.moves, alignment.start)]
        if with_tail:
            gaps.append((alignment.tail, -1))
        first: dict[Statement, Finding] = {}
        for gap, index in gaps:
            if gap and (omitted := gap.omitted()) and omitted[0] not in first:
                first[omitted[0]] = omission(omitted, mentions[index].step)
        return list(first.values())

    def _ending(self) -> Statement | None:
        """Where the answer comes from: the trace's last step if it raises, else the call's."""
        mentions, calls = self._reading.mentions, self.run.start.callees
        listed = mentions[-1].statement if mentions else None
        if self._trace.raises or not calls or not self.run.complete:
            return listed
        return calls[-1].visits[-1].statement or listed

    def _checked_steps(self, holds_until: int) -> int:
        """The steps up to the first error, or the last event, but for those that prove nothing."""
        mentions, alignment = self._reading.mentions, self.alignment
        first = mentions[alignment.start - 1].step + 1 if alignment.start else 0
        end = min(holds_until + 1, len(self._trace.steps))
        if not alignment.failure and alignment.stop < len(mentions):
            end = min(end, mentions[alignment.stop].step if alignment.moves else 0)
        unproved = {
            mention.step
            for mention, move in alignment.paired(mentions)
            if move.way is Way.UNSEEN
            or (move.match and (move.match.assumed or not move.match.is_finished))
        }
        return sum(
            not step.skip and index not in unproved and self._layout.file(step.file) is not None
            for index, step in enumerate(self._trace.steps[first:end], first)
        )
