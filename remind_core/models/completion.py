"""Reads a chat completion, whole or in chunks. Only one that the model finished is a reply."""

from collections.abc import Mapping
from typing import Any

from remind_core.models.endpoint import Endpoint, without_secrets
from remind_core.models.failures import RetryableError, complaint_in, failure, status_in
from remind_core.models.protocol import RefusalError, Reply, Request
from remind_core.models.transcript import Transcript

# Servers spell these two endings in several ways. Any other reason is taken as a failure.
_FINISHED = ("stop", "eos", "eos_token", "stop_sequence", "end_turn")
_CUT_OFF = ("length", "model_length", "max_tokens")
_LONGEST_NAME = 1000

MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)
"""What reading JSON of another shape raises."""


class Completion:
    def __init__(self, endpoint: Endpoint, model: str, request: Request) -> None:
        self.transcript = Transcript(request.progress)
        self.finish_reason = ""
        self._endpoint = endpoint
        self._model = model
        self._request = request
        self._refusal = self._served_by = self._fingerprint = ""
        self._usage: Mapping[str, Any] = {}

    def add(self, chunk: Any, *, whole: bool = False) -> bool:
        """Whether the chunk held any text. Raises `ModelError` if it tells of a failure."""
        if isinstance(chunk, list):
            chunk = chunk[0]
        choice = (chunk.get("choices") or [{}])[0]
        error = choice.get("error") or chunk.get("error")
        if error := error or (chunk if chunk.get("object") == "error" else None):
            raise failure(self._endpoint, self._model, status_in(error), complaint_in(error))
        self._usage = chunk.get("usage") or self._usage
        self._served_by = _name(chunk.get("model")) or self._served_by
        self._fingerprint = _name(chunk.get("system_fingerprint")) or self._fingerprint
        self.finish_reason = str(choice.get("finish_reason") or self.finish_reason).lower()
        if whole and not self.finish_reason and "message" not in choice:
            raise LookupError("message")
        message = choice.get("message" if whole else "delta") or {}
        self._refusal += message.get("refusal") or ""
        thinking = _text(message.get("reasoning_content") or message.get("reasoning"))
        text = _text(message.get("content"))
        self.transcript.add(thinking, thinking=True)
        self.transcript.add(text)
        return bool(text or thinking)

    def reply(self) -> Reply:
        """Raises `ModelError` unless the model finished, or was cut off."""
        reason, quote = self.finish_reason, self._endpoint.quote
        if self._refusal.strip() or reason.startswith(("content_filter", "refusal")):
            words = quote(self._refusal or reason)
            raise RefusalError(f"{self._model} refused to answer ({words}).")
        if reason and reason not in _FINISHED + _CUT_OFF:
            detail = f"finish_reason: {quote(reason)}"
            raise RetryableError(f"{self._endpoint.address} failed during its reply ({detail}).")
        endless = self.transcript.endless and reason not in _FINISHED
        cut_off = endless or reason in _CUT_OFF
        text, thinking = self.transcript.text, self.transcript.thinking.strip()
        if not text.strip() and thinking and not cut_off:
            # If a model never closes its thinking, the server files the answer under it too.
            text, thinking = f"<think>{thinking}", ""
        # Some servers echo a key. One that the prompt itself holds may be part of a right answer.
        asked = [message.content for message in self._request.messages]
        secrets = [s for s in self._endpoint.secrets if not any(s in each for each in asked)]
        return Reply(
            without_secrets(text, secrets),
            int(self._usage.get("prompt_tokens") or 0),
            int(self._usage.get("completion_tokens") or 0),
            cut_off=cut_off,
            endless=endless,
            thinking=without_secrets(thinking, secrets),
            served_by=without_secrets(self._served_by, secrets),
            fingerprint=without_secrets(self._fingerprint, secrets),
        )


def _name(value: Any) -> str:
    return value if isinstance(value, str) and len(value) <= _LONGEST_NAME else ""


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content)
    return content if isinstance(content, str) else ""
