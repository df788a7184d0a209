"""Sends a model no more code than its context has room for."""

import asyncio
from collections.abc import Awaitable, Callable

from exerscope_core.context.loading import shrunk
from exerscope_core.context.narrowing.budget import estimated_tokens
from exerscope_core.errors import InputError
from exerscope_core.program import Program
from remind_core.agents.conversation import Inquiry
from remind_core.models.protocol import ContextOverflowError, Request, context_of
from remind_core.prediction import Prediction

_SMALL_CODE = 500
"""In tokens. Such code fits nearly any context, so the server is not asked about that."""
_MOST_FOR_A_REPLY = 8192
_CHARACTERS_PER_TOKEN = 3.5
_MAX_OVERFLOWS = 3


async def predict_within_context(
    inquiry: Inquiry,
    predict: Callable[[Inquiry], Awaitable[Prediction]],
    first_requests: Callable[[Program], list[Request]],
) -> Prediction:
    """Leaves out code beforehand if the context is known, and more after each overflow."""
    assert inquiry.model is not None
    whole = inquiry.program

    def room(context: int) -> int:
        """What is left for code, beside the instructions and a quarter for the reply."""
        longest = max(sum(len(m.content) for m in r.messages) for r in first_requests(whole))
        instructions = max(0, round(longest / _CHARACTERS_PER_TOKEN) - estimated_tokens(whole))
        return context - min(context // 4, _MOST_FOR_A_REPLY) - instructions

    def shrink(context: int | None, at_most: int) -> Program | None:
        budget = min(at_most, room(context)) if context else at_most
        return _smaller(whole, budget, estimated_tokens(inquiry.program))

    size = estimated_tokens(whole)
    if size > _SMALL_CODE and (context := await context_of(inquiry.model)):
        smaller = await asyncio.to_thread(shrink, context, size)
        inquiry.program = smaller or whole
    for _ in range(_MAX_OVERFLOWS):
        try:
            return await predict(inquiry)
        except ContextOverflowError as overflow:
            # Our count of tokens is an estimate, so a stated limit may already have been aimed at.
            at_most = int(estimated_tokens(inquiry.program) * (0.75 if overflow.limit else 0.5))
            if not (smaller := await asyncio.to_thread(shrink, overflow.limit, at_most)):
                raise
            inquiry.program = smaller
            inquiry.notes.clear()
    return await predict(inquiry)


def _smaller(program: Program, budget: int, present: int) -> Program | None:
    """The program within the budget, or as near as it goes, if that is under `present`."""
    budget = max(budget, 1)
    while budget < present:
        try:
            return shrunk(program, budget)
        except InputError:
            budget += max(budget // 4, 50)
    return None
