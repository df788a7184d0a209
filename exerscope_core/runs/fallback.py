"""Stands in for a confined run where the kernel gives no boundary: WebAssembly, if it can serve."""

import threading
from dataclasses import replace

from exerscope_core.errors import InputError
from exerscope_core.execution import Execution, Limits
from exerscope_core.jobs import Mode
from exerscope_core.program import Program
from exerscope_core.runs import confinement

_SLOWER = 4
"""How many times a real run's time WebAssembly gets."""


def run_in_webassembly(
    program: Program, mode: Mode, limits: Limits, cancel: threading.Event | None
) -> Execution:
    """Raises `InputError` unless the result was computed with nothing supposed."""
    from exerscope_core.evaluation import evaluate

    if mode == "count":
        raise _refusal("It does not count steps.")
    execution = evaluate(
        replace(program, settings=replace(program.settings, engine="wasm")),
        limits=replace(limits, seconds=limits.seconds * _SLOWER),
        traced=mode == "trace",
        cancel=cancel,
    )
    if execution.conditions:
        raise _refusal(f"Its result holds only if {execution.conditions[0].text}.")
    if execution.effects:
        raise _refusal(f"It would call {execution.effects[0].call}.")
    if execution.status == "undecided" and execution.reason:
        raise _refusal(execution.reason.message)
    return execution


def _refusal(cause: str) -> InputError:
    return InputError(
        f"A program needs a real run, which cannot be confined here. {confinement.self_test()} "
        f"WebAssembly cannot stand in for it. {cause} To run the programs with all your rights, "
        "add --allow-unconfined, or choose Run unconfined in the editor."
    )
