"""Which predictions are right, which are missing, and pass@k."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import comb
from typing import Literal

from exerscope_core.datasets import Case, Dataset, Result, Results, VariableValue
from exerscope_core.datasets.pairing import pair
from exerscope_core.textfiles import BadRow
from exerscope_core.values import Opaque, parse_value, same_stdout, same_value

__all__ = [
    "Comparison",
    "Grades",
    "Outcome",
    "VariableOutcome",
    "grade",
    "is_right",
    "matches",
    "pass_at",
]

Comparison = Literal["value", "text"]
_Labels = Mapping[tuple[str, str], str]
_QUOTED_LENGTH = 60
_DECIMAL_COMMA = re.compile(r"^\s*(-?\d+),(?=\d+\s*$)")


@dataclass(frozen=True)
class Outcome:
    """How one model did on one case. With several samples, `right` is about the first."""

    model: str
    case: Case
    result: Result
    right: bool
    right_samples: int
    changed: bool
    """The other way of comparing gives the opposite verdict."""

    @property
    def prediction(self) -> str:
        return self.result.predictions[0]

    @property
    def samples(self) -> int:
        return len(self.result.predictions)

    @property
    def unanswered(self) -> bool:
        return not self.right and not self.prediction.strip()


@dataclass(frozen=True)
class VariableOutcome:
    model: str
    case: Case
    variable: VariableValue
    right: bool


@dataclass
class Grades:
    compare: Comparison
    outcomes: list[Outcome] = field(default_factory=list)
    missing: dict[str, list[Case]] = field(default_factory=dict)
    """For each model, the cases that it has no prediction for. They are in no denominator."""
    unmatched: list[BadRow] = field(default_factory=list)
    """Predictions for which there is no case, or which repeat another."""
    notes: list[str] = field(default_factory=list)
    variables: list[VariableOutcome] = field(default_factory=list)

    @property
    def models(self) -> list[str]:
        return list(
            dict.fromkeys([o.model for o in self.outcomes] + [v.model for v in self.variables])
        )


def grade(
    dataset: Dataset, results: Results, compare: Comparison = "value", *, merge: bool = False
) -> Grades:
    """Grades every prediction that has a case.

    Where frameworks overlap on a model's cases, each is graded as `model (framework)`. With
    `merge` they count as one, and a case is right if it is right in any of them.
    """
    stated = [result for result in results.rows if result.predictions or result.variables]
    pairing = pair(dataset.cases, stated, _is_output)
    grades = Grades(compare, unmatched=pairing.unmatched)
    pairs = [(case, result) for case, result in pairing.pairs if result.predictions]
    labels = {} if merge else _framework_labels(pairs)
    best: dict[tuple[str, str, str], Outcome] = {}
    others: dict[tuple[str, str, str], bool] = {}
    for case, result in pairs:
        model = labels.get((result.model, result.framework), result.model)
        outcome = _outcome(model, case, result, compare)
        key = model, *case.key
        best[key] = max(best.get(key, outcome), outcome, key=_merit)
        others[key] = others.get(key, False) or outcome.right != outcome.changed
    grades.outcomes = [
        Outcome(o.model, o.case, o.result, o.right, o.right_samples, o.right != others[key])
        for key, o in best.items()
    ]
    grades.variables = _variable_outcomes(pairing.pairs, labels, compare)
    labelled = {model for model, _ in labels}
    named = [result.model for result in results.rows if result.model not in labelled]
    for model in dict.fromkeys(grades.models + named):
        if missing := [case for case in dataset.cases if (model, *case.key) not in best]:
            grades.missing[model] = missing
    for theirs, ours in pairing.renamed.items():
        grades.notes.append(f"Results for {theirs} were paired with {ours} by id.")
    if merge and len(best) == len(pairs):
        grades.notes.append(
            "Nothing was merged: no model has two predictions for a program. "
            "Frameworks merge where they call a model by the same name."
        )
    grades.notes += _not_values(grades.outcomes)
    if commas := [o for o in grades.outcomes if _lost_to_a_comma(o)]:
        grades.notes.append(
            f"Predictions that are wrong only by a decimal comma: {len(commas):,}, such as "
            f"{commas[0].model}'s for {commas[0].case.id}. A spreadsheet may have changed them."
        )
    return grades


def is_right(case: Case, prediction: str, compare: Comparison = "value") -> bool:
    if compare == "text":
        return _squeezed(prediction) == _squeezed(case.expected)
    if case.call is None:
        return same_stdout(prediction.strip(), case.expected.strip(), any_digits=True)
    if case.printed and isinstance(value := parse_value(prediction), str):
        return value.strip("\n") == case.expected.strip("\n")
    return matches(case.expected, prediction)


def matches(expected: str, prediction: str, compare: Comparison = "value") -> bool:
    """`is_right` for two `repr` texts."""
    if compare == "text":
        return _squeezed(prediction) == _squeezed(expected)
    if same_value(prediction, expected):
        return True
    # `'it's'` is no literal, but there is no doubt about which string it means.
    return isinstance(parse_value(prediction), Opaque) and (
        prediction.strip().replace('"', "'") == expected.strip().replace('"', "'")
    )


def pass_at(k: int, outcomes: Sequence[Outcome]) -> float | None:
    """The unbiased estimate of Chen et al. (2021), 0 to 1. `None` with under k samples a case."""
    if not outcomes or any(outcome.samples < k for outcome in outcomes):
        return None
    failing = (comb(o.samples - o.right_samples, k) / comb(o.samples, k) for o in outcomes)
    return 1 - sum(failing) / len(outcomes)


def _squeezed(text: str) -> str:
    """ExeRScope's rule: spaces and the kind of quote never matter, even inside a string."""
    return text.strip().replace(" ", "").replace('"', "'")


def _outcome(model: str, case: Case, result: Result, compare: Comparison) -> Outcome:
    first, *rest = result.predictions
    right = other = result.verdict
    if right is None:
        right = is_right(case, first, compare)
        other = is_right(case, first, "text" if compare == "value" else "value")
    further = sum(n for text, n in Counter(rest).items() if is_right(case, text, compare))
    return Outcome(model, case, result, right, right + further, right != other)


def _merit(outcome: Outcome) -> tuple[bool, float]:
    return outcome.right, outcome.right_samples / outcome.samples


def _is_output(case: Case, text: str) -> bool:
    return text == case.expected or is_right(case, text)


def _variable_outcomes(
    pairs: Iterable[tuple[Case, Result]], labels: _Labels, compare: Comparison
) -> list[VariableOutcome]:
    """A value that two frameworks ask one model for counts once, and is right if either is."""
    best: dict[tuple[object, ...], VariableOutcome] = {}
    visits: Counter[tuple[object, ...]] = Counter()
    for case, result in pairs:
        model = labels.get((result.model, result.framework), result.model)
        for variable in result.variables:
            place = model, case.key, variable.line, variable.name, variable.expected
            visits[place, result.framework] += 1
            key = place, visits[place, result.framework]
            if key not in best or not best[key].right:
                right = matches(variable.expected, variable.prediction, compare)
                best[key] = VariableOutcome(model, case, variable, right)
    return [*best.values()]


def _lost_to_a_comma(outcome: Outcome) -> bool:
    """`8,5` may be a tuple, so it is never taken for `8.5`."""
    texts = outcome.case.expected, outcome.prediction
    if outcome.right or not any(map(_DECIMAL_COMMA.match, texts)):
        return False
    expected, prediction = (_DECIMAL_COMMA.sub(r"\1.", text) for text in texts)
    return is_right(replace(outcome.case, expected=expected), prediction)


def _not_values(outcomes: Sequence[Outcome]) -> Iterator[str]:
    """A note on each model whose low accuracy says more about the file than about the model."""
    of_calls = [o for o in outcomes if o.case.call and not o.case.printed]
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


def _framework_labels(pairs: Sequence[tuple[Case, Result]]) -> _Labels:
    """A name for each model and framework, for the models whose frameworks overlap."""
    counts = Counter((result.model, case.key) for case, result in pairs)
    frameworks: dict[str, set[str]] = {model: set() for (model, _), n in counts.items() if n > 1}
    for _, result in pairs:
        frameworks.get(result.model, set()).add(result.framework)
    return {
        (model, name): f"{model} ({_shortest_ending(name, names)})"
        for model, names in frameworks.items()
        for name in names
    }


def _shortest_ending(path: str, among: set[str]) -> str:
    """A framework with no name of its own is a path, of which the end is enough."""
    parts = path.split("/")
    endings = ("/".join(parts[start:]) for start in reversed(range(len(parts))))
    others = among - {path}
    return next((e for e in endings if not any(f"/{o}".endswith(f"/{e}") for o in others)), path)
