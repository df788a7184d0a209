"""What was given with a result's call, and moving its set-up and values into `pyproject.toml`."""

from dataclasses import replace
from typing import Any

from exerscope_core.context.settings_writing import add_settings
from exerscope_core.errors import InputError
from remind_server.lsp.commands import AtResult, command
from remind_server.lsp.server import ReMindServer
from remind_server.wording import counted


def register(server: ReMindServer) -> None:
    command(server, "remind.describeCall", AtResult)(_describe)
    command(server, "remind.keepInProject", AtResult)(_keep)


async def _describe(server: ReMindServer, asked: AtResult) -> dict[str, Any]:
    query = (await asked.result(server)).watch.query
    given = {"stdin": query.stdin, "assume": dict(query.assume), "setup": list(query.setup)}
    return {"uri": query.uri, "call": query.call} | given


async def _keep(server: ReMindServer, asked: AtResult) -> dict[str, str]:
    watch = (await asked.result(server)).watch
    query, project = watch.query, watch.basis.program.project
    if project is None:
        raise InputError("This code is in no project: open a folder, or save the file.")
    if not query.assume and not query.setup:
        raise InputError("This call has no set-up and no value of yours to keep.")
    snapshot = server.snapshot(query.uri)
    path = await server.analyse(add_settings, project.root, query.setup, query.assume)
    # From now on the file decides, and a copy with the call would hide an edit of it.
    watch.query = replace(query, assume={}, setup=())
    if (call := server.live.get(watch.subject)) and call.turn == watch.turn:
        call.query = replace(call.query, assume={}, setup=())
    server.engine_may_have_changed()
    await server.analyse(server.kept.hand_over, snapshot, watch.subject[1], query)
    kept = ["the set-up"] * bool(query.setup)
    kept += [counted(len(query.assume), "value")] * bool(query.assume)
    message = f"Wrote {' and '.join(kept)} into [tool.remind] of pyproject.toml."
    server.tell(message)
    return {"uri": path.as_uri(), "message": message}
