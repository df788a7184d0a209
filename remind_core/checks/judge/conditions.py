"""Where a condition of the evaluation, and not a mistake, may be why a trace differs from it."""

from collections.abc import Iterator

from exerscope_core.traces.execution import Condition
from remind_core.checks.align.alignment import Alignment
from remind_core.checks.judge.dependence import Dependence
from remind_core.checks.read.statement_index import Layout
from remind_core.checks.read.trace_steps import Reading
from remind_core.checks.read.visits import Run, Visit


def first_in_another_python(layout: Layout, run: Run, conditions: list[Condition]) -> Visit | None:
    """From this visit on, the project's Python may do otherwise than the one that evaluated.

    A condition on a line that the call never ran was met before it, while the modules were loaded.
    """
    firsts = []
    for condition in conditions:
        if condition.kind == "python":
            statement = layout.statement(condition.file, condition.line)
            firsts.append(run.by_statement.get(statement, [1])[0] if statement else 1)
    return run.visits[min(firsts)] if firsts and len(run.visits) > 1 else None


def first_unsure_turn(
    reading: Reading, run: Run, alignment: Alignment, unsure: Dependence
) -> Visit | None:
    """The earliest visit at which an unsure value may have sent the code the trace's way."""
    turns = [v for v in _at_the_parting(reading, run, alignment) if v.index in unsure.visits]
    turns += [unsure.fork] if unsure.fork else []
    return min((visit for visit in turns if visit.events), key=lambda v: v.index, default=None)


def _at_the_parting(reading: Reading, run: Run, alignment: Alignment) -> Iterator[Visit]:
    """Visits that may have decided otherwise, raised or called something else."""
    failure = alignment.failure
    if failure and failure.mismatch and failure.visit:
        statement = failure.visit.statement
        if failure.mismatch.name is None or (statement and statement.is_loop):
            yield failure.visit
        if failure.mismatch.name is not None:
            return
    if failure is None and not (reading.raises and alignment.moves):
        return
    at = failure.last.at if failure else alignment.moves[-1].at
    gap = failure and failure.gap
    yield from (visit for visit in ((gap.fork, gap.lost) if gap else ()) if visit)
    for visit in (*at.with_callers(), *run.visits[at.index + 1 : at.index + 2]):
        if (statement := visit.statement) and (
            statement.is_decision or statement.is_guarded or statement.may_wait or reading.raises
        ):
            yield visit
