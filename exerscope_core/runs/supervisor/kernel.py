"""The Linux calls that confine a thread and all that it starts."""

import ctypes
import os
import stat
import struct

_libc = ctypes.CDLL(None, use_errno=True)

# Landlock's system calls have the same numbers on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_DEVICE = 1 << 6 | 1 << 11
_TRUNCATE = 1 << 14
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}
_MOST_RIGHTS = 16

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 1, 36, 38
_SET_MODE_FILTER, _NEW_LISTENER = 1, 8
_CAPABILITY_VERSION, _CAP_DAC_READ_SEARCH = 0x20080522, 1 << 2


def landlock_version() -> int:
    return _call(_libc.syscall, _CREATE_RULESET, 0, 0, 1)


def make_ruleset(readable: list[str], writable: list[str], version: int) -> list[int]:
    """A Landlock ruleset's descriptor, followed by those of its paths.

    Keep them all open: the kernel forgets the rule for a file in /proc that nobody holds.
    """
    handled = (1 << _RIGHTS_BY_VERSION.get(version, _MOST_RIGHTS)) - 1
    tcp, signals_and_sockets = 3 * (version >= 4), 3 * (version >= 6)
    attributes = struct.pack("QQQ", handled, tcp, signals_and_sockets)
    opened = [_call(_libc.syscall, _CREATE_RULESET, attributes, len(attributes), 0)]
    rules = [(path, _EXECUTE | _READ_FILE | _READ_DIR) for path in readable]
    rules += [(path, handled & ~_MAKE_DEVICE) for path in writable]
    for path, rights in rules:
        try:
            opened.append(os.open(path, os.O_PATH))
        except OSError:
            continue
        if not stat.S_ISDIR(os.fstat(opened[-1]).st_mode):
            rights &= _FILE_RIGHTS
        _call(_libc.syscall, _ADD_RULE, opened[0], 1, struct.pack("=Qi", rights, opened[-1]), 0)
    return opened


def confine_thread(ruleset: int, program: bytes, seccomp_number: int) -> int:
    """Gives the descriptor on which seccomp's notifications arrive."""
    _call(_libc.prctl, _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _drop_capabilities()
    _call(_libc.syscall, _RESTRICT_SELF, ruleset, 0)
    instructions = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(instructions))
    return _call(_libc.syscall, seccomp_number, _SET_MODE_FILTER, _NEW_LISTENER, header)


def adopt_orphans() -> None:
    _call(_libc.prctl, _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def signal_on_parent_death(number: int) -> None:
    _call(_libc.prctl, _PR_SET_PDEATHSIG, number, 0, 0, 0)


def ioctl(descriptor: int, request: int, data: bytes) -> bytes:
    buffer = ctypes.create_string_buffer(data, len(data))
    _call(_libc.ioctl, descriptor, request, buffer)
    return buffer.raw


def _drop_capabilities() -> None:
    """Root keeps one: to read a workspace that another user owns. Landlock still bounds that."""
    header, held = struct.pack("Ii", _CAPABILITY_VERSION, 0), ctypes.create_string_buffer(24)
    _call(_libc.capget, header, held)
    kept = struct.unpack_from("I", held.raw)[0] & _CAP_DAC_READ_SEARCH
    _call(_libc.capset, header, struct.pack("6I", kept, kept, 0, 0, 0, 0))


def _call(function: "ctypes._NamedFuncPointer", *arguments: object) -> int:
    words = [ctypes.c_long(one) if isinstance(one, int) else one for one in arguments]
    result: int = function(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
