"""Where a condition of the evaluation, and not a mistake, may be why a trace differs from it."""

from collections.abc import Iterator

from remind_core.checks.align.case import Case
from remind_core.checks.judge.dependence import Dependence, dependence
from remind_core.checks.judge.errors import has_error
from remind_core.checks.judge.external_causes import first_external_cause
from remind_core.checks.judge.loading import suspects_of
from remind_core.checks.read.visits import Visit

_UNSEEN = "The outside world may do more at this step than the evaluation can see."
_OTHER_PYTHON = "From this step on, the project's Python may differ from the one that evaluated."
_UNSURE_TURN = "Which way the code goes at this step rests on something that had to be supposed."


def allowing_for_conditions(case: Case) -> Case:
    """The case with only those errors that stay if what the evaluation supposed is untrue."""
    for allow in (_in_another_python, _with_unsure_values):
        case = allow(case) if has_error(case) else case
    while has_error(case) and (visit := first_external_cause(case)):
        case = case.cut_at(visit, _UNSEEN)
    return case


def _in_another_python(case: Case) -> Case:
    """Ends where the project's Python may first do otherwise than the one that evaluated.

    A condition on a line that the call never ran was met before it, while the modules were loaded.
    """
    run, firsts = case.run, []
    for condition in case.execution.conditions:
        if condition.kind == "python":
            statement = case.code.statement(condition.file, condition.line)
            firsts.append(run.by_statement.get(statement, [1])[0] if statement else 1)
    if not firsts or len(run.visits) == 1:
        return case
    return case.cut_at(run.visits[min(firsts)], _OTHER_PYTHON)


def _with_unsure_values(case: Case) -> Case:
    """Compares none of the values, the decisions and the result that rest on a condition."""
    code, run = case.code, case.run
    on_loading = [
        each
        for each in case.execution.conditions
        if each.kind in ("environment", "loading")
        or (each.kind == "call" and code.statement(each.file, each.line) not in run.by_statement)
    ]
    if not (on_loading or run.opaque):
        return case
    suspects = suspects_of(code.program, on_loading)
    # Which steps agree with the evaluation is known only once the whole trace is aligned.
    lenient = case.with_unsure(dependence(code, run, suspects, {}).unsure)
    listed = {run.visits[visit.index]: mention for mention, visit in lenient.matches.items()}
    unsure = dependence(code, run, suspects, listed)
    case = case.with_unsure(unsure.unsure)
    if turn := _first_unsure_turn(case, unsure):
        return case.cut_at(turn, _UNSURE_TURN)
    is_about_printing = case.agrees is not False or code.program.call is None
    is_result_unsure = unsure.result and not case.trace.raises
    case.is_ending_unsure = unsure.printed if is_about_printing else is_result_unsure
    return case


def _first_unsure_turn(case: Case, unsure: Dependence) -> Visit | None:
    """The earliest visit at which an unsure value may have sent the code the trace's way."""
    turns = [visit for visit in _at_the_parting(case) if visit.index in unsure.visits]
    turns += [unsure.fork] if unsure.fork else []
    return min((visit for visit in turns if visit.events), key=lambda v: v.index, default=None)


def _at_the_parting(case: Case) -> Iterator[Visit]:
    """Visits that may have decided otherwise, raised or called something else."""
    failure, moves, raises = case.alignment.failure, case.alignment.moves, case.trace.raises
    if failure and failure.mismatch and failure.visit:
        statement = failure.visit.statement
        if failure.mismatch.name is None or (statement and statement.is_loop):
            yield failure.visit
        if failure.mismatch.name is not None:
            return
    if failure is None and not (raises and moves):
        return
    at = failure.last.at if failure else moves[-1].at
    gap = failure and failure.gap
    yield from (visit for visit in ((gap.fork, gap.lost) if gap else ()) if visit)
    for visit in case.run.near(at):
        if (statement := visit.statement) and (
            statement.is_decision or statement.is_guarded or statement.may_wait or raises
        ):
            yield visit
