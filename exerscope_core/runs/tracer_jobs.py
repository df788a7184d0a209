"""The JSON data that goes to the tracer and comes back, in the sandbox and in a real run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from exerscope_core.program import Program, SourceFile
from exerscope_core.traces.execution import Execution, Limits

Mode = Literal["trace", "count", "plain"]

_EXECUTION = TypeAdapter(Execution)


def make_job(
    program: Program, mode: Mode, limits: Limits, root: Path | None = None
) -> dict[str, Any]:
    """The input of `tracer.job.run_job`.

    `trace` records events, `plain` nothing, and `count` adds `counts` to the result. Each file's
    `__file__` lies in `root`. The tracer captures the standard streams unless `stdin` is `None`.
    """
    return {
        "files": [describe_file(file, root) for file in program.files],
        "call": program.call,
        "setup": list(program.settings.setup),
        "stdin": program.stdin,
        "mode": mode,
        "events": limits.events,
        "seconds": limits.seconds,
        "memory_mb": limits.memory_mb,
    }


def describe_file(file: SourceFile, root: Path | None = None) -> dict[str, Any]:
    path = str(root / file.name) if root else file.name
    return {"name": file.name, "module": file.module, "text": file.text, "path": path}


def read_result(result: Mapping[str, Any]) -> Execution:
    """Reads what `tracer.job.run_job` returned, whose keys are the fields of `Execution`."""
    return _EXECUTION.validate_python(result)


def stopped_result(status: str, message: str) -> dict[str, Any]:
    """Takes the place of the tracer's result when the tracer gave none."""
    return {"status": status, "complete": False, "reason": {"message": message}}
