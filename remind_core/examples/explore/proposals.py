"""Asks a model for calls that reach some lines. They are tried like any other call."""

from collections.abc import Callable, Sequence

from exerscope_core.program import Program
from exerscope_core.replies import last_json
from remind_core.agents.masking import mask_of
from remind_core.agents.prompts import prompt, record, request, task
from remind_core.models.protocol import Request

Ask = Callable[[Request], str]
"""Waits for a model's reply, and gives its text. Raises `ModelError`."""

_MOST_CALLS = 20


def proposed_calls(ask: Ask, program: Program, function: str, lines: Sequence[int]) -> list[str]:
    """`program` was loaded for a model, and its call names the function."""
    wanted = f"Function: {function}\nLines to reach: {', '.join(map(str, lines))}"
    schema = record(calls={"type": "array", "items": {"type": "string"}})
    reply = ask(request(prompt("propose_calls"), f"{task(program)}\n\n{wanted}", schema))
    calls = (last_json(reply, ["calls"]) or {}).get("calls")
    texts = [call for call in calls if isinstance(call, str)] if isinstance(calls, list) else []
    return [mask_of(program).restore_in_code(text) for text in texts[:_MOST_CALLS]]
