"""Starts a child so that it and all its descendants can be ended: by a supervisor, or in a job."""

import marshal
import os
import select
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import psutil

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

    def processes(self) -> list["psutil.Process"]:
        """For where there is no /proc. The supervisor has the time of those that have ended."""
        import psutil

        with suppress(psutil.Error):
            supervisor = psutil.Process(self.process.pid)
            return [supervisor, *supervisor.children(recursive=True)]
        return []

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


if sys.platform == "win32":
    from exerscope_core.runs.windows_job import CREATE_SUSPENDED, WindowsJob

    class JobChild:
        """`process` is the child, in a job of its own."""

        def __init__(self, spec: dict[str, Any]) -> None:
            self._job = WindowsJob()
            with ExitStack() as on_failure:
                on_failure.callback(self._job.end)
                self.process = subprocess.Popen(
                    spec["argv"],
                    cwd=spec["cwd"],
                    env=spec["env"],
                    creationflags=subprocess.CREATE_NO_WINDOW | CREATE_SUSPENDED,
                    **_PIPES,
                )
                on_failure.callback(self.process.kill)
                self._job.adopt(self.process.pid)
                on_failure.pop_all()
            threading.Thread(target=self._end_with_child, daemon=True, name="job").start()

        def _end_with_child(self) -> None:
            """What the child started could hold its pipes open, and so hide that it has ended."""
            self.process.wait()
            self._job.end()

        def processes(self) -> list["psutil.Process"]:
            return self._job.members()

        def has_ended(self) -> bool:
            return self.process.poll() is not None

        def end(self) -> str:
            """Gives a report like the supervisor's, once no process of the child is left."""
            report = f"exit {self.process.returncode}" if self.has_ended() else "stopped"
            self._job.end()
            return report

        def release(self) -> None:
            self._job.end()
            self.process.wait()

    Child = JobChild
else:
    Child = SupervisedChild
