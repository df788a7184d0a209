"""What one server accepts. OpenAI-compatible servers differ, and say so only by refusing."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

from remind_core.models.protocol import Request

_OTHER_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_SAMPLING = ("temperature", "top_p", "presence_penalty", "frequency_penalty", "seed")
_NO_SYSTEM_ROLE = re.compile(r"system.{0,20}(role|message)|role.{0,60}system|roles must alternate")
_REFUSAL = re.compile(r"support|unknown|unrecogni|not (allowed|permitted)|deprecated|extra")
_ABOUT_USAGE = re.compile(r"stream_options|include_usage")
_ABOUT_STREAM = re.compile(r"\bstream(ing)?\b")
_ABOUT_FORMAT = re.compile(r"response.format|schema|grammar|json.(mode|object)|structured output")


class Format(IntEnum):
    """Ways to ask for JSON, from the strictest."""

    SCHEMA = 0
    JSON = 1
    TEXT = 2


@dataclass(frozen=True)
class Dialect:
    parameters: Mapping[str, Any]
    format: Format = Format.SCHEMA
    system_role: bool = True
    limit_renamed: bool = False
    stream: bool = True
    stream_usage: bool = True

    def body(self, model: str, request: Request) -> dict[str, Any]:
        messages = [{"role": m.role, "content": encodable(m.content)} for m in request.messages]
        if not self.system_role and len(messages) > 1 and messages[0]["role"] == "system":
            instructions = messages.pop(0)["content"]
            messages[0]["content"] = f"{instructions}\n\n{messages[0]['content']}"
        body = {name: request.overrides.get(name, own) for name, own in self.parameters.items()}
        body |= {"model": model, "messages": messages}
        body.pop("stream_options", None)
        if self.stream:
            body["stream"] = True
            if self.stream_usage:
                body["stream_options"] = {"include_usage": True}
        if request.schema is not None and self.format is Format.SCHEMA:
            schema = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif request.schema is not None and self.format is Format.JSON:
            body["response_format"] = {"type": "json_object"}
            if not any("json" in message["content"].lower() for message in messages):
                messages[-1]["content"] += "\n\nReply in JSON."
        return body

    def after_refusal(self, complaint: str, request: Request) -> "Dialect | None":
        """This dialect without what the complaint names, or `None` if it names nothing of it."""
        complaint = complaint.lower()
        if self.stream and self.stream_usage and _ABOUT_USAGE.search(complaint):
            return replace(self, stream_usage=False)
        if _REFUSAL.search(complaint):
            for name in self.parameters:
                if name in _SAMPLING and name in complaint:
                    return replace(self, parameters=self._without(name))
                if name in _OTHER_NAME and name in complaint and not self.limit_renamed:
                    renamed = {**self._without(name), _OTHER_NAME[name]: self.parameters[name]}
                    return replace(self, parameters=renamed, limit_renamed=True)
        if self.system_role and _NO_SYSTEM_ROLE.search(complaint):
            return replace(self, system_role=False)
        if self.stream and _ABOUT_STREAM.search(complaint):
            return replace(self, stream=False)
        return self.looser(request) if _ABOUT_FORMAT.search(complaint) else None

    def guesses(self, request: Request, *, stream: bool, format: bool) -> Iterator["Dialect"]:
        """What to try after a refusal that names nothing, if `stream` or `format` may be at fault.

        This dialect comes first, so that nothing is given up for a refusal that does not recur.
        """
        dialects = [self]
        while format and (looser := dialects[-1].looser(request)):
            dialects.append(looser)
        if stream and self.stream:
            dialects += [replace(dialect, stream=False) for dialect in dialects]
        return iter(dialects if len(dialects) > 1 else [])

    def fallbacks(self, wanted: Mapping[str, Any], request: Request) -> tuple[str, ...]:
        """What was given up that can change a reply, of the parameters `wanted` and the schema."""
        lost = [f"without {n}" for n in wanted if n in _SAMPLING and n not in self.parameters]
        if request.schema is not None and self.format is not Format.SCHEMA:
            form = "JSON mode" if self.format is Format.JSON else "plain text"
            lost.append(f"in {form}, without the strict schema")
        if not self.system_role and request.messages[0].role == "system":
            lost.append("without a system message")
        return tuple(lost)

    def looser(self, request: Request) -> "Dialect | None":
        if request.schema is None or self.format is Format.TEXT:
            return None
        return replace(self, format=Format(self.format + 1))

    def _without(self, name: str) -> dict[str, Any]:
        return {key: value for key, value in self.parameters.items() if key != name}


def encodable(text: str) -> str:
    """The text with lone surrogates spelt out, since UTF-8 cannot hold them."""
    return text.encode(errors="backslashreplace").decode()
