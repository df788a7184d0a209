"""Chain of code: simulate line by line, with each change of state. No interpreter takes part."""

from exerscope_core.program import Program
from remind_core.agents import baseline
from remind_core.agents.conversation import Inquiry
from remind_core.models.protocol import Request
from remind_core.prediction import Prediction


async def predict(inquiry: Inquiry) -> Prediction:
    return await baseline.ask_once(inquiry, "coc", inquiry.program)


def first_requests(program: Program) -> list[Request]:
    return [baseline.question("coc", program)]
