"""The verdict on an aligned trace: its first error, its warnings, and how much was checked."""

from exerscope_core.syntax.spans import Span
from exerscope_core.traces.values import compare
from remind_core.checks.align.candidates import Way
from remind_core.checks.align.case import Case
from remind_core.checks.explain.diagnosis import Diagnosis
from remind_core.checks.explain.graph_flaws import graph_findings
from remind_core.checks.explain.wording import finding_at, folded, omission, short
from remind_core.checks.findings import Finding, Verdict, first_error
from remind_core.checks.judge.errors import ends_wrongly, flaws_past_the_events
from remind_core.checks.judge.structure import graph_flaws
from remind_core.checks.read.statement_index import Statement


def verdict_on(case: Case) -> Verdict:
    execution = case.execution
    by_graph = graph_findings(case.reading, flaws_past_the_events(case))
    error = _misalignment(case) or first_error(by_graph) or _wrong_ending(case)
    holds_until = len(case.trace.steps)
    if error and error.step is not None and error.kind != "wrong-output":
        holds_until = error.step
    warnings = [
        finding
        for finding in (*_omissions(case, with_tail=error is None), *by_graph)
        if finding.severity == "warning" and (finding.step or 0) <= holds_until
    ]
    has_unseen = any(move.way is Way.UNSEEN for move in case.alignment.moves)
    rests_on_trust = has_unseen or execution.assumptions or execution.conditions
    return Verdict(
        findings=folded([error, *warnings] if error else warnings),
        checked_steps=_checked_steps(case, holds_until),
        holds_until=holds_until,
        confirmed=bool(case.agrees) and not error and not rests_on_trust,
        execution=execution,
        checked_values=_checked_values(case),
    )


def _misalignment(case: Case) -> Finding | None:
    if (failure := case.alignment.failure) is None:
        return None
    diagnosis = Diagnosis(case.run, case.reading.mentions, failure)
    if finding := diagnosis.of_statement():
        return finding
    by_graph = graph_findings(case.reading, graph_flaws(case.reading))
    return first_error(f for f in by_graph if f.step == diagnosis.step) or diagnosis.of_path()


def _wrong_ending(case: Case) -> Finding | None:
    if not ends_wrongly(case):
        return None
    trace, execution, is_script = case.trace, case.execution, case.code.program.call is None
    subject = "The script" if is_script else "The call"
    if case.agrees is False and (not is_script or trace.raises or execution.raises):
        claimed, expected = trace.raises or trace.output, execution.raises or execution.output
        reality = _ending(execution.output, execution.raises)
        message = f"{subject} {reality}, but in the trace it {_ending(trace.output, trace.raises)}."
    else:
        claimed, expected = trace.stdout, execution.stdout
        message = (
            f"{subject} prints {short(repr(expected))}, but the trace has {short(repr(claimed))}."
        )
    at = _last_statement(case) or (case.code.program.entry, 1, Span(1, 0, 1, 0))
    step = len(trace.steps) - 1 if trace.steps else None
    return finding_at(at, "wrong-output", step, message, claimed=claimed, expected=expected)


def _ending(output: str | None, raises: str | None) -> str:
    if raises:
        return f"raises {short(raises)}"
    return f"returns {short(output)}" if output else "ends normally"


def _last_statement(case: Case) -> Statement | None:
    """Where the answer comes from: the trace's last step if it raises, else the call's."""
    mentions, calls = case.reading.mentions, case.run.start.callees
    listed = mentions[-1].statement if mentions else None
    if case.trace.raises or not calls or not case.run.complete:
        return listed
    return calls[-1].visits[-1].statement or listed


def _omissions(case: Case, *, with_tail: bool) -> list[Finding]:
    gaps = [(move.gap, mention) for mention, move in case.pairs]
    if with_tail:
        gaps += [(case.alignment.tail, last) for last in case.reading.mentions[-1:]]
    first: dict[Statement, Finding] = {}
    for gap, mention in gaps:
        if gap and (omitted := gap.omitted()) and omitted[0] not in first:
            first[omitted[0]] = omission(omitted, mention.step)
    return list(first.values())


def _checked_steps(case: Case, holds_until: int) -> int:
    """The steps up to the first error, or the last event, but for those that prove nothing."""
    mentions, alignment = case.reading.mentions, case.alignment
    first = mentions[alignment.start - 1].step + 1 if alignment.start else 0
    end = min(holds_until + 1, len(case.trace.steps))
    if not alignment.failure and alignment.stop < len(mentions):
        end = min(end, mentions[alignment.stop].step if alignment.moves else 0)
    unproved = {mention.step for mention, move in case.pairs if move.way is Way.UNSEEN}
    unproved |= {m.step for m, v in case.matches.items() if v.assumed or not v.is_finished}
    return sum(
        not step.skip and index not in unproved and case.code.file(step.file) is not None
        for index, step in enumerate(case.trace.steps[first:end], first)
    )


def _checked_values(case: Case) -> int:
    pairs = (
        (claimed, case.run.value(visit.call.frame, name, visit.events[-1]))
        for mention, visit in case.matches.items()
        if visit.events and not visit.assumed
        for name, claimed in mention.values.items()
    )
    return sum(
        real is not None and (claimed == real or compare(claimed, real) is not None)
        for claimed, real in pairs
    )
