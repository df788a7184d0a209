"""The ways to predict. A method is one file here, with an entry in `METHODS` and in `_steps`.

Each file has `predict(inquiry)`, and `first_requests(program)` for what it sends before any reply.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

from exerscope_core.errors import InputError
from exerscope_core.program import Program
from remind_core.prediction import Prediction

if TYPE_CHECKING:
    from remind_core.agents.conversation import Inquiry
    from remind_core.models.protocol import ChatModel, Request


DEFAULT_ROUNDS = 2
MAX_ROUNDS = 10

AskInspector = Literal["always", "on-findings"]
"""When `remind` and `remind-no-mutator` ask the Inspector's model.

The paper validates every trace. `on-findings` is cheaper: it asks only once the graph check has
found an error or the answers differ, and so misses a mistake that all the traces share.
"""


class _Steps(Protocol):
    async def predict(self, inquiry: "Inquiry") -> Prediction: ...

    def first_requests(self, program: Program) -> "list[Request]": ...


@dataclass(frozen=True)
class Method:
    name: str
    summary: str
    calls: int
    """How many requests it makes when nothing has to be refined."""
    evaluates: bool = False
    """It is helped by the sandbox, so its score is not a model's reasoning."""
    inspects: bool = False
    """One of those requests is to the Inspector's model, and `AskInspector` applies."""
    steps: _Steps | None = None
    """Those of a method that a study makes from its settings, and that is not in `METHODS`."""

    @property
    def needs_model(self) -> bool:
        return self.calls > 0

    async def run(
        self,
        program: Program,
        model: "ChatModel | None" = None,
        *,
        rounds: int = DEFAULT_ROUNDS,
        progress: Callable[[str], None] | None = None,
        forgiving: bool = False,
        repeatable: bool = False,
        ask_inspector: AskInspector = "always",
        in_bulk: bool = False,
    ) -> Prediction:
        """Replies with no answer give the status `failed`. A failed request raises `ModelError`.

        With `forgiving` it costs only the step that needed it, and an answer or `failed` follows.
        The code is then also shortened to fit the model's context.
        With `repeatable`, the same replies give the same `usage` in whatever order they come.
        """
        # Loaded here, because evaluating from the command line should not pay for asyncio.
        import asyncio

        from remind_core.agents.context_window import predict_within_context
        from remind_core.agents.conversation import Inquiry

        self.require_model(model is not None)
        steps = self.steps or _loaded.get(self.name) or await asyncio.to_thread(self._steps)
        inquiry = Inquiry(self.name, program, model, rounds, progress, forgiving, repeatable)
        inquiry.always_inspects = ask_inspector == "always"
        inquiry.in_bulk = in_bulk
        if forgiving and self.needs_model:
            return await inquiry.carry_out(
                lambda _: predict_within_context(inquiry, steps.predict, steps.first_requests)
            )
        return await inquiry.carry_out(steps.predict)

    def require_model(self, has_model: bool) -> None:
        if self.needs_model and not has_model:
            raise InputError(
                f"The method {self.name} needs a model: name one, or set REMIND_MODEL."
            )

    def first_requests(self, program: Program) -> "list[Request]":
        return (self.steps or self._steps()).first_requests(program)

    def _steps(self) -> _Steps:
        """The method's file. It is loaded on first use, so that listing methods costs nothing."""
        if not self.needs_model:
            from remind_core.methods import evaluate

            return evaluate
        from remind_core.methods import (
            coc,
            cot,
            mutation,
            remind,
            remind_checked,
            remind_no_inspector,
            remind_no_mutator,
            rhda,
        )

        files: dict[str, _Steps] = {
            "remind-checked": remind_checked,
            "remind": remind,
            "remind-no-mutator": remind_no_mutator,
            "remind-no-inspector": remind_no_inspector,
            "cot": cot,
            "mutation": mutation,
            "coc": coc,
            "rhda": rhda,
        }
        _loaded.update(files)
        return files[self.name]


_loaded: dict[str, _Steps] = {}

METHODS = {
    method.name: method
    for method in [
        Method("evaluate", "The sandbox alone, with no model", 0, evaluates=True),
        Method("remind-checked", "ReMind, with steps checked in the sandbox", 1, evaluates=True),
        Method("remind", "The paper's Mutator, Executor and Inspector", 5, inspects=True),
        Method("remind-no-mutator", "ReMind without variants", 2, inspects=True),
        Method("remind-no-inspector", "A majority vote of the original and its variants", 4),
        Method("cot", "Chain of thought", 1),
        Method("mutation", "Chain of thought on the model's own rewrite", 2),
        Method("coc", "Chain of code: line by line, with changes of state", 1),
        Method("rhda", "Decompose, reflect and amend", 2),
    ]
}


def choose_method(name: str | None, *, has_model: bool) -> Method:
    """The method of that name, or the default for `None`."""
    name = name or ("remind-checked" if has_model else "evaluate")
    if name not in METHODS:
        raise InputError(f"There is no method named {name}: choose from {', '.join(METHODS)}.")
    METHODS[name].require_model(has_model)
    return METHODS[name]
