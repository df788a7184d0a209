"""Whether one prediction is right, in each way of comparing."""

import ast
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, get_args

from exerscope_core.datasets.grading.spellings import Reading, meaning, typed_number
from exerscope_core.datasets.records import Case
from exerscope_core.datasets.syntax import expression
from exerscope_core.source import normalize
from exerscope_core.syntax.unparsing import unparse
from exerscope_core.traces.values import Opaque, parse_value, same_stdout, same_value

Comparison = Literal["value", "strict", "text"]
COMPARISONS: tuple[Comparison, ...] = get_args(Comparison)


@dataclass(frozen=True)
class Verdict:
    right: bool
    reading: Reading | None = None
    """Set if the prediction is right only because it was read leniently."""


def is_right(case: Case, prediction: str, compare: Comparison = "value") -> bool:
    return judge(case, prediction, compare).right


def judge(case: Case, prediction: str, compare: Comparison = "value") -> Verdict:
    if compare == "text":
        return Verdict(_squeezed(prediction) == _squeezed(case.expected))
    if _is_strictly_right(case, prediction):
        return Verdict(True)
    reading = _lenient_reading(case, prediction) if compare == "value" else None
    return Verdict(reading is not None, reading)


def is_recorded(case: Case, actual: str) -> bool:
    """Whether what a program really gave is the case's record.

    A script's record is often a contest's model answer, with its own margins and digits.
    """
    if case.call is None:
        return same_stdout(actual.strip(), case.expected.strip(), any_digits=True)
    return _is_strictly_right(case, actual)


def _squeezed(text: str) -> str:
    """ExeRScope's rule: spaces and the kind of quote never matter, even inside a string."""
    return text.strip().replace(" ", "").replace('"', "'")


def _is_strictly_right(case: Case, prediction: str) -> bool:
    if case.call is None:
        return same_stdout(_lines(prediction), _lines(case.expected))
    if not case.printed:
        return same_value(prediction, case.expected)
    printed = _lines(case.expected)
    if _lines(prediction) == printed:
        return True
    if isinstance(value := parse_value(prediction), str):
        return value in (case.expected, case.expected.removesuffix("\n"))
    return not _is_a_string(printed) and same_value(prediction, printed)


def _lenient_reading(case: Case, prediction: str) -> Reading | None:
    if case.call is None:
        right = same_stdout(_lines(prediction), _lines(case.expected), any_digits=True)
        return Reading("digits", prediction) if right else None
    reading = meaning(prediction, case.call)
    if not case.printed and (number := typed_number(case.expected)):
        # No `repr` looks like this, so the record has been through a spreadsheet too.
        case, reading = replace(case, expected=number), reading or Reading("number", prediction)
    return reading if reading and _is_strictly_right(case, reading.text) else None


def _lines(text: str) -> str:
    """Files and frameworks put line ends around an answer. Spaces are part of it."""
    return normalize(text).strip("\n")


def _is_a_string(printed: str) -> bool:
    """Whether only a string can print like this, as with ` 5`, `1_000` or `[1,2]`."""
    value = parse_value(printed)
    if printed != printed.strip() or isinstance(value, str):
        return True
    if isinstance(value, Opaque):
        return value.name is None and not printed.startswith("<")
    if printed == repr(value) or (tree := expression(printed)) is None:
        return False
    with suppress(ValueError, TypeError, RecursionError):
        ast.literal_eval(tree)
        return printed != unparse(tree)  # Unlike `repr`, this keeps the order of a set.
    return False
