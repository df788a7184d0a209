"""What the component exports. All that runs on import here is part of its snapshot."""

import gc
import json

from ...tracer import run_job
from . import guards, library

guards.install_before_loading()
library.load_library()

from . import changes, failures, loop, versions  # noqa: E402 (their imports must find the guards)
from .world import SandboxWorld  # noqa: E402

guards.install_after_loading()
versions.install()
changes.install()
loop.install()
failures.install()
gc.collect()
gc.freeze()


def answer(request: str) -> str:
    job = json.loads(request)
    guards.install_for_job()
    world = SandboxWorld(job)
    return json.dumps(world.conclude(run_job(job, world)))
