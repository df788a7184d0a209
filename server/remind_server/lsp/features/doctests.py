"""`remind.predictDoctests`: every example of a docstring, and which of them disagree with it."""

from collections import Counter
from typing import Any

from lsprotocol import types

from exerscope_core.program import Program
from exerscope_core.syntax.calls.examples import Example
from exerscope_core.syntax.functions import Function
from remind_core.examples.doctests.predicting import ExampleResult, predict_doctests
from remind_core.methods import METHODS
from remind_server.lsp import wording
from remind_server.lsp.commands import AtFunction, command
from remind_server.lsp.features.predictions import method_for, prepare_sandbox
from remind_server.lsp.progress import progress
from remind_server.lsp.server import ReMindServer
from remind_server.lsp.state.models import open_model
from remind_server.lsp.state.results import DoctestResult, Watch
from remind_server.lsp.state.snapshot import Query, Snapshot
from remind_server.wording import counted, proviso


class _Doctests(AtFunction):
    method: str | None = None


def register(server: ReMindServer) -> None:
    command(server, "remind.predictDoctests", _Doctests)(_predict_all)


async def _predict_all(server: ReMindServer, asked: _Doctests) -> dict[str, Any] | None:
    method = method_for(server, asked.method)
    snapshot = server.snapshot(asked.uri)
    function = await server.analyse(snapshot.function_at, asked.position.line)
    # This call is never made. It fits any signature, and needs the code that the examples need.
    query = Query(asked.uri, f"{function.qualname}(*(), **{{}})")
    watch = await server.results.watch(query, snapshot)
    work = _work(server, snapshot, function, watch, method)
    results = await server.results.while_current(watch, work)
    if results is None:
        if METHODS[method].needs_model and not watch.is_dismissed:
            stopped = f"An edit stopped the model's work on the doctests of {function.qualname}."
            server.show(stopped, types.MessageType.Info)
        return None
    mismatches = {each.example.line: _mismatch(each) for each in results if each.agrees is False}
    server.results.show(DoctestResult(watch, mismatches))
    message = _summary(results)
    model_error = next(filter(None, (each.prediction.model_error for each in results)), None)
    if model_error:
        server.tell(model_error, types.MessageType.Error)
    else:
        server.tell(message)
    examples = [
        {
            "call": each.example.call,
            "expected": _expected(each.example),
            "answer": wording.headline(each.prediction, 200),
            "status": each.prediction.status,
            "agrees": each.agrees,
            "location": watch.placement.line(None, each.example.line, server.columns),
        }
        for each in results
    ]
    return {"message": message, "examples": examples, "modelError": model_error}


async def _work(
    server: ReMindServer, snapshot: Snapshot, function: Function, watch: Watch, method: str
) -> list[ExampleResult]:
    kept = await server.analyse(server.kept.completed, snapshot, watch.subject[1], None)

    def load(call: str, text: str) -> Program:
        for_model = METHODS[method].needs_model
        query = Query(watch.query.uri, call, "", kept.assume, for_model, setup=kept.setup)
        return snapshot.program(query, text)

    title = f"Predicting the doctests of {function.qualname}"
    async with progress(server, title) as report, open_model(server) as model:
        await prepare_sandbox(method, snapshot.engine, report)
        return await predict_doctests(
            snapshot.source.text,
            function,
            load,
            method=method,
            model=model,
            rounds=server.settings.rounds,
            progress=report,
        )


def _expected(example: Example) -> str:
    return f"raises {example.raises}" if example.raises else example.expected


def _mismatch(result: ExampleResult) -> str:
    prediction = result.prediction
    shown = wording.one_line(_expected(result.example), 200) or "nothing"
    predicted = wording.headline(prediction, 200).removeprefix("→ ")
    status = wording.status(prediction)
    message = f"The docstring shows {shown}, but the prediction is {predicted} ({status})."
    return f"{message} {wording.one_line(result.remark or '', 400)}".rstrip()


def _summary(results: list[ExampleResult]) -> str:
    counts = Counter(result.agrees for result in results)
    labels = {True: "agreeing", False: "disagreeing", None: "with no verdict"}
    tally = ", ".join(f"{counts[kind]} {label}" for kind, label in labels.items() if counts[kind])
    supposed = (each.prediction.conditions for each in results if each.agrees is not None)
    conditions = {condition.text: condition for some in supposed for condition in some}
    tally += wording.one_line(proviso([*conditions.values()]), 400)
    reasons = (each.remark or each.prediction.reason for each in results if each.agrees is None)
    first_reason = next(filter(None, reasons), "")
    return f"{counted(len(results), 'doctest')}: {tally}. {first_reason}".rstrip()
