"""The audit hook, which sees a use of the outside world before the kernel would refuse it.

It is no boundary. It is there so that a refusal cannot pass for the program's own result.
"""

import os
import sys
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from typing import Any

from ..state import module_of, stack, state
from .edits import Edits
from .files import Files, refuse

_OUTSIDE = """socket.bind socket.connect socket.getaddrinfo socket.gethostbyaddr
    socket.gethostbyname socket.getnameinfo socket.sendmsg socket.sendto socket.sethostname
    subprocess.Popen _posixsubprocess.fork_exec os.system os.exec os.fork os.forkpty os.posix_spawn
    os.spawn os.startfile os.kill os.killpg signal.pthread_kill webbrowser.open syslog.syslog
    _winapi.CreateProcess _winapi.CreateFile _winapi.CreateNamedPipe _winapi.TerminateProcess
    winreg.CreateKey winreg.DeleteKey winreg.DeleteValue winreg.SetValue winreg.LoadKey
    winreg.SaveKey winreg.ConnectRegistry"""
_OF_THE_MACHINE = """ctypes.dlopen socket.gethostname os.listdrives os.listvolumes os.listmounts
    winreg.OpenKey winreg.QueryValue winreg.QueryInfoKey winreg.EnumKey winreg.EnumValue"""
"""A library gets these answered. To the program they are unknown."""
_WRITING = {
    **dict.fromkeys(("os.remove", "os.rmdir", "shutil.rmtree"), ((0, 1),)),
    **dict.fromkeys(("os.mkdir", "os.chmod"), ((0, 2),)),
    **dict.fromkeys(("os.chown", "os.utime"), ((0, 3),)),
    **dict.fromkeys(("os.truncate", "os.chflags", "os.setxattr", "os.removexattr"), ((0, 9),)),
    **dict.fromkeys(("os.rename", "os.link"), ((0, 2), (1, 3))),
    "os.symlink": ((1, 2),),
    "_winapi.CreateJunction": ((1, 9),),
}
"""By event: where among its arguments each path stands, and the folder that it is relative to."""
_READING_CODE = "object.__getattr__"
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND


def install(files: Files, edits: Edits) -> Callable[[], object]:
    """Gives a function that ends the watch on `__code__`, which would slow the tracer down."""

    def outside(event: str, _arguments: Any) -> None:
        if not (event.startswith("socket.") and _is_making_a_pair()):
            refuse(f"`{event}` needs the outside world.")

    def copying(_event: str, arguments: Any) -> None:
        files.read(arguments[0])
        files.write(arguments[1])

    def writing(event: str, arguments: Any) -> None:
        for path, folder in _WRITING[event]:
            files.write(arguments[path], arguments[folder] if folder < len(arguments) else None)

    def opening(_event: str, arguments: Any) -> None:
        (files.write if arguments[2] & _WRITE_FLAGS else files.read)(arguments[0])

    def listing(_event: str, arguments: Any) -> None:
        # Python's own search of `sys.path` passes over a folder that the kernel refuses.
        if sys._getframe(2).f_code.co_name != "_fill_cache":
            files.read(arguments[0] or ".")

    def connecting(_event: str, arguments: Any) -> None:
        database = os.fsdecode(arguments[0])
        if database and ":memory:" not in database and "mode=memory" not in database:
            files.write(database.removeprefix("file:").partition("?")[0])

    def new_socket(event: str, arguments: Any) -> None:
        if sys._getframe(2).f_locals.get("fileno") is None:  # Otherwise it is half of a pair.
            outside(event, arguments)

    def machine(event: str, _arguments: Any) -> None:
        if state.initiator().is_program("ctypes", "socket", "os"):
            state.need(f"`{event}` needs the outside world.")

    handlers: dict[str, Callable[[str, Any], None]] = {
        **dict.fromkeys(_OUTSIDE.split(), outside),
        **dict.fromkeys(_WRITING, writing),
        **dict.fromkeys(("os.listdir", "os.scandir"), listing),
        **dict.fromkeys(_OF_THE_MACHINE.split(), machine),
        "_winapi.CopyFile2": copying,
        "open": opening,
        _READING_CODE: edits.note_inspection,
        "sqlite3.connect": connecting,
        "socket.__new__": new_socket,
    }

    def hook(event: str, arguments: Any) -> None:
        if event in handlers and state.modules:
            handlers[event](event, arguments)

    sys.addaudithook(hook)
    files.watch_status()
    return partial(handlers.pop, _READING_CODE, None)


def _is_making_a_pair() -> bool:
    """Windows has no pairs of sockets, which asyncio needs, so Python joins two over loopback."""
    inner = takewhile(lambda frame: not state.is_program(frame.f_code), stack())
    return any(module_of(f) == "socket" and f.f_code.co_name.endswith("socketpair") for f in inner)
