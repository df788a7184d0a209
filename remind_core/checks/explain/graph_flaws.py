"""Puts into words what the graph alone shows to be wrong with a trace."""

from exerscope_core.syntax.spans import Span
from remind_core.checks.explain.wording import finding_at, omission
from remind_core.checks.findings import Finding
from remind_core.checks.judge.structure import Jump, Omission
from remind_core.checks.read.routes import route
from remind_core.checks.read.trace_steps import Reading


def graph_findings(reading: Reading, flaws: list[Jump | Omission]) -> list[Finding]:
    """One for each flaw, and one for a step past its file's end."""
    findings = [_jump(f) if isinstance(f, Jump) else omission(f.omitted, f.step) for f in flaws]
    step = None if reading.stray is None else reading.trace.steps[reading.stray]
    if step and (file := reading.code.file(step.file)):
        last = reading.code.line_count(file)
        message = f"The trace goes to line {step.line}, but {file.name} ends on line {last}."
        end = (file, last, Span(last, 0, last, 0))
        findings.append(finding_at(end, "infeasible-edge", reading.stray, message))
    return findings


def _jump(jump: Jump) -> Finding:
    target, source = jump.mention.statement, jump.mention.previous
    while source and source.floats:
        source = source.previous
    message = f"The trace lists `{target.head.text}` on line {target.line}, which no path reaches."
    if source and jump.is_reachable:
        origin = f"`{source.statement.head.text}` on line {source.statement.line}"
        message = f"The trace goes from {origin} to line {target.line}, but no path leads there."
        if source.branch is not None and route(target.scope, source.statement, target):
            message = (
                f"The trace says that {origin} is {source.branch},"
                f" but goes on to line {target.line}, where only {not source.branch} leads."
            )
    return finding_at(target, "infeasible-edge", jump.step, message)
