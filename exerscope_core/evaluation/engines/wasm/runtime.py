"""Runs one job in a fresh WebAssembly instance, with no files, network or environment."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wasmtime import Config, Engine, Store, WasiConfig, WasmtimeError
from wasmtime.component import Linker

from exerscope_core.evaluation.engines.wasm.store import load_component
from exerscope_core.execution import Limits

_POLL_SECONDS = 0.02
_INTERPRETER_MB = 64
"""For the interpreter and its library, which do not count against the program's memory."""

_idle: list["Runtime"] = []


class Runtime:
    """An engine with the component loaded. An interruption stops all of an engine's instances,
    so calls that run at the same time each have a runtime of their own."""

    def __init__(self) -> None:
        config = Config()
        config.epoch_interruption = True
        self._engine = Engine(config)
        self._component = load_component(self._engine)
        self._linker = Linker(self._engine)
        self._linker.add_wasip2()

    def run(
        self, job: dict[str, Any], limits: Limits, deadline: float, cancel: threading.Event | None
    ) -> dict[str, Any]:
        """The guest's result, or one that says what stopped it. `deadline` is monotonic time."""
        with Store(self._engine) as store:
            store.set_wasi(WasiConfig())
            store.set_limits(memory_size=(limits.memory_mb + _INTERPRETER_MB) * 2**20)
            store.set_epoch_deadline(1)
            try:
                with self._watchdog(deadline, cancel):
                    instance = self._linker.instantiate(store, self._component)
                    run = instance.get_func(store, "run")
                    assert run is not None
                    answer: dict[str, Any] = json.loads(run(store, json.dumps(job)))
                    return answer
            except WasmtimeError as trap:
                return _stopped(str(trap), limits, cancel)

    @contextmanager
    def _watchdog(self, deadline: float, cancel: threading.Event | None) -> Iterator[None]:
        finished = threading.Event()

        def watch() -> None:
            while time.monotonic() < deadline and not (cancel and cancel.is_set()):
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


def _stopped(trap: str, limits: Limits, cancel: threading.Event | None) -> dict[str, Any]:
    status = "limit"
    if cancel and cancel.is_set():
        status, message = "undecided", "The evaluation was cancelled."
    elif "wasm trap: interrupt" in trap:
        message = f"The program did not finish within the time limit of {limits.seconds:g} s."
    elif "call stack exhausted" in trap or "out of bounds memory access" in trap:
        message = "The program went past the sandbox's recursion limit: its stack is full."
    elif "alloc" in trap or "MemoryError" in trap:
        message = f"The program needed more than the memory limit of {limits.memory_mb} MB."
    else:
        status, message = "undecided", "The program stopped the sandbox's interpreter."
    return {"status": status, "complete": False, "reason": {"message": message}}
