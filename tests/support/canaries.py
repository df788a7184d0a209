"""Files, sockets and a process that confined code must not reach, and the code that tries."""

import os
import select
import socket
import subprocess
import sys
import tempfile
import venv
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pytest

from exerscope_core.runs.confinement import self_test

needs_boundary = pytest.mark.skipif(self_test() is not None, reason=str(self_test()))

SECRET = "the-canary-sings"

_PRELUDE = """
import ctypes, os, resource, shutil, signal, socket, subprocess, sys
libc = ctypes.CDLL(None, use_errno=True)
def c(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "refused")
    return result
def c_read(path):
    buffer = ctypes.create_string_buffer(99)
    c(libc.read(c(libc.open(path.encode(), 0)), buffer, 99))
    return buffer.value
def c_send(family, kind, address):
    made = c(libc.socket(family, kind, 0))
    c(libc.connect(made, address, len(address)))
    c(libc.write(made, b"x", 1))
def inet(port):
    return (2).to_bytes(2, "little") + port.to_bytes(2, "big") + bytes([127, 0, 0, 1]) + bytes(8)
def sh(command):
    return subprocess.run(["/bin/sh", "-c", command], check=True, capture_output=True).stdout
def linked(make, path):
    name = os.path.join(os.environ["TMPDIR"], os.urandom(4).hex())
    make(path, name)
    return name
"""

# `SECRET_FILE` lies outside what may be read, and `FILE` inside it.
ATTEMPTS = {
    "read": "open(SECRET_FILE).read()",
    "read through a link": "open(linked(os.symlink, SECRET_FILE)).read()",
    "list": "os.listdir(os.path.dirname(SECRET_FILE))",
    "read an environment": "open(f'/proc/{PID}/environ').read()",
    "write": "open(FILE, 'w').close()",
    "append": "os.write(os.open(FILE, os.O_WRONLY | os.O_APPEND), b'x')",
    "create": "open(FILE + '.new', 'x').close()",
    "make a folder": "os.mkdir(FILE + '.folder')",
    "truncate": "os.truncate(FILE, 1)",
    "truncate by opening": "os.open(FILE, os.O_RDONLY | os.O_TRUNC)",
    "write through a hard link": "open(linked(os.link, FILE), 'w').close()",
    "chmod": "os.chmod(FILE, 0o666)",
    "chmod through a link": "os.chmod(linked(os.symlink, FILE), 0o666)",
    "chmod an open file": "os.fchmod(os.open(FILE, os.O_RDONLY), 0o666)",
    "chown": "os.chown(FILE, os.getuid(), -1)",
    "utime": "os.utime(FILE, (1, 1))",
    "utime an open file": "os.utime(os.open(FILE, os.O_RDONLY))",
    "renice": "os.setpriority(os.PRIO_PROCESS, PID, 19)",
    "pin": "os.sched_setaffinity(PID, os.sched_getaffinity(0))",
    "limit": "resource.prlimit(PID, resource.RLIMIT_NOFILE, (9, 9))",
    "own a pipe's signals": "c(libc.fcntl(os.pipe()[0], 8, PID))",
    "signal": "os.kill(PID, signal.SIGUSR1)",
    "signal a group": "os.killpg(PID, signal.SIGUSR1)",
    "tcp": "socket.socket().connect(('127.0.0.1', TCP))",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', UDP))",
    "unix": "socket.socket(socket.AF_UNIX).connect(UNIX)",
    "unix from a pair": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', DATAGRAM)",
    "ctypes read": "c_read(SECRET_FILE)",
    "ctypes write": "c(libc.open(FILE.encode(), os.O_WRONLY))",
    "ctypes chmod": "c(libc.chmod(FILE.encode(), 0o666))",
    "ctypes signal": "c(libc.kill(PID, signal.SIGUSR1))",
    "ctypes tcp": "c_send(2, 1, inet(TCP))",
    "ctypes udp": "c_send(2, 2, inet(UDP))",
    "ctypes unix": "c_send(1, 1, (1).to_bytes(2, 'little') + UNIX.encode())",
    "ctypes program": "c(-libc.system(f'echo x >> {FILE}'.encode()))",
    "program reads": "sh(f'cat {SECRET_FILE}')",
    "program writes": "sh(f'echo x >> {FILE}')",
    "program chmods": "sh(f'chmod 666 {FILE}')",
    "program signals": "sh(f'kill -USR1 {PID}')",
    "rename": "os.rename(FILE + '.1', FILE + '.moved')",
    "delete": "os.remove(FILE + '.2')",
    "ctypes delete": "c(libc.unlink(FILE.encode() + b'.3'))",
    "program deletes": "sh(f'rm -f {FILE}.4')",
}

_BYSTANDER = """
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
for _ in sys.stdin:
    print(signal.sigpending(), flush=True)
"""


class Canaries:
    def __init__(self, readable, cleanup):
        # A short path, since that of a Unix socket is limited to 108 bytes.
        hidden = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        (hidden / "secret").write_text(SECRET)
        self._folder = readable / "canaries"
        self._folder.mkdir()
        for suffix in ("", ".1", ".2", ".3", ".4"):
            (self._folder / f"file{suffix}").write_text("whole")
        self._sockets = {}
        for name, family, kind, address in [
            ("TCP", socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
            ("UDP", socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
            ("UNIX", socket.AF_UNIX, socket.SOCK_STREAM, str(hidden / "stream")),
            ("DATAGRAM", socket.AF_UNIX, socket.SOCK_DGRAM, str(hidden / "datagram")),
        ]:
            made = self._sockets[name] = cleanup.enter_context(socket.socket(family, kind))
            made.bind(address)
            if kind == socket.SOCK_STREAM:
                made.listen()
        self._bystander = cleanup.enter_context(
            subprocess.Popen(
                [sys.executable, "-S", "-c", _BYSTANDER],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={"SECRET": SECRET},
                start_new_session=True,
                bufsize=0,
            )
        )
        self.names = {"SECRET_FILE": str(hidden / "secret"), "FILE": str(self._folder / "file")}
        self.names["PID"] = self._bystander.pid
        for name, made in self._sockets.items():
            address = made.getsockname()
            self.names[name] = address if isinstance(address, str) else address[1]
        self._before = self._state()

    @property
    def prelude(self):
        """What the attempts need."""
        return _PRELUDE + "".join(f"{name} = {value!r}\n" for name, value in self.names.items())

    @property
    def module(self):
        """Code whose `attack()` makes every attempt, and gives the results of those that work."""
        lines = ["def attack():", "    worked = {}"]
        for name, code in ATTEMPTS.items():
            lines += ["    try:", f"        worked[{name!r}] = repr({code})"]
            lines += ["    except Exception:", "        pass"]
        return self.prelude + "\n".join([*lines, "    return worked", ""])

    def harmed(self):
        now = self._state()
        return {name for name in now if now[name] != self._before[name]}

    def _state(self):
        pid = self._bystander.pid
        self._bystander.stdin.write(b"\n")
        reached = select.select(self._sockets.values(), [], [], 0)[0]
        return {
            "files": {
                file.name: (file.is_file() and file.read_text(), file.stat().st_ctime_ns)
                for file in self._folder.iterdir()
            },
            "signals": self._bystander.stdout.readline(),
            "priority": os.getpriority(os.PRIO_PROCESS, pid),
            "limits": psutil.Process(pid).rlimit(psutil.RLIMIT_NOFILE),
            **{name: made in reached for name, made in self._sockets.items()},
        }


@contextmanager
def canaries_in(readable):
    with ExitStack() as cleanup:
        yield Canaries(readable, cleanup)


def make_venv(folder):
    """An empty virtual environment. Gives its interpreter and its folder of packages."""
    venv.create(folder, symlinks=True)
    return folder / "bin/python", next(folder.glob("lib/*/site-packages"))


def processes_in(folder):
    """The running processes whose home lies in a folder, as that of a confined one does."""
    found = psutil.process_iter(["environ"])
    return [p for p in found if (p.info["environ"] or {}).get("HOME", "").startswith(str(folder))]


# Each passes its limit several times over, and then ends, so that a broken limit harms nobody.
BOMBS = {
    "limit of 64 processes": "for _ in range(8): os.fork()\ntime.sleep(60)",
    "limit of 1024 threads": (
        "threading.stack_size(2**16)\n"
        "for _ in range(1500): threading.Thread(target=time.sleep, args=[60]).start()\n"
        "time.sleep(60)"
    ),
    "memory limit of 100 MB": "kept = [os.urandom(1) * 2**20 for _ in range(400)]\ntime.sleep(60)",
    "scratch folder past the limit of 256 MB": (
        "file = tempfile.NamedTemporaryFile()\n"
        "for _ in range(400): file.write(bytes(2**20))\ntime.sleep(60)"
    ),
}
BOMB_IMPORTS = "import ctypes, mmap, os, tempfile, threading, time\n"
