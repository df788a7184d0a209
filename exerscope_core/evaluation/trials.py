"""Runs one job in as many turns as it takes to try what varies, and keeps what they agree on."""

import threading
import time
from dataclasses import dataclass, replace

from exerscope_core.evaluation.agreement import agreed, cut_at_varying_condition, withdrawn
from exerscope_core.evaluation.engines.protocol import Cause, Engine, Job, Result
from exerscope_core.evaluation.guest.instrument.every_program import HOOKS
from exerscope_core.traces.execution import Execution, Reason

_MORE_TURNS = 3
"""All turns after the first get this many times the time limit."""


@dataclass(frozen=True)
class Outcome:
    job: Job
    """As it was run in the end."""
    first: Result
    execution: Execution
    causes: list[Cause]

    @property
    def is_withdrawn(self) -> bool:
        """The first turn had a result, which the others did not bear out."""
        return self.first.execution.decided and not self.execution.decided

    def given_up(self, message: str) -> "Outcome":
        execution = replace(self.execution, events=[])
        return replace(self, execution=withdrawn(execution, Reason(message=message)))


def run_turns(engine: Engine, job: Job, cancel: threading.Event | None) -> Outcome:
    turns = engine.turns(job, cancel)
    results = next(turns)
    is_native = engine.name != "wasm"
    causes: dict[str, Cause] = {}
    execution, unseen = None, results[1:]
    while True:
        if any(result.must_prepare for result in results):
            return run_turns(engine, replace(job, prepared=True), cancel)
        for cause in (cause for result in results for cause in result.causes):
            known = causes.setdefault(cause.kind, cause)
            causes[cause.kind] = replace(known, turns=max(known.turns, cause.turns))
        if is_native and len(results) > 1 and job.hooks and _is_upset_by_hooks(results, causes):
            return run_turns(engine, replace(job, hooks=False), cancel)
        first, *others = results
        execution = execution or first.execution
        for other in unseen:
            if other.data != first.data:
                execution = agreed(execution, other.execution, [*causes.values()])
            execution = cut_at_varying_condition(execution, first, other, [*causes.values()])
        outcome = Outcome(job, first, execution, [*causes.values()])
        wanted = max((cause.turns for cause in causes.values()), default=1)
        # A trace that was cut short may have come near the end of the stack, whose size varies.
        if is_native and (first.may_vary or not first.execution.complete):
            wanted = max(wanted, 2)
        is_over = not (execution.decided or execution.events) or execution.status == "limit"
        if len(results) >= wanted or is_over:
            return _without_native_clock(outcome) if others and is_native else outcome
        is_late = sum(other.seconds for other in others) > _MORE_TURNS * job.limits.seconds
        if is_late or (cancel and cancel.is_set()):
            what = outcome.causes[0].what if causes else "the room on the stack"
            return outcome.given_up(
                f"There was no time to see whether the result depends on {what}."
            )
        results += (unseen := next(turns))


def _without_native_clock(outcome: Outcome) -> Outcome:
    """Turns on different dates agree on today's, so native code read the real clock."""
    execution, program = outcome.execution, outcome.job.program
    given = [program.call or "", program.stdin, *program.settings.setup, *program.assume.values()]
    given += [file.whole or file.text for file in program.files]
    days = {time.strftime("%Y-%m-%d", moment) for moment in (time.localtime(), time.gmtime())}
    shown = f"{execution.output}{execution.stdout}"
    if execution.decided and any(day in shown and day not in "".join(given) for day in days):
        return outcome.given_up("The result has today's date in it, so it depends on the clock.")
    return outcome


def _is_upset_by_hooks(results: list[Result], causes: dict[str, Cause]) -> bool:
    """A library that compiles the program's functions, or that takes only Python's own sets."""
    first, second = (result.data for result in results[:2])
    if any(HOOKS in (data.get("message") or "") for data in (first, second)):
        return True
    fails_alone = second["status"] in ("raised", "crashed") and first["status"] == "returned"
    return fails_alone and not causes
