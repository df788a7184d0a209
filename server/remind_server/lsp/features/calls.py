"""Finding the input: calls to offer for a function, and a check of one as it is typed."""

from contextlib import suppress
from typing import Any

from exerscope_core.context.settings import with_project
from exerscope_core.errors import InputError
from exerscope_core.source import normalize, parse
from exerscope_core.syntax.calls.bare_arguments import are_literals, as_call, sole_function
from exerscope_core.syntax.calls.checking import check_call
from exerscope_core.syntax.calls.parsing import parse_call
from exerscope_core.syntax.calls.suggestions import Suggestion
from exerscope_core.syntax.calls.templates import has_gap, instance_in, needs_instance
from exerscope_core.syntax.functions import Function
from exerscope_core.syntax.names import bindings, free_names
from exerscope_core.syntax.unparsing import unparse
from remind_core.examples.call_sites import find_calls
from remind_core.examples.explore.exploration import Exploration
from remind_core.examples.kept_calls import KeptCall
from remind_server.lsp import dialogs
from remind_server.lsp.commands import Arguments, AtFunction, Position, command
from remind_server.lsp.features.exploring import SearchAt, find_inputs
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.kept import Kept
from remind_server.lsp.state.snapshot import Snapshot
from remind_server.lsp.wording import one_line
from remind_server.search_wording import answer

_ORIGINS = {"call": "this file", "project": "another file", "signature": "template"}
_SUGGEST = "Suggest inputs"


class _Typed(Arguments):
    uri: str
    call: str
    position: Position | None = None


def register(server: ReMindServer) -> None:
    command(server, "remind.offerCalls", AtFunction)(_offer)
    command(server, "remind.validateCall", _Typed)(_validate)


async def completed(
    server: ReMindServer, snapshot: Snapshot, typed: str | None, position: Position | None
) -> KeptCall:
    """The call that typed text stands for, with its values, its input and its set-up."""
    offered = server.offered[1] if server.offered and server.offered[0] == snapshot.scope else []
    return await server.analyse(_completed, server.kept, snapshot, typed, position, offered)


def checked_setup(pieces: list[str]) -> tuple[str, ...]:
    setup = tuple(normalize(code).strip() for code in pieces if code.strip())
    for code in setup:
        parse(code, "The set-up")
    return setup


async def ask_for_call(server: ReMindServer, at: AtFunction) -> str | None:
    """Lets the user pick a call in any editor. `None` if the question is dismissed."""
    offer = await _offer(server, at)
    calls = [each["call"] for each in offer["calls"] if each["complete"]]
    question = f"Which call of {offer['function']}?"
    chosen = await dialogs.choose(server, question, [*calls, _SUGGEST]) if calls else _SUGGEST
    if chosen != _SUGGEST:
        return chosen
    found, message = await find_inputs(server, SearchAt(uri=at.uri, position=at.position))
    return await choose_found(server, found, message)


async def choose_found(server: ReMindServer, found: Exploration, message: str) -> str | None:
    if not found.calls:
        raise InputError(message)
    calls = {f"{one.call} {one_line(answer(one.execution), 60)}": one.call for one in found.calls}
    return calls.get(await dialogs.choose(server, message, list(calls)) or "")


async def _offer(server: ReMindServer, at: AtFunction) -> dict[str, Any]:
    snapshot = server.snapshot(at.uri)
    function = await server.analyse(snapshot.function_at, at.position.line)
    kept = await server.analyse(server.kept.calls, snapshot, function.qualname)
    fitting = await server.analyse(lambda: [each for each in kept if not _problem(snapshot, each)])
    found = await server.analyse(_found, snapshot, function)
    server.offered = snapshot.scope, found
    calls = [
        {"call": each.call, "origin": "earlier", "complete": True, "assume": each.assume}
        for each in fitting
    ]
    for each in found:
        if all(each.call != earlier.call for earlier in fitting):
            origin = _ORIGINS.get(each.origin, each.origin)
            entry = {"call": each.call, "origin": origin, "complete": each.complete}
            calls.append(entry | ({"file": each.file} if each.file else {}))
    signature = f"{function.name}({unparse(function.node.args)})"
    return {"function": function.qualname, "signature": signature, "calls": calls}


def _found(snapshot: Snapshot, function: Function) -> list[Suggestion]:
    path = None if snapshot.is_notebook else snapshot.path
    text = snapshot.source.text
    return find_calls(text, function, path, snapshot.project_root, snapshot.buffers())


async def _validate(server: ReMindServer, typed: _Typed) -> dict[str, str | None]:
    snapshot = server.snapshot(typed.uri)
    call = await completed(server, snapshot, typed.call, typed.position)
    return {"error": await server.analyse(_problem, snapshot, call), "call": call.call}


def _completed(
    kept: Kept,
    snapshot: Snapshot,
    typed: str | None,
    position: Position | None,
    offered: list[Suggestion],
) -> KeptCall:
    call, known = typed, list(offered)
    if typed and (function := _function_meant(snapshot, typed, position)):
        earlier = kept.calls(snapshot, function.qualname)
        known = [Suggestion(each.call, "call") for each in earlier] + known
        call = as_call(snapshot.source.text, function, typed, _instance(function, known))
    found = kept.completed(snapshot, snapshot.subject(call)[1], call)
    setup = dict.fromkeys([*found.setup, *_imports_for(found.call, known)])
    return found.model_copy(update={"setup": tuple(setup)})


def _function_meant(snapshot: Snapshot, typed: str, position: Position | None) -> Function | None:
    if position is not None:
        with suppress(InputError):
            return snapshot.function_at(position.line)
    return sole_function(snapshot.source.text) if are_literals(typed) else None


def _instance(function: Function, known: list[Suggestion]) -> str | None:
    """The object of a method, in the first call that builds one in full."""
    for each in known if needs_instance(function) else []:
        with suppress(InputError):
            if (instance := instance_in(each.call, function)) and not has_gap(instance):
                return instance
    return None


def _imports_for(call: str, known: list[Suggestion]) -> list[str]:
    """The imports of offered calls that this one needs too, as it does if it is one, edited."""
    try:
        names = set(free_names(parse_call(call)))
    except InputError:
        return []
    codes = [code for each in known for code in each.setup]
    return [code for code in codes if any(name in names for name, _ in bindings(parse(code).body))]


def _problem(snapshot: Snapshot, given: KeptCall) -> str | None:
    try:
        if given.call.strip():
            snapshot.refuse_gaps(given.call)
        path, settings = snapshot.path, snapshot.engine
        if root := snapshot.project_root:
            settings = with_project(settings, root, path.parent if path else root)
        name, setup = path.name if path else "This file", (*settings.setup, *given.setup)
        check_call(snapshot.source.text, given.call, name, setup)
    except InputError as error:
        return str(error)
    return "Put a value in place of each `...`." if has_gap(given.call) else None
