"""Makes many calls one after another in one process, and notes which statements each passed.

That is many times faster than evaluating them, and proves nothing: a call sees what earlier ones
did, and nothing is varied. It serves to search for the few calls that are worth evaluating.
"""

import ast
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from time import process_time
from types import FrameType
from typing import Any

from ...tracer.calling import Caller
from ...tracer.job import Job, Result, Run, traceback_entries
from ...tracer.markers import FIRST_MARKER
from ...tracer.modules import Modules, Source
from ...tracer.observer import Observer, TraceFunction
from ...tracer.rendering import ADDRESS
from .sandbox import Sandbox
from .state import Abort, stack, state
from .unknowns.assumption_log import log

Timer = Callable[[Callable[[], None]], AbstractContextManager[None]]
"""While it is entered, it calls a function at each tick of processor time."""

_MOST_LINES = 30_000
_MOST_OPERANDS = 60
_MOST_TEXT = 5000
_TICK_SECONDS = 0.05
_TICKS_IN_PROGRAM, _TICKS_IN_LIBRARY = 2, 30


@contextmanager
def processor_timer(on_tick: Callable[[], None]) -> Iterator[None]:
    """Stops what no count of lines can, such as a huge power. It needs Unix signals."""
    import signal

    signal.signal(signal.SIGVTALRM, lambda *_: on_tick())
    signal.setitimer(signal.ITIMER_VIRTUAL, _TICK_SECONDS, _TICK_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def probe(run: Run, sandbox: Sandbox, job: Job, timer: Timer | None = None) -> Result:
    """Makes the calls in `job["probes"]` until their time is spent, and at least the first."""
    run.modules.follow(job["files"])
    coverage = _Coverage(run.modules)
    try:
        sandbox.begin_call(coverage)
    except Abort:  # Loading needed something that it could not have.
        return sandbox.final_result({"status": "crashed", "stdout": ""})
    sandbox.hooks.operand = coverage.note_operand
    failures, found = dict(log.failures), []
    deadline = process_time() + job["probes"]["seconds"]
    with timer(coverage.tick) if timer else nullcontext():
        for call in job["probes"]["calls"]:
            log.effects.clear()
            log.failures = dict(failures)
            run.streams.take()
            found.append(_make_call(call, run, sandbox, coverage))
            state.abort, state.needs_unknowns = None, False
            state.needs_ahead.clear()
            if process_time() > deadline:
                break
    table = run.modules.markers.table
    passed = {line for one in found for line, _ in one["passed"]}
    markers = [(line, _steps(table[line - FIRST_MARKER])) for line in passed]
    return {"status": "returned", "stdout": "", "probes": found, "markers": markers}


def _make_call(call: str, run: Run, sandbox: Sandbox, coverage: "_Coverage") -> Result:
    caller, result = None, dict[str, Any]()
    try:
        try:
            coverage.reset()
            caller = Caller(call, run.modules, _Uninstrumented(sandbox))  # type: ignore[arg-type]
            coverage.start()
            output = caller.call(run.names(), coverage)
            result = {"status": "returned", "output": output[:_MOST_TEXT]}
        finally:
            coverage.stop()
    except BaseException as error:
        message = ADDRESS.sub("", sandbox.describe(error))[:200]
        result = {"status": "raised", "raises": type(error).__name__, "message": message}
        last = traceback_entries(error)[-1]
        if source := state.source_of(last.tb_frame.f_code):
            result["raised_at"] = (source.file, last.tb_lineno)
    if state.needs_unknowns:
        result = {"status": "outside"}
    elif state.abort:
        result = {"status": state.abort.status, "message": state.abort.need.message}
    elif failures := log.possible_failures():
        result = {"status": "undecided", "message": failures[0].need.message}
    elif caller:
        result["mutated"] = caller.mutated()
    return result | {
        "stdout": run.streams.take()[:_MOST_TEXT],
        "effects": [effect["call"] for effect in log.effects],
        "passed": list(coverage.passed.items()),
        "operands": coverage.operands,
    }


def _steps(marker: Any) -> list[tuple[str | None, int, bool | None]]:
    refused = [(clause.file, clause.line, False) for clause in marker.refused]
    return [*refused, (marker.statement.file, marker.statement.line, marker.branch)]


class _Uninstrumented:
    """The sandbox, but it leaves a call's text as it is. Rewriting that takes longer than most
    calls do, and only unknown values need it."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox

    def transform(self, tree: ast.Expression, source: Source) -> None:
        if state.tracks_unknowns:
            self._sandbox.transform(tree, source)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sandbox, name)


class _Coverage(Observer):
    def __init__(self, modules: Modules) -> None:
        super().__init__(modules)
        self.reset()

    def reset(self) -> None:
        self.passed: dict[int, int] = {}
        """By the line of a marker: how often it was passed."""
        self.operands: list[tuple[str | None, int, Any]] = []
        self._lines_left = _MOST_LINES
        self._ticks: int | None = None

    def start(self) -> None:
        self._ticks = 0
        sys.settrace(self._enter)

    def stop(self) -> None:
        self._ticks = None
        super().stop()

    def tick(self) -> None:
        is_importing = any("<frozen importlib" in frame.f_code.co_filename for frame in stack())
        if self._ticks is None or is_importing:  # Half an import would spoil the later calls.
            return
        self._ticks += 1
        in_library = state.initiator().packages
        if self._ticks > (_TICKS_IN_LIBRARY if in_library else _TICKS_IN_PROGRAM):
            self._give_up()

    def note_operand(self, key: tuple[str | None, int, str], value: Any) -> Any:
        if key[2] == "compared" and len(self.operands) < _MOST_OPERANDS:
            kind = type(value)
            if abs(value) < 1e18 if kind in (int, float) else kind is str and len(value) < 80:
                self.operands.append((key[0], key[1], value))
        return value

    def _give_up(self) -> None:
        self._ticks = None
        state.halt("The call takes long.", "limit")

    def _enter(self, frame: FrameType, _event: str, _argument: object) -> TraceFunction | None:
        is_listed = frame.f_code.co_filename in self.modules.followed
        return self._step if is_listed and not self.modules.importing else None

    def _step(self, frame: FrameType, kind: str, _argument: object) -> None:
        if kind == "line":
            if (line := frame.f_lineno) >= FIRST_MARKER:
                self.passed[line] = self.passed.get(line, 0) + 1
            self._lines_left -= 1
            if self._lines_left < 0:
                self._give_up()
