"""No model: an engine computes the answer, or says why it cannot."""

import threading
from functools import partial
from typing import TYPE_CHECKING

from exerscope_core.context.slices.dynamic_imports import TAKEN_AS_UNKNOWN
from exerscope_core.evaluation import evaluator
from exerscope_core.program import Program
from exerscope_core.traces.execution import SLICES_ALONE, Execution
from remind_core.prediction import Prediction

if TYPE_CHECKING:
    from remind_core.agents.conversation import Inquiry
    from remind_core.models.protocol import Request


async def predict(inquiry: "Inquiry") -> Prediction:
    from remind_core.models.concurrency import in_thread  # `evaluate` alone does without asyncio.

    inquiry.announce("Evaluating")
    return await in_thread(partial(evaluate, inquiry.program))


def evaluate(program: Program, cancel: threading.Event | None = None) -> Prediction:
    return as_prediction(program, evaluator.evaluate(program, cancel=cancel))


def as_prediction(program: Program, execution: Execution) -> Prediction:
    prediction = Prediction.model_construct(method="evaluate", status="undecided")
    is_whole = execution.engine != "wasm" and not any(
        condition.text == SLICES_ALONE for condition in execution.conditions
    )
    prediction.notes = [
        n for n in program.notes if not (is_whole and n.startswith(TAKEN_AS_UNKNOWN))
    ]
    prediction.add_evaluation(execution)
    if execution.decided:
        prediction.status = "conditional" if execution.conditions else "evaluated"
        prediction.output, prediction.raises = execution.output, execution.raises
        prediction.stdout = execution.stdout
        prediction.trace = execution.trace()
        prediction.checked_steps = len(execution.events)
    prediction.note_unused(program.assumed_for_call)
    return prediction


def first_requests(program: Program) -> "list[Request]":
    return []
