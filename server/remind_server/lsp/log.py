"""The log on standard error, of the server and of a study's process. It never holds a key."""

import logging

from remind_core.models.endpoint import Endpoint

_endpoints: set[Endpoint] = set()


def start_log() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(name)s: %(message)s")
    # pygls logs whole messages, and the one with the settings holds a key.
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    # Failed requests and unreadable replies are logged at this level, which the command drops.
    logging.getLogger("remind_core").setLevel(logging.INFO)
    for handler in logging.getLogger().handlers:
        handler.addFilter(_mask)


def keep_out_of_log(endpoint: Endpoint) -> None:
    """Masks the endpoint's credentials from now on, since a server may echo them."""
    _endpoints.add(endpoint)


def _mask(record: logging.LogRecord) -> bool:
    message = record.getMessage()
    for endpoint in tuple(_endpoints):
        message = endpoint.masked(message)
    record.msg, record.args = message, None
    return True
