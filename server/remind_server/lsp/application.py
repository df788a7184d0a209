"""The server, with all its features."""

from lsprotocol import types

from remind_server.lsp import commands
from remind_server.lsp.features import (
    calls,
    code_actions,
    configuration,
    diagnostics,
    doctests,
    engine,
    hovers,
    inlay_hints,
    lenses,
    predictions,
    risk,
    save_test,
    study,
    trace_view,
)
from remind_server.lsp.features import document_sync as sync
from remind_server.lsp.features import run_and_compare as comparison
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state import editor_model

_PLUMBING = (configuration, sync, commands, editor_model)
_FEATURES = (lenses, hovers, inlay_hints, code_actions, diagnostics)
_COMMANDS = (predictions, calls, engine, risk, trace_view, comparison, doctests, save_test, study)


def create_server() -> ReMindServer:
    server = ReMindServer()
    for part in (*_PLUMBING, *_FEATURES, *_COMMANDS):
        part.register(server)

    @server.feature(types.SHUTDOWN)
    async def shutdown(_: None) -> None:
        await server.at_shutdown.aclose()

    return server
