"""The model rewrites the code in its own style, and then applies chain of thought to that."""

from functools import partial

from exerscope_core.program import Program
from exerscope_core.replies import fenced_code
from remind_core.agents import baseline, mutator, prompts
from remind_core.agents.conversation import Inquiry, UnusableReplyError
from remind_core.models.protocol import Request
from remind_core.prediction import Prediction


async def predict(inquiry: Inquiry) -> Prediction:
    inquiry.announce("Rewriting the code")
    (request,) = await inquiry.compute(first_requests, inquiry.program)
    rewrite = await inquiry.optional(
        inquiry.ask(request, partial(read_reply, program=inquiry.program)),
        "The original code was used in place of a rewrite",
    )
    return await baseline.ask_once(inquiry, "cot", rewrite or inquiry.program)


def first_requests(program: Program) -> list[Request]:
    return [prompts.request(prompts.prompt("mutation"), prompts.code_alone(program))]


def read_reply(reply: str, program: Program) -> Program:
    if (rewrite := mutator.rewritten(program, fenced_code(reply))) is None:
        raise UnusableReplyError("held no valid code for this call")
    return rewrite
