"""`remind.assume`: the user's own value for something in the outside world."""

from dataclasses import replace
from typing import Any

from exerscope_core.errors import InputError
from exerscope_core.evaluation.assumed_values import example_for
from exerscope_core.syntax.calls.parsing import parse_assumption
from remind_core.methods import METHODS
from remind_server.lsp.commands import AtResult, command
from remind_server.lsp.features.predictions import method_for, run
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.results import Result
from remind_server.lsp.state.snapshot import Query, Snapshot


class _Assume(AtResult):
    expression: str | None = None
    value: str | None = None


def register(server: ReMindServer) -> None:
    command(server, "remind.assume", _Assume)(_assume)
    command(server, "remind.validateValue", _Assume)(_validate)


def _expression(result: Result, asked: _Assume) -> str:
    needs = result.prediction.needs
    if expression := asked.expression or (needs and needs.expression):
        return expression
    raise InputError("This result waits for no value: name the expression to fix.")


def _checked(snapshot: Snapshot, query: Query, unknown: str, given: str) -> tuple[str, str]:
    """The two sides of an assumption whose value fits. Raises `InputError` for any other."""
    expression, value = parse_assumption(f"{unknown} = {given}")
    snapshot.check_values(query, {expression: value})
    return expression, value


async def _validate(server: ReMindServer, asked: _Assume) -> dict[str, str | None]:
    result = await asked.result(server)
    unknown, watch, error = _expression(result, asked), result.watch, None
    if asked.value is not None:
        snapshot = server.snapshot(watch.query.uri)
        try:
            await server.analyse(_checked, snapshot, watch.query, unknown, asked.value)
        except InputError as refusal:
            error = str(refusal)
    example = await server.analyse(example_for, watch.basis.program, unknown)
    return {"error": error, "example": example}


async def _assume(server: ReMindServer, asked: _Assume) -> dict[str, Any] | None:
    result = await asked.result(server)
    unknown = _expression(result, asked)
    assumed = {each.expression: each.value for each in result.prediction.assumptions}
    given = asked.value or assumed.get(unknown)
    if not given:
        raise InputError(f"Give a value for {unknown}.")
    watch = result.watch
    snapshot = server.snapshot(watch.query.uri)
    expression, value = await server.analyse(_checked, snapshot, watch.query, unknown, given)
    method = method_for(server, None)
    fixed = {**watch.query.assume, expression: value}
    query = replace(watch.query, assume=fixed, for_model=METHODS[method].needs_model)
    return await run(server, query, method, clicked=True)
