"""Takes settings from the client, at the start and whenever they change."""

import asyncio
import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from exerscope_core.errors import InputError
from exerscope_core.risk.profile import Profile, load_profile
from remind_server.lsp.features import live_results
from remind_server.lsp.features.document_sync import watch_files
from remind_server.lsp.features.engine_preparation import EnginePreparation
from remind_server.lsp.positions import Columns
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.kept import Kept


def register(server: ReMindServer) -> None:
    fetching: set[asyncio.Task[None]] = set()
    preparation = EnginePreparation(server)

    async def fetch() -> None:
        await _fetch(server)
        preparation.begin_if_needed()

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        server.columns = Columns(server.workspace.position_encoding)
        _update(server, _changes_in(params.initialization_options))
        server.started_untrusted = not server.settings.trusted
        server.profile = asyncio.create_task(_load_profile(server))
        server.kept = Kept(partial(_warn_from_thread, server, asyncio.get_running_loop()))

    @server.feature(types.INITIALIZED)
    async def initialized(_: types.InitializedParams) -> None:
        watch_files(server)
        await fetch()

    # Not async itself, so that the settings hold for the very next message.
    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def changed(params: types.DidChangeConfigurationParams) -> None:
        if params.settings:
            _change(server, _changes_in(params.settings))
            preparation.begin_if_needed()
        else:
            fetching.add(task := asyncio.create_task(fetch()))
            task.add_done_callback(fetching.discard)


async def _fetch(server: ReMindServer) -> None:
    """Asks a client that does not send its settings by itself."""
    # The extension sends what the user has set. Asked, VS Code would add a workspace's settings.
    if server.client_can("workspace.configuration") and not server.settings.ui_commands:
        params = types.ConfigurationParams([types.ConfigurationItem(section="remind")])
        with suppress(JsonRpcException):
            for section in await server.workspace_configuration_async(params) or []:
                changes = _changes_in(section)
                if server.started_untrusted:  # The answer may come from the workspace's files.
                    changes.pop("trusted", None)
                _change(server, changes)


def _changes_in(sent: object) -> dict[str, Any]:
    changes = sent.get("remind", sent) if isinstance(sent, dict) else None
    return dict(changes) if isinstance(changes, dict) else {}


def _change(server: ReMindServer, changes: dict[str, Any]) -> None:
    before = server.settings
    if changes.get("engine") == "guarded" != before.engine:
        # Many editors merge a workspace's own files into the settings that they send later.
        del changes["engine"]
        _warn(server, "ReMind takes the guarded engine only from its initialization options.")
    _update(server, changes)
    after = server.settings
    if after.risk_profile != before.risk_profile:
        server.profile = asyncio.create_task(_load_profile(server))
    if any(after.engine_for(each) != before.engine_for(each) for each in (None, *server.folders)):
        server.engine_may_have_changed()
    if after.live_results != before.live_results:
        live_results.settings_changed(server)
    if after != before:
        server.refresh()


def _update(server: ReMindServer, changes: dict[str, Any]) -> None:
    server.settings, refused = server.settings.updated(changes)
    if refused:
        _warn(server, f"ReMind cannot use the value given for {', '.join(refused)}.")


async def _load_profile(server: ReMindServer) -> Profile:
    name = server.settings.risk_profile or os.environ.get("REMIND_RISK_PROFILE")
    path = (server.root or Path()) / os.path.expanduser(name) if name else None
    try:
        return await server.analyse(load_profile, path)
    except InputError as error:
        _warn(server, f"{error} The built-in risk profile is used.")
        return await server.analyse(load_profile)


def _warn(server: ReMindServer, message: str) -> None:
    server.show(message, types.MessageType.Warning)


def _warn_from_thread(server: ReMindServer, loop: asyncio.AbstractEventLoop, message: str) -> None:
    loop.call_soon_threadsafe(_warn, server, message)
