"""Hands a job to a child process, holds it to the limits, and reads what it left."""

import json
import math
import os
import stat
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from exerscope_core import tracer
from exerscope_core.context.interpreter import Interpreter
from exerscope_core.context.python_version import OLDEST_SUPPORTED
from exerscope_core.errors import InputError
from exerscope_core.runs import child
from exerscope_core.runs.confined import FOLDERS, MOST_ANSWER_MB, ConfinedProcess
from exerscope_core.runs.limits import Stopped, cancelled, ended, too_slow
from exerscope_core.runs.tracer_jobs import stopped_result
from exerscope_core.tracer.job import Job, Result, too_much_output
from exerscope_core.tracer.streams import MAX_OUTPUT_BYTES

_START_SECONDS, _START_MB = 30, 1024
_HAND_OVER_SECONDS = 3
"""The time past its limit that a traced program gets to write out its steps."""
_REPEATABLE = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}
_USERS_OWN = frozenset(
    """
    APPDATA COMSPEC CONDA_PREFIX DYLD_LIBRARY_PATH HOME LD_LIBRARY_PATH LOCALAPPDATA LOGNAME PATH
    PATHEXT PYTHONHOME PYTHONPATH PYTHONUSERBASE SSL_CERT_DIR SSL_CERT_FILE USER USERNAME
    USERPROFILE VIRTUAL_ENV WINDIR
    """.split()  # noqa: SIM905
)
"""What an unconfined run gets of our environment. It is a list, so that no key is among it."""


@dataclass
class Worker:
    """Runs one job at a time, each in a process of its own with empty folders.

    With `fork`, that is a copy of a waiting interpreter, which never runs a program itself. A run
    `as_user` is timed by the clock, and is limited only in time, memory and output.
    """

    interpreter: Interpreter
    env: Mapping[str, str]
    confine: bool
    fork: bool
    as_user: bool = False
    _process: ConfinedProcess | None = None

    def close(self) -> None:
        if self._process:
            self._process.close()
            self._process = None

    def run(self, job: Job, is_cancelled: Callable[[], bool]) -> Result:
        is_reusable = False
        try:
            process = self._process or self._start(is_cancelled)
            result = self._run_in(process, job, is_cancelled)
            is_reusable = self.fork and process.is_alone() and _is_untouched(process.scratch)
            return result
        except Stopped as stopped:
            return _stopped(stopped)
        finally:
            if not is_reusable:
                self.close()

    def _start(self, is_cancelled: Callable[[], bool]) -> ConfinedProcess:
        python, version = self.interpreter.path, self.interpreter.version
        if version and version < OLDEST_SUPPORTED:
            named = "{} is Python {}.{}".format(python, *version)
            raise InputError(f"{named}, and a run needs 3.10 or later.")
        own = {name: value for name, value in os.environ.items() if name.upper() in _USERS_OWN}
        inherited = dict(self.interpreter.environment) if self.confine else own
        script = os.path.abspath(child.__file__)
        process = self._process = ConfinedProcess(
            [python, script],
            readable=[*self.interpreter.readable, script, *tracer.__path__],
            cwd=None,
            env={**inherited, **_REPEATABLE, **self.env},
            confine=self.confine,
            capped=not self.as_user,
        )
        process.send({"folder": str(process.scratch), "fork": self.fork})
        try:
            process.receive(
                seconds=_START_SECONDS,
                memory_mb=_START_MB,
                check=lambda: cancelled() if is_cancelled() else None,
            )
        except Stopped as stopped:
            if stopped.kind == "cancelled":
                raise
            needs = "" if version else " It must be Python 3.10 or later."
            raise InputError(stopped.message + needs) from None
        return process

    def _run_in(
        self, process: ConfinedProcess, job: Job, is_cancelled: Callable[[], bool]
    ) -> Result:
        with ExitStack() as cleanup:
            # We read through these handles alone: the program may put a link in a file's place.
            files = {}
            for name in (child.STDIN, child.STDOUT, child.RESULT):
                cleanup.callback(_discard, process.scratch / name)
                files[name] = cleanup.enter_context(open(process.scratch / name, "x+b"))
            files[child.STDIN].write(job["stdin"].encode(errors="replace"))
            files[child.STDIN].flush()
            stopped = self._supervise(process, job, files[child.STDOUT], is_cancelled)
            printed = _read(files[child.STDOUT], MAX_OUTPUT_BYTES + 1)
            result = _result(job, _read(files[child.RESULT], MOST_ANSWER_MB * 2**20), stopped)
        if len(printed) > MAX_OUTPUT_BYTES:
            result = {**too_much_output(), "complete": False}
        return {**result, "stdout": printed[:MAX_OUTPUT_BYTES].decode(errors="replace")}

    def _supervise(
        self, process: ConfinedProcess, job: Job, stdout: BinaryIO, is_cancelled: Callable[[], bool]
    ) -> Stopped:
        """How the job's process ended, which matters only if it left no result."""
        allowed = job["seconds"] + (_HAND_OVER_SECONDS if job["mode"] == "trace" else 0)
        deadline = time.monotonic() + allowed if self.as_user else math.inf

        def check() -> Stopped | None:
            if is_cancelled():
                return cancelled()
            if os.fstat(stdout.fileno()).st_size > MAX_OUTPUT_BYTES:
                return Stopped("limit", too_much_output()["reason"]["message"], "scratch")
            return too_slow(allowed) if time.monotonic() > deadline else None

        process.send({**job, "stdin": None, "by_clock": self.as_user})
        seconds = math.inf if self.as_user else allowed
        try:
            answer = process.receive(seconds=seconds, memory_mb=job["memory_mb"], check=check)
        except Stopped as stopped:
            return too_slow(job["seconds"]) if stopped.kind in ("time", "waiting") else stopped
        return ended(answer.get("exit"))


def _result(job: Job, written: bytes, stopped: Stopped) -> Result:
    if stopped.kind == "exit":
        with suppress(ValueError, KeyError, TypeError, RecursionError):  # A program can spoil it.
            result: Result = json.loads(written)
            if result["timed_out"]:
                return {**_stopped(too_slow(job["seconds"])), "events": result.get("events", [])}
            return result
    if stopped.exit_status == 0 and job["call"] is None:  # The script called `os._exit(0)`.
        return {"status": "returned", "complete": False}
    return _stopped(stopped)


def _stopped(why: Stopped) -> Result:
    return stopped_result(why.status, why.message)


def _read(file: BinaryIO, most: int) -> bytes:
    return file.read(min(os.fstat(file.fileno()).st_size, most))


def _discard(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _is_untouched(scratch: Path) -> bool:
    with suppress(OSError):
        return set(os.listdir(scratch)) == set(FOLDERS) and all(
            os.lstat(scratch / name).st_mode == stat.S_IFDIR | stat.S_IRWXU
            and not os.listdir(scratch / name)
            for name in FOLDERS
        )
    return False
