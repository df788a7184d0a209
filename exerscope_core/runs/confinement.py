"""What a confined process may reach, and whether this machine can hold it to that."""

import _socket
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

if sys.platform == "linux":
    from exerscope_core.runs.seccomp_filter import compile_filter
    from exerscope_core.runs.supervisor import group, kernel

SYSTEM_READABLE = tuple(
    """
    /bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/libexec /usr/local/lib /usr/local/lib64
    /nix/store /gnu/store /home/linuxbrew/.linuxbrew/Cellar /home/linuxbrew/.linuxbrew/lib
    /etc/ld.so.cache /etc/ld-musl-x86_64.path /etc/ld-musl-aarch64.path
    /etc/localtime /etc/timezone /usr/share/zoneinfo /usr/share/zoneinfo-icu /usr/share/icu
    /etc/locale.alias /usr/share/locale /usr/share/locale-langpack /usr/share/i18n
    /etc/mime.types /etc/httpd/mime.types /etc/httpd/conf/mime.types /etc/apache/mime.types
    /etc/apache2/mime.types /usr/local/etc/mime.types /usr/share/mime /usr/share/misc
    /etc/fonts /usr/share/fonts /usr/share/fontconfig /usr/local/share/fonts
    /etc/terminfo /usr/share/terminfo /usr/share/python-wheels /usr/share/proj /usr/share/gdal
    /etc/os-release /etc/ssl/openssl.cnf /etc/pki/tls/openssl.cnf /usr/share/crypto-policies
    /dev/null /dev/zero /dev/random /dev/urandom
    /proc/cpuinfo /proc/meminfo /proc/stat /sys/devices/system/cpu /sys/devices/system/node
    /sys/kernel/mm/transparent_hugepage
    """.split()  # noqa: SIM905
)
"""System programs, libraries and data. What a machine lacks is passed over."""

_ARCHITECTURES = ("x86_64", "aarch64")


def boundary(readable: Sequence[str], scratch: str) -> dict[str, Any]:
    """What the supervisor needs in order to confine a child."""
    calls = compile_filter()
    paths = [*SYSTEM_READABLE, *map(os.path.abspath, readable)]
    return {
        "files": (paths, [scratch, os.devnull], kernel.landlock_version()),
        "filter": (calls.program, calls.seccomp_number),
        "asked": calls.asked,
    }


@cache
def self_test() -> str | None:
    """None if confinement holds on this machine. Otherwise one sentence that says why not."""
    if sys.platform != "linux":
        return "Confinement needs Linux's Landlock and seccomp, which this system lacks."
    if os.uname().machine not in _ARCHITECTURES or sys.maxsize < 2**32:
        return "Confinement needs a 64-bit Python on x86-64 or ARM64."
    try:
        kernel.landlock_version()
    except OSError as error:
        return (
            f"Landlock is not available here ({error.strerror}): "
            "it needs Linux 5.13 or later, and a container must allow it."
        )
    if not group.stat_fields(os.getpid()):
        return "Confinement needs /proc, to hold a program to its limits."
    # Landlock and seccomp bind the thread that asks for them, so one that then ends can try them.
    verdict: list[str | None] = ["The test of confinement did not finish."]
    try:
        with tempfile.NamedTemporaryFile(prefix="remind-") as canary:
            thread = threading.Thread(target=lambda: verdict.append(_try_canaries(canary.name)))
            thread.start()
            thread.join()
    except OSError as error:
        return f"Confinement needs a temporary folder ({error.strerror})."
    return verdict[-1]


def _try_canaries(canary: str) -> str | None:
    try:
        compile_filter()
    except (OSError, RuntimeError, AttributeError):
        return "Confinement needs the system's libseccomp, version 2.5 or later."
    rules = boundary([], os.devnull)
    opened: list[int] = []
    try:
        opened += kernel.make_ruleset([], [], kernel.landlock_version())
        os.close(kernel.confine_thread(opened[0], *rules["filter"]))
    except OSError as error:
        return f"This system does not let a process confine itself ({error.strerror})."
    finally:
        for descriptor in opened:
            os.close(descriptor)
    attempts: dict[str, Callable[[], object]] = {
        "read a file": lambda: os.close(os.open(canary, os.O_RDONLY)),
        "write a file": lambda: os.close(os.open(canary, os.O_WRONLY)),
        "change a file's mode": lambda: os.chmod(canary, 0o600),
        "open a socket": lambda: _socket.socket(_socket.AF_UNIX).close(),
        "send a signal": lambda: os.kill(os.getpid(), 0),
    }
    for action, attempt in attempts.items():
        try:
            attempt()
        except OSError:
            continue
        return f"Confinement does not hold on this system: a confined process could {action}."
    return None
