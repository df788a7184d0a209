"""What is measured of each program: its constructs, complexity, risk and behaviour."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import TypeVar

from exerscope_core.datasets.records import Case
from exerscope_core.errors import InputError
from exerscope_core.metrics.complexity import Complexity, complexity
from exerscope_core.metrics.constructs import Tag, constructs
from exerscope_core.metrics.java import measure_java
from exerscope_core.report.recorded import RunCheck, check_recorded
from exerscope_core.risk.profile import Profile
from exerscope_core.risk.score import assess, assess_answer, assess_call, subject_for
from exerscope_core.source import lines_of, parse
from exerscope_core.syntax.reachability import reachable_code

Progress = Callable[[str], AbstractContextManager[Callable[[int, int], None]]]
"""Opens a stage of the work by its name, and gives a function of (done, total)."""

STATIC_METRICS = {
    "cyclomatic": "Cyclomatic complexity",
    "cognitive": "Cognitive complexity",
    "lines_of_code": "Lines of code",
}
DYNAMIC_METRICS = {
    "loop_length": "Loop length",
    "recursion_depth": "Recursion depth",
    "recursive_calls": "Recursive calls",
    "steps": "Steps",
}
METRICS = STATIC_METRICS | DYNAMIC_METRICS
PROGRAM_SCORES = {"risk": "From the code alone", "risk_with_input": "With the input"}
SCORES = PROGRAM_SCORES | {"risk_with_answer": "With the call and the answer"}

Answers = Mapping[tuple[str, str], Mapping[str, str]]
"""Predicted outputs, by a case's key and then by model."""

_Item = TypeVar("_Item")


@dataclass
class Properties:
    case: Case
    tags: list[Tag] = field(default_factory=list)
    metrics: dict[str, int] = field(default_factory=dict)
    """Those of `METRICS` and `PROGRAM_SCORES` that could be measured."""
    answer_risks: dict[str, int] = field(default_factory=dict)
    """The rank of each model's own answer, by the model's name."""
    loop_iterations: dict[int, int] | None = None
    run: RunCheck | None = None
    unmeasured: str | None = None
    """Why the code could not be analysed."""


def measure(
    cases: Sequence[Case],
    profile: Profile | None,
    dynamic: bool,
    progress: Progress | None,
    allow_unconfined: bool = False,
    answers: Answers | None = None,
) -> list[Properties]:
    """A program that cannot be measured costs only its own properties."""
    programs = [*_counted(map(_static, cases), len(cases), "Reading programs", progress)]
    python = [p for p in programs if p.case.language == "python" and not p.unmeasured]
    if profile and python:
        _add_risk(python, profile, answers or {}, progress)
    if dynamic and python:
        _add_dynamics(python, progress, allow_unconfined)
    return programs


def _counted(
    items: Iterable[_Item], total: int, stage: str, progress: Progress | None
) -> Iterator[_Item]:
    with progress(stage) if progress else nullcontext() as report:
        for done, item in enumerate(items, 1):
            yield item
            if report:
                report(done, total)


def measure_python(case: Case) -> tuple[list[Tag], Complexity]:
    """Counts constructs and paths only in code that the call can reach, but lines in all of it."""
    tree, lines = parse(case.code), lines_of(case.code)
    whole = complexity(tree, lines)
    code = case.code if case.call is None else reachable_code(case.code, case.call)
    if code == case.code:
        return constructs(tree, lines), whole
    tree, lines = parse(code), lines_of(code)
    reached = replace(complexity(tree, lines), lines_of_code=whole.lines_of_code)
    return constructs(tree, lines), reached


def _static(case: Case) -> Properties:
    try:
        is_java = case.language == "java"
        tags, measured = measure_java(case.code) if is_java else measure_python(case)
    except InputError as error:
        return Properties(case, unmeasured=str(error))
    return Properties(case, tags, {name: getattr(measured, name) for name in STATIC_METRICS})


def _add_risk(
    programs: Sequence[Properties], profile: Profile, answers: Answers, progress: Progress | None
) -> None:
    for properties in _counted(programs, len(programs), "Scoring risk", progress):
        program = properties.case.program()
        try:
            subject = subject_for(program, profile)
            properties.metrics["risk"] = assess(subject.measures, profile).rank
            properties.metrics["risk_with_input"] = assess_call(program, profile, subject).rank
            given = answers.get(properties.case.key, {}) if profile.with_answer else {}
            ranks = {a: assess_answer(program, a, profile, subject).rank for a in {*given.values()}}
            properties.answer_risks = {model: ranks[answer] for model, answer in given.items()}
        except InputError as error:
            properties.unmeasured = str(error)


def _add_dynamics(
    programs: Sequence[Properties], progress: Progress | None, allow_unconfined: bool
) -> None:
    from exerscope_core.runs import profile_many

    runs = profile_many(
        [properties.case.program() for properties in programs], allow_unconfined=allow_unconfined
    )
    counted = _counted(runs, len(programs), "Running programs", progress)
    for properties, dynamics in zip(programs, counted, strict=True):
        properties.run = check_recorded(properties.case, dynamics.execution)
        if properties.run.verdict != "unfinished":  # Counts up to a limit say nothing.
            properties.metrics |= {name: getattr(dynamics, name) for name in DYNAMIC_METRICS}
            properties.loop_iterations = dict(dynamics.loop_iterations)
