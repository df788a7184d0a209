"""The one way from a study to a model: stored, shared, paced and within the budget."""

import asyncio
from collections import Counter
from dataclasses import replace
from typing import Any

from remind_core.models.protocol import (
    ChatModel,
    ContextOverflowError,
    Message,
    ModelError,
    RefusalError,
    Reply,
    Request,
    UnavailableError,
)
from remind_core.prediction import Usage
from remind_core.study.config import SAMPLE_TEMPERATURE, Budget, ModelConfig
from remind_core.study.observer import Observer
from remind_core.study.storage.digest import digest
from remind_core.study.storage.replies import as_row, read_row, shortfall
from remind_core.study.storage.store import StorageError, Store

GREETING = Request((Message("user", "Reply with the one word OK."),))
"""What a model is asked to see whether it is alive."""

_FAILURES_IN_A_ROW = 20
_SEED_STEP = 1000
"""Between samples, so that models with the seeds 1 and 2 share none."""
CHARACTERS_PER_TOKEN = 3.5


class Spending:
    """What this run has paid for, over all models, and whether it may go on."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.usage = Usage()
        self._uncounted_tokens = 0.0
        self.stopped: str | None = None
        self.storage_error: StorageError | None = None

    @property
    def allows_nothing(self) -> bool:
        return 0 in (self._budget.calls, self._budget.tokens)

    def admit(self) -> None:
        """Counts one more request, or raises `ModelError` if none may be sent."""
        tokens = self.usage.prompt_tokens + self.usage.completion_tokens + self._uncounted_tokens
        for unit, spent, limit in (
            ("calls", self.usage.calls, self._budget.calls),
            ("tokens", tokens, self._budget.tokens),
        ):
            if self.stopped is None and limit is not None and spent >= limit:
                self.stopped = f"The budget of {limit:,} {unit} is spent."
        if self.stopped:
            raise ModelError(self.stopped)
        self.usage.calls += 1

    def add(self, request: Request, reply: Reply) -> None:
        """Some servers count no tokens in a stream, and the budget must hold all the same."""
        if not reply.prompt_tokens:
            characters = len(reply.text) + sum(len(m.content) for m in request.messages)
            self._uncounted_tokens += characters / CHARACTERS_PER_TOKEN
        self.usage.prompt_tokens += reply.prompt_tokens
        self.usage.completion_tokens += reply.completion_tokens

    def stop_for(self, error: StorageError) -> None:
        self.storage_error = error
        self.stopped = str(error)


class Gateway:
    """A `ChatModel` that never pays twice for one request.

    A request holds its concurrency slot until its reply is committed, so a kill loses at most
    `concurrency` requests. Callers that ask the same thing at once share one request, which is
    what makes a program's variants once for all of its tests.

    With `ask_again`, a stored reply that is cut off or blank is replaced, once in this run.
    """

    def __init__(
        self,
        model: ChatModel,
        config: ModelConfig,
        store: Store,
        spending: Spending,
        observer: Observer,
        *,
        ask_again: bool = False,
        sample_temperature: float = SAMPLE_TEMPERATURE,
    ) -> None:
        self.config = config
        self.identity = config.identity
        self.ask_again = ask_again
        self.failures: Counter[str] = Counter()
        self.unavailable: str | None = None
        """Why the model takes no request until the user acts."""
        self.usage = Usage()
        """What it has answered in this run."""
        self._sample_temperature = sample_temperature
        self._model = model
        self._store = store
        self._spending = spending
        self._observer = observer
        self._renewed: set[str] = set()
        self._slots = asyncio.Semaphore(config.concurrency)
        self._in_flight: dict[str, asyncio.Task[Reply | ModelError]] = {}
        self._next_start = 0.0
        self._failures_in_a_row = 0
        self._has_answered = store.get("models", self.identity) is not None
        self.is_resumed = self._has_answered
        self.gave_up: str | None = None
        """Why this model gets no more requests in this run, while others may."""

    @property
    def name(self) -> str:
        return self.config.name

    @property
    def stopped(self) -> str | None:
        """Why no more requests are sent in this run."""
        return self._spending.stopped or self.gave_up

    def stored(self, request: Request, key: str | None = None) -> Reply | None:
        key = key or self.key(request)
        row = self._store.get("replies", key)
        reply = None if row is None else read_row(row, request)
        if reply and self.ask_again and key not in self._renewed and shortfall(reply, request):
            return None
        return reply

    @property
    def is_new(self) -> bool:
        """Whether it is yet to be tried: it has answered nothing in this folder, nor failed."""
        is_known = self._has_answered or self.gave_up
        return not is_known and not self._store.get("models", self._greeted_key)

    async def try_out(self) -> str | None:
        """Greets the model, outside the budget. If it is not alive, gives it up and says why."""
        try:
            await self._model.complete(GREETING)
        except (RefusalError, ContextOverflowError):
            pass
        except ModelError as error:
            self.unavailable = str(error)
            self.gave_up = f"{self.name} does not work. {error}"
            return self.gave_up
        self._store.put("models", self._greeted_key, {"name": self.name})
        return None

    @property
    def _greeted_key(self) -> str:
        return digest(self.identity, "greeted")

    async def complete(self, request: Request, key: str | None = None) -> Reply:
        """`key` is the request's, if the caller has worked it out already."""
        key = key or self.key(request)
        if key not in self._in_flight:
            if reply := self.stored(request, key):
                return reply
            self._in_flight[key] = asyncio.create_task(self._fetch(key, request))
        # Shielded: a caller that gives up must not throw away a reply that is being paid for.
        result = await asyncio.shield(self._in_flight[key])
        if isinstance(result, ModelError):
            raise result
        return result

    async def drain(self) -> None:
        """Waits until the requests on their way have been stored."""
        await asyncio.gather(*self._in_flight.values())

    async def abandon(self) -> None:
        """Cancels the requests on their way."""
        tasks = list(self._in_flight.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def key(self, request: Request) -> str:
        """A first sample at the model's own parameters is the plain request, and has its key."""
        messages = [(message.role, message.content) for message in request.messages]
        overrides = self._overrides(request)
        sampling = [request.sample, overrides] if overrides or request.sample > 1 else []
        return digest(self.identity, messages, request.schema, *sampling)

    def _overrides(self, request: Request) -> dict[str, Any]:
        """At a temperature of 0 or with one seed, all samples would be the same."""
        overrides: dict[str, Any] = {}
        parameters = self.config.parameters
        if request.sample and parameters.get("temperature") == 0 and self._sample_temperature:
            overrides["temperature"] = self._sample_temperature
        if request.sample > 1 and isinstance(seed := parameters.get("seed"), int):
            overrides["seed"] = seed + _SEED_STEP * (request.sample - 1)
        return overrides

    async def _fetch(self, key: str, request: Request) -> Reply | ModelError:
        try:
            async with self._slots:
                await self._await_turn()
                reply = await self._ask(request)
                self._store.put("replies", key, as_row(reply, self._store.get("replies", key)))
                if self.ask_again and shortfall(reply, request):
                    self._renewed.add(key)
                if not self._has_answered:
                    self._has_answered = True
                    self._store.put("models", self.identity, {"name": self.name})
                return reply
        except StorageError as error:
            self._spending.stop_for(error)
            return ModelError(str(error))
        except ModelError as error:
            return error
        finally:
            del self._in_flight[key]

    async def _await_turn(self) -> None:
        if self.config.requests_per_minute and not self.stopped:
            now = asyncio.get_running_loop().time()
            start = max(now, self._next_start)
            self._next_start = start + 60 / self.config.requests_per_minute
            await asyncio.sleep(start - now)
        if self.gave_up:
            raise ModelError(self.gave_up)
        self._spending.admit()

    async def _ask(self, request: Request) -> Reply:
        def relay(state: str) -> None:
            self._observer.activity(f"{self.name}: {state}")

        try:
            sent = replace(request, progress=relay, overrides=self._overrides(request))
            reply = await self._model.complete(sent)
        except ModelError as error:
            self._note_failure(error)
            raise
        self._failures_in_a_row = 0
        self._spending.add(request, reply)
        self.usage.calls += 1
        self.usage.prompt_tokens += reply.prompt_tokens
        self.usage.completion_tokens += reply.completion_tokens
        return reply

    def _note_failure(self, error: ModelError) -> None:
        if not self.failures:
            self._observer.notice(f"A request to {self.name} failed. {error}")
        self.failures[str(error)] += 1
        if isinstance(error, UnavailableError):
            self.unavailable = str(error)
            self.gave_up = f"{self.name} was stopped, since no other request can succeed."
        # A working model that refuses one request for good, say for its length, is not down.
        if error.transient or not self._has_answered:
            self._failures_in_a_row += 1
        if self._failures_in_a_row == max(_FAILURES_IN_A_ROW, 2 * self.config.concurrency):
            self.gave_up = f"{self.name} failed {self._failures_in_a_row} requests in a row."
