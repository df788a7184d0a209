"""The paper's second ablation: a majority vote, in which the original's answer wins a tie."""

from remind_core.agents import executor, mutator
from remind_core.agents.conversation import Inquiry
from remind_core.agents.executor import Attempt
from remind_core.agents.review import Checked, Review, compared_variants
from remind_core.methods import remind
from remind_core.prediction import Prediction

first_requests = remind.first_requests


async def predict(inquiry: Inquiry) -> Prediction:
    attempts = await executor.trace_all(inquiry, mutator.mutate(inquiry, inquiry.program))
    original, winner = attempts[0], max(attempts, key=lambda attempt: _votes(attempt, attempts))
    if winner is not original:
        inquiry.note("The variants outvoted the trace of the original, which is the one shown.")
    review = Review([Checked(attempt) for attempt in attempts])
    prediction = inquiry.conclude("disputed" if review.disputed else "unchecked", winner.answer)
    prediction.trace = original.trace
    prediction.findings = review.findings
    prediction.variants = compared_variants(attempts, winner)
    return prediction


def _votes(candidate: Attempt, attempts: list[Attempt]) -> int:
    return sum(bool(candidate.answer.agrees_with(voter.answer)) for voter in attempts)
