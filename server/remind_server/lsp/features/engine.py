"""`remind.describeEngine`: which interpreter and engine evaluate a document's calls, and why."""

from typing import Any

from exerscope_core.errors import InputError
from exerscope_core.evaluation.choice import choose_engine
from remind_server.lsp.commands import Arguments, command
from remind_server.lsp.server import ReMindServer


class _Where(Arguments):
    uri: str | None = None


def register(server: ReMindServer) -> None:
    command(server, "remind.describeEngine", _Where)(_describe)


async def _describe(server: ReMindServer, asked: _Where) -> dict[str, Any]:
    """It starts no interpreter, so a client may ask as soon as a file opens."""
    if asked.uri and server.documents.find(asked.uri):
        snapshot = server.snapshot(asked.uri)
        root, settings = await server.analyse(lambda: snapshot.project_root), snapshot.engine
    else:
        root, settings = server.root, server.settings.engine_for(server.root)
    try:
        choice = await server.analyse(choose_engine, root, settings)
    except InputError as error:
        return {"engine": None, "reason": str(error), "interpreter": None}
    found = choice.interpreter
    interpreter = found and {
        "path": found.path,
        "version": found.version and ".".join(map(str, found.version)),
        "source": found.source,
    }
    return {"engine": choice.engine, "reason": choice.reason, "interpreter": interpreter}
