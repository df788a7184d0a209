"""Evaluates a docstring's examples in order, and then asks a model, if the method has one."""

import ast
import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from exerscope_core.errors import InputError
from exerscope_core.source import normalize, parse
from exerscope_core.syntax.calls.examples import Example, all_examples
from exerscope_core.syntax.functions import Function, FunctionNode, definition_of, find_function
from remind_core.examples.doctests import verdicts
from remind_core.examples.doctests.script import (
    EXAMPLE_CALL,
    EXCEPTION_CALL,
    LOCAL_PREFIX,
    Load,
    Script,
    compiles,
    script_for,
)
from remind_core.methods import choose_method
from remind_core.models.protocol import ChatModel
from remind_core.predict import predict
from remind_core.prediction import Prediction

_AT_ONCE = 4
_NEWER = "The example's syntax is newer than the Python that ReMind runs on."


@dataclass(frozen=True)
class ExampleResult:
    example: Example
    prediction: Prediction
    agrees: bool | None
    """None if there is no answer, or if the answer does not settle it."""
    remark: str | None = None
    """Explains the verdict where a look at the answer and the docstring would not."""


async def predict_doctests(
    text: str,
    function: Function | str,
    load: Load,
    *,
    method: str | None = None,
    model: ChatModel | None = None,
    rounds: int = 2,
    progress: Callable[[str], None] | None = None,
) -> list[ExampleResult]:
    """One result for each example, in order. One that only sets up has none if it does just that.

    `load(call, text)` makes a program of the file, as if it had that text.
    A name given as `function` may also be that of a class.
    """
    text = normalize(text)
    name, node = _documented(parse(text), function)
    examples = all_examples(text, node)
    if not examples:
        raise InputError(f"The docstring of {name} has no example to predict.")
    chosen = choose_method(method, has_model=model is not None)
    docstring = _Docstring(text, examples, load, progress or (lambda _: None))
    results = {one: await docstring.evaluate(one) for one in examples if chosen.evaluates}
    tests = [example for example in examples if not example.is_set_up] or examples
    if chosen.needs_model:
        turn = asyncio.Semaphore(_AT_ONCE)

        async def ask(example: Example) -> None:
            async with turn:
                prediction = await docstring.ask(example, chosen.name, model, rounds)
            results[example] = _with_model(example, prediction, results.get(example))

        async with asyncio.TaskGroup() as group:
            for example in tests:
                group.create_task(ask(example))
    found = [results[example] for example in examples if example in results]
    return [result for result in found if result.example in tests or not result.agrees]


def _documented(
    tree: ast.Module, function: Function | str
) -> tuple[str, FunctionNode | ast.ClassDef]:
    if isinstance(function, str):
        if isinstance(found := definition_of(tree, ast.Name(function)), ast.ClassDef):
            return function, found
        function = find_function(tree, function)
    return function.qualname, function.node


class _Docstring:
    def __init__(
        self, text: str, examples: list[Example], load: Load, progress: Callable[[str], None]
    ) -> None:
        self._text = text
        self._examples = examples
        self._load = load
        self._progress = progress
        self._raising = {example for example in examples if example.raises}
        """The examples known to raise. Their exceptions are caught, so that later examples run."""

    async def evaluate(self, example: Example) -> ExampleResult:
        """Evaluates one example. Call this in order, since it notes which examples raise."""
        self._progress(f"Predicting the example on line {example.line}")
        try:
            script = await self._script(example, EXCEPTION_CALL)  # Its slice serves both calls.
        except InputError as error:
            return ExampleResult(example, _undecided("evaluate", str(error)), None)
        program = replace(script.program, call=EXAMPLE_CALL)
        prediction = script.relocated(await predict(program, method="evaluate"))
        _unwrap(example, prediction)
        if prediction.status == "undecided":
            return ExampleResult(example, prediction, None)
        exception = None
        if prediction.raises:
            self._raising.add(example)
        elif not compiles(example):
            return ExampleResult(example, _undecided("evaluate", _NEWER), None)
        if verdicts.needs_exception(example, prediction):
            parts = await predict(script.program, method="evaluate")
            exception = verdicts.traceback_ending(parts.output or "")
        verdict = verdicts.of_evaluation(example, prediction, exception)
        return ExampleResult(example, prediction, verdict.agrees, verdict.remark)

    async def ask(
        self, example: Example, method: str, model: ChatModel | None, rounds: int
    ) -> Prediction:
        """The model sees the documented file alone, unless the example needs an earlier one."""
        self._progress(f"Predicting the example on line {example.line}")
        asked = partial(predict, method=method, model=model, rounds=rounds, progress=self._progress)
        script = None
        if example.is_expression:
            with suppress(InputError):  # It is no call that can be asked about as it stands.
                script = await self._script(example, example.call)
                if example.self_contained and not script.needs_earlier:
                    program = await asyncio.to_thread(self._load, example.call, self._text)
                    return await asked(program)
        try:
            script = script or await self._script(example, EXAMPLE_CALL)
        except InputError as error:
            return _undecided(method, str(error))
        prediction = await asked(script.program)
        if script.program.call == EXAMPLE_CALL:
            _unwrap(example, prediction)
        return script.relocated(prediction)

    async def _script(self, example: Example, call: str) -> Script:
        earlier = self._examples[: self._examples.index(example)]
        return await asyncio.to_thread(
            script_for, example, earlier, {*self._raising}, self._text, self._load, call
        )


def _undecided(method: str, reason: str) -> Prediction:
    return Prediction(method=method, status="undecided", reason=reason)


def _unwrap(example: Example, prediction: Prediction) -> None:
    """Takes the value out of the list that `EXAMPLE_CALL` returns. A statement has none."""
    for holder, name in (
        *((prediction, name) for name in ("output", "evaluated_output", "returns")),
        (prediction.trace, "output"),
    ):
        text = getattr(holder, name, None)
        if text and not example.is_expression:
            setattr(holder, name, None)
        elif text and text[0] + text[-1] == "[]":
            setattr(holder, name, text[1:-1].replace(LOCAL_PREFIX, ""))


def _with_model(
    example: Example, prediction: Prediction, evaluated: ExampleResult | None
) -> ExampleResult:
    """An evaluation's verdict stands, and so does its answer if the model was asked another."""
    if evaluated and (answer := evaluated.prediction.evaluated):
        is_same = prediction.evaluated is not None and answer.agrees_with(prediction.evaluated)
        kept = evaluated.prediction.model_copy(update={"model_error": prediction.model_error})
        return replace(evaluated, prediction=prediction if is_same else kept)
    if prediction.status in ("undecided", "failed"):
        return ExampleResult(example, prediction, None)
    verdict = verdicts.of_model(example, prediction.evaluated or prediction)
    return ExampleResult(example, prediction, verdict.agrees, verdict.remark)
