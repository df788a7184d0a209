"""A reply as the store keeps it, and the ways in which one falls short of an answer."""

from typing import Any, Literal

from exerscope_core.replies import unclosed_thinking, without_thinking
from remind_core.models.protocol import Reply, Request
from remind_core.models.truncation import was_truncated

Shortfall = Literal["cut off", "blank"]

_VERSION = 3
_FIELDS = (
    *("text", "prompt_tokens", "completion_tokens", "cut_off", "endless", "fallbacks"),
    *("thinking", "served_by", "fingerprint"),
)


def as_row(reply: Reply, replaced: dict[str, Any] | None) -> dict[str, Any]:
    """A reply that was asked for again stays inside the new one's row, so that none is lost."""
    row = {"version": _VERSION, **{name: getattr(reply, name) for name in _FIELDS}}
    return row | {"replaced": replaced} if replaced else row


def as_reply(row: dict[str, Any]) -> Reply:
    fields = {name: row[name] for name in _FIELDS if name in row}
    fields["fallbacks"] = tuple(row.get("fallbacks", ()))
    return Reply(**fields)


def read_row(row: dict[str, Any], request: Request) -> Reply | None:
    """`None` for a row that may hold a server's failure, and so is no reply."""
    reply = as_reply(row)
    return None if "version" not in row and _may_be_a_failure(reply, request) else reply


def _may_be_a_failure(reply: Reply, request: Request) -> bool:
    """Format 1 kept whatever came with HTTP 200, and not why it ended.

    A refusal or a failure left no text, or text that breaks off before its answer.
    """
    if was_truncated(request, reply.prompt_tokens):
        return True
    if reply.cut_off:
        return False
    if not (text := finished_text(reply)):
        return True
    return not request.usable(reply.text) if request.usable else text.count("```") % 2 == 1


def finished_text(reply: Reply) -> str:
    """What follows the thinking, or the thinking itself if the model finished and left it open."""
    thinking = None if reply.cut_off else unclosed_thinking(reply.text)
    return without_thinking(thinking or reply.text)


def shortfall(reply: Reply, request: Request) -> Shortfall | None:
    """Whether a reply was cut off or blank, which may be the server's fault and not the model's."""
    if reply.cut_off:
        return "cut off"
    if request.usable and unclosed_thinking(reply.text):  # It thought, and then said nothing.
        return None if request.usable(reply.text) else "blank"
    return None if finished_text(reply) else "blank"


def solution_fault(kind: Shortfall) -> str:
    """Why a problem is dropped, if the reply that was to hold its solution fell short."""
    return f"has a reply that is {kind}"
