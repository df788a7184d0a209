"""The risk that goes beside a model's answer which nothing has proved or disproved."""

from exerscope_core.errors import InputError
from exerscope_core.program import Program
from exerscope_core.risk.profile import Profile
from exerscope_core.risk.score import assess_answer
from remind_core.prediction import AnswerRisk, Prediction


def is_unproven(prediction: Prediction) -> bool:
    """A disputed answer is not, if evaluation has given the true one."""
    if prediction.status == "disputed":
        return prediction.evaluated is None
    return prediction.status in ("consistent", "unchecked")


def answer_risk(program: Program, prediction: Prediction, profile: Profile) -> AnswerRisk | None:
    """From the code, the call and the model's own answer. Nothing is evaluated."""
    answer = prediction.raises or prediction.output or prediction.stdout or ""
    if not (is_unproven(prediction) and answer.strip()):
        return None
    try:
        risk = assess_answer(program, answer, profile)
    except (InputError, RecursionError):
        return None  # Code that is too deeply nested to be scored still has its answer.
    causes = [contributor.label for contributor in risk.contributors]
    return AnswerRisk(rank=risk.rank, level=risk.level, causes=causes)
