"""A `ChatModel` for any server that speaks OpenAI's chat completions protocol.

It uses plain HTTP. OpenAI's SDK adds credentials from the environment to every request, whatever
its address, and does not retry a failure that comes in the body of a response.
"""

import asyncio
import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from remind_core.models.completion import MALFORMED
from remind_core.models.dialect import Dialect
from remind_core.models.endpoint import DEFAULT_BASE_URL, Endpoint
from remind_core.models.failures import RejectedError, key_failure
from remind_core.models.protocol import ContextOverflowError, ModelError, Reply, Request
from remind_core.models.truncation import PromptCounts, is_context_size

if TYPE_CHECKING:
    from remind_core.models.connection import Connection


DEFAULT_TIMEOUT = 300.0
# What vLLM, OpenRouter, Groq, Mistral and llama.cpp call the context in their lists of models.
_CONTEXT_FIELDS = (
    "max_model_len",
    "context_length",
    "context_window",
    "max_context_length",
    "n_ctx",
)


class OpenAIModel:
    """`parameters` go into each request's body. `timeout` is the longest silence, in seconds.

    `base_url` is an `Endpoint`, or a URL that gets no credentials. The environment is never read
    here: see `endpoint.find_endpoint`.
    """

    def __init__(
        self,
        name: str,
        *,
        base_url: Endpoint | str,
        parameters: Mapping[str, Any] | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        retries: int = 3,
    ) -> None:
        self._name = name
        self._endpoint = Endpoint(base_url) if isinstance(base_url, str) else base_url
        self._parameters = dict(parameters or {})
        self._timeout = timeout
        self._retries = retries
        self._dialect = Dialect(self._parameters)
        self._has_answered = False
        self._taken_schemas: list[object] = [None]
        self._counts = PromptCounts()
        self._context: int | None = None
        self._has_listed = False
        self._connection: Connection | None = None
        self._starting = asyncio.Lock()
        self._listing = asyncio.Lock()

    @property
    def name(self) -> str:
        return self._name

    @property
    def secrets(self) -> tuple[str, ...]:
        return self._endpoint.secrets

    @property
    def identity(self) -> str:
        """All that changes this model's replies, for a cache. It holds no key."""
        place = self._endpoint.address
        if query := urlsplit(self._endpoint.url).query:
            place += f"?{hashlib.sha256(query.encode(errors='replace')).hexdigest()}"
        return json.dumps([place, self._name, self._parameters], sort_keys=True)

    async def complete(self, request: Request) -> Reply:
        try:
            return await self._until_not_blank(request)
        except ContextOverflowError as overflow:
            self._context = overflow.limit or self._context
            raise

    async def context_tokens(self) -> int | None:
        """From the latest overflow, or else from the server's list of models, if it has one."""
        async with self._listing:
            if not self._has_listed and self._context is None:
                with suppress(ModelError, *MALFORMED):
                    listing = await (await self._connect()).models()
                    self._has_listed = True
                    self._context = _listed_context(listing, self._name)
        return self._context

    async def aclose(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            await connection.aclose()

    async def _connect(self) -> "Connection":
        endpoint = self._endpoint
        has_key = endpoint.key or "authorization" in dict(endpoint.extra_headers)
        if not has_key and endpoint.address == DEFAULT_BASE_URL:
            raise key_failure(endpoint)
        async with self._starting:
            if self._connection is None:
                self._connection = await asyncio.to_thread(self._new_connection)
            return self._connection

    def _new_connection(self) -> "Connection":
        """The HTTP library and the certificates are slow to load. A cached reply needs neither."""
        from remind_core.models.connection import Connection

        return Connection(self._endpoint, self._name, self._timeout, self._retries)

    async def _until_not_blank(self, request: Request) -> Reply:
        """Some servers now and then answer with nothing, above all when held to JSON."""
        first = await self._negotiate(request)
        if first.text.strip() or first.cut_off:
            return first
        try:
            second = await self._post(request, self._dialect.looser(request) or self._dialect)
        except RejectedError:
            return first
        return replace(
            second,
            prompt_tokens=first.prompt_tokens + second.prompt_tokens,
            completion_tokens=first.completion_tokens + second.completion_tokens,
        )

    async def _negotiate(self, request: Request) -> Reply:
        """Gives up what the server refuses, one thing at a time, and remembers what worked."""
        known = dialect = self._dialect
        is_new_schema = request.schema not in self._taken_schemas
        guesses: Iterator[Dialect] | None = None
        while True:
            try:
                reply = await self._post(request, dialect)
                break
            except RejectedError as rejection:
                if named := dialect.after_refusal(rejection.complaint, request):
                    dialect, guesses = named, None
                    continue
                # What the server has taken before is not the cause.
                guesses = guesses or dialect.guesses(
                    request, stream=not self._has_answered, format=is_new_schema
                )
                if (guess := next(guesses, None)) is None:
                    raise
                dialect = guess
        if dialect is not known:
            self._dialect = dialect
        self._has_answered = True
        if request.schema not in self._taken_schemas:
            self._taken_schemas.append(request.schema)
        return reply

    async def _post(self, request: Request, dialect: Dialect) -> Reply:
        connection = await self._connect()
        reply = await connection.complete(dialect.body(self._name, request), request)
        if self._counts.was_truncated(request, counted := reply.prompt_tokens):
            raise ContextOverflowError(
                f"{self._endpoint.address} cut the request to {counted:,} tokens without saying "
                f"so: raise the context of {self._name} (in Ollama, OLLAMA_CONTEXT_LENGTH).",
                limit=counted if is_context_size(counted) else None,
            )
        return replace(reply, fallbacks=dialect.fallbacks(self._parameters, request))


def _listed_context(listing: Any, name: str) -> int | None:
    entries = listing["data"] if isinstance(listing, dict) else listing
    # A server with one model, such as llama.cpp, answers to any name.
    (entry,) = entries if len(entries) == 1 else [e for e in entries if e.get("id") == name]
    fields = {**(entry.get("meta") or {}), **entry}
    sizes = [size for field in _CONTEXT_FIELDS if type(size := fields.get(field)) is int]
    return min((size for size in sizes if size > 0), default=None)
