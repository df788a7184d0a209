"""Pieces that the findings' messages share."""

from collections.abc import Iterable, Sequence

from remind_core.checks.findings import Finding
from remind_core.checks.read.statement_index import Statement

MAX_FINDINGS = 20
"""Of each severity. Those beyond it would teach a reader nothing more."""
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


def omission(omitted: Sequence[Statement], step: int | None) -> Finding:
    first = omitted[0]
    lines = list(dict.fromkeys(s.line for s in omitted if s.scope is first.scope))
    message = f"The trace leaves out `{first.head.text}` on line {first.line}"
    if rest := lines[1:]:
        shown = ", ".join(map(str, rest[:_LINES_SHOWN])) + ", …" * (len(rest) > _LINES_SHOWN)
        message += f", and line{'s' * (len(rest) > 1)} {shown}"
    return first.finding("omitted-steps", step, f"{message}.")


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
