"""One real run, unconfined, of a program that may belong to a project on disk."""

import threading
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from exerscope_core.context.django_setup import DJANGO_MARK
from exerscope_core.context.interpreter import Interpreter, find_interpreter, how_to_choose
from exerscope_core.context.needed_python import why_too_old
from exerscope_core.program import Program
from exerscope_core.runs.tracer_jobs import Mode, make_job, read_result
from exerscope_core.runs.worker import Worker
from exerscope_core.tracer.job import Job, Result
from exerscope_core.traces.execution import Execution, Limits


def run(
    program: Program,
    *,
    limits: Limits = Limits(),  # noqa: B008 (it is frozen)
    traced: bool = True,
    python: str | Path | None = None,
    cancel: threading.Event | None = None,
) -> Execution:
    """Runs a program in a new interpreter, in an empty folder. This is no security boundary.

    The interpreter is `python`, or else the project's. The program can import what lies around it.
    """
    settings = replace(program.settings, python=str(python)) if python else program.settings
    interpreter = find_interpreter(program.project.root if program.project else None, settings)
    worker = Worker(interpreter, settings.env or {}, confine=False, fork=False, as_user=True)
    job = _job(program, "trace" if traced else "plain", limits)
    is_cancelled = (cancel or threading.Event()).is_set
    notes = []
    with closing(worker):
        result = worker.run(job, is_cancelled)
        if _may_be_djangos_fault(job, result):
            bare = worker.run({**job, "setup": job["setup"][1:]}, is_cancelled)
            if not bare.get("failed_to_load"):
                notes.append(f"{result['reason']['message']} The run went on without Django.")
                result = bare
    execution = read_result(result)
    return replace(execution, notes=[*notes, *_about(interpreter, execution, program)])


def _job(program: Program, mode: Mode, limits: Limits) -> Job:
    roots, folders = [], []
    if project := program.project:
        roots = [str(folder) for folder in project.import_roots]
        folders = [str((project.root / program.entry.name).parent), str(project.root)]
    job = make_job(program, mode, limits, project.root if project else None)
    # A file in a package may import a neighbour by its bare name, but that hides no library.
    return {**job, "import_roots": roots, "last_roots": [f for f in folders if f not in roots]}


def _may_be_djangos_fault(job: Job, result: Result) -> bool:
    """Nobody asked for Django's set-up, so its failure must not stop code that does not need it."""
    is_added = bool(job["setup"]) and job["setup"][0].startswith(DJANGO_MARK)
    return is_added and bool(result.get("in_set_up"))


def _about(interpreter: Interpreter, execution: Execution, program: Program) -> list[str]:
    """Notes on failures that may come from the choice of interpreter, and not from the code."""
    notes = []
    if interpreter.wanted:
        notes.append(
            f"The project is for Python {interpreter.wanted}, and {interpreter.path} is not."
        )
    failure = execution.raises or (execution.reason.message if execution.reason else "")
    if "ModuleNotFoundError" in failure:
        used = "ReMind's own Python" if interpreter.is_ours else interpreter.path
        notes.append(f"The run used {used}. For another, {how_to_choose(program.settings)}.")
    if why := why_too_old(program, interpreter, failure):
        notes.append(why)
    return notes
