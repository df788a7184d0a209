"""Evaluation as its callers see it: the engine is chosen, and the ways to an answer are tried."""

import re
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from exerscope_core.context.django_setup import DJANGO_MARK
from exerscope_core.context.needed_python import dotted, possible_versions, too_new
from exerscope_core.context.python_version import OLDEST_SUPPORTED, declared_python
from exerscope_core.errors import InputError
from exerscope_core.evaluation.advice import with_advice, with_age_advice
from exerscope_core.evaluation.agreement import before_first_exception
from exerscope_core.evaluation.choice import Choice, choose_engine, choose_for
from exerscope_core.evaluation.engines.native import NativeEngine
from exerscope_core.evaluation.engines.protocol import Engine, Job
from exerscope_core.evaluation.engines.worker import too_old
from exerscope_core.evaluation.engines.worker_pool import pool
from exerscope_core.evaluation.trials import Outcome, run_trials
from exerscope_core.program import EngineSettings, Program
from exerscope_core.traces.execution import SLICES_ALONE, Claim, Condition, Execution, Limits

_DEFAULT = EngineSettings()
_STILL_REFERRED_TO = "cannot resize an array that"
"""numpy counts the references to an array, and before Python 3.13 any tracing adds some."""
_STRING_OR_WORD = re.compile(r"""'[^']*'|"[^"]*"|([^\W\d]\w*)""")


def is_ready(settings: EngineSettings = _DEFAULT) -> bool:
    """False if evaluating has to compile the WebAssembly engine first, which takes a while."""
    if _uses_wasm(settings):
        from exerscope_core.evaluation.engines.wasm.store import is_stored

        return is_stored()
    return True


def prepare(settings: EngineSettings = _DEFAULT) -> None:
    """Compiles the WebAssembly engine now, if it is the one to be used."""
    if _uses_wasm(settings):
        from exerscope_core.evaluation.engines.wasm.runtime import borrowed_runtime

        with borrowed_runtime():
            pass


def settings_for(program: Program) -> EngineSettings:
    """What to give `is_ready` and `prepare`, since a program's syntax can decide its engine."""
    with suppress(InputError):  # Evaluation reports it.
        if choose_for(program).lacks_interpreter:
            return replace(program.settings, engine="wasm")
    return program.settings


def close() -> None:
    """Ends the warm workers. For a process that will not run its exit handlers."""
    pool.close()


def evaluate(
    program: Program,
    *,
    claims: Iterable[Claim] = (),
    limits: Limits = Limits(),  # noqa: B008 (it is frozen)
    traced: bool = True,
    any_order: bool = False,
    cancel: threading.Event | None = None,
) -> Execution:
    """`claims` are used only for what evaluation cannot know, and only if `traced`.

    With `any_order`, only what holds in every order of a set is kept, also for a set of numbers.
    """
    choice = choose_for(program)
    if (version := _version(program, choice)) < OLDEST_SUPPORTED:
        return replace(too_old(dotted(version)).execution, engine=choice.engine)
    engine = _engine(choice)
    has_values = _may_use_given_values(program)
    job = Job(program, limits, traced, tuple(claims), tracks_unknowns=has_values)
    outcome = _whole_or_sliced(engine, replace(job, any_order=any_order), cancel)
    execution = _with_unknowns(engine, outcome, cancel)
    if traced and _STILL_REFERRED_TO in (execution.message or ""):
        untraced = run_trials(engine, replace(outcome.job, traced=False), cancel).execution
        execution = replace(untraced, events=before_first_exception(execution), complete=False)
    if choice.interpreter and (wanted := choice.interpreter.wanted):
        text = f"Python {wanted}, which the project is for, behaves like {execution.python}"
        execution.conditions.append(Condition(text=text, kind="python"))
    if choice.engine == "wasm" and execution.decided:
        execution = _if_newer_than_the_project(execution, program)
    return with_advice(replace(execution, engine=choice.engine), program, choice, outcome.first)


def run_probes(job: Job, cancel: threading.Event | None) -> Outcome:
    """Runs a job with `probes`, on the engine and in the way that its program is evaluated."""
    program = job.program
    choice = choose_for(program)
    tracks_unknowns = job.tracks_unknowns or _may_use_given_values(program)
    job = replace(job, tracks_unknowns=tracks_unknowns)
    outcome = _whole_or_sliced(_engine(choice), job, cancel)
    return replace(outcome, execution=with_age_advice(outcome.execution, program, choice))


def _engine(choice: Choice) -> Engine:
    if choice.interpreter:
        return NativeEngine(choice.engine, choice.interpreter)
    from exerscope_core.evaluation.engines.wasm.engine import WasmEngine

    return WasmEngine()


def _uses_wasm(settings: EngineSettings) -> bool:
    return choose_engine(None, replace(settings, python=None)).engine == "wasm"


def _version(program: Program, choice: Choice) -> tuple[int, int]:
    """The version of the project's Python, as far as that is known without starting it."""
    interpreter = choice.interpreter
    if interpreter and not interpreter.wanted:
        return interpreter.version or sys.version_info[:2]
    declared = program.project and declared_python(program.project.root)
    return declared or sys.version_info[:2]


def _if_newer_than_the_project(execution: Execution, program: Program) -> Execution:
    """WebAssembly's Python also runs code that the project's own would refuse."""
    version = possible_versions(program)[-1]
    if not (found := too_new(program, version, "SyntaxError")):
        return execution
    text = f"it is run on Python {dotted(found.needed)} or later"
    condition = Condition(text=text, kind="python")
    note = f"{found.statement}, and the project's Python is {dotted(version)}."
    conditions, notes = [*execution.conditions, condition], [*execution.notes, note]
    return replace(execution, conditions=conditions, notes=notes)


def _may_use_given_values(program: Program) -> bool:
    """A project's `assume` is mostly for other calls, and need not slow this one down."""
    words = {word for key in program.assume for word in _STRING_OR_WORD.findall(key) if word}
    texts = [program.call or "", *program.settings.setup, *(file.text for file in program.files)]
    return any(word in text for word in words for text in texts)


def _whole_or_sliced(engine: Engine, job: Job, cancel: threading.Event | None) -> Outcome:
    program = job.program
    asked_for = tuple(code for code in program.settings.setup if not code.startswith(DJANGO_MARK))
    plain = replace(program, settings=replace(program.settings, setup=asked_for))
    has_slices = any(f.whole and f.whole.split() != f.text.split() for f in program.files)
    sliced = replace(job, program=plain, whole=False)
    if engine.name == "wasm":
        job = replace(job, program=plain)
        if program.project and not program.project.is_closed:
            return _conditional(run_trials(engine, sliced, cancel), None)
    outcome = run_trials(engine, job, cancel)
    if outcome.first.gave_chance_to_package and not outcome.execution.assumptions:
        # With a real time or id, the package can do its work, and the result may not depend on it.
        varied = run_trials(engine, replace(job, chance="varied"), cancel)
        if varied.execution.decided or (varied.is_withdrawn and outcome.execution.decided):
            outcome = varied
    if not outcome.first.failed_to_load or not (has_slices or job.program != plain):
        return outcome
    for attempt in [sliced] if job.program == plain else [replace(job, whole=False), sliced]:
        if not (other := run_trials(engine, attempt, cancel)).first.failed_to_load:
            return _conditional(other, outcome.execution)
    return outcome


def _conditional(outcome: Outcome, failure: Execution | None) -> Outcome:
    """Adds the condition that holds for slices. `failure` says why whole modules did not load."""
    reason = failure and failure.reason
    condition = Condition(text=SLICES_ALONE, kind="loading")
    notes = [*outcome.execution.notes]
    if reason:
        condition.file, condition.line = reason.file, reason.line
        notes.insert(0, f"The modules could not be loaded whole. {reason.message}")
    execution = outcome.execution
    files_read = [*execution.files_read, *(failure.files_read if failure else ())]
    conditions = [*execution.conditions, condition]
    execution = replace(execution, conditions=conditions, notes=notes, files_read=files_read)
    return replace(outcome, execution=execution)


def _with_unknowns(engine: Engine, outcome: Outcome, cancel: threading.Event | None) -> Execution:
    """Names what an undecided result needs, so that the user or a model can give it."""
    job, execution = outcome.job, outcome.execution
    by_chance = any(cause.kind in ("clock", "entropy") for cause in outcome.causes)
    if outcome.is_withdrawn and by_chance and engine.name != "wasm":
        job = replace(job, tracks_unknowns=True, chance="outside")
        strict = run_trials(engine, job, cancel).execution
        if strict.assumptions or (strict.reason and strict.reason.expression):
            lost = [c for c in execution.conditions if c not in strict.conditions]
            conditions = strict.conditions if job.whole else strict.conditions + lost
            execution = replace(strict, conditions=conditions, notes=execution.notes)
    reason = execution.reason
    if execution.status != "undecided" or reason is None:
        return execution
    if execution.returns == job.program.call:
        execution = replace(execution, returns=None)
    unknowns = [reason, *execution.unknowns]
    if reason.expression and job.traced and not (job.claims or execution.returns):
        brief = replace(job.limits, seconds=min(job.limits.seconds, 1.0))
        for guess in (False, True):
            ahead = replace(job, guess=guess, traced=False, limits=brief)
            unknowns += next(engine.trials(ahead, cancel))[0].execution.unknowns
    by_expression = {one.expression: one for one in reversed(unknowns) if one.expression}
    listed = [by_expression.pop(u.expression) for u in unknowns if u.expression in by_expression]
    return replace(execution, unknowns=listed if reason.expression else [reason, *listed])
