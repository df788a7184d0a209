"""Notices that a server cut a prompt without saying so, from the tokens that it counted.

Ollama drops the oldest messages that do not fit its context, and then the start of the last one.
We do not have the model's tokenizer, so each test leaves a wide margin.
"""

import re
from collections.abc import Sequence

from remind_core.models.protocol import Message, Request

_SMALLEST_CONTEXT = 2048
_FEWEST_KEPT = 200
"""A server that cuts a prompt keeps more than this. A lower count is no count of the prompt."""
_TOKENS_AROUND_LIMIT = 4
_REMEMBERED = 4096
_WORD_OR_SIGNS = re.compile(r"\w+|[^\w\s]+")
_WORD = re.compile(r"[^\W\d_]+|\d+")


class PromptCounts:
    """The counts that one server gave. A conversation cannot count less than its own start did."""

    def __init__(self) -> None:
        self._counts: dict[int, int] = {}

    def was_truncated(self, request: Request, counted: int) -> bool:
        messages = request.messages
        if was_truncated(request, counted):
            return True
        for length in range(1, len(messages)):
            start = self._counts.get(hash(messages[:length]))
            if not start or start == counted or not _could_be_cut(messages, counted):
                continue
            if counted < start + _fewest_tokens(messages[length:]):
                return True
        if len(self._counts) >= _REMEMBERED:
            del self._counts[next(iter(self._counts))]
        self._counts[hash(messages)] = counted
        return False


def was_truncated(request: Request, counted: int) -> bool:
    messages = request.messages
    if not _could_be_cut(messages, counted):
        return False
    if is_context_size(counted) and counted < _usual_tokens(messages):
        return True
    return counted < _fewest_tokens(messages)


def is_context_size(counted: int) -> bool:
    """A prompt that was cut to fit has the length of the context or half of it: a power of two."""
    return any(abs(counted - 2**power) <= _TOKENS_AROUND_LIMIT for power in range(10, 22))


def _could_be_cut(messages: Sequence[Message], counted: int) -> bool:
    characters = sum(len(message.content) for message in messages)
    return counted >= _FEWEST_KEPT and characters / 3 > _SMALLEST_CONTEXT


def _usual_tokens(messages: Sequence[Message]) -> float:
    """On the low side: prose has four characters a token, and dense code a token for each sign."""
    text = " ".join(word for message in messages for word in message.content.split())
    return max(len(text) / 4, 0.9 * len(_WORD_OR_SIGNS.findall(text)))


def _fewest_tokens(messages: Sequence[Message]) -> int:
    """Tokenizers give each word and each number at least one token."""
    return sum(min(len(_WORD.findall(m.content)), len(m.content) // 5) for m in messages)
