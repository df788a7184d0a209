"""`remind.assume`: the user's own value for something in the outside world."""

from dataclasses import replace
from typing import Any

from exerscope_core.errors import InputError
from exerscope_core.syntax.calls.parsing import parse_assumption
from remind_core.methods import METHODS
from remind_server.lsp.commands import AtResult, command
from remind_server.lsp.features.predictions import method_for, run
from remind_server.lsp.server import ReMindServer


class _Assume(AtResult):
    expression: str | None = None
    value: str | None = None


def register(server: ReMindServer) -> None:
    command(server, "remind.assume", _Assume)(_assume)


async def _assume(server: ReMindServer, asked: _Assume) -> dict[str, Any] | None:
    result = await asked.result(server)
    needs = result.prediction.needs
    unknown = asked.expression or (needs and needs.expression)
    if not unknown:
        raise InputError("This result waits for no value: name the expression to fix.")
    assumed = {each.expression: each.value for each in result.prediction.assumptions}
    given = asked.value or assumed.get(unknown)
    if not given:
        raise InputError(f"Give a value for {unknown}.")
    expression, value = parse_assumption(f"{unknown}={given}")
    watch = result.watch
    method = method_for(server, None)
    fixed = {**watch.query.assume, expression: value}
    query = replace(watch.query, assume=fixed, for_model=METHODS[method].needs_model)
    answer = await run(server, query, method, clicked=True)
    server.fixed_values.setdefault(watch.subject, {})[expression] = value
    return answer
