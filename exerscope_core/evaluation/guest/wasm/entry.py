"""What the component exports. All that runs on import here is part of its snapshot."""

import gc
import json
from collections.abc import Callable

from ....tracer.job import run_job
from . import library, system

system.close_before_loading()
library.load_library()

from . import event_loop, failures, machine  # noqa: E402 (their imports must find the guards)
from .sandbox import WasmWorld  # noqa: E402

system.close_after_loading()
machine.install()
event_loop.install()
failures.install()
gc.collect()
gc.freeze()


def answer(request: str, on_loaded: Callable[[], None]) -> str:
    job = json.loads(request)
    failures.limits["memory_mb"] = job["memory_mb"]
    world = WasmWorld(job, on_loaded)
    return json.dumps(world.conclude(run_job(job, world)))
