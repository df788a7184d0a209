"""A child process inside a boundary and under limits, which speaks in lines of JSON."""

import json
import math
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from io import BufferedReader, BufferedWriter
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from exerscope_core.errors import InputError
from exerscope_core.runs import confinement
from exerscope_core.runs.launch import Child
from exerscope_core.runs.limits import (
    LimitMonitor,
    Stopped,
    cancelled,
    ended,
    how,
    too_many_processes,
)
from exerscope_core.runs.supervisor.scratch import remove
from exerscope_core.runs.usage import Meter, exact_memory

FOLDERS = ("home", "tmp", "work")
MOST_ANSWER_MB = 128

_CHECK_SECONDS = 0.1 if sys.platform == "win32" else 0.02
"""Windows counts a process's threads by listing all of the machine's."""
_CHECK_SHARE = 0.2
"""The most of our time that checks take, as when a scratch folder has many files."""
_IDLE_CHECK_SECONDS = 0.5
_IDLE_MEMORY_MB = 2048
"""How much a child may grow while no answer is awaited."""
_EXIT_POLL_SECONDS = 0.001
_STDERR_SECONDS = 1.0
_STDERR_BYTES = 4096
_CAUSE_CHARACTERS = 300
_INHERITED = ("TZ", "LANG", "LANGUAGE", "SYSTEMROOT")
"""Windows cannot start Python without the last."""


class ConfinedProcess:
    """With `confine=False` there are the same folders and limits, but no boundary.

    With `capped=False`, processes, threads and scratch space are not limited.
    It works in `cwd` if that exists: an unsaved file's folder may not.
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
        capped: bool = True,
    ) -> None:
        if confine and (obstacle := confinement.self_test()):
            raise InputError(obstacle)
        if any("\0" in name + value or "=" in name for name, value in env.items()):
            raise InputError("An environment variable cannot hold a null, nor its name a `=`.")
        self._program = argv[0]
        self._is_capped = capped
        self.scratch = Path(os.path.realpath(tempfile.mkdtemp(prefix="remind-")))
        """The only folder that it can write. It holds `home`, `tmp` and `work`."""
        try:
            for name in FOLDERS:
                (self.scratch / name).mkdir(0o700)
            folder = cwd if cwd and os.path.isdir(cwd) else self.scratch / "work"
            spec = {
                "argv": [os.fspath(word) for word in argv],
                "cwd": os.path.abspath(folder),
                "env": {**self._environment(), **env},
                "scratch": str(self.scratch),
                "boundary": confinement.boundary(readable, str(self.scratch)) if confine else None,
            }
            self._child = Child(spec)
        except OSError as error:
            remove(str(self.scratch))
            raise InputError(f"Cannot start {self._program}: {error.strerror}.") from None
        self._meter = Meter(self._child, confined=confine)
        self._ending = threading.RLock()
        self._stopped: Stopped | None = None
        self._has_stopped = threading.Event()
        self._has_answered = False
        self._has_closed_output = False
        self._receiving = threading.Lock()
        self._idle_monitor: LimitMonitor | None = None
        self._stderr = b""
        self._outgoing: SimpleQueue[bytes] = SimpleQueue()
        self._incoming: SimpleQueue[bytes] = SimpleQueue()
        self._taken = threading.Semaphore()
        process = self._child.process
        _in_background(self._write, process.stdin)
        _in_background(self._read, process.stdout)
        _in_background(self._watch_while_idle)
        self._error_reader = _in_background(self._read_errors, process.stderr)

    def send(self, message: dict[str, Any]) -> None:
        """Never waits. If the child has gone, `receive` says so."""
        self._outgoing.put(json.dumps(message).encode("ascii") + b"\n")

    def receive(
        self,
        *,
        seconds: float,
        memory_mb: int,
        cancel: threading.Event | None = None,
        check: Callable[[], Stopped | None] = lambda: None,
    ) -> dict[str, Any]:
        """The next line that holds a JSON object. Raises `Stopped` if there will be none.

        `seconds` of processor time, as many of sleep, and `memory_mb` of growth are allowed to the
        whole group, from now on. `check` is called along with those limits, to add others.
        """
        with self._receiving:
            self._idle_monitor = None
            monitor = self._monitor(seconds, memory_mb)
            due = time.monotonic() + _CHECK_SECONDS
            while self._stopped is None:
                if cancel and cancel.is_set():
                    raise self._stop(cancelled())
                if (message := self._next_message(due)) is not None:
                    return message
                if time.monotonic() >= due:
                    began = time.thread_time()
                    if excess := check() or monitor.check():
                        raise self._stop(self._while_starting(excess, seconds))
                    cost = time.thread_time() - began
                    due = time.monotonic() + max(_CHECK_SECONDS, cost / _CHECK_SHARE)
            raise self._stopped

    def memory_mb(self) -> float:
        return exact_memory(self._meter.measure(quick=True)) / 2**20 if self.is_alive() else 0.0

    def is_alive(self) -> bool:
        with self._ending:
            return self._stopped is None and not self._child.has_ended()

    def is_alone(self) -> bool:
        """It is alive, and no process that it started is."""
        return self.is_alive() and len(self._meter.measure(quick=True).pids) == 1

    def close(self) -> None:
        with self._ending:
            self._stop(cancelled())
            remove(str(self.scratch))
            self._child.release()

    def _monitor(self, seconds: float, memory_mb: int) -> LimitMonitor:
        scratch = str(self.scratch) if self._is_capped else None
        return LimitMonitor(self._meter, scratch, seconds, memory_mb)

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

    def _next_message(self, due: float) -> dict[str, Any] | None:
        """None at the time `due`, and for other output, such as what a `.pth` file prints."""
        if self._has_closed_output:
            if not self.is_alive():
                raise self._stop(None)
            time.sleep(_EXIT_POLL_SECONDS)
            return None
        try:
            line = self._incoming.get(timeout=max(0.0, due - time.monotonic()))
        except Empty:
            return None
        self._taken.release()
        self._has_closed_output = not line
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

    def _while_starting(self, excess: Stopped, seconds: float) -> Stopped:
        """A child that sleeps before its first message is an interpreter that hangs."""
        if self._has_answered or excess.kind != "waiting":
            return excess
        message = f"{self._program} gave no answer within the time limit of {seconds:g} s."
        return Stopped("limit", message, "waiting")

    def _stop(self, why: Stopped | None) -> Stopped:
        """Ends the group. With no `why`, the child has ended by itself."""
        with self._ending:
            if self._stopped is None:
                report = self._child.end()
                self._stopped = why or self._explain(report)
                self._has_stopped.set()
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
        if self._has_answered:
            return ended(status)
        cause = self._last_error() or f"it ended {how(status)}"
        return Stopped("undecided", f"{self._program} did not start: {cause}.", "exit", status)

    def _last_error(self) -> str:
        self._error_reader.join(_STDERR_SECONDS)
        # After a fatal error, Python lists its threads.
        text = self._stderr.decode(errors="replace").partition("\nCurrent thread ")[0]
        last = text.strip().rpartition("\n")[2].strip()
        return "".join(filter(str.isprintable, last))[:_CAUSE_CHARACTERS].rstrip(".")

    def _write(self, stream: BufferedWriter) -> None:
        with suppress(OSError), stream:
            while line := self._outgoing.get():
                stream.write(line)
                stream.flush()

    def _watch_while_idle(self) -> None:
        """A thread that a program left running must not fill the machine between two calls."""
        while not self._has_stopped.wait(_IDLE_CHECK_SECONDS):
            if self._receiving.acquire(blocking=False):
                try:
                    if self._idle_monitor is None:
                        self._idle_monitor = self._monitor(math.inf, _IDLE_MEMORY_MB)
                    if excess := self._idle_monitor.check():
                        self._stop(excess)
                finally:
                    self._receiving.release()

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


def _in_background(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True, name="confined")
    thread.start()
    return thread
