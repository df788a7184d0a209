"""An answer that the evaluation does not bear out, though nothing proves it wrong."""

from exerscope_core.program import Program
from exerscope_core.replies import is_prose
from exerscope_core.traces.execution import Execution
from exerscope_core.traces.trace import Trace
from remind_core.checks.align.endings import same_result
from remind_core.checks.explain.wording import short, warning
from remind_core.checks.findings import Finding, Verdict
from remind_core.checks.read.timeline import Timeline
from remind_core.prediction import Answer


def with_unsettled_answer(program: Program, trace: Trace, verdict: Verdict) -> list[Finding]:
    """The verdict's findings, and a warning if nothing else says that the answers part."""
    execution = verdict.execution
    if verdict.error or not _parts_from(program, trace, execution):
        return verdict.findings
    ours, theirs = Answer.of(execution), Answer.of(trace)
    subject = "the script" if program.call is None else "the call"
    if is_unreadable(program, trace, execution):
        message = (
            f"The answer `{short(trace.output or '')}` cannot be read as the evaluated one: "
            f"{subject} {short(ours.in_words())}. An answer is written as `repr` shows it."
        )
    else:
        message = (
            f"As far as it could be evaluated, {subject} {short(ours.in_words())}, "
            f"but in the trace it {short(theirs.in_words())}."
        )
    finding = warning(Timeline(program, trace), "unsettled-output", message)
    finding.claimed = trace.raises or trace.output or trace.stdout
    finding.expected = execution.raises or execution.output or execution.stdout
    return [finding, *verdict.findings]


def is_unreadable(program: Program, trace: Trace, execution: Execution) -> bool:
    """Whether the trace's answer is a text that cannot be compared with the evaluated value."""
    if trace.output is None or not _parts_from(program, trace, execution):
        return False
    return is_prose(trace.output) or same_result(program, trace, execution) is None


def _parts_from(program: Program, trace: Trace, execution: Execution) -> bool:
    """Whether both have an answer, and the two are not known to be the same."""
    stated = trace.raises or (trace.stdout if program.call is None else trace.output)
    if stated is None or not execution.decided:
        return False
    same = same_result(program, trace, execution)
    return not (Answer.of(execution).agrees_with(Answer.of(trace)) if same is None else same)
