"""Whether a predicted input is right. Many inputs give one output, so only evaluation can tell."""

import ast
import os
import re
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from exerscope_core.datasets.grading.verdicts import is_recorded
from exerscope_core.datasets.records import Case
from exerscope_core.datasets.syntax import claim_in, expression
from exerscope_core.replies import last_statement
from exerscope_core.syntax.unparsing import unparse
from exerscope_core.traces.execution import Limits

_LIMITS = Limits(seconds=3.0)
"""CRUXEval's own time limit."""
_MOST_THREADS = 4
_CALL = re.compile(r"[\w.]+\s*\(")


@dataclass(frozen=True)
class InputVerdict:
    right: bool
    call: str | None
    """The call that was evaluated, or `None` if the prediction states none."""
    outcome: str
    """What the call does, in words: `returns 3`. Or else why that is not known."""
    settled: bool = True
    """False if evaluation gave no result, as in an endless loop. The input then counts as wrong."""


def judge_input(
    case: Case, prediction: str, *, cancel: threading.Event | None = None
) -> InputVerdict:
    """Evaluates the predicted call in the engine, and compares what it returns with the record.

    The prediction is a call, its arguments alone, an assertion about it, or a whole reply that ends
    in one of those. This takes some milliseconds, and may be called from several threads.
    """
    from exerscope_core.evaluation.evaluator import evaluate

    call = predicted_call(case, prediction)
    if call is None:
        return InputVerdict(False, None, f"is not a call of {function_of(case) or 'the code'}")
    program = replace(case, call=call).program()
    execution = evaluate(program, limits=_LIMITS, traced=False, cancel=cancel)
    if execution.raises:
        return InputVerdict(False, call, f"raises {execution.raises}")
    if not execution.decided or execution.output is None:
        why = execution.reason.message if execution.reason else execution.status
        return InputVerdict(False, call, f"has no known result: {why}", settled=False)
    return InputVerdict(is_recorded(case, execution.output), call, f"returns {execution.output}")


def judge_inputs(
    asked: Iterable[tuple[Case, str]], progress: Callable[[int, int], None] | None = None
) -> dict[tuple[Case, str], InputVerdict]:
    """`judge_input` for many. One program's inputs follow each other, so its worker stays warm."""
    texts: dict[Case, dict[str, None]] = {}
    for case, text in asked:
        texts.setdefault(case, {})[text] = None

    def judge_all(case: Case) -> dict[tuple[Case, str], InputVerdict]:
        return {(case, text): judge_input(case, text) for text in texts[case]}

    verdicts = {}
    threads = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
    try:
        for done, more in enumerate(threads.map(judge_all, texts), 1):
            verdicts.update(more)
            if progress:
                progress(done, len(texts))
    finally:
        threads.shutdown(cancel_futures=True)
    return verdicts


def predicted_call(case: Case, prediction: str) -> str | None:
    """The call of the case's own function that a prediction or a whole reply states."""
    if (function := function_of(case)) is None:
        return None
    for text in (prediction.strip(), last_statement(prediction) or ""):
        if call := call_in(text, function):
            return call
        if text and not claim_in(text) and _are_arguments(text):
            return call_in(f"{function}({text})", function)
    return None


def function_of(case: Case) -> str | None:
    """What the case calls, as in `f` or `Solution().solve`. `None` unless it is a Python call."""
    call = expression(case.call) if case.call and case.language == "python" else None
    return unparse(call.func) if isinstance(call, ast.Call) else None


def call_in(text: str, function: str) -> str | None:
    """The text if it is one call of the function, or the left side of `assert f(1) == 2`.

    Nothing may stand around the call: `f(0) or 5` would give 5 with any code.
    """
    source = claim[0] if (claim := claim_in(text)) else text.strip()
    call = expression(source)
    is_own = isinstance(call, ast.Call) and unparse(call.func) == function
    return source if is_own else None


def _are_arguments(text: str) -> bool:
    """A word or a call of another function would parse as an argument too, but is not meant so."""
    call = expression(f"f({text})")
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
        return False
    return not _CALL.match(text) and not any(isinstance(one, ast.Name) for one in call.args)
