"""One prediction's dealings with its model: what is asked, what it costs, and what went amiss."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from exerscope_core.program import Program
from exerscope_core.replies import unclosed_thinking
from remind_core.models.cache import CachedModel
from remind_core.models.protocol import (
    ChatModel,
    ContextOverflowError,
    ModelError,
    Reply,
    Request,
    UnavailableError,
)
from remind_core.prediction import Answer, Prediction, Status, Usage

T = TypeVar("T")
_log = logging.getLogger(__name__)


class UnusableReplyError(Exception):
    """A reply came, but held no answer. The message ends the sentence "The reply ..."."""


class CutOffError(UnusableReplyError):
    """The reply stopped at the model's limit."""


class NoRoomError(UnusableReplyError):
    """The limit was reached before the reply began, so asking again would not help."""


@dataclass
class Inquiry:
    method: str
    program: Program
    model: ChatModel | None
    rounds: int
    progress: Callable[[str], None] | None = None
    forgiving: bool = False
    """Whether to go on after a request fails, where there can be an answer without it."""
    repeatable: bool = False
    """Whether to give up some speed, so that no request depends on which reply is first."""
    always_inspects: bool = True
    """Whether the Inspector's model also looks at traces in which the checks found nothing."""
    in_bulk: bool = False
    """Whether it is one of many at once, for which only the total time counts."""
    usage: Usage = field(default_factory=Usage)
    notes: list[str] = field(default_factory=list)
    _answered: list[tuple[object, Request]] = field(default_factory=list, init=False)
    """What was read from each reply, with the request that it answered."""
    _activity: str = field(default="Asking the model", init=False)
    _model_error: str | None = field(default=None, init=False)

    async def carry_out(self, method: "Callable[[Inquiry], Awaitable[Prediction]]") -> Prediction:
        try:
            return await method(self)
        except UnusableReplyError as problem:
            reason = f"The model gave no usable answer: its reply {problem}."
        except ModelError as error:
            if not self.forgiving:
                raise
            reason = str(error)
        self.notes.clear()  # What else went amiss only repeats the reason.
        return self.conclude("failed").model_copy(update={"reason": reason})

    async def compute(self, work: Callable[..., T], *arguments: object) -> T:
        """Builds a request or reads a reply, in a thread so that an editor stays responsive.

        A study does that hundreds of times a second, and the threads would cost more than the work.
        """
        return work(*arguments) if self.in_bulk else await asyncio.to_thread(work, *arguments)

    def announce(self, activity: str) -> None:
        if self.progress:
            self.progress(activity)
        self._activity = activity

    def _relay(self, state: str) -> None:
        if self.progress:
            self.progress(f"{self._activity} ({state})")

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    async def ask(self, request: Request, read: Callable[[str], T]) -> T:
        """What `read` makes of the reply. Raises `UnusableReplyError` or `ModelError`."""
        assert self.model is not None
        watched = replace(request, usable=lambda text: _reads(read, text), progress=self._relay)
        try:
            reply = await self.model.complete(watched)
        except ModelError as error:
            _log.info("A request to %s failed. %s", self.model.name, error)
            if isinstance(error, UnavailableError):
                self._model_error = str(error)
            raise
        self.usage.calls += 1
        self.usage.cached_calls += reply.cached
        self.usage.prompt_tokens += reply.prompt_tokens
        self.usage.completion_tokens += reply.completion_tokens
        try:
            found = await self.compute(lambda: _answer_in(reply, read))
        except UnusableReplyError as problem:
            _log.info("The reply of %s %s. It was: %s", self.model.name, problem, reply.text)
            raise
        self._answered.append((found, request))
        return found

    def forget(self, found: object) -> None:
        """Takes the reply from which `ask` read this out of the cache. It waits for the disk."""
        for read, request in tuple(self._answered):
            if read is found and isinstance(self.model, CachedModel):
                self.model.forget(request)

    async def optional(self, work: Awaitable[T], without: str) -> T | None:
        """Work that a prediction can do without. If it fails, a note begins with `without`."""
        try:
            return await work
        except UnusableReplyError as problem:
            self.note(f"{without}: the reply {problem}.")
        except ModelError as error:
            if not (self.forgiving or isinstance(error, ContextOverflowError)):
                raise
            self.note(f"{without}. {error}")
        return None

    def conclude(self, status: Status, answer: Answer | None = None) -> Prediction:
        prediction = Prediction(
            method=self.method,
            status=status,
            first_answer=answer,
            notes=[*self.program.notes, *self.notes],
            usage=self.usage,
            model_error=self._model_error,
        )
        if answer is not None:
            prediction.output, prediction.raises = answer.output, answer.raises
            prediction.stdout = answer.stdout
        return prediction


def _answer_in(reply: Reply, read: Callable[[str], T]) -> T:
    thinking = None if reply.cut_off else unclosed_thinking(reply.text)
    if not reply.text.strip() and not reply.endless:
        if reply.cut_off:
            raise NoRoomError("did not begin, because the context or the token limit ran out")
        raise UnusableReplyError("was empty")
    try:
        return read(thinking or reply.text)
    except UnusableReplyError as problem:
        if reply.endless:
            raise CutOffError("repeated itself without end, and was stopped") from None
        if reply.cut_off:
            raise CutOffError("was cut off at the model's token limit") from None
        if thinking:
            raise UnusableReplyError(f"ended inside its thinking, and {problem}") from None
        raise


def _reads(read: Callable[[str], object], text: str) -> bool:
    try:
        read(unclosed_thinking(text) or text)
    except UnusableReplyError:
        return False
    return True
