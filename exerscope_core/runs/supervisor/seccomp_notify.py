"""Decides the system calls that seccomp cannot judge from their numbers alone.

A call that names a process goes ahead if that process is in the group. A call that changes a
file's mode, times or size by its path is made here, on the file that the path led to when it was
checked, and only inside the scratch folder.
"""

import errno
import os
import struct

from . import group, kernel

FORKS = ("clone", "fork", "vfork")
ON_PROCESS = (
    *("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "prlimit64"),
    *("sched_setaffinity", "sched_setparam", "sched_setscheduler", "sched_setattr"),
)
ON_FILE = ("chmod", "fchmod", "fchmodat", "utimensat", "truncate")

_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_NOTIFICATION = struct.Struct("QIIiIQ6q")
_GO_AHEAD = 1
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_UTIME_NOW, _UTIME_OMIT = 2**30 - 1, 2**30 - 2
_PATH_MAX = 4096


class TooManyProcesses(Exception):
    pass


class SeccompHandler:
    def __init__(self, listener: int, names: dict[int, str], leader: int, scratch: str) -> None:
        self._listener = listener
        self._names = names
        self._leader = leader
        self._scratch = os.fsencode(scratch) + b"/"
        self._at_most = 1
        """No fewer than the group's processes. It saves counting them at every fork."""

    def answer(self) -> None:
        try:
            notification = kernel.ioctl(self._listener, _RECEIVE, bytes(_NOTIFICATION.size))
        except OSError:  # The process that asked was interrupted, or has ended.
            return
        ticket, pid, _, number, _, _, *arguments = _NOTIFICATION.unpack(notification)
        error, flags = 0, 0
        try:
            flags = self._decide(self._names[number], pid, arguments)
        except OSError as refusal:
            error = refusal.errno or errno.EPERM
        except (ValueError, OverflowError, struct.error):
            error = errno.EINVAL
        try:
            kernel.ioctl(self._listener, _SEND, struct.pack("QqiI", ticket, 0, -error, flags))
        except OSError:
            return

    def _decide(self, name: str, pid: int, arguments: list[int]) -> int:
        if name in ON_FILE:
            self._change_file(name, pid, arguments)
            return 0
        if name in FORKS:
            self._count_fork()
        elif not self._is_in_group(_as_int(arguments[0])):
            raise PermissionError
        return _GO_AHEAD

    def _is_in_group(self, target: int) -> bool:
        return os.getpgid(target) == self._leader if target > 0 else target in (0, -self._leader)

    def _count_fork(self) -> None:
        if self._at_most >= group.MOST_PROCESSES:
            self._at_most = len(group.members(os.getpid()))
        if self._at_most >= group.MOST_PROCESSES:
            raise TooManyProcesses
        self._at_most += 1

    def _change_file(self, name: str, pid: int, arguments: list[int]) -> None:
        if name in ("chmod", "truncate"):
            arguments = [_AT_FDCWD, *arguments]
        elif name == "fchmod":
            arguments = [arguments[0], 0, arguments[1]]
        folder, address, value, flags = [*arguments, 0][:4]
        follows = not (name == "utimensat" and flags & _AT_SYMLINK_NOFOLLOW)
        path = _path(pid, _as_int(folder), address)
        file = os.open(path, os.O_PATH | (0 if follows else os.O_NOFOLLOW))
        try:
            held = b"/proc/self/fd/%d" % file
            if not os.readlink(held).startswith(self._scratch):
                raise PermissionError
            if name == "truncate":
                os.truncate(held, value)
            elif name == "utimensat":
                _set_times(held, _read(pid, value, 32) if value else None)
            else:
                os.chmod(held, value & 0o1777)
        finally:
            os.close(file)


def _path(pid: int, folder: int, address: int) -> bytes:
    """A path that means to us what the arguments of an `...at` call mean to that process."""
    start = b"/proc/%d/cwd" % pid if folder == _AT_FDCWD else b"/proc/%d/fd/%d" % (pid, folder)
    if not address:
        return start
    path = _read(pid, address, _PATH_MAX).partition(b"\0")[0]
    if path.startswith(b"/proc/self/"):
        return path.replace(b"self", b"%d" % pid, 1)
    return path and os.path.join(start, path)


def _set_times(path: bytes, times: bytes | None) -> None:
    before = os.stat(path)
    os.utime(path)
    if times is not None:
        now = os.stat(path).st_mtime_ns
        accessed, modified = (
            {_UTIME_NOW: now, _UTIME_OMIT: old}.get(nanoseconds, seconds * 10**9 + nanoseconds)
            for (seconds, nanoseconds), old in zip(
                struct.iter_unpack("qq", times),
                (before.st_atime_ns, before.st_mtime_ns),
                strict=True,
            )
        )
        os.utime(path, ns=(accessed, modified))


def _read(pid: int, address: int, size: int) -> bytes:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)


def _as_int(register: int) -> int:
    """The kernel reads only the low half of a register that holds a C `int`."""
    return (register + 2**31) % 2**32 - 2**31
