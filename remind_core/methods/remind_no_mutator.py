"""The paper's first ablation: the method `remind`, with the original code alone."""

from exerscope_core.program import Program
from remind_core.agents import executor
from remind_core.agents.conversation import Inquiry
from remind_core.methods import remind
from remind_core.models.protocol import Request
from remind_core.prediction import Prediction


async def predict(inquiry: Inquiry) -> Prediction:
    return await remind.inspect_and_refine(
        inquiry, [await executor.trace(inquiry, inquiry.program)]
    )


def first_requests(program: Program) -> list[Request]:
    return [executor.trace_request(program)]
