"""Finds out whether an interpreter starts, by starting it as an engine would."""

from contextlib import closing

from exerscope_core.context.interpreter import Interpreter
from exerscope_core.context.python_version import OLDEST_SUPPORTED
from exerscope_core.errors import InputError
from exerscope_core.runs.confined import ConfinedProcess
from exerscope_core.runs.limits import Stopped

_SECONDS, _MEMORY_MB = 10, 1024
_SAY_VERSION = r"""import sys; print('\n{"version": [%d, %d, %d]}' % sys.version_info[:3])"""


def probe(interpreter: Interpreter, *, confine: bool) -> str:
    """Its full version. Raises `InputError` if it does not start, or is too old."""
    process = ConfinedProcess(
        [interpreter.path, *["-S"] * interpreter.is_ours, "-c", _SAY_VERSION],
        readable=interpreter.readable,
        cwd=None,
        env=dict(interpreter.environment),
        confine=confine,
    )
    with closing(process):
        try:
            answer = process.receive(seconds=_SECONDS, memory_mb=_MEMORY_MB)
        except Stopped as stopped:
            raise InputError(stopped.message) from None
    match answer:
        case {"version": [int(major), int(minor), int(patch)]}:
            if (major, minor) >= OLDEST_SUPPORTED:
                return f"{major}.{minor}.{patch}"
    raise InputError(f"{interpreter.path} is not Python 3.10 or later.")
