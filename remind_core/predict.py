"""Predicting a program's answer, for every front end."""

from collections.abc import Callable

from exerscope_core.program import Program
from remind_core.methods import DEFAULT_ROUNDS, choose_method
from remind_core.models.protocol import ChatModel
from remind_core.prediction import Prediction


async def predict(
    program: Program,
    *,
    method: str | None = None,
    model: ChatModel | None = None,
    rounds: int = DEFAULT_ROUNDS,
    progress: Callable[[str], None] | None = None,
) -> Prediction:
    """Trouble with the model gives the status `failed`. Cancelling the task stops all its work.

    `progress` is called on the event loop, with the agent that starts to work.
    """
    chosen = choose_method(method, has_model=model is not None)
    return await chosen.run(program, model, rounds=rounds, progress=progress, forgiving=True)


def preview(program: Program, method: str | None = None) -> str:
    """Every message that the method would send before it has a reply. Nothing is sent."""
    requests = choose_method(method, has_model=True).first_requests(program)
    return "\n\n".join(
        f"=== Request {number}: {message.role} ===\n{message.content}"
        for number, request in enumerate(requests, 1)
        for message in request.messages
    )
