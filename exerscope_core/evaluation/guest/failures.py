"""Notices an exception that only the sandbox raises, before the program can catch it."""

import re
import sys
from opcode import opname
from types import CodeType

from .changes import refuse_annotations
from .scene import TOOL, monitoring, scene
from .versions import REMOVED_METHODS

_OVERFLOWS_EVERYWHERE = re.compile(
    r"math range|to float|too large for a float|esult too large|out of range'\)|infinity"
    r"|int too big to convert|negative int|date value|days=|float too large"
)
_MISSING_PARTS = re.compile(
    r"unsupported hash type|unable to open database|argument for islice|not the same object as"
    r"|cannot pickle 'itertools|NotImplemented should not"
)
_PUT_IN_BUILTINS = frozenset({"display", "get_ipython", "_", "ngettext"})
_WRONG_SHAPE = (TypeError, AttributeError)


def install() -> None:
    monitoring.use_tool_id(TOOL, "sandbox")
    monitoring.register_callback(TOOL, monitoring.events.RAISE, _raised)
    monitoring.set_events(TOOL, monitoring.events.RAISE)


def is_the_programs_own(error: BaseException) -> bool:
    """Whether a `raise` or an `assert` of the program started it."""
    entry = error.__traceback__
    while entry and entry.tb_next:
        entry = entry.tb_next
    if entry is None or not scene.is_program(code := entry.tb_frame.f_code):
        return False
    return opname[code.co_code[entry.tb_lasti]] == "RAISE_VARARGS"


def _raised(code: CodeType, _offset: int, error: BaseException) -> None:
    if scene.modules is None or scene.stop or not isinstance(error, Exception):
        return
    is_program = scene.is_program(code)
    if isinstance(error, RecursionError | MemoryError):
        if is_program and not is_the_programs_own(error):
            _limit(error)
    elif isinstance(error, OSError):
        is_importing = code.co_filename.startswith(("<frozen importlib", "<frozen zipimport"))
        if error.errno and not is_importing and not _was_meant(error):
            scene.need("The program needs the operating system, which the sandbox lacks.")
    elif is_program and not _was_meant(error):
        _judge(error)


def _was_meant(error: Exception) -> bool:
    return "__given__" in vars(error) or is_the_programs_own(error)


def _limit(error: Exception) -> None:
    if isinstance(error, MemoryError):
        scene.halt("", "memory")
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + 200)
    scene.halt(f"The program went past the recursion limit of {limit:,} calls.", "limit")


def _judge(error: Exception) -> None:
    text = " ".join(part for part in error.args if type(part) is str)
    if isinstance(error, OverflowError) and not _OVERFLOWS_EVERYWHERE.search(text):
        scene.need("A number is too large for the sandbox, which has 32 bits.")
    if isinstance(error, AttributeError) and error.name in REMOVED_METHODS:
        scene.need(f"`{error.name}` is not in every version of Python.")
    if isinstance(error, AttributeError) and error.name == "__annotations__":
        refuse_annotations()
    if isinstance(error, KeyError) and slice in map(type, error.args):
        scene.need("What a dictionary makes of a slice changed in Python 3.12.")
    if isinstance(error, NameError) and error.name in _PUT_IN_BUILTINS:
        scene.need(f"`{error.name}` is a name that IPython or gettext may provide.")
    if _MISSING_PARTS.search(text):
        scene.need("The program needs a part of Python that the sandbox lacks.")
    if scene.is_prepared and isinstance(error, _WRONG_SHAPE) and "Unknown" in text:
        scene.need("A value from the outside world is needed here.")
    if scene.has_stand_ins and isinstance(error, _WRONG_SHAPE):
        scene.need("A value that the trace gives for the outside world does not fit its use here.")
