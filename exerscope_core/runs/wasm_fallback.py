"""Stands in for a confined run where the kernel gives no boundary: WebAssembly, if it can serve."""

import threading
from dataclasses import replace
from pathlib import Path

from exerscope_core.errors import InputError
from exerscope_core.evaluation.engines.protocol import Data, Job
from exerscope_core.evaluation.engines.wasm.engine import WasmEngine
from exerscope_core.evaluation.evaluator import evaluate
from exerscope_core.program import Program
from exerscope_core.runs import confinement
from exerscope_core.runs.tracer_jobs import Mode
from exerscope_core.traces.execution import Execution, Limits

_SLOWER = 4
"""How many times a real run's time WebAssembly gets."""


class _CountingJob(Job):
    def as_data(self, root: Path | None) -> Data:
        return super().as_data(root) | {"mode": "count"}


def run_in_webassembly(
    program: Program, mode: Mode, limits: Limits, cancel: threading.Event | None
) -> tuple[Execution, Data | None]:
    """The result, and the counts if asked for. Raises `InputError` if it needs the outside world.

    These programs belong to no project, so any CPython may run them. Where another could give
    another result, the result has that as a condition.
    """
    program = replace(program, settings=replace(program.settings, engine="wasm"))
    limits = replace(limits, seconds=limits.seconds * _SLOWER)
    execution = evaluate(program, limits=limits, traced=mode == "trace", cancel=cancel)
    if cancel and cancel.is_set():
        return execution, None
    if supposed := [one.text for one in execution.conditions if one.kind != "python"]:
        raise _refusal(f"Its result holds only if {supposed[0]}.")
    if execution.status == "undecided" and execution.reason:
        raise _refusal(execution.reason.message)
    if mode != "count" or not execution.decided:
        return execution, None
    (counted,) = next(WasmEngine().trials(_CountingJob(program, limits, hooks=False), cancel))
    if counted.needs_unknowns:
        raise _refusal("Its steps can be counted only in a real run.")
    return replace(counted.execution, conditions=execution.conditions), counted.data.get("counts")


def _refusal(cause: str) -> InputError:
    return InputError(
        f"A program needs a real run, which cannot be confined here. {confinement.self_test()} "
        f"WebAssembly cannot stand in for it. {cause} To run the programs with all your rights, "
        "add --allow-unconfined, or choose Run unconfined in the editor."
    )
