"""HTTP to one endpoint: streaming, timing out on silence, retrying, and staying at its origin."""

import asyncio
import json
import logging
import math
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2
import tenacity

from remind_core.models.completion import MALFORMED, Completion
from remind_core.models.endpoint import Endpoint, origin
from remind_core.models.failures import RetryableError, complaint_in, failure
from remind_core.models.protocol import ModelError, Reply, Request, UnavailableError

_CONNECT_SECONDS = 10.0
_LISTING_SECONDS = 5.0
_CLOSING_SECONDS = 1.0
_KEEP_ALIVE_TIMEOUTS = 12
"""Keep-alives show that a request is queued, but not for ever: only for this many time-outs."""
_REQUESTS_PER_CLIENT = 16
"""A client scans all its connections as each request starts and ends, so each gets only a few."""
_BACKOFF = tenacity.wait_exponential(0.5, max=8) + tenacity.wait_random(0, 0.25)

_log = logging.getLogger(__name__)


class Connection:
    def __init__(self, endpoint: Endpoint, model: str, timeout: float, retries: int) -> None:
        self._endpoint = endpoint
        self._address = endpoint.address
        self._model = model
        self._timeout = timeout
        self._retries = retries
        self._clients: list[httpx2.AsyncClient] = []
        self._free_places: list[httpx2.AsyncClient] = []
        """Each client, once for every further request that it can take."""
        try:
            self._certificates = httpx2.create_ssl_context()
            self._add_client()
        except Exception as error:  # Proxies and certificates are read from the environment.
            raise UnavailableError(
                f"Cannot set up a connection to {self._address}: {endpoint.quote(str(error))}."
            ) from None

    async def aclose(self) -> None:
        for client in self._clients:
            await client.aclose()

    def _add_client(self) -> None:
        client = httpx2.AsyncClient(
            headers=self._endpoint.headers,
            verify=self._certificates,
            timeout=httpx2.Timeout(self._timeout, connect=_CONNECT_SECONDS),
            follow_redirects=True,
            event_hooks={"response": [self._stay_at_origin]},
        )
        self._clients.append(client)
        self._free_places += [client] * _REQUESTS_PER_CLIENT

    @contextmanager
    def _free_client(self) -> Iterator[httpx2.AsyncClient]:
        if not self._free_places:
            self._add_client()
        client = self._free_places.pop()
        try:
            yield client
        finally:
            self._free_places.append(client)

    async def models(self) -> Any:
        """The server's list of models, or `None` if it has none. Raises `ModelError`."""
        try:
            async with asyncio.timeout(_LISTING_SECONDS):
                response = await self._clients[0].get(self._endpoint.url_of("models"))
        except TimeoutError:
            return None
        except (httpx2.HTTPError, httpx2.InvalidURL):
            raise self._unreachable() from None
        return _json_or_text(response) if response.is_success else None

    async def complete(self, body: Mapping[str, Any], request: Request) -> Reply:
        def announce(state: tenacity.RetryCallState) -> None:
            if request.progress:
                request.progress(f"failed, retry {state.attempt_number} of {self._retries}")

        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(self._is_worth_retrying),
            stop=tenacity.stop_after_attempt(self._retries + 1),
            wait=_pause,
            before_sleep=announce,
            reraise=True,
        )
        with self._free_client() as client:
            return await retrying(self._attempt, client, body, request)

    def _is_worth_retrying(self, error: BaseException) -> bool:
        return isinstance(error, RetryableError) and (error.retry_after or 0) <= self._timeout

    async def _stay_at_origin(self, response: httpx2.Response) -> None:
        """A redirect would take the code and the headers to a server that nobody named."""
        if response.has_redirect_location:
            target = origin(str(response.url.join(response.headers["location"])))
            if target != origin(str(response.url)):
                raise UnavailableError(
                    f"{self._address} redirects to {self._endpoint.quote(target)}, where nothing "
                    "was sent: if you trust that server, name it as the endpoint."
                )

    async def _attempt(
        self, client: httpx2.AsyncClient, body: Mapping[str, Any], request: Request
    ) -> Reply:
        completion = Completion(self._endpoint, self._model, request)
        url = self._endpoint.url_of("chat/completions")
        patience = self._timeout * _KEEP_ALIVE_TIMEOUTS
        try:
            async with (
                asyncio.timeout(None) as deadline,
                client.stream("POST", url, json=body) as response,
            ):
                try:
                    _postpone(deadline, patience)
                    await self._read(response, completion, deadline, patience)
                    return completion.reply()
                except RetryableError as error:
                    error.retry_after = _retry_after(response.headers)
                    raise
        except (httpx2.ReadTimeout, httpx2.WriteTimeout):
            problem = f"did not answer within {self._timeout:g} s"
            if completion.transcript.text or completion.transcript.thinking:
                problem = f"fell silent for {self._timeout:g} s during its reply"
            raise ModelError(f"{self._address} {problem}.", transient=True) from None
        except TimeoutError:
            problem = f"sent only keep-alives for {patience:g} s"
            raise ModelError(f"{self._address} {problem}.", transient=True) from None
        except (httpx2.ReadError, httpx2.RemoteProtocolError, httpx2.DecodingError):
            raise self._broken_off() from None
        except (httpx2.HTTPError, httpx2.InvalidURL):
            raise self._unreachable() from None
        except MALFORMED:
            raise ModelError(
                f"{self._address} did not answer with a chat completion: check the address, "
                "which usually ends in /v1.",
                transient=True,
            ) from None

    async def _read(
        self,
        response: httpx2.Response,
        completion: Completion,
        deadline: asyncio.Timeout,
        patience: float,
    ) -> None:
        if not response.is_success:
            await response.aread()
            self._log_body(f"HTTP {response.status_code}", response.text)
            complaint = complaint_in(_json_or_text(response))
            raise failure(self._endpoint, self._model, response.status_code, complaint)
        if "text/event-stream" not in response.headers.get("content-type", "").lower():
            self._add(completion, await response.aread(), whole=True)
            return
        events = aiter(httpx2.EventSource(response, max_event_size=None))
        try:
            async for event in events:
                if event.data.strip() == "[DONE]":
                    break
                if event.data.strip() and self._add(completion, event.data.encode()):
                    _postpone(deadline, patience)
                if completion.transcript.endless:
                    return  # Closing the connection stops the model.
            else:
                if not completion.finish_reason:
                    raise self._broken_off()
        except httpx2.TransportError:
            if not completion.finish_reason:
                raise
            return  # Only the count of tokens is lost.
        # A connection can be used again only once its response has been read to the end.
        with suppress(TimeoutError, httpx2.TransportError):
            async with asyncio.timeout(_CLOSING_SECONDS):
                async for _ in events:
                    pass

    def _add(self, completion: Completion, data: bytes, *, whole: bool = False) -> bool:
        try:
            return completion.add(json.loads(data), whole=whole)
        except (ModelError, *MALFORMED):
            self._log_body("no chat completion", data.decode(errors="replace"))
            raise

    def _log_body(self, fault: str, body: str) -> None:
        _log.info("%s answered with %s: %s", self._address, fault, self._endpoint.masked(body))

    def _broken_off(self) -> RetryableError:
        return RetryableError(f"{self._address} closed the connection before its reply ended.")

    def _unreachable(self) -> RetryableError:
        return RetryableError(
            f"Cannot reach {self._address}: check that the server runs at that address."
        )


def _postpone(deadline: asyncio.Timeout, seconds: float) -> None:
    if not deadline.expired():
        deadline.reschedule(asyncio.get_running_loop().time() + seconds)


def _json_or_text(response: httpx2.Response) -> Any:
    try:
        return response.json()
    except (ValueError, RecursionError):
        return response.text


def _pause(state: tenacity.RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    asked = error.retry_after if isinstance(error, RetryableError) else None
    return _BACKOFF(state) if asked is None else asked


def _retry_after(headers: httpx2.Headers) -> float | None:
    """In seconds. The server gives milliseconds, seconds or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(headers[name]) * unit) < math.inf:
                return seconds
    with suppress(KeyError, ValueError, OverflowError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
