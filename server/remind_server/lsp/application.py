"""The server, with all its features."""

from lsprotocol import types

from remind_server.lsp import commands
from remind_server.lsp.features import (
    assume,
    call_tree,
    calls,
    code_actions,
    compare_with_commit,
    configuration,
    diagnostics,
    differences,
    doctests,
    document_sync,
    engine,
    found_inputs,
    hovers,
    inlay_hints,
    keep_in_project,
    kept_calls,
    lenses,
    live_results,
    predictions,
    risk,
    run_and_compare,
    save_test,
    study,
    trace_view,
)
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state import editor_model

_PLUMBING = (configuration, document_sync, commands, editor_model)
_FEATURES = (lenses, hovers, inlay_hints, code_actions, diagnostics, live_results)
_COMMANDS = (
    predictions,
    assume,
    calls,
    found_inputs,
    compare_with_commit,
    differences,
    kept_calls,
    keep_in_project,
    engine,
    risk,
    trace_view,
    call_tree,
    run_and_compare,
    doctests,
    save_test,
    study,
)


def create_server() -> ReMindServer:
    server = ReMindServer()
    for part in (*_PLUMBING, *_FEATURES, *_COMMANDS):
        part.register(server)

    @server.feature(types.SHUTDOWN)
    async def shutdown(_: None) -> None:
        await server.at_shutdown.aclose()

    return server
