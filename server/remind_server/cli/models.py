"""Opens the model that a command's options name."""

import argparse
from contextlib import AbstractAsyncContextManager

from remind_core.models.protocol import ChatModel
from remind_core.models.settings import open_model


def opened_model(arguments: argparse.Namespace) -> AbstractAsyncContextManager[ChatModel]:
    return open_model(
        arguments.model,
        arguments.base_url,
        cache=not arguments.no_cache,
        api_key_env=arguments.api_key_env,
        timeout=arguments.timeout,
    )
