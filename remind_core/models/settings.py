"""From what a user set, or else the environment, to a model that is ready to ask."""

import os
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from exerscope_core.errors import InputError
from remind_core.models.cache import CachedModel
from remind_core.models.endpoint import Endpoint, find_endpoint
from remind_core.models.openai_client import DEFAULT_TIMEOUT, OpenAIModel
from remind_core.models.protocol import ChatModel


@asynccontextmanager
async def open_model(
    name: str | None = None,
    base_url: Endpoint | str | None = None,
    api_key: str | None = None,
    cache: bool = True,
    *,
    api_key_env: str | None = None,
    timeout: float | None = None,
) -> AsyncIterator[ChatModel]:
    """`None` stands for the environment's value. An empty `api_key` means that none is sent.

    The environment's key goes only to the environment's endpoint. For another one, give `api_key`,
    or `api_key_env` to name the variable that holds it. `timeout` is the longest silence.
    """
    name = name or os.environ.get("REMIND_MODEL")
    if not name:
        raise InputError("No model is named: pass --model, or set REMIND_MODEL.")
    if not isinstance(base_url, Endpoint):
        base_url = find_endpoint(base_url, key=api_key, key_variable=api_key_env)
    model = OpenAIModel(
        name, base_url=base_url, parameters={"temperature": 0}, timeout=timeout or DEFAULT_TIMEOUT
    )
    async with aclosing(model):
        yield CachedModel(model, model.identity) if cache else model
