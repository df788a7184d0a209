"""Confined runs of many programs, and the dynamic properties that they show."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Literal

from exerscope_core.context.installation import is_too_wide
from exerscope_core.context.interpreter import find_interpreter
from exerscope_core.program import EngineSettings, Program
from exerscope_core.runs import confinement
from exerscope_core.runs.tracer_jobs import Mode, make_job, read_result
from exerscope_core.runs.worker import Worker
from exerscope_core.tracer.job import CAN_FORK
from exerscope_core.traces.execution import Execution, Limits

Progress = Callable[[int, int], None]
"""Called with the number of programs done, and the number in all."""

_MOST_WORKERS = 8
_AHEAD = 256
"""How many results may wait behind a slow program."""
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
"""NumPy's idle threads spin, which would use up the time limit sooner on more cores."""


@dataclass(frozen=True)
class Dynamics:
    """What one run did. The counts mean something only if `execution.decided`."""

    execution: Execution
    loop_iterations: dict[int, int] = field(default_factory=dict)
    """For each loop of the entry file that was reached, by line: how often its body began."""
    loop_length: int = 0
    """How often the most-executed line ran, which is ExeRScope's measure."""
    recursion_depth: int = 0
    """The most calls of one function that were open at once, not counting the first."""
    recursive_calls: int = 0
    steps: int = 0
    """The statements carried out."""


def run_many(
    programs: Iterable[Program],
    *,
    limits: Limits = Limits(),  # noqa: B008 (it is frozen)
    traced: bool = False,
    progress: Progress | None = None,
    workers: int | None = None,
    fork: bool = CAN_FORK,
    cancel: threading.Event | None = None,
    allow_unconfined: bool = False,
) -> Iterator[Execution]:
    """Runs each program in a process of its own, and gives the results in order.

    Once `cancel` is set, the running programs are stopped and no more results come. Where the
    kernel cannot confine them, WebAssembly stands in, and a program that it cannot serve raises
    `InputError`. With `allow_unconfined`, they run there with all the user's rights instead.
    """
    mode: Mode = "trace" if traced else "plain"
    batch = _Batch(mode, limits, fork, cancel, place_of_runs(allow_unconfined))
    for dynamics in batch.results(list(programs), workers, progress):
        yield dynamics.execution


def profile_many(
    programs: Iterable[Program],
    *,
    limits: Limits = Limits(),  # noqa: B008 (it is frozen)
    progress: Progress | None = None,
    workers: int | None = None,
    fork: bool = CAN_FORK,
    cancel: threading.Event | None = None,
    allow_unconfined: bool = False,
) -> Iterator[Dynamics]:
    """Like `run_many`, and counts what each program does."""
    batch = _Batch("count", limits, fork, cancel, place_of_runs(allow_unconfined))
    yield from batch.results(list(programs), workers, progress)


def place_of_runs(allow_unconfined: bool) -> Literal["confined", "wasm", "unconfined"]:
    if confinement.self_test() is None:
        return "confined"
    return "unconfined" if allow_unconfined else "wasm"


@dataclass
class _Batch:
    mode: Mode
    limits: Limits
    fork: bool
    cancel: threading.Event | None
    place: str
    _idle: SimpleQueue[Worker] = field(default_factory=SimpleQueue)
    _closed: threading.Event = field(default_factory=threading.Event)

    def results(
        self, programs: list[Program], workers: int | None, progress: Progress | None
    ) -> Iterator[Dynamics]:
        count = max(1, min(workers or min(_usable_cores(), _MOST_WORKERS), len(programs)))
        with ExitStack() as cleanup:
            for _ in range(count):
                self._idle.put(cleanup.enter_context(closing(self._worker())))
            pool = ThreadPoolExecutor(count, thread_name_prefix="run")
            cleanup.callback(pool.shutdown, cancel_futures=True)
            cleanup.callback(self._closed.set)
            waiting = deque(pool.submit(self._run, program) for program in programs[:_AHEAD])
            for index in range(len(programs)):
                result = waiting.popleft().result()
                if self._is_cancelled():
                    return
                if index + _AHEAD < len(programs):
                    waiting.append(pool.submit(self._run, programs[index + _AHEAD]))
                if progress:
                    progress(index + 1, len(programs))
                yield result

    def _is_cancelled(self) -> bool:
        return self._closed.is_set() or bool(self.cancel and self.cancel.is_set())

    def _worker(self) -> Worker:
        """Programs see our own packages: that is where a study's user installs what they need."""
        ours = find_interpreter(None, EngineSettings(python=sys.executable))
        folders = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        added = [str(one) for one in map(Path.resolve, map(Path, folders)) if not is_too_wide(one)]
        env = _ONE_THREAD | ({"PYTHONPATH": os.pathsep.join(added)} if added else {})
        interpreter = replace(ours, readable=(*ours.readable, *added))
        return Worker(interpreter, env, confine=self.place == "confined", fork=self.fork)

    def _run(self, program: Program) -> Dynamics:
        if self.place == "wasm":
            from exerscope_core.runs.wasm_fallback import run_in_webassembly

            return _dynamics(*run_in_webassembly(program, self.mode, self.limits, self.cancel))
        job = make_job(program, self.mode, self.limits)
        worker = self._idle.get()
        try:
            result = worker.run(job, self._is_cancelled)
        finally:
            self._idle.put(worker)
        return _dynamics(read_result(result), result.get("counts"))


def _dynamics(execution: Execution, counts: dict[str, Any] | None) -> Dynamics:
    if counts is None:
        return Dynamics(execution)
    iterations = dict(counts.pop("loop_iterations"))
    return Dynamics(execution, iterations, **counts)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
