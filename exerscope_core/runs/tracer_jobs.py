"""The JSON data that goes to the tracer and comes back, in the sandbox and in a real run."""

from collections.abc import Mapping
from typing import Any, Literal

from exerscope_core.program import Program
from exerscope_core.traces.execution import (
    Assumption,
    Effect,
    Event,
    Execution,
    Limits,
    Place,
    Reason,
)

Mode = Literal["trace", "count", "plain"]


def make_job(
    program: Program,
    *,
    mode: Mode = "trace",
    limits: Limits = Limits(),  # noqa: B008 (it is frozen)
    real_streams: bool = False,
    paths: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """The input of `tracer.run_job`.

    `trace` records events, `plain` nothing, and `count` adds `counts` to the result. With
    `real_streams` the program uses the process's own standard streams, so the caller supplies
    the input and collects the output. `paths` gives files their `__file__`, by name.
    """
    return {
        "files": [
            {
                "name": file.name,
                "module": file.module,
                "text": file.text,
                "path": (paths or {}).get(file.name, file.name),
            }
            for file in program.files
        ],
        "call": program.call,
        "setup": list(program.settings.setup),
        "stdin": None if real_streams else program.stdin,
        "mode": mode,
        "events": limits.events,
        "seconds": limits.seconds,
        "memory_mb": limits.memory_mb,
    }


def read_result(result: Mapping[str, Any]) -> Execution:
    """What `tracer.run_job` returned."""
    reason = result.get("reason")
    return Execution(
        status=result["status"],
        events=list(map(Event.model_validate, result.get("events", ()))),
        complete=result.get("complete", True),
        output=result.get("output"),
        raises=result.get("raises"),
        stdout=result.get("stdout", ""),
        mutated=result.get("mutated", {}),
        reason=Reason.model_validate(reason) if reason else None,
        assumptions=list(map(Assumption.model_validate, result.get("assumptions", ()))),
        message=result.get("message"),
        raised_at=Place.model_validate(place) if (place := result.get("raised_at")) else None,
        effects=list(map(Effect.model_validate, result.get("effects", ()))),
    )
