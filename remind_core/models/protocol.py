"""All that an agent knows about a model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    schema: Mapping[str, Any] | None = None
    """A JSON schema for the reply. A model may ignore it, so callers validate what they get."""
    usable: Callable[[str], bool] | None = field(default=None, compare=False, repr=False)
    """Whether the caller can read a reply, so that a cache never keeps one that it cannot."""
    progress: Callable[[str], None] | None = field(default=None, compare=False, repr=False)
    """Told now and then how a slow reply is getting on: "thinking, 1,200 characters"."""
    sample: int = 0
    """From 1: which of several independent replies to the same messages this asks for."""
    overrides: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """Other values, for this request alone, of parameters that the model already sends."""


@dataclass(frozen=True)
class Reply:
    text: str
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cut_off: bool = False
    cached: bool = False
    endless: bool = False
    """It is `cut_off` because we stopped it: it only repeated itself, or outgrew any answer."""
    fallbacks: tuple[str, ...] = ()
    """How the request was weakened to get this reply: "without temperature"."""
    thinking: str = ""
    """What the server sent apart from the text. Thinking between tags stays in `text`."""
    served_by: str = ""
    """The server's own name for the model that answered, which is often a dated version."""
    fingerprint: str = ""
    """The server's `system_fingerprint`, which changes with its configuration."""


class ModelError(Exception):
    """No reply came. The message is one sentence, and never holds a key."""

    def __init__(self, message: str, *, transient: bool = False) -> None:
        super().__init__(message)
        self.transient = transient
        """Whether the same request may succeed later."""


class ContextOverflowError(ModelError):
    """The request is longer than the model's context, which is `limit` tokens if that is known."""

    def __init__(self, message: str, *, transient: bool = False, limit: int | None = None) -> None:
        super().__init__(message, transient=transient)
        self.limit = limit


class RefusalError(ModelError):
    """The model, or a filter in front of it, will not answer this request."""


class UnavailableError(ModelError):
    """No request can succeed until the user acts: the key, the credit or the model is gone."""


class ChatModel(Protocol):
    @property
    def name(self) -> str: ...

    async def complete(self, request: Request) -> Reply:
        """Raises `ModelError`. Cancelling the task cancels the request."""


@runtime_checkable
class KnowsContext(Protocol):
    """A model that knows the size of its context, and so is sent no more code than fits."""

    async def context_tokens(self) -> int | None:
        """`None` if the model does not say."""


async def context_of(model: ChatModel) -> int | None:
    return await model.context_tokens() if isinstance(model, KnowsContext) else None
