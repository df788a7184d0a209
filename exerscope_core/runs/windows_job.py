"""A job object, which is how Windows ends a process together with all that it started."""

import ctypes
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from ctypes import wintypes
from typing import Any

import psutil

assert sys.platform == "win32"

CREATE_SUSPENDED = 0x4

_PROCESS_IDS, _EXTENDED_LIMITS = 3, 9
_KILL_ON_CLOSE = 0x2000
_SET_QUOTA_AND_TERMINATE = 0x101
_MOST_LISTED = 4096
_END_SECONDS = 10


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are used."""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", wintypes.DWORD * 2),
        ("io", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


class _ProcessIds(ctypes.Structure):
    """JOBOBJECT_BASIC_PROCESS_ID_LIST."""

    _fields_ = (
        ("assigned", wintypes.DWORD),
        ("listed", wintypes.DWORD),
        ("ids", ctypes.c_size_t * _MOST_LISTED),
    )


def _function(name: str, *parameters: Any) -> Callable[..., Any]:
    """A function of kernel32 whose result is a handle or a truth value. Failing raises OSError."""

    def check(result: Any, *_: Any) -> Any:
        if not result:
            raise ctypes.WinError(ctypes.get_last_error())
        return result

    function = ctypes.WinDLL("kernel32", use_last_error=True)[name]
    function.restype = _HANDLE if name.startswith(("Create", "Open")) else wintypes.BOOL
    function.argtypes, function.errcheck = parameters, check
    return function


_HANDLE, _NUMBER, _POINTER = wintypes.HANDLE, wintypes.DWORD, wintypes.LPVOID
_create = _function("CreateJobObjectW", _POINTER, _POINTER)
_set = _function("SetInformationJobObject", _HANDLE, _NUMBER, _POINTER, _NUMBER)
_query = _function("QueryInformationJobObject", _HANDLE, _NUMBER, _POINTER, _NUMBER, _POINTER)
_assign = _function("AssignProcessToJobObject", _HANDLE, _HANDLE)
_terminate = _function("TerminateJobObject", _HANDLE, _NUMBER)
_open_process = _function("OpenProcess", _NUMBER, _NUMBER, _NUMBER)
_close = _function("CloseHandle", _HANDLE)


class WindowsJob:
    """A process stays in it when its parent ends. All of them end if our own process does."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._handle = _create(None, None)
        limits = _Limits(flags=_KILL_ON_CLOSE)
        _set(self._handle, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))

    def adopt(self, pid: int) -> None:
        """Lets a process run that was created suspended, and so has started no other yet."""
        process = _open_process(_SET_QUOTA_AND_TERMINATE, False, pid)
        try:
            _assign(self._handle, process)
        finally:
            _close(process)
        psutil.Process(pid).resume()

    def end(self) -> None:
        """Returns once the processes have gone, since until then their files cannot be removed."""
        with self._lock:
            if self._handle is not None:
                members = self.members()
                _terminate(self._handle, 1)
                with suppress(psutil.Error):
                    psutil.wait_procs(members, _END_SECONDS)
                _close(self._handle)
                self._handle = None

    def members(self) -> list[psutil.Process]:
        found, members = _ProcessIds(), []
        # With too many to list, the call fails, and still gives those that fit.
        with self._lock, suppress(OSError):
            if self._handle is not None:
                size = ctypes.sizeof(found)
                _query(self._handle, _PROCESS_IDS, ctypes.byref(found), size, None)
        for pid in found.ids[: found.listed]:
            with suppress(psutil.Error):
                members.append(psutil.Process(pid))
        return members
