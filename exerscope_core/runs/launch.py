"""Starts a child so that it and all its descendants can be ended: by a supervisor, on POSIX."""

import marshal
import os
import select
import socket
import subprocess
import sys
from contextlib import suppress
from typing import Any

_START_SUPERVISOR = (
    "import sys; sys.path.append(sys.argv[1]); "
    "from supervisor.main import main; main(int(sys.argv[2]))"
)
_END_SECONDS = 30
_PIPES: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)


class SupervisedChild:
    """`process` is the supervisor, and its standard streams are the child's."""

    def __init__(self, spec: dict[str, Any]) -> None:
        self._control, theirs = socket.socketpair()
        self._control.settimeout(_END_SECONDS)
        self._report: str | None = None
        with theirs:
            start = ["-c", _START_SUPERVISOR, os.path.dirname(__file__), str(theirs.fileno())]
            self.process = subprocess.Popen(
                [sys.executable, "-I", "-S", *start],
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                **_PIPES,
            )
        data = marshal.dumps(spec)
        with suppress(OSError):  # A supervisor that has gone gives an empty report.
            self._control.sendall(len(data).to_bytes(4, "big") + data)

    def has_ended(self) -> bool:
        if self._report is not None:
            return True
        events = select.poll()
        events.register(self._control, select.POLLIN)
        return bool(events.poll(0))

    def end(self) -> str:
        """Gives the supervisor's report, once no process of the child is left."""
        if self._report is None:
            report = b""
            with suppress(OSError):
                self._control.send(b".")
            with suppress(OSError):
                while more := self._control.recv(4096):
                    report += more
            self._report = report.decode(errors="replace")
        return self._report

    def release(self) -> None:
        self._control.close()
        self.process.kill()
        self.process.wait()


class DirectChild:
    """For Windows, which has neither `fork` nor process groups that can be killed."""

    def __init__(self, spec: dict[str, Any]) -> None:
        self.process = subprocess.Popen(
            spec["argv"],
            cwd=spec["cwd"],
            env=spec["env"],
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            **_PIPES,
        )

    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def end(self) -> str:
        import psutil

        if self.has_ended():
            return f"exit {self.process.returncode}"
        with suppress(psutil.Error):
            for descendant in psutil.Process(self.process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    descendant.kill()
        self.release()
        return "stopped"

    def release(self) -> None:
        self.process.kill()
        self.process.wait()
