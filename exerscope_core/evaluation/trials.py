"""Runs one job in several trials, which vary the date, set order and so on, and compares them."""

import threading
import time
from dataclasses import dataclass, replace

from exerscope_core.evaluation.agreement import agreed, cut_at_varying_condition, withdrawn
from exerscope_core.evaluation.engines.protocol import Cause, Engine, Job, Result
from exerscope_core.evaluation.guest.instrument.every_program import HOOKS
from exerscope_core.traces.execution import Execution, Reason

_MORE_TRIALS = 3
"""All trials after the first get this many times the time limit."""


@dataclass(frozen=True)
class Outcome:
    job: Job
    """The job as it was last run, which may be with other instrumentation than was asked for."""
    first: Result
    execution: Execution
    causes: list[Cause]

    @property
    def is_withdrawn(self) -> bool:
        """The first trial had a result, but another trial disagreed with it."""
        return self.first.execution.decided and not self.execution.decided

    def given_up(self, message: str) -> "Outcome":
        execution = replace(self.execution, events=[])
        return replace(self, execution=withdrawn(execution, Reason(message=message)))


def run_trials(engine: Engine, job: Job, cancel: threading.Event | None) -> Outcome:
    trials = engine.trials(job, cancel)
    results = next(trials)
    is_native = engine.name != "wasm"
    causes: dict[str, Cause] = {}
    execution, unseen = None, results[1:]
    while True:
        if any(result.needs_unknowns for result in results):
            return run_trials(engine, replace(job, tracks_unknowns=True), cancel)
        for cause in (cause for result in results for cause in result.causes):
            known = causes.setdefault(cause.kind, cause)
            causes[cause.kind] = replace(known, trials=max(known.trials, cause.trials))
        if is_native and len(results) > 1 and job.hooks and _is_broken_by_hooks(results, causes):
            return run_trials(engine, replace(job, hooks=False), cancel)
        first, *others = results
        execution = execution or first.execution
        for other in unseen:
            if other.data != first.data:
                execution = agreed(execution, other.execution, [*causes.values()])
            execution = cut_at_varying_condition(execution, first, other, [*causes.values()])
        outcome = Outcome(job, first, execution, [*causes.values()])
        wanted = max((cause.trials for cause in causes.values()), default=1)
        # A trace that was cut short may have come near the end of the stack, whose size varies.
        if is_native and (first.may_vary or not first.execution.complete):
            wanted = max(wanted, 2)
        is_over = not (execution.decided or execution.events) or execution.status == "limit"
        if len(results) >= wanted or is_over:
            return _without_native_clock(outcome) if others and is_native else outcome
        is_late = sum(other.seconds for other in others) > _MORE_TRIALS * job.limits.seconds
        if is_late or (cancel and cancel.is_set()):
            what = outcome.causes[0].what if causes else "the room on the stack"
            return outcome.given_up(
                f"There was no time to see whether the result depends on {what}."
            )
        results += (unseen := next(trials))


def _without_native_clock(outcome: Outcome) -> Outcome:
    """If trials on different dates all show today's, native code read the clock unseen."""
    execution, program = outcome.execution, outcome.job.program
    given = [program.call or "", program.stdin, *program.settings.setup, *program.assume.values()]
    given += [file.whole or file.text for file in program.files]
    days = {time.strftime("%Y-%m-%d", moment) for moment in (time.localtime(), time.gmtime())}
    shown = f"{execution.output}{execution.stdout}"
    if execution.decided and any(day in shown and day not in "".join(given) for day in days):
        return outcome.given_up("The result has today's date in it, so it depends on the clock.")
    return outcome


def _is_broken_by_hooks(results: list[Result], causes: dict[str, Cause]) -> bool:
    """Whether our instrumentation broke a library, such as a JIT or one that needs real sets."""
    first, second = (result.data for result in results[:2])
    if any(HOOKS in (data.get("message") or "") for data in (first, second)):
        return True
    fails_alone = second["status"] in ("raised", "crashed") and first["status"] == "returned"
    return fails_alone and not causes
