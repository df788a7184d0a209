"""From graded results to what a fit needs."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from exerscope_core.datasets.grading.grades import Grades
from exerscope_core.datasets.grading.outcomes import Outcome
from exerscope_core.datasets.records import Case
from exerscope_core.errors import InputError
from exerscope_core.program import Program
from exerscope_core.risk.call_measures import with_answer, with_evaluation
from exerscope_core.risk.file_measures import Subject, subject_of

Amounts = Mapping[str, float]


@dataclass(frozen=True)
class Sample:
    """One program with its input. The names say only which samples are held out together."""

    dataset: str
    problem: str
    code: Amounts
    """The features' amounts from the code alone."""
    with_input: Amounts | None
    wrong: Mapping[str, bool]
    """Whether each model's answer was wrong, by the model's name."""
    with_answer: Mapping[str, Amounts] = field(default_factory=dict)
    """For each model that gave an answer."""
    source: str = ""
    """Who asked the models. Each source's prompts and grading have their own error rates."""
    real_world: bool = False


def samples_of(
    grades: Grades, progress: Callable[[int, int], None] | None = None
) -> tuple[list[Sample], list[str]]:
    """A sample for each Python program with a result, and a sentence for each one left out."""
    by_case: dict[Case, list[Outcome]] = defaultdict(list)
    for outcome in filter(is_about_output, grades.outcomes):
        by_case[outcome.case].append(outcome)
    samples, left_out = [], []
    for done, (case, outcomes) in enumerate(by_case.items(), 1):
        try:
            samples.append(_sample(case, outcomes))
        except InputError as error:
            left_out.append(f"{case.id} was left out: {error}")
        if progress:
            progress(done, len(by_case))
    return samples, left_out


def answers_of(grades: Grades) -> dict[tuple[str, str], dict[str, str]]:
    """The predicted outputs, by a case's key and then by model."""
    answers: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for outcome in filter(is_about_output, grades.outcomes):
        if outcome.prediction.strip():
            answers[outcome.case.key][outcome.model] = outcome.prediction
    return answers


def is_about_output(outcome: Outcome) -> bool:
    """The score is of predicting what Python code gives, and not of finding an input for it."""
    return outcome.case.language == "python" and outcome.task == "output"


def answer_amounts(
    subject: Subject, program: Program, answers: Mapping[str, str]
) -> dict[str, Amounts]:
    """By model. A reply that held no answer has no risk."""
    texts = {text for text in answers.values() if text.strip()}
    measured = {text: with_answer(subject, program, text).amounts for text in texts}
    return {model: measured[text] for model, text in answers.items() if text in measured}


def _sample(case: Case, outcomes: list[Outcome]) -> Sample:
    program = case.program()
    subject = subject_of(program)
    return Sample(
        case.dataset,
        case.problem,
        subject.measures.amounts,
        with_evaluation(subject, program).amounts,
        {outcome.model: not outcome.right for outcome in outcomes},
        answer_amounts(subject, program, {o.model: o.prediction for o in outcomes}),
    )
