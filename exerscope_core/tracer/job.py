"""Runs one job: loads the program, makes the call or runs the script, and reports."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import TracebackType
from typing import Any

from .calling import Caller
from .counter import StepCounter
from .engine_hooks import EngineHooks
from .markers import FIRST_MARKER
from .modules import SETUP_PATH, Modules
from .observer import Observer
from .recorder import Recorder
from .rendering import ADDRESS
from .streams import MAX_OUTPUT_BYTES, Streams

Job = dict[str, Any]
Result = dict[str, Any]

CAN_FORK = sys.platform == "linux"
"""On macOS, system libraries may crash in a forked copy of a process."""
WARM_UP_CODE = "def f(xs):\n    for x in xs:\n        if x == 1: y = {x: xs[0]}\n    return xs"

_RECORDING_SHARE = 0.4
"""The share of the time limit for recording. The rest is to finish and hand over the events."""
_MAX_MESSAGE = 500
_WARM_UP_ROUNDS = 10


def run_job(
    job: Job, engine: EngineHooks | None = None, *, on_call: Callable[[], None] | None = None
) -> Result:
    """Runs the program in this process. Nothing that it raises comes through.

    Limits on time and memory are for the caller to enforce. `on_call` is called between loading
    the modules and making the call, for a caller that captures the real standard output.
    """
    run = Run(job, engine or EngineHooks())
    with run.installed():
        return run.load() or run.call(job, on_call)


def warm_up(mode: str) -> None:
    """Runs a tiny job, so that each forked copy has what Python sets up on first use."""
    file = {"name": "a.py", "module": "a", "path": "a.py", "text": WARM_UP_CODE}
    job = {"files": [file], "call": "f([1, ''])", "setup": [], "stdin": "", "mode": mode}
    for _ in range(_WARM_UP_ROUNDS):
        json.dumps(run_job(job | {"events": 100, "seconds": 5}))


class Run:
    """A program that is loaded once. Each copy of the process can then make a call of its own."""

    def __init__(self, job: Job, engine: EngineHooks) -> None:
        self.modules = Modules(job, engine, marked=job["mode"] != "plain")
        self.streams = Streams(job["stdin"])
        self._job = job
        self._engine = engine
        self._set_up_names: dict[str, Any] = {}
        self._namespace: dict[str, Any] = {}

    @contextmanager
    def installed(self) -> Iterator[None]:
        limit = sys.getrecursionlimit()
        try:
            with self.modules.installed(), self.streams.installed():
                yield
        finally:
            sys.setrecursionlimit(limit)

    def load(self) -> Result | None:
        """Runs the set-up and imports the entry file. A result says why that failed."""
        self._engine.attach(self.modules)
        try:
            self._set_up_names = self.modules.set_up(self._job["setup"])
            if self._job["call"] is not None:
                self._namespace = self.modules.import_entry()
        except BaseException as error:
            failure = self._failure(error, self._job, started=False)
            return {**failure, "failed_to_load": True, "stdout": ""}
        return None

    def names(self) -> dict[str, Any]:
        """What a call sees: the entry file's names, over those of the set-up."""
        return self._set_up_names | self._namespace if self._set_up_names else self._namespace

    def call(self, job: Job, on_call: Callable[[], None] | None = None) -> Result:
        """`job` has the files that were loaded, or some of them, and may have another call."""
        self.modules.follow(job["files"])
        observer, caller, started = self._observer(job), None, False
        try:
            try:
                if job["call"] is None:
                    code, namespace = self.modules.script()
                else:
                    caller = Caller(job["call"], self.modules, self._engine)
                    namespace = self.names()
                self.streams.take()
                if on_call:
                    on_call()
                self._engine.begin_call(observer)
                started = True
                observer.start()
                result = {"status": "returned"}
                if caller:
                    result["output"] = caller.call(namespace, observer)
                else:
                    self._run_script(code, namespace)
            finally:
                observer.stop()
        except BaseException as error:
            result = self._failure(error, job, started=started)
        if not self._engine.halted:
            with suppress(BaseException):  # The program may have closed or replaced it.
                sys.stdout.flush()
        if self.streams.printed.overflowed:
            result = too_much_output()
        mutated = {"mutated": caller.mutated()} if caller else {}
        return {**result, **mutated, **observer.report(), "stdout": self.streams.take()}

    def _observer(self, job: Job) -> Observer:
        if job["mode"] == "trace":
            seconds = job["seconds"] * _RECORDING_SHARE
            return Recorder(self.modules, self._engine, job["events"], seconds)
        return StepCounter(self.modules) if job["mode"] == "count" else Observer(self.modules)

    def _run_script(self, code: Any, namespace: dict[str, Any]) -> None:
        try:
            exec(code, namespace)
        except SystemExit as error:
            if error.code not in (None, 0):
                raise
        self._engine.end_script()

    def _failure(self, error: BaseException, job: Job, *, started: bool) -> Result:
        kind, place = type(error), self._place(error)
        if isinstance(error, MemoryError):
            message = f"The program needed more than the memory limit of {job['memory_mb']} MB."
            return {"status": "limit", "reason": {"message": message, **place}}
        text = ADDRESS.sub("", self._engine.describe(error))[:_MAX_MESSAGE]
        qualified = f"{kind.__module__}.{kind.__qualname__}"
        about: Result = {"message": text or None, "error_class": qualified}
        if started:
            return about | {"status": "raised", "raises": kind.__name__, "raised_at": place or None}
        paths = [entry.tb_frame.f_code.co_filename for entry in traceback_entries(error)]
        about["in_set_up"] = SETUP_PATH in (getattr(error, "filename", None), *paths)
        what = "The set-up" if about["in_set_up"] else "Loading the program"
        detail = f": {text.splitlines()[0].rstrip('.')}" if text.strip() else ""
        message = f"{what} raised {kind.__name__}{detail}."
        return {"status": "crashed", "reason": {"message": message, **place}, **about}

    def _place(self, error: BaseException) -> dict[str, Any]:
        """The last line of the program's files that the exception passed."""
        place: dict[str, Any] = {}
        for entry in traceback_entries(error):
            path, line = entry.tb_frame.f_code.co_filename, entry.tb_lineno or 0
            source = self.modules.paths.get(path)
            if source and path != SETUP_PATH and 0 < line < FIRST_MARKER:
                place = {"file": source.file, "line": line}
        return place


def too_much_output() -> Result:
    message = f"The program printed more than the limit of {MAX_OUTPUT_BYTES // 10**6} MB."
    return {"status": "limit", "reason": {"message": message}}


def traceback_entries(error: BaseException) -> list[TracebackType]:
    """One for each frame that the exception has passed. The last is where it was raised."""
    entries, entry = [], error.__traceback__
    while entry:
        entries.append(entry)
        entry = entry.tb_next
    return entries
