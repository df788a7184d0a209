"""Keeps workers warm between calls, within caps on their number, memory and idle time."""

import atexit
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from exerscope_core.evaluation.engines.worker import Recipe, Worker

MOST_IDLE = 8
MOST_IDLE_MB = 1536
IDLE_SECONDS = 300.0


class WorkerPool:
    def __init__(self, idle_seconds: float = IDLE_SECONDS) -> None:
        self._idle_seconds = idle_seconds
        self._idle: dict[Worker, float] = {}
        """With the time at which each is to be ended, the earliest first."""
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def __len__(self) -> int:
        return len(self._idle)

    @contextmanager
    def borrowed(self, recipe: Recipe) -> Iterator[Worker]:
        worker = self._take(recipe)
        try:
            yield worker
        except BaseException:
            worker.close()
            raise
        if worker.is_reusable:
            self._keep(worker)
        else:
            worker.close()

    def close(self) -> None:
        """Ends the idle workers, and removes their scratch folders."""
        with self._lock:
            workers, self._idle = list(self._idle), {}
        for worker in workers:
            worker.close()

    def _take(self, recipe: Recipe) -> Worker:
        with self._lock:
            found = next((w for w in reversed(self._idle) if w.recipe.key == recipe.key), None)
            if found:
                del self._idle[found]
        if found is None:
            return Worker(recipe)
        is_current = found.is_current()
        if is_current and recipe.files.keys() <= found.recipe.files.keys():
            return found
        found.close()
        if is_current:  # The new one traces the files of both, and so serves both calls.
            paths = {file["path"] for file in recipe.files.values()}
            kept = [file for file in found.recipe.files.values() if file["path"] not in paths]
            recipe = replace(recipe, job=recipe.job | {"files": [*recipe.job["files"], *kept]})
        return Worker(recipe)

    def _keep(self, worker: Worker) -> None:
        with self._lock:
            self._idle[worker] = time.monotonic() + self._idle_seconds
        self._trim()

    def _trim(self) -> None:
        ended = []
        with self._lock:
            for worker, due in list(self._idle.items()):
                memory = sum(one.memory_mb for one in self._idle)
                if len(self._idle) > MOST_IDLE or memory > MOST_IDLE_MB or due <= time.monotonic():
                    ended.append(worker)
                    del self._idle[worker]
            is_timer = threading.current_thread() is self._timer
            if self._idle and (is_timer or not (self._timer and self._timer.is_alive())):
                wait = next(iter(self._idle.values())) - time.monotonic()
                self._timer = threading.Timer(wait, self._trim)
                self._timer.daemon = True
                self._timer.start()
        for worker in ended:
            worker.close()


pool = WorkerPool()
atexit.register(pool.close)
