"""Facts about this process and this machine, which a real run elsewhere would not share."""

import os
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

from ..outside.guards import guard, guard_method, outside_message
from ..state import state
from .imports import AfterImport

_IN_OS = """getpid getppid getuid geteuid getgid getegid getgroups getlogin uname cpu_count
    getloadavg times sched_getaffinity get_terminal_size isatty"""
_HOME_VARIABLE = "USERPROFILE" if sys.platform == "win32" else "HOME"
_HOME = os.environ.get(_HOME_VARIABLE)
_STACK_MARGIN = 60
"""More frames than the worker and the tracer take."""
_PASSING_ON = ("os", "platform", "getpass", "multiprocessing", "uuid")


def install(after_import: AfterImport) -> None:
    for name in filter(vars(os).__contains__, _IN_OS.split()):
        guard(os, name, _fact)
    guard(os, "_exit", lambda *_: state.halt("The program ends its own process."))
    if sys.platform != "win32":
        for module in map(import_module, ("pwd", "grp")):
            for name in [name for name in vars(module) if name.startswith("get")]:
                guard(module, name, _account)
    guard(os.path, "expanduser", _home)
    after_import.add("ssl", _watch_certificates)


def widen_stack() -> None:
    """Gives the call more room than any real caller could leave, which the program cannot see."""
    sys.setrecursionlimit(sys.getrecursionlimit() + _STACK_MARGIN)
    guard(sys, "getrecursionlimit", lambda real: real() - _STACK_MARGIN)
    guard(sys, "setrecursionlimit", lambda real, n: real(n + _STACK_MARGIN if 0 < n < 2**30 else n))


def _fact(real: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """Unknown to the program. A library gets the answer, as `logging` needs the process id."""
    if state.initiator().is_program(*_PASSING_ON):
        state.need(outside_message(real))
    return real(*arguments, **keywords)


def _account(real: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """The list of users cannot be read here, which would pass for there being no such user."""
    if state.has_started and not state.initiator().is_importing:
        state.need(outside_message(real))
    return real(*arguments, **keywords)


def _home(real: Any, path: Any) -> Any:
    expanded = real(path)
    is_stand_in = expanded != os.fspath(path) and os.environ.get(_HOME_VARIABLE) == _HOME
    is_asked = state.has_started and state.initiator().is_program("pathlib", "posixpath", "ntpath")
    if is_stand_in and is_asked:
        state.need("Where the home folder is depends on the machine.")
    return expanded


def _watch_certificates(ssl: ModuleType) -> None:
    """OpenSSL reads the machine's certificates itself, and says nothing when that is refused."""

    def load(real: Any, context: Any) -> None:
        vars(context)["_has_machines_certificates"] = True
        real(context)

    def look(real: Any, context: Any, *arguments: Any, **keywords: Any) -> Any:
        if vars(context).get("_has_machines_certificates") and state.has_started:
            state.need("Which certificates are trusted depends on the machine.")
        return real(context, *arguments, **keywords)

    guard_method(ssl.SSLContext, "set_default_verify_paths", load)
    for name in ("cert_store_stats", "get_ca_certs"):
        guard_method(ssl.SSLContext, name, look)
