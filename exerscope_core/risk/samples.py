"""From graded results to what a fit needs."""

from collections import defaultdict
from collections.abc import Callable

from exerscope_core.datasets.grading.grades import Grades
from exerscope_core.datasets.records import Case
from exerscope_core.errors import InputError
from exerscope_core.risk.fit import Sample
from exerscope_core.risk.score import measure_call, measure_program


def samples_of(
    grades: Grades, progress: Callable[[int, int], None] | None = None
) -> tuple[list[Sample], list[str]]:
    """A sample for each Python program with a result, and a sentence for each one left out."""
    verdicts: dict[Case, dict[str, bool]] = defaultdict(dict)
    for outcome in grades.outcomes:
        if outcome.case.language == "python":
            verdicts[outcome.case][outcome.model] = not outcome.right
    samples, left_out = [], []
    for done, (case, wrong) in enumerate(verdicts.items(), 1):
        try:
            code = measure_program(case.program())
            call = measure_call(case.program(), code)
            samples.append(Sample(case.dataset, case.problem, code.amounts, call.amounts, wrong))
        except InputError as error:
            left_out.append(f"{case.id} was left out: {error}")
        if progress:
            progress(done, len(verdicts))
    return samples, left_out
