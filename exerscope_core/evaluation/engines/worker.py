"""The host's side of one worker: a process that has loaded a project, and forks for each call."""

import math
import os
import sys
import threading
import time
import zlib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from exerscope_core.context.interpreter import Interpreter
from exerscope_core.context.user_folders import sandbox_folder
from exerscope_core.errors import InputError
from exerscope_core.evaluation.engines import protocol
from exerscope_core.evaluation.engines.cache_files import save, stamp
from exerscope_core.evaluation.engines.protocol import Data, Result
from exerscope_core.runs.confined import ConfinedProcess
from exerscope_core.runs.confinement import SYSTEM_READABLE
from exerscope_core.runs.limits import Stopped, ended
from exerscope_core.source import normalize, read_source
from exerscope_core.traces.execution import Limits

_PACKAGE = Path(__file__).resolve().parents[2]
_GUEST = (_PACKAGE / "tracer", _PACKAGE / "evaluation" / "guest", _PACKAGE / "syntax")
_START = _GUEST[1] / "native" / "start.py"
_START_SECONDS = 10
_LOADING_MB = 2048
_MOST_GROWTH = 1.25
"""Each edit that a worker takes in adds a little to its memory. At this factor it is replaced."""
_OF_THE_CALL = frozenset(
    {"call", "claims", "mode", "events", "seconds", "memory_mb", "guess", "any_order"}
) | {"files", "buffers"}
_OF_THE_PROGRAM = frozenset({"setup", "stdin"})


@dataclass(frozen=True)
class WorkerSpec:
    """What a worker is started with, and what it loads."""

    interpreter: Interpreter
    confined: bool
    hash_seed: int
    job: Data

    @cached_property
    def key(self) -> object:
        """One worker can serve all specs with this key, whatever their calls and texts."""
        job, entry = self.job, None
        left_out = _OF_THE_CALL | {"probes"}
        if job["preloads"]:
            entry = job["files"][0]["path"]
        else:
            left_out |= _OF_THE_PROGRAM
        fixed = {name: value for name, value in job.items() if name not in left_out}
        return self.interpreter, self.confined, self.hash_seed, entry, fixed

    @cached_property
    def files(self) -> dict[tuple[str, str], Data]:
        """By path and module: the files that are compiled for tracing as the worker loads."""
        return {
            (file["path"], file["module"]): file
            for file in self.job["files"]
            if self.job["preloads"]
        }


class Worker:
    def __init__(self, spec: WorkerSpec) -> None:
        self.spec = spec
        self.is_reusable = True
        self.loading_varies = False
        """Whether loading read the clock, drew random numbers or went through a set."""
        self.memory_mb = 0.0
        """The memory that it holds between calls."""
        self._most_mb = math.inf
        """Set after the first edits, which also build what the later ones reuse."""
        self.files = dict(spec.files)
        """As it holds them now, after the edits that it has taken in."""
        self.last_edits: list[tuple[int, int]] = []
        self._edits: Counter[tuple[int, int]] = Counter()
        self._buffers: dict[str, str] = spec.job["buffers"]
        self._python: str | None = None
        self._stamps: dict[str, object] | None = None
        self._began = time.time_ns()
        interpreter, job = spec.interpreter, spec.job
        self._bytecode = _bytecode_path(interpreter)
        readable = [*interpreter.readable, *map(str, _GUEST)]
        self._process = ConfinedProcess(
            [interpreter.path, "-S", str(_START), str(self._bytecode)],
            readable=[*readable, str(self._bytecode), *filter(None, [job["root"]])],
            cwd=job["root"] and Path(job["root"]),
            env={**dict(interpreter.environment), "PYTHONHASHSEED": str(spec.hash_seed)},
            confine=spec.confined,
        )
        self._places = {
            "scratch": str(self._process.scratch),
            "readable": [*readable, *(() if sys.platform == "win32" else SYSTEM_READABLE)],
        }
        self._process.send(job | self._places | {"mode": "trace"})

    def close(self) -> None:
        self._process.close()

    def replaced_by(self, spec: WorkerSpec) -> list[tuple[int, int]]:
        """For each file that a spec has another text of: the hashes of the old and the new one."""
        pairs = ((self.files.get(key, f)["text"], f["text"]) for key, f in spec.files.items())
        return [(hash(old), hash(new)) for old, new in pairs if old != new]

    def is_open_to(self, spec: WorkerSpec) -> bool:
        """Two versions that are compared call by call are better served by a worker each."""
        return all(self._edits[edit] < 2 for edit in self.replaced_by(spec))

    def is_current(self, spec: WorkerSpec) -> bool:
        """False once something that it loaded, and that `spec` does not bring, has changed."""
        stamps = self._stamps or {}
        if not self._process.is_alive() or any(stamp(p) != old for p, old in stamps.items()):
            return False
        root, buffers = spec.job["root"], spec.job["buffers"]
        for name in {name for name, _ in buffers.items() ^ self._buffers.items()}:
            path = os.path.join(root, *name.split("/"))
            if path in stamps and _text(self._buffers, root, name) != _text(buffers, root, name):
                return False
        others = (self.files[key] for key in self.files.keys() - spec.files.keys())
        return all(file["text"] == _text(buffers, root, file["name"]) for file in others)

    def take(self, spec: WorkerSpec) -> None:
        """Notes the texts that the next call brings."""
        self.last_edits = self.replaced_by(spec)
        self._edits.update(self.last_edits)
        if self.last_edits and self._edits.total() % 10 == 0:
            self.memory_mb = self._process.memory_mb()
            self._most_mb = min(self._most_mb, self.memory_mb * _MOST_GROWTH)
            self.is_reusable &= self.memory_mb <= self._most_mb
        self.files |= spec.files

    def call(self, job: Data, limits: Limits, cancel: threading.Event | None) -> Result | None:
        """`None` if an earlier call has spoilt this worker, or it cannot take an edit in, so that
        a new one is needed."""
        result, loading = None, True
        try:
            if self._stamps is None:
                result = self._wait_for_loading(limits, cancel)
            if result is None:
                self._process.send(job | self._places)
                reply = self._receive(limits.loading_seconds, _LOADING_MB, cancel)
                if reply.get("loaded") is True:
                    loading = False
                    reply = self._receive(limits.seconds, limits.memory_mb, cancel)
                if reply.get("stale"):
                    self.is_reusable = False
                    return None
                result = self._understand(reply, loading=loading)
        except Stopped as stopped:
            self.is_reusable = False
            result = self._explain(stopped, limits, loading=loading)
        return result.model_copy(update={"python": self._python})

    def _receive(self, seconds: float, memory_mb: int, cancel: threading.Event | None) -> Data:
        return self._process.receive(seconds=seconds, memory_mb=memory_mb, cancel=cancel)

    def _wait_for_loading(self, limits: Limits, cancel: threading.Event | None) -> Result | None:
        greeting = self._receive(min(_START_SECONDS, limits.loading_seconds), _LOADING_MB, cancel)
        self._python = str(greeting.get("python"))
        if "bytecode" not in greeting:
            self.is_reusable = False
            return too_old(self._python)
        # Only this interpreter ever reads the bytecode, which it made before any `.pth` file ran.
        if bytecode := bytes.fromhex(greeting["bytecode"]):
            with suppress(OSError):
                save(self._bytecode, bytecode, siblings="native-*")
        report = self._receive(limits.loading_seconds, _LOADING_MB, cancel)
        if "error" in report:
            return self._understand(report, loading=False)
        self.is_reusable = bool(report.get("reusable"))
        self.loading_varies = bool(report.get("varies"))
        watched = report.get("watched", ())
        self._stamps = {path: stamp(path) for path in watched if os.path.isabs(path)}
        # A file that was saved while it loaded may have been read before that.
        if any(isinstance(s, tuple) and s[0] > self._began for s in self._stamps.values()):
            self.is_reusable = False
        self.memory_mb = self._process.memory_mb()
        return None

    def _understand(self, reply: Data, *, loading: bool) -> Result:
        if "status" in reply:
            return Result.model_validate(reply)
        self.is_reusable = False
        message = ended(reply.get("exit")).message
        if "error" in reply:
            message = f"The program's process ended with {reply['error']}, and no result."
        return protocol.stopped("crashed", message, loading=loading)

    def _explain(self, stopped: Stopped, limits: Limits, *, loading: bool) -> Result:
        if stopped.kind == "cancelled":
            return protocol.cancelled()
        if self._python is None:
            hangs = f"{self.spec.interpreter.path} did not start: it gives no answer."
            is_hanging = stopped.kind in ("time", "waiting")
            return protocol.stopped("undecided", hangs if is_hanging else stopped.message)
        if loading and stopped.kind == "time":
            return protocol.too_slow_to_load(limits)
        return protocol.stopped(stopped.status, stopped.message, loading=loading)


def _text(buffers: dict[str, str], root: str, name: str) -> str | None:
    with suppress(InputError):
        return normalize(buffers[name]) if name in buffers else read_source(Path(root, name))
    return None


def too_old(version: str) -> Result:
    message = f"The project is for Python {version}, and evaluation needs 3.10 or later."
    return protocol.stopped("undecided", message)


def _bytecode_path(interpreter: Interpreter) -> Path:
    import hashlib

    # The name covers all that decides which code runs, so no project can write another's file.
    identity = repr((interpreter.path, os.path.realpath(interpreter.path), interpreter.readable))
    name = hashlib.sha256(os.fsencode(identity)).hexdigest()[:24]
    return sandbox_folder() / f"native-{_guest_stamp():08x}-{name}.bin"


@cache
def _guest_stamp() -> int:
    paths = sorted(str(path) for folder in _GUEST for path in folder.rglob("*.py"))
    return zlib.crc32(repr([(path, stamp(path)) for path in paths]).encode())
