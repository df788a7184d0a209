"""What the component exports. All that runs on import here is part of its snapshot."""

import gc
import json
from collections.abc import Callable

from ....tracer.job import Run, run_job
from ..probing import probe
from . import library, system

system.guard_before_loading()
library.load_library()

from . import event_loop, failures, machine  # noqa: E402 (their imports must find the guards)
from .sandbox import WasmSandbox  # noqa: E402

system.guard_after_loading()
machine.install()
event_loop.install()
failures.install()
gc.collect()
gc.freeze()


def answer(request: str, on_loaded: Callable[[], None]) -> str:
    job = json.loads(request)
    failures.limits["memory_mb"] = job["memory_mb"]
    sandbox = WasmSandbox(job, on_loaded)
    if job["probes"]:
        sandbox.watches_operands = True
        with (run := Run(job, sandbox)).installed():
            failure = run.load()
            return json.dumps(
                sandbox.final_result(failure) if failure else probe(run, sandbox, job)
            )
    return json.dumps(sandbox.final_result(run_job(job, sandbox)))
