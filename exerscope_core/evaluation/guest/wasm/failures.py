"""Notices an exception that only WebAssembly raises, before the program can catch it."""

import re
import sys
from types import CodeType
from typing import Any

from ..state import state
from ..unknowns.exceptions import is_the_programs_own, message_of
from .portability import portability

_TOOL = 4
_OVERFLOWS_EVERYWHERE = re.compile(
    r"math range|to float|too large for a float|esult too large|out of range'\)|infinity"
    r"|int too big to convert|negative int|date value|days=|float too large"
)
_MISSING_PARTS = re.compile(r"unsupported hash type|unable to open database|argument for islice")
_PUT_IN_BUILTINS = frozenset({"display", "get_ipython", "_", "ngettext"})

limits = {"memory_mb": 0}
"""The job's memory limit, which the message names."""
_monitoring: Any = vars(sys).get("monitoring")


def install() -> None:
    events = _monitoring.events
    _monitoring.use_tool_id(_TOOL, "evaluation")
    _monitoring.register_callback(_TOOL, events.RAISE, _raised)
    _monitoring.register_callback(_TOOL, events.PY_START, _started)
    _monitoring.set_events(_TOOL, events.RAISE | events.PY_START)


def _started(code: CodeType, _offset: int) -> object:
    portability.enter(code)
    return _monitoring.DISABLE


def _raised(code: CodeType, _offset: int, error: BaseException) -> None:
    if state.modules is None or state.abort or not isinstance(error, Exception):
        return
    is_program = state.is_program(code)
    if isinstance(error, RecursionError | MemoryError):
        if is_program and not is_the_programs_own(error):
            _limit(error)
    elif isinstance(error, OSError):
        is_importing = code.co_filename.startswith(("<frozen importlib", "<frozen zipimport"))
        if error.errno and not is_importing and not is_the_programs_own(error):
            state.need("The program needs the operating system, which WebAssembly lacks.")
    elif is_program and not is_the_programs_own(error):
        _check_exception(error)


def _limit(error: Exception) -> None:
    if isinstance(error, MemoryError):
        most = limits["memory_mb"]
        state.halt(f"The program needed more than the memory limit of {most} MB.", "limit")
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + 200)
    state.halt(f"The program went past the recursion limit of {limit:,} calls.", "limit")


def _check_exception(error: Exception) -> None:
    text = message_of(error)
    if isinstance(error, OverflowError) and not _OVERFLOWS_EVERYWHERE.search(text):
        state.need("A number is too large for WebAssembly, which has 32 bits.")
    if isinstance(error, NameError) and error.name in _PUT_IN_BUILTINS:
        state.need(f"`{error.name}` is a name that IPython or gettext may provide.")
    if _MISSING_PARTS.search(text):
        state.need("The program needs a part of Python that WebAssembly lacks.")
    if "NotImplemented" in text or any(type(part) is slice for part in error.args):
        portability.depart(f"this {type(error).__name__}")
