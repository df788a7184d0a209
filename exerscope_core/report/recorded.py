"""Whether a real run bears out the output that a data set records."""

from dataclasses import dataclass
from typing import Literal

from exerscope_core.datasets.grading.verdicts import is_recorded
from exerscope_core.datasets.records import Case
from exerscope_core.traces.execution import Execution
from exerscope_core.traces.values import compare, parse_value

_ENVIRONMENT_ERRORS = ("ImportError", "ModuleNotFoundError", "FileNotFoundError", "PermissionError")


@dataclass(frozen=True)
class RunCheck:
    verdict: Literal["agrees", "contradicts", "unclear", "unfinished"]
    """`unclear`: the texts do not settle it, as with an object's address."""
    actual: str
    """What the run gave, or why it gave nothing."""


def check_recorded(case: Case, run: Execution) -> RunCheck:
    check = _compare(case, run)
    if check.verdict == "contradicts" and run.conditions:
        return RunCheck("unclear", f"{check.actual}, if {run.conditions[0].text}")
    return check


def _compare(case: Case, run: Execution) -> RunCheck:
    if not run.decided:
        return RunCheck("unfinished", run.reason.message if run.reason else run.status)
    actual = run.stdout if case.call is None else run.output
    if run.raises:
        return _check_exception(case, run.raises, actual)
    if actual is None:
        return RunCheck("unclear", "a value that cannot be shown")
    if is_recorded(case, actual):
        return RunCheck("agrees", actual)
    is_text = case.call is None or (case.printed and isinstance(parse_value(actual), str))
    differs = is_text or compare(actual, case.expected) is False
    return RunCheck("contradicts" if differs else "unclear", actual)


def _check_exception(case: Case, name: str, stdout: str | None) -> RunCheck:
    actual = f"raises {name}"
    names_it = name in case.expected and not isinstance(parse_value(case.expected), str)
    if names_it or (stdout and is_recorded(case, stdout)):
        return RunCheck("agrees", actual)
    if name in _ENVIRONMENT_ERRORS:
        return RunCheck("unfinished", f"{actual}: it needs a module or a file that is not here")
    return RunCheck("contradicts", actual)
