"""Finding the input: calls to offer for a function, and a check of one as it is typed."""

import ast
from typing import Any

from exerscope_core.context.settings import with_project
from exerscope_core.errors import InputError
from exerscope_core.syntax.calls.checking import check_call
from exerscope_core.syntax.calls.parsing import parse_call
from exerscope_core.syntax.calls.suggestions import Suggestion, suggest_calls
from exerscope_core.syntax.functions import Function
from remind_server.lsp import dialogs
from remind_server.lsp.commands import Arguments, AtFunction, command
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.documents import key_of
from remind_server.lsp.state.results import Watch
from remind_server.lsp.state.snapshot import Snapshot

_REMEMBERED = 5
_ORIGINS = {"doctest": "doctest", "call": "this file", "signature": "template"}


class _Typed(Arguments):
    uri: str
    call: str


def register(server: ReMindServer) -> None:
    command(server, "remind.offerCalls", AtFunction)(_offer)
    command(server, "remind.validateCall", _Typed)(_validate)


def remember(server: ReMindServer, watch: Watch) -> None:
    if call := watch.query.call:
        earlier = server.earlier_calls.get(watch.subject, [])
        server.earlier_calls[watch.subject] = list(dict.fromkeys([call, *earlier]))[:_REMEMBERED]


async def ask_for_call(server: ReMindServer, at: AtFunction) -> str | None:
    """Lets the user pick a call in any editor. `None` if the question is dismissed."""
    offer = await _offer(server, at)
    calls = [each["call"] for each in offer["calls"] if each["complete"]]
    if not calls:
        raise InputError(
            f"No call of {offer['function']} was found to offer: "
            "add a doctest or an assert with literal arguments."
        )
    return await dialogs.choose(server, f"Which call of {offer['function']}?", calls)


async def _offer(server: ReMindServer, at: AtFunction) -> dict[str, Any]:
    snapshot = server.snapshot(at.uri)
    function, signature, suggestions = await server.analyse(suggest, snapshot, at.position.line)
    earlier = server.earlier_calls.get((key_of(at.uri), function.qualname), [])
    fitting = await server.analyse(lambda: [c for c in earlier if not _problem(snapshot, c)])
    calls = [{"call": call, "origin": "earlier", "complete": True} for call in fitting]
    calls += [
        {"call": each.call, "origin": _ORIGINS[each.origin], "complete": each.complete}
        for each in suggestions
        if each.call not in fitting
    ]
    return {"function": function.qualname, "signature": signature, "calls": calls}


def suggest(snapshot: Snapshot, line: int) -> tuple[Function, str, list[Suggestion]]:
    function = snapshot.function_at(line)
    signature = f"{function.name}({ast.unparse(function.node.args)})"
    return function, signature, suggest_calls(snapshot.source.text, function)


async def _validate(server: ReMindServer, typed: _Typed) -> dict[str, str | None]:
    return {"error": await server.analyse(_problem, server.snapshot(typed.uri), typed.call)}


def _problem(snapshot: Snapshot, call: str) -> str | None:
    try:
        if call.strip():
            snapshot.refuse_gaps(call)
        path, settings = snapshot.path, snapshot.engine
        if root := snapshot.project_root:
            settings = with_project(settings, root, path.parent if path else root)
        check_call(snapshot.source.text, call, path.name if path else "This file", settings.setup)
    except InputError as error:
        return str(error)
    return "Put a value in place of each `...`." if _has_gap(call) else None


def _has_gap(call: str) -> bool:
    """Whether an argument of a template is still to be filled in."""
    return any(
        isinstance(value, ast.Constant) and value.value is ...
        for node in ast.walk(parse_call(call))
        if isinstance(node, ast.Call)
        for value in (*node.args, *(keyword.value for keyword in node.keywords))
    )
