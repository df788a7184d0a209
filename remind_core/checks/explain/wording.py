"""Makes findings, and the pieces that their messages share."""

from collections.abc import Iterable, Sequence

from exerscope_core.program import SourceFile
from exerscope_core.source import lines_of
from exerscope_core.syntax.spans import Span
from remind_core.checks.findings import Finding, Kind
from remind_core.checks.read.statement_index import Statement
from remind_core.checks.read.timeline import Timeline

MAX_FINDINGS = 20
"""Of each severity. Those beyond it would teach a reader nothing more."""
_ERRORS = ("infeasible-edge", "wrong-branch", "loop-count", "wrong-value", "wrong-output")
_VALUE_LIMIT = 200
_LINES_SHOWN = 6


def short(text: str, limit: int = _VALUE_LIMIT) -> str:
    """A value on one line, with its middle cut out if it is long."""
    text = text.replace("\n", "\\n")
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[-limit // 2 :]}"


def place(statement: Statement, seen_from: Statement) -> str:
    """`line 4`, with the file's name if that is another file."""
    file = statement.scope.file
    return f"line {statement.line}" + ("" if file is seen_from.scope.file else f" of {file.name}")


def finding_at(
    at: Statement | tuple[SourceFile, int, Span],
    kind: Kind,
    step: int | None,
    message: str,
    *,
    iteration: int | None = None,
    claimed: str | None = None,
    expected: str | None = None,
) -> Finding:
    """On a statement, or on a span of a file's line."""
    file, line, span = (at.scope.file, at.line, at.head.span) if isinstance(at, Statement) else at
    return Finding(
        kind=kind,
        severity="error" if kind in _ERRORS else "warning",
        file=file.name,
        line=line,
        range=span,
        step=step,
        message=message,
        iteration=iteration,
        claimed=claimed,
        expected=expected,
    )


def warning(timeline: Timeline, kind: Kind, message: str, step: int | None = None) -> Finding:
    """For what comes from outside the checks, such as a model's objection to a step.

    The default step is the entry file's last, where the answer comes from. A step that has no
    node in the graph gets the code's first line.
    """
    if step is None:
        in_entry = (i for i, placed in reversed(timeline.steps.items()) if not placed.step.file)
        step = next((index for index in in_entry if timeline.node(index)), None)
    if step is not None and (found := timeline.node(step)):
        scope, node = found
        return finding_at((scope.file, node.line, node.span), kind, step, message)
    entry = timeline.code.program.entry
    numbered = enumerate(lines_of(entry.text), 1)
    line, text = next(((n, text) for n, text in numbered if text.strip()), (1, ""))
    return finding_at((entry, line, Span(line, 0, line, len(text))), kind, None, message)


def omission(omitted: Sequence[Statement], step: int | None) -> Finding:
    first = omitted[0]
    lines = list(dict.fromkeys(s.line for s in omitted if s.scope is first.scope))
    message = f"The trace leaves out `{first.head.text}` on line {first.line}"
    if rest := lines[1:]:
        shown = ", ".join(map(str, rest[:_LINES_SHOWN])) + ", …" * (len(rest) > _LINES_SHOWN)
        message += f", and line{'s' * (len(rest) > 1)} {shown}"
    return finding_at(first, "omitted-steps", step, f"{message}.")


def folded(findings: Iterable[Finding]) -> list[Finding]:
    """Errors, then warnings, each in step order, and none that repeats an earlier one."""
    distinct: dict[tuple[str, str], Finding] = {}
    for finding in findings:
        distinct.setdefault((finding.file, finding.message), finding)
    return [
        finding
        for severity in ("error", "warning")
        for finding in [f for f in distinct.values() if f.severity == severity][:MAX_FINDINGS]
    ]
