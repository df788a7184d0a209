"""Runs both kinds of check on a trace, and prints counts as a table."""

from collections import Counter, defaultdict

from exerscope_core.traces.trace_format import read_trace
from remind_core.checks.verdict import check, check_structure

MODES = ("evaluated", "structure only")


def first_errors(program, data):
    """The first error in each mode, or None, and the verdict of the evaluated check."""
    trace = read_trace(data)
    verdict = check(program, trace)
    errors = [
        next((finding for finding in findings if finding.severity == "error"), None)
        for findings in (verdict.findings, check_structure(program, trace))
    ]
    return errors, verdict


class Tally:
    """For each row: how many traces there were, how many got an error, and where."""

    def __init__(self, title):
        self.title = title
        self.rows = defaultdict(Counter)

    def add(self, row, errors, line=None):
        counts = self.rows[row]
        counts["traces"] += 1
        counts["with a line"] += line is not None
        for mode, error in zip(MODES, errors, strict=True):
            counts[mode] += error is not None
            counts[mode, "on the line"] += error is not None and error.line == line

    def print(self):
        print(f"\n{self.title}\n{'':34}{'traces':>7}", *(f"{mode:>32}" for mode in MODES))
        print(f"{'':41}", *[f"{'error':>16}{'on the line':>16}"] * 2)
        for row, counts in sorted(self.rows.items()):
            cells = (
                _share(counts[mode], counts["traces"])
                + _share(counts[mode, "on the line"], counts["with a line"])
                for mode in MODES
            )
            print(f"{row:34}{counts['traces']:>7}", *cells, flush=True)


def _share(count, total):
    return f"{f'{count} ({count / total:.1%})' if total else '-':>16}"
