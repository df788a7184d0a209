"""Runs one job in a fresh WebAssembly instance, with no files, network or environment."""

import atexit
import json
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from wasmtime import Config, Engine, Store, WasiConfig, WasmtimeError
from wasmtime.component import Linker

from exerscope_core.errors import InputError
from exerscope_core.evaluation.engines.protocol import Result, cancelled, stopped, too_slow_to_load
from exerscope_core.evaluation.engines.wasm.component import BuildError
from exerscope_core.evaluation.engines.wasm.store import load_component
from exerscope_core.traces.execution import Limits

_POLL_SECONDS = 0.02
_INTERPRETER_MB = 64
"""The memory of the interpreter and its library, which does not count against the program's."""

_idle: list["Runtime"] = []


class Runtime:
    """An engine with the component loaded. An interruption stops all of an engine's instances,
    so calls that run at the same time each have a runtime of their own."""

    def __init__(self) -> None:
        config = Config()
        config.epoch_interruption = True
        self._engine = Engine(config)
        try:
            self._component = load_component(self._engine)
        except BuildError as error:
            raise InputError(f"The sandbox cannot be set up: {error}.") from None
        self._linker = Linker(self._engine)
        self._linker.add_wasip2()
        with self._linker.root() as root:
            root.add_func("loaded", self._loaded)
        self._clock: Callable[[], float] = time.monotonic
        self._call_began: float | None = None

    def run(self, job: dict[str, Any], limits: Limits, cancel: threading.Event | None) -> Result:
        """The guest's result, or one that says what stopped it."""
        self._clock, self._call_began = _processor_clock(), None
        began = self._clock()
        with Store(self._engine) as store:
            store.set_wasi(WasiConfig())
            store.set_limits(memory_size=(limits.memory_mb + _INTERPRETER_MB) * 2**20)
            store.set_epoch_deadline(1)
            try:
                with self._watchdog(limits, cancel):
                    instance = self._linker.instantiate(store, self._component)
                    run = instance.get_func(store, "run")
                    assert run is not None
                    answer = json.loads(run(store, json.dumps(job)))
                    return Result.model_validate(answer | {"seconds": self._clock() - began})
            except WasmtimeError as trap:
                if cancel and cancel.is_set():
                    return cancelled()
                return _explain(str(trap), limits, loading=self._call_began is None)

    def close(self) -> None:
        for part in (self._linker, self._component, self._engine):
            part.close()

    def _loaded(self, _store: object) -> None:
        self._call_began = self._clock()

    @contextmanager
    def _watchdog(self, limits: Limits, cancel: threading.Event | None) -> Iterator[None]:
        finished, loading_ends = threading.Event(), self._clock() + limits.loading_seconds

        def is_in_time() -> bool:
            began = self._call_began
            return self._clock() < (loading_ends if began is None else began + limits.seconds)

        def watch() -> None:
            while is_in_time() and not (cancel and cancel.is_set()):
                if finished.wait(_POLL_SECONDS):
                    return
            self._engine.increment_epoch()

        thread = threading.Thread(target=watch, name="sandbox-watchdog", daemon=True)
        thread.start()
        try:
            yield
        finally:
            finished.set()
            thread.join()


@contextmanager
def borrowed_runtime() -> Iterator[Runtime]:
    try:
        runtime = _idle.pop()
    except IndexError:
        runtime = Runtime()
    try:
        yield runtime
    finally:
        _idle.append(runtime)


@atexit.register
def _close_idle() -> None:
    """Left to the interpreter's shutdown, wasmtime's objects can outlive their destructors."""
    while _idle:
        _idle.pop().close()


def _processor_clock() -> Callable[[], float]:
    """This thread's processor time on Linux, where the watchdog can read it. Else the process's."""
    if sys.platform == "linux":
        return partial(time.clock_gettime, time.pthread_getcpuclockid(threading.get_ident()))
    return time.process_time


def _explain(trap: str, limits: Limits, *, loading: bool) -> Result:
    status = "limit"
    if "wasm trap: interrupt" in trap:
        if loading:
            return too_slow_to_load(limits)
        message = f"The program did not finish within the time limit of {limits.seconds:g} s."
    elif "call stack exhausted" in trap or "out of bounds memory access" in trap:
        message = "The program went past WebAssembly's recursion limit: its stack is full."
    elif "alloc" in trap or "MemoryError" in trap:
        message = f"The program needed more than the memory limit of {limits.memory_mb} MB."
    else:
        status, message = "undecided", "The program stopped the interpreter."
    return stopped(status, message, loading=loading)
