"""The endpoint that an editor's settings name, for the server and for a study's process."""

from dataclasses import replace

from remind_core.models.endpoint import Endpoint, find_endpoint
from remind_server.lsp.log import keep_out_of_log


def endpoint_for(url: str, key: str | None, *, ui_commands: bool = False) -> Endpoint:
    """`key` is the one that the client gave for this URL, if it gave one."""
    advice = "give it one " + ("with Choose model" if ui_commands else "in the setting apiKey")
    endpoint = replace(find_endpoint(url, key=key), key_advice=advice)
    keep_out_of_log(endpoint)
    return endpoint
