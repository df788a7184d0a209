"""The sandbox as its callers see it."""

import sys
import threading
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from exerscope_core.errors import InputError
from exerscope_core.evaluation.agreement import Cause, agreed, withdrawn
from exerscope_core.evaluation.engines.wasm.component import BuildError
from exerscope_core.evaluation.engines.wasm.store import is_stored
from exerscope_core.execution import Claim, Execution, Limits, Reason
from exerscope_core.jobs import make_job, read_result
from exerscope_core.program import Program

_MORE_TURNS = 3
"""All turns after the first get this many times the time limit."""


def is_ready() -> bool:
    """False if the next evaluation has to compile the sandbox first, which takes a while."""
    return is_stored()


def prepare() -> None:
    """Compiles the sandbox now, unless that has been done."""
    from exerscope_core.evaluation.engines.wasm.runtime import borrowed_runtime

    try:
        with borrowed_runtime():
            pass
    except BuildError as error:
        raise InputError(f"The sandbox cannot be set up: {error}.") from None


def evaluate(
    program: Program,
    *,
    claims: Iterable[Claim] = (),
    limits: Limits = Limits(),  # noqa: B008 (it is frozen)
    traced: bool = True,
    cancel: threading.Event | None = None,
) -> Execution:
    """`claims` are used only for what the sandbox cannot know, and only if `traced`."""
    prepare()
    job = make_job(program, mode="trace" if traced else "plain", limits=limits)
    job |= {"assume": dict(program.assume), "prepared": bool(program.assume)}
    job |= {"python": sys.version_info[:2], "windows": sys.platform == "win32", "turn": 0}
    turns = _Turns(job, [*claims], limits, cancel)
    execution = turns.run(0)
    deadline = time.monotonic() + _MORE_TURNS * limits.seconds
    turn = 1
    while turn < turns.wanted and execution.status != "limit":
        if time.monotonic() > deadline or (cancel and cancel.is_set()):
            message = f"There was no time to see whether the result depends on {turns.what}."
            return withdrawn(replace(execution, events=[]), [], Reason(message=message))
        execution = agreed(execution, turns.run(turn), turns.causes)
        turn += 1
    return execution


class _Turns:
    """Runs of one job, each with another choice for what may differ in the user's Python."""

    def __init__(
        self,
        job: dict[str, Any],
        claims: list[Claim],
        limits: Limits,
        cancel: threading.Event | None,
    ) -> None:
        self.causes: list[Cause] = []
        self._job = job
        self._claims = claims
        self._limits = limits
        self._cancel = cancel

    @property
    def wanted(self) -> int:
        return max((cause["turns"] for cause in self.causes), default=1)

    @property
    def what(self) -> str:
        return str(self.causes[0]["what"])

    def run(self, turn: int) -> Execution:
        result = self._result(turn)
        if result["status"] == "prepare":
            self._job["prepared"] = True
            result = self._result(turn)
        known = {cause["what"] for cause in self.causes}
        self.causes += [cause for cause in result.get("causes", ()) if cause["what"] not in known]
        return read_result(result)

    def _result(self, turn: int) -> dict[str, Any]:
        from exerscope_core.evaluation.engines.wasm.runtime import borrowed_runtime

        claims = [vars(claim) for claim in self._claims] if self._job["prepared"] else []
        job = self._job | {"turn": turn, "claims": claims}
        with borrowed_runtime() as runtime:
            deadline = time.monotonic() + self._limits.seconds
            return runtime.run(job, self._limits, deadline, self._cancel)
