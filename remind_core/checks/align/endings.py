"""Compares how a trace ends with how the call ended."""

import re

from exerscope_core.program import Program
from exerscope_core.traces.execution import Execution
from exerscope_core.traces.library_values import compare_data
from exerscope_core.traces.trace import Trace
from exerscope_core.traces.values import same_stdout
from remind_core.checks.read.names import class_names

_ALIASES = {"IOError": "OSError", "EnvironmentError": "OSError"}


def same_result(program: Program, trace: Trace, execution: Execution) -> bool | None:
    """Whether the trace's answer is the execution's, or `None` if that is not settled."""
    if not execution.decided:
        return None
    claimed, raised = _exception(trace.raises), _exception(execution.raises)
    if program.call is None:
        claimed, raised = (None if name == "SystemExit" else name for name in (claimed, raised))
    if claimed or (raised and (trace.output or program.call is None)):
        return claimed == raised
    if program.call is None:
        return None if trace.stdout is None else same_stdout(trace.stdout, execution.stdout)
    if trace.output is None or execution.output is None:
        return None
    return compare_data(trace.output, execution.output, class_names(program))


def _exception(text: str | None) -> str | None:
    """`KeyError`, from `builtins.KeyError: 'a'` or `KeyError('a')`. Messages are not compared."""
    if text is None:
        return None
    found = re.search(r"[\w.]+", text.removeprefix("<class "))
    name = found[0].rpartition(".")[2] if found else text
    return _ALIASES.get(name, name)


def prints_otherwise(claimed: str | None, printed: str) -> bool:
    """The trace of a call may leave its printing out, or start with what a module printed."""
    if not claimed or not claimed.strip() or same_stdout(claimed, printed):
        return False
    shorter, longer = sorted((claimed.rstrip(), printed.rstrip()), key=len)
    return not (shorter and longer.endswith(f"\n{shorter}"))
