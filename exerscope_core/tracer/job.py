"""Runs one job: loads the program, makes the call or runs the script, and reports."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from .calling import Caller
from .counter import StepCounter
from .engine_hooks import World
from .markers import FIRST_MARKER
from .modules import SETUP_PATH, Modules
from .observer import Observer
from .recorder import Recorder
from .rendering import ADDRESS
from .streams import MAX_OUTPUT_BYTES, Streams

Job = dict[str, Any]
Result = dict[str, Any]

_RECORDING_SHARE = 0.4
"""Of the time limit. What is left is for finishing untraced, and for handing over the events."""
_MAX_MESSAGE = 500


def run_job(
    job: Job, world: World | None = None, *, on_call: Callable[[], None] | None = None
) -> Result:
    """Runs the program in this process. Nothing that it raises comes through.

    Limits on time and memory are for the caller to enforce. `on_call` is called between loading
    the modules and making the call, for a caller that captures the real standard output.
    """
    run = Run(job, world or World())
    with run.installed():
        return run.load() or run.call(job, on_call)


class Run:
    """A program that is loaded once. Each copy of the process can then make a call of its own."""

    def __init__(self, job: Job, world: World) -> None:
        self.modules = Modules(job, world, marked=job["mode"] != "plain")
        self._streams = Streams(job["stdin"])
        self._job = job
        self._world = world
        self._set_up_names: dict[str, Any] = {}
        self._namespace: dict[str, Any] = {}

    @contextmanager
    def installed(self) -> Iterator[None]:
        limit = sys.getrecursionlimit()
        try:
            with self.modules.installed(), self._streams.installed():
                yield
        finally:
            sys.setrecursionlimit(limit)

    def load(self) -> Result | None:
        """Runs the set-up and imports the entry file. A result says why that failed."""
        self._world.attach(self.modules)
        try:
            self._set_up_names = self.modules.set_up(self._job["setup"])
            if self._job["call"] is not None:
                self._namespace = self.modules.import_entry()
        except BaseException as error:
            return {**self._failure(error, self._job, started=False), "loading": True, "stdout": ""}
        return None

    def call(self, job: Job, on_call: Callable[[], None] | None = None) -> Result:
        """`job` has the files that were loaded, or some of them, and may have another call."""
        self.modules.follow(job["files"])
        observer, caller, started = self._observer(job), None, False
        try:
            try:
                if job["call"] is None:
                    code, namespace = self.modules.script()
                else:
                    caller = Caller(job["call"], self.modules, self._world)
                self._streams.take()
                if on_call:
                    on_call()
                self._world.begin_call(observer)
                started = True
                observer.start()
                result = {"status": "returned"}
                if caller:
                    result["output"] = caller.call(self._names(), observer)
                else:
                    self._run_script(code, namespace)
            finally:
                observer.stop()
        except BaseException as error:
            result = self._failure(error, job, started=started)
        if not self._world.halted:
            with suppress(BaseException):  # The program may have closed or replaced it.
                sys.stdout.flush()
        if self._streams.overflowed:
            result = too_much_output()
        mutated = {"mutated": caller.mutated()} if caller else {}
        return {**result, **mutated, **observer.report(), "stdout": self._streams.take()}

    def _observer(self, job: Job) -> Observer:
        if job["mode"] == "trace":
            seconds = job["seconds"] * _RECORDING_SHARE
            return Recorder(self.modules, self._world, job["events"], seconds)
        return StepCounter(self.modules) if job["mode"] == "count" else Observer(self.modules)

    def _names(self) -> dict[str, Any]:
        return self._set_up_names | self._namespace if self._set_up_names else self._namespace

    def _run_script(self, code: Any, namespace: dict[str, Any]) -> None:
        try:
            exec(code, namespace)
        except SystemExit as error:
            if error.code not in (None, 0):
                raise
        self._world.end_script()

    def _failure(self, error: BaseException, job: Job, *, started: bool) -> Result:
        kind, place = type(error), self._place(error)
        if isinstance(error, MemoryError):
            message = f"The program needed more than the memory limit of {job['memory_mb']} MB."
            return {"status": "limit", "reason": {"message": message, **place}}
        text = ADDRESS.sub("", self._world.describe(error))[:_MAX_MESSAGE]
        about = {"message": text or None, "class": f"{kind.__module__}.{kind.__qualname__}"}
        if started:
            return {"status": "raised", "raises": kind.__name__, "raised_at": place, **about}
        what = "The set-up" if self._is_in_set_up(error) else "Loading the program"
        detail = f": {text.splitlines()[0].rstrip('.')}" if text.strip() else ""
        message = f"{what} raised {kind.__name__}{detail}."
        return {"status": "crashed", "reason": {"message": message, **place}, **about}

    def _is_in_set_up(self, error: BaseException) -> bool:
        paths = (path for path, _ in _passed(error))
        return SETUP_PATH in (getattr(error, "filename", None), *paths)

    def _place(self, error: BaseException) -> dict[str, Any]:
        """The last line of the program's files that the exception passed."""
        place: dict[str, Any] = {}
        for path, line in _passed(error):
            source = self.modules.paths.get(path)
            if source and path != SETUP_PATH and 0 < line < FIRST_MARKER:
                place = {"file": source.file, "line": line}
        return place


def too_much_output() -> Result:
    message = f"The program printed more than the limit of {MAX_OUTPUT_BYTES // 10**6} MB."
    return {"status": "limit", "reason": {"message": message}}


def _passed(error: BaseException) -> Iterator[tuple[str, int]]:
    entry = error.__traceback__
    while entry:
        yield entry.tb_frame.f_code.co_filename, entry.tb_lineno or 0
        entry = entry.tb_next
