"""Reflective hypothesis decomposition and amendment.

The model judges its own hypothesis. It never sees the true output, unlike in the authors' code.
"""

import re

from exerscope_core.program import Program
from exerscope_core.replies import without_thinking
from remind_core.agents import baseline, prompts
from remind_core.agents.conversation import Inquiry, UnusableReplyError
from remind_core.models.protocol import Message, Request
from remind_core.prediction import Answer, Prediction

_VERDICT = re.compile(r"VERDICT\W{1,8}(SOUND|FLAWED)", re.I)


async def predict(inquiry: Inquiry) -> Prediction:
    inquiry.announce("Decomposing")
    (request,) = await inquiry.compute(first_requests, inquiry.program)
    hypothesis, first = await _hypothesise(inquiry, request)
    answer = first
    for _ in range(inquiry.rounds):
        amended = await inquiry.optional(
            _reflect_and_amend(inquiry, request, hypothesis), "Reflection ended early"
        )
        if amended is None:
            break
        hypothesis, answer = amended
    return baseline.unchecked(inquiry, answer).model_copy(update={"first_answer": first})


def first_requests(program: Program) -> list[Request]:
    return [baseline.question("rhda", program)]


def read_reflection(reply: str) -> str | None:
    """The reflection if it finds a flaw, and `None` if it finds the hypothesis sound."""
    reflection = without_thinking(reply)
    if not (verdicts := _VERDICT.findall(reflection)):
        raise UnusableReplyError("held no verdict")
    return reflection if verdicts[-1].upper() == "FLAWED" else None


async def _hypothesise(inquiry: Inquiry, request: Request) -> tuple[str, Answer]:
    return await inquiry.ask(
        request,
        lambda reply: (without_thinking(reply), baseline.read_reply(reply, inquiry.program)),
    )


async def _reflect_and_amend(
    inquiry: Inquiry, request: Request, hypothesis: str
) -> tuple[str, Answer] | None:
    inquiry.announce("Reflecting")
    reflecting = continued(request, hypothesis, "rhda_reflect")
    if (reflection := await inquiry.ask(reflecting, read_reflection)) is None:
        return None
    inquiry.announce("Amending")
    return await _hypothesise(inquiry, continued(reflecting, reflection, "rhda_amend"))


def continued(request: Request, reply: str, prompt_name: str) -> Request:
    turn = (Message("assistant", reply), Message("user", prompts.prompt(prompt_name)))
    return Request(request.messages + turn)
