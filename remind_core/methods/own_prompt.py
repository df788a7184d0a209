"""A user's prompt file as a method: one request, whose reply is read as chain of thought is."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from exerscope_core.datasets.textfiles import read_text
from exerscope_core.errors import InputError
from exerscope_core.program import Program
from exerscope_core.source import normalize
from remind_core.agents import baseline, prompts
from remind_core.agents.conversation import Inquiry
from remind_core.agents.masking import masked
from remind_core.models.protocol import Message, Request
from remind_core.prediction import Prediction

_MAX_BYTES = 1_000_000
_NAMES = "code|call|stdin|answer_format"
_PLACEHOLDER = re.compile(rf"\$(?:({_NAMES})\b|\{{({_NAMES})\}})")
_IN_BRACES = re.compile(rf"\{{\s*({_NAMES})\s*\}}")


@dataclass(frozen=True)
class OwnPrompt:
    """With `$code` in it, the text is the whole request. Otherwise it is the instructions."""

    text: str

    @classmethod
    def read(cls, path: Path) -> "OwnPrompt":
        own = cls(normalize(read_text(path, limit=_MAX_BYTES)).strip())
        if not own.text:
            raise InputError(f"The prompt file {path} is empty.")
        if "\0" in own.text:
            raise InputError(f"The prompt file {path} is not text.")
        names = own._placeholders
        if not own.is_whole and (braced := _IN_BRACES.search(_PLACEHOLDER.sub("", own.text))):
            raise InputError(f"In the prompt file {path}, write ${braced[1]} for {braced[0]}.")
        if own.is_whole != bool(names & {"call", "stdin"}):
            raise InputError(
                f"The prompt file {path} must have $code together with $call or $stdin, "
                "or none of them."
            )
        return own

    @property
    def is_whole(self) -> bool:
        return "code" in self._placeholders

    @property
    def _placeholders(self) -> set[str]:
        return {plain or braced for plain, braced in _PLACEHOLDER.findall(self.text)}

    def instructions(self, answer_format: str) -> str:
        if "answer_format" in self._placeholders:
            return self._filled(answer_format=answer_format)
        return f"{self.text}\n\n{answer_format}"

    async def predict(self, inquiry: Inquiry) -> Prediction:
        inquiry.announce("Reasoning")
        (request,) = await inquiry.compute(self.first_requests, inquiry.program)
        read = partial(baseline.read_reply, program=inquiry.program)
        return baseline.unchecked(inquiry, await inquiry.ask(request, read))

    def first_requests(self, program: Program) -> list[Request]:
        form = baseline.answer_format(program)
        if not self.is_whole:
            return [prompts.request(self.instructions(form), prompts.task(program, numbered=False))]
        shown = masked(program)
        given = {"call": shown.call or "", "stdin": shown.stdin}
        if unsaid := [name for name in given if given[name] and name not in self._placeholders]:
            raise InputError(f"The prompt has no ${unsaid[0]}.")
        text = self._filled(code=shown.entry.text.rstrip(), answer_format=form, **given)
        return [Request((Message("user", text),))]

    def _filled(self, **values: str) -> str:
        return _PLACEHOLDER.sub(lambda found: values[found[1] or found[2]], self.text)
