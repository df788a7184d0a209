"""Keeps workers warm between calls, within caps on their number, memory and idle time."""

import atexit
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from exerscope_core.evaluation.engines.worker import Worker, WorkerSpec

MOST_IDLE = 8
MOST_IDLE_MB = 1536
IDLE_SECONDS = 300.0


class WorkerPool:
    def __init__(self, idle_seconds: float = IDLE_SECONDS) -> None:
        self._idle_seconds = idle_seconds
        self._idle: dict[Worker, threading.Timer] = {}
        """Each has the timer that will end it. The one that has waited longest comes first."""
        self._refused: deque[tuple[int, int]] = deque(maxlen=100)
        """Edits that cost a worker. Going back to the old text must not cost the new one too."""
        self._lock = threading.RLock()

    def __len__(self) -> int:
        return len(self._idle)

    @contextmanager
    def borrowed(self, spec: WorkerSpec, *, may_edit: bool) -> Iterator[Worker]:
        """With `may_edit`, it may be one that has loaded an earlier text of the same files."""
        worker = self._take(spec, may_edit=may_edit)
        try:
            yield worker
        except BaseException:
            worker.close()
            raise
        if not worker.is_reusable:
            self._refused.extend(worker.last_edits)
            worker.close()
            return
        with self._lock:
            timer = self._idle[worker] = threading.Timer(self._idle_seconds, self._end, [worker])
            timer.daemon = True
            timer.start()
            while len(self) > MOST_IDLE or sum(w.memory_mb for w in self._idle) > MOST_IDLE_MB:
                self._end(next(iter(self._idle)))

    def close(self) -> None:
        """Ends the idle workers, and removes their scratch folders."""
        for worker in list(self._idle):
            self._end(worker)

    def _take(self, spec: WorkerSpec, *, may_edit: bool) -> Worker:
        with self._lock:
            alike = [worker for worker in reversed(self._idle) if worker.spec.key == spec.key]
            exact = [worker for worker in alike if not worker.replaced_by(spec)]
            editable = [w for w in alike if may_edit and self._may_edit(w, spec)]
            found = next(iter(exact + editable), None)
            if found:
                self._idle.pop(found).cancel()
        if found is None:
            return Worker(spec)
        is_current = found.is_current(spec)
        if is_current and spec.files.keys() <= found.files.keys():
            found.take(spec)
            return found
        found.close()
        if is_current:  # The new one traces the files of both, and so serves both calls.
            paths = {file["path"] for file in spec.files.values()}
            kept = [file for file in found.files.values() if file["path"] not in paths]
            spec = replace(spec, job=spec.job | {"files": [*spec.job["files"], *kept]})
        return Worker(spec)

    def _may_edit(self, worker: Worker, spec: WorkerSpec) -> bool:
        undoes = any((new, old) in self._refused for old, new in worker.replaced_by(spec))
        return worker.is_open_to(spec) and not undoes

    def _end(self, worker: Worker) -> None:
        with self._lock:
            if timer := self._idle.pop(worker, None):
                timer.cancel()
                worker.close()


pool = WorkerPool()
atexit.register(pool.close)
