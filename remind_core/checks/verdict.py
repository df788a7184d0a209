"""Checks a trace step by step against an evaluation or a real run."""

import threading
from dataclasses import dataclass, replace

from exerscope_core.execution import Assumption, Execution, Limits, Reason
from exerscope_core.program import Program
from exerscope_core.trace import Trace
from exerscope_core.values import compare
from remind_core.checks.alignment import Alignment, Failure, align
from remind_core.checks.candidates import Way
from remind_core.checks.claims import Claims
from remind_core.checks.diagnosis import Diagnosis
from remind_core.checks.doubts import first_doubt
from remind_core.checks.layout import Layout, Statement
from remind_core.checks.mentions import Reading, read_mentions
from remind_core.checks.outcome import same_result, wrong_result
from remind_core.checks.structure import structural_findings
from remind_core.checks.visits import Run, Visit
from remind_core.checks.wording import folded, omission
from remind_core.findings import Finding

_MAX_EVALUATIONS = 5
"""Each after the first has its claims numbered by the alignment of the one before."""
_DEFAULT_LIMITS = Limits()
_ONLY_STARTED = {"branch": None, "raised": None}
_NO_VALUE = "The trace gives no value for this step, which needs the outside world."
_UNSEEN = "The outside world may do more at this step than the sandbox can see."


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
    """Evaluates the call in the sandbox, with the trace's own values for the outside world."""
    from exerscope_core.evaluation import evaluate

    layout = Layout(program)
    reading = read_mentions(layout, trace)
    renumbered = Claims(layout, trace, reading)
    for _ in range(_MAX_EVALUATIONS):
        claims, stated = renumbered, renumbered.as_list()
        execution = evaluate(program, claims=stated, limits=limits, cancel=cancel)
        case = _Case(layout, trace, reading, execution)
        if execution.status != "undecided" and not case.run.opaque:
            return case.verdict()
        renumbered = Claims(layout, trace, reading, case.alignment)
        if renumbered.as_list() == stated or (cancel and cancel.is_set()):
            break
    if misplaced := claims.first_misplaced(case.run.visits, case.alignment):
        execution = _cut_at(execution, misplaced, _NO_VALUE)
        case = _Case(layout, trace, reading, execution)
    verdict = case.verdict()
    while _has_error(verdict) and (doubt := first_doubt(layout, reading, case.run, case.alignment)):
        execution = _cut_at(execution, doubt, _UNSEEN)
        case = _Case(layout, trace, reading, execution)
        verdict = case.verdict()
    return verdict


def check_against(program: Program, trace: Trace, execution: Execution) -> Verdict:
    """Checks a trace against an execution that the caller has, such as a real run."""
    layout = Layout(program)
    return _Case(layout, trace, read_mentions(layout, trace), execution).verdict()


def _has_error(verdict: Verdict) -> bool:
    return any(finding.severity == "error" for finding in verdict.findings)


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
        conditions=[condition for condition in execution.conditions if condition.kind != "call"],
        engine=execution.engine,
        python=execution.python,
        notes=execution.notes,
        files_read=execution.files_read,
    )


class _Case:
    """One trace beside one execution."""

    def __init__(
        self, layout: Layout, trace: Trace, reading: Reading, execution: Execution
    ) -> None:
        self._layout = layout
        self._trace = trace
        self._execution = execution
        self._agrees = same_result(layout.program, trace, execution)
        # A trace that stops at an exception has that to answer for, not the steps after it.
        if trace.raises and not self._agrees:
            reading = replace(reading, ends_open=True)
        self._reading = reading
        self.run = Run(layout, execution.events, complete=execution.decided and execution.complete)
        self.alignment: Alignment = align(layout, reading, self.run)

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
            or wrong_result(self._layout.program, self._trace, self._execution, self._ending())
        )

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
