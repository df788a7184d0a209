"""The paper's method. Nothing is evaluated."""

from exerscope_core.program import Program
from remind_core.agents import executor, mutator
from remind_core.agents.conversation import Inquiry
from remind_core.agents.executor import Attempt
from remind_core.agents.inspector import Inspector
from remind_core.models.protocol import Request
from remind_core.prediction import Prediction


async def predict(inquiry: Inquiry) -> Prediction:
    variants = mutator.mutate(inquiry, inquiry.program)
    return await inspect_and_refine(inquiry, await executor.trace_all(inquiry, variants))


async def inspect_and_refine(inquiry: Inquiry, attempts: list[Attempt]) -> Prediction:
    """The ablation without variants shares this, so that the two differ in nothing else."""
    inspector = Inspector(inquiry)
    review = await inspector.review(attempts)
    for _ in range(inquiry.rounds):
        if review.clean and not inquiry.always_inspects:
            break
        if not (feedback := await inspector.guide(review)):
            break
        attempts = await executor.refine(inquiry, review.attempts, feedback)
        review = await inspector.review(attempts)
    return inspector.conclude(review)


def first_requests(program: Program) -> list[Request]:
    return [executor.trace_request(program), mutator.mutation_request(program)]
