"""Notes on wrong predictions that may be the file's fault, and not the model's."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Context, Decimal

from exerscope_core.datasets.grading.inputs import InputVerdict
from exerscope_core.datasets.grading.outcomes import Outcome
from exerscope_core.datasets.grading.spellings import typed_number
from exerscope_core.datasets.grading.verdicts import Comparison, is_right
from exerscope_core.datasets.records import Case
from exerscope_core.traces.values import Opaque, parse_value

_QUOTED_LENGTH = 60
_SPREADSHEET = "A spreadsheet may have changed them."
_CURRENCIES = "$€£¥₹"
_NUMBER = r"-?\d{1,40}(?:\.\d{1,40})?"
_FEWEST_SHOWN_DIGITS = 6
"""A spreadsheet shows at least this many digits, so a shorter number is the model's rounding."""


@dataclass(frozen=True)
class _Ambiguity:
    """An ambiguous spelling. It is graded as Python reads it, and the report gets a note."""

    cause: str
    advice: str
    reread: Callable[[str], list[str]]
    """The other things that a text may mean."""

    def explains(self, case: Case, prediction: str) -> bool:
        records = [] if case.printed else self.reread(case.expected)
        return any(is_right(case, text, "strict") for text in self.reread(prediction)) or any(
            is_right(replace(case, expected=record), prediction, "strict") for record in records
        )


def _with_other_marks(text: str) -> list[str]:
    """`8,5` is also a tuple, and `12.000` is also twelve."""
    text = text.strip()
    if re.fullmatch(r"-?\d+,\d+([eE][-+]\d+)?", text):
        return [text.replace(",", ".")]
    return [text.replace(".", "")] if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else []


def _without_format(text: str) -> list[str]:
    """`50%` is 50 or 0.5, `(3)` is 3 or -3, and `$5`, `3-` and `007` may be strings."""
    text = text.strip()
    bare = re.sub(rf"^'|-$|[{_CURRENCIES}%()]", "", text).strip()
    bare = typed_number(bare) or bare
    if not re.fullmatch(_NUMBER, bare):
        return []
    number = -Decimal(bare) if text.startswith("(") or text.endswith("-") else Decimal(bare)
    readings = [number, number / 100] if text.endswith("%") else [number]
    return [written for reading in readings if (written := f"{reading:f}") != text]


def _with_first_quote(text: str) -> list[str]:
    """A spreadsheet takes an apostrophe that is typed first as a sign of text, and drops it."""
    return [f"'{text}"] if text.endswith("'") else []


def _as_string(text: str) -> list[str]:
    return [] if isinstance(parse_value(text), str) else [*{repr(text), repr(text.strip())}]


_AMBIGUITIES = (
    _Ambiguity("a decimal comma or a point between thousands", _SPREADSHEET, _with_other_marks),
    _Ambiguity(
        "a number's format, such as a currency or a percent sign", _SPREADSHEET, _without_format
    ),
    _Ambiguity("a string's first quote", _SPREADSHEET, _with_first_quote),
    _Ambiguity(
        "quotes",
        "Without them a text such as `5` is no string. A set that records strings so is `printed`.",
        _as_string,
    ),
)


def notes_on_inputs(verdicts: Mapping[tuple[Case, str], InputVerdict]) -> Iterator[str]:
    if verdicts:
        yield f"Predicted inputs were graded by evaluating them: {len(verdicts):,} different ones."
    if unsettled := [(case, one) for (case, _), one in verdicts.items() if not one.settled]:
        case, first = unsettled[0]
        yield (
            f"Inputs that count as wrong because evaluation gave no result: {len(unsettled):,}. "
            f"One for {case.id} {first.outcome.removesuffix('.')}."
        )


def notes_on(outcomes: Sequence[Outcome], compare: Comparison) -> Iterator[str]:
    yield from _other_verdicts(outcomes)
    outcomes = [outcome for outcome in outcomes if outcome.task == "output"]
    if replies := sum(bool(outcome.result.replies) for outcome in outcomes):
        yield f"Predictions that were taken out of whole replies: {replies:,}."
    yield from _not_values(outcomes)
    by_cause: dict[tuple[str, str], list[Outcome]] = {}
    for outcome in outcomes:
        graded_here = outcome.result.verdict is None and not outcome.unanswered
        if graded_here and not outcome.right and (cause := _cause(outcome, compare)):
            by_cause.setdefault(cause, []).append(outcome)
    for (name, advice), found in by_cause.items():
        yield (
            f"Predictions that are wrong only by {name}: {len(found):,}, such as "
            f"{found[0].model}'s for {found[0].case.id}. {advice}"
        )


def _other_verdicts(outcomes: Sequence[Outcome]) -> Iterator[str]:
    for right, ours, theirs in ((True, "right", "wrong"), (False, "wrong", "right")):
        if found := [o for o in outcomes if (o.right, o.result.own_verdict) == (right, not right)]:
            yield (
                f"Predictions that are {ours} here, and {theirs} by the framework's own score: "
                f"{len(found):,}, such as {found[0].model}'s for {found[0].case.id}."
            )


def _cause(outcome: Outcome, compare: Comparison) -> tuple[str, str] | None:
    case, prediction = outcome.case, outcome.prediction
    if compare != "value" and is_right(case, prediction):
        # By text, the report counts these as verdicts that would change.
        return ("their spelling", "By value they are right.") if compare == "strict" else None
    is_text = case.printed or case.call is None
    if is_text and prediction.strip() == case.expected.strip():
        return "spaces at their ends", "In printed text, those count."
    if _is_rounded(prediction, case.expected):
        return "rounding", _SPREADSHEET
    ambiguities = _AMBIGUITIES[:1] if case.call is None else _AMBIGUITIES
    return next(((d.cause, d.advice) for d in ambiguities if d.explains(case, prediction)), None)


def _is_rounded(prediction: str, expected: str) -> bool:
    """Whether the prediction is the expected number as a spreadsheet rounds it: `1.23457E+11`."""
    texts = prediction.strip(), expected.strip()
    if not all(re.fullmatch(rf"{_NUMBER}([eE][-+]\d\d)?", text) for text in texts):
        return False
    shown, true = map(Decimal, texts)
    digits = len(shown.normalize().as_tuple().digits)
    by_a_spreadsheet = digits >= _FEWEST_SHOWN_DIGITS or "E" in prediction
    return by_a_spreadsheet and Context(prec=digits).plus(true) == shown


def _not_values(outcomes: Sequence[Outcome]) -> Iterator[str]:
    """A note on each model whose low accuracy says more about the file than about the model."""
    of_calls = [
        o for o in outcomes if o.case.call and not o.case.printed and o.result.verdict is None
    ]
    odd = [
        o
        for o in of_calls
        if not (o.right or o.unanswered)
        and isinstance(parse_value(o.prediction), Opaque)
        and not isinstance(parse_value(o.case.expected), Opaque)
    ]
    totals = Counter(outcome.model for outcome in of_calls)
    for model, count in Counter(outcome.model for outcome in odd).items():
        if 2 * count > totals[model]:
            first = next(o.prediction for o in odd if o.model == model)
            yield (
                f"{count:,} of {totals[model]:,} predictions by {model} are not Python values, "
                f"such as `{' '.join(first.split())[:_QUOTED_LENGTH]}`. They count as wrong: "
                "a prediction is the output alone, as `repr` shows it."
            )
