"""A child process inside a boundary and under limits, which speaks in lines of JSON."""

import json
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from io import BufferedReader, BufferedWriter
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from exerscope_core.errors import InputError
from exerscope_core.runs import confinement
from exerscope_core.runs.keeper.scratch import remove
from exerscope_core.runs.launch import DirectChild, KeptChild
from exerscope_core.runs.usage import exact_memory, measure
from exerscope_core.runs.watch import MOST_SCRATCH_MB, Stopped, Watch, too_many_processes

__all__ = ["ConfinedProcess", "Stopped"]

MOST_ANSWER_MB = 128

_CHECK_SECONDS = 0.02
_CHECK_SHARE = 0.2
"""The most of our time that checks take, as when a scratch folder has many files."""
_LAST_WORDS_SECONDS = 1.0
_STDERR_BYTES = 4096
_CAUSE_CHARACTERS = 300
_INHERITED = ("TZ", "LANG", "LANGUAGE", "SYSTEMROOT")
"""Windows cannot start Python without the last."""


class ConfinedProcess:
    """With `confine=False` there are the same folders and limits, but no boundary.

    `argv[0]` is a path. One thread at a time may receive; any may send or close.
    """

    def __init__(
        self,
        argv: Sequence[str],
        *,
        readable: Sequence[str],
        cwd: Path | None,
        env: Mapping[str, str],
        confine: bool = True,
    ) -> None:
        if confine and (obstacle := confinement.self_test()):
            raise InputError(obstacle)
        self._program = argv[0]
        self.scratch = Path(os.path.realpath(tempfile.mkdtemp(prefix="remind-")))
        """The only folder that it can write. It holds `home`, `tmp` and `work`."""
        try:
            for name in ("home", "tmp", "work"):
                (self.scratch / name).mkdir()
            order = {
                "argv": [os.fspath(word) for word in argv],
                "cwd": os.path.abspath(cwd or self.scratch / "work"),
                "env": {**self._environment(), **env},
                "scratch": str(self.scratch),
                "most_file_bytes": 4 * MOST_SCRATCH_MB * 2**20,
                "boundary": confinement.boundary(readable, str(self.scratch)) if confine else None,
            }
            self._child = DirectChild(order) if sys.platform == "win32" else KeptChild(order)
        except OSError as error:
            remove(str(self.scratch))
            raise InputError(f"Cannot start {self._program}: {error.strerror}.") from None
        self._ending = threading.RLock()
        self._stopped: Stopped | None = None
        self._has_answered = False
        self._stderr = b""
        self._outgoing: SimpleQueue[bytes] = SimpleQueue()
        self._incoming: SimpleQueue[bytes] = SimpleQueue()
        self._taken = threading.Semaphore()
        process = self._child.process
        self._threads = [
            threading.Thread(target=target, args=[stream], daemon=True, name="confined")
            for target, stream in [
                (self._write, process.stdin),
                (self._read, process.stdout),
                (self._read_errors, process.stderr),
            ]
        ]
        for thread in self._threads:
            thread.start()

    def send(self, message: dict[str, Any]) -> None:
        """Never waits. If the child has gone, `receive` says so."""
        self._outgoing.put(json.dumps(message).encode("ascii") + b"\n")

    def receive(
        self, *, seconds: float, memory_mb: int, cancel: threading.Event | None = None
    ) -> dict[str, Any]:
        """The next line that holds a JSON object. Raises `Stopped` if there will be none.

        `seconds` of processor time, as many of sleep, and `memory_mb` of growth are allowed to the
        whole group, from now on.
        """
        watch = Watch(self._child.process.pid, str(self.scratch), seconds, memory_mb)
        due = time.monotonic() + _CHECK_SECONDS
        while self._stopped is None:
            if cancel and cancel.is_set():
                raise self._stop(Stopped("limit", "The run was cancelled.", "cancelled"))
            with suppress(Empty):
                line = self._incoming.get(timeout=max(0.0, due - time.monotonic()))
                if (message := self._understand(line)) is not None:
                    return message
            if time.monotonic() >= due:
                began = time.thread_time()
                if excess := watch.check():
                    raise self._stop(excess)
                cost = time.thread_time() - began
                due = time.monotonic() + max(_CHECK_SECONDS, cost / _CHECK_SHARE)
        raise self._stopped

    def memory_mb(self) -> float:
        return exact_memory(measure(self._child.process.pid)) / 2**20 if self.is_alive() else 0.0

    def is_alive(self) -> bool:
        with self._ending:
            return self._stopped is None and not self._child.has_ended()

    def close(self) -> None:
        with self._ending:
            self._stop(Stopped("limit", "The run was cancelled.", "cancelled"))
            remove(str(self.scratch))
            self._child.release()

    def _environment(self) -> dict[str, str]:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name in _INHERITED or name.startswith("LC_")
        }
        homes = ["HOME", "USERPROFILE"] if sys.platform == "win32" else ["HOME"]
        return {
            **inherited,
            **dict.fromkeys(homes, str(self.scratch / "home")),
            **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.scratch / "tmp")),
        }

    def _understand(self, line: bytes) -> dict[str, Any] | None:
        """None for any other output, such as what a `.pth` file prints."""
        self._taken.release()
        if not line:
            raise self._stop(None)
        if len(line) > MOST_ANSWER_MB * 2**20:
            message = f"The program's answer is larger than the limit of {MOST_ANSWER_MB} MB."
            raise self._stop(Stopped("limit", message, "memory"))
        try:
            answer = json.loads(line)
        except (ValueError, RecursionError):
            return None
        if not isinstance(answer, dict):
            return None
        self._has_answered = True
        return answer

    def _stop(self, why: Stopped | None) -> Stopped:
        """Ends the group. With no `why`, the child has closed its output, as it does at its end."""
        with self._ending:
            if self._stopped is None:
                deadline = time.monotonic() + _LAST_WORDS_SECONDS
                while not (why or self._child.has_ended()) and time.monotonic() < deadline:
                    time.sleep(0.001)
                report = self._child.end()
                self._stopped = why or self._explain(report)
                self._outgoing.put(b"")
                self._taken.release()
            return self._stopped

    def _explain(self, report: str) -> Stopped:
        kind, _, detail = report.partition(" ")
        if kind == "processes":
            return too_many_processes()
        if kind == "error":
            return Stopped("undecided", f"Cannot start {self._program}: {detail}.", "exit")
        status = int(detail) if kind == "exit" else None
        signals = {-number.value: f"signal {number.name}" for number in signal.Signals}
        cause = "its output closed" if status is None else signals.get(status)
        cause = cause or f"exit status {status}"
        if self._has_answered:
            message = f"The program's process ended with {cause}, and no result."
            stopped = Stopped("crashed", message, "exit")
        else:
            message = (
                f"{self._program} did not start: {self._last_error() or f'it ended with {cause}'}."
            )
            stopped = Stopped("undecided", message, "exit")
        stopped.exit_status = status
        return stopped

    def _last_error(self) -> str:
        self._threads[-1].join(_LAST_WORDS_SECONDS)
        # After a fatal error, Python lists its threads.
        text = self._stderr.decode(errors="replace").partition("\nCurrent thread ")[0]
        last = text.strip().rpartition("\n")[2].strip()
        return "".join(filter(str.isprintable, last))[:_CAUSE_CHARACTERS].rstrip(".")

    def _write(self, stream: BufferedWriter) -> None:
        with suppress(OSError), stream:
            while line := self._outgoing.get():
                stream.write(line)
                stream.flush()

    def _read(self, stream: BufferedReader) -> None:
        """Reads one line ahead at most, so that a child cannot fill our memory."""
        with suppress(OSError), stream:
            while self._taken.acquire() and self._stopped is None:
                if not (line := stream.readline(MOST_ANSWER_MB * 2**20 + 1)):
                    break
                self._incoming.put(line)
        self._incoming.put(b"")

    def _read_errors(self, stream: BufferedReader) -> None:
        with suppress(OSError), stream:
            while more := stream.read1():
                self._stderr = (self._stderr + more)[-_STDERR_BYTES:]
