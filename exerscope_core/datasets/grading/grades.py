"""Grades all the results for a data set, and finds the predictions that are missing."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from exerscope_core.datasets.grading.answers import Pair, with_answers
from exerscope_core.datasets.grading.inputs import InputVerdict, judge_inputs
from exerscope_core.datasets.grading.notes import notes_on, notes_on_inputs
from exerscope_core.datasets.grading.outcomes import Outcome, VariableOutcome
from exerscope_core.datasets.grading.spellings import Spelling
from exerscope_core.datasets.grading.verdicts import Comparison, Verdict, is_recorded, judge
from exerscope_core.datasets.pairing import pair
from exerscope_core.datasets.records import Case, Dataset, ProbeVerdict, Result, Results
from exerscope_core.datasets.textfiles import BadRow

_Labels = Mapping[tuple[str, str], str]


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
    probes: dict[tuple[str, tuple[str, str]], list[ProbeVerdict]] = field(default_factory=dict)
    """By model and case."""

    @property
    def models(self) -> list[str]:
        graded = [o.model for o in self.outcomes] + [v.model for v in self.variables]
        return list(dict.fromkeys(graded + [model for model, _ in self.probes]))

    @property
    def other(self) -> Comparison:
        """The second way of comparing, whose differing verdicts `Outcome.changed` marks."""
        return _other(self.compare)

    @property
    def lenient(self) -> Counter[Spelling]:
        """The outputs and variables that are right only because they were read leniently."""
        readings = [o.reading for o in self.outcomes] + [v.reading for v in self.variables]
        return Counter(reading.spelling for reading in readings if reading)


def grade(
    dataset: Dataset,
    results: Results,
    compare: Comparison = "value",
    *,
    merge: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Grades:
    """Grades every prediction that has a case.

    Where frameworks overlap on a model's cases, each is graded as `model (framework)`. With
    `merge` they count as one, and a case is right if it is right in any of them.

    Predicted inputs are evaluated, which `progress` follows. Those of a model that also predicts
    outputs count as `model (input)`.
    """
    stated = [result for result in results.rows if result.states_something]
    pairing = pair(dataset.cases, stated, _is_output)
    grades = Grades(compare, unmatched=pairing.unmatched)
    pairs = _by_task(with_answers([(c, r) for c, r in pairing.pairs if r.predictions], compare))
    inputs = judge_inputs(
        ((case, text) for case, result in pairs for text in _to_evaluate(result)), progress
    )
    labels = {} if merge else _framework_labels(pairs)
    best: dict[tuple[str, str, str], Outcome] = {}
    others: dict[tuple[str, str, str], bool] = {}
    for case, result in pairs:
        model = labels.get((result.model, result.framework), result.model)
        if result.task == "input":
            outcome = _input_outcome(model, case, result, inputs)
        else:
            outcome = _outcome(model, case, result, compare)
        key = model, *case.key
        best[key] = max(best.get(key, outcome), outcome, key=_rank)
        others[key] = others.get(key, False) or outcome.right != outcome.changed
    grades.outcomes = [replace(o, changed=o.right != others[key]) for key, o in best.items()]
    grades.variables = _variable_outcomes(pairing.pairs, labels, compare)
    labelled = {model for model, _ in labels}
    named = [result.model for result in results.rows if result.model not in labelled]
    _add_probes(grades, pairing.pairs)
    only_probes = {model for model, _ in grades.probes} - {model for model, _, _ in best}
    for model in dict.fromkeys(grades.models + named):
        missing = [case for case in dataset.cases if (model, *case.key) not in best]
        if missing and model not in only_probes:
            grades.missing[model] = missing
    for theirs, ours in pairing.renamed.items():
        grades.notes.append(f"Results for {theirs} were paired with {ours} by id.")
    if merge and len(best) == len(pairs):
        grades.notes.append(
            "Nothing was merged: no model has two predictions for a program. "
            "Frameworks merge where they call a model by the same name."
        )
    grades.notes += [*notes_on_inputs(inputs), *notes_on(grades.outcomes, compare)]
    return grades


def _by_task(pairs: list[Pair]) -> list[Pair]:
    both = {result.model for _, result in pairs if result.task == "output"}
    return [
        (
            case,
            replace(r, model=f"{r.model} (input)") if r.task == "input" and r.model in both else r,
        )
        for case, r in pairs
    ]


def _to_evaluate(result: Result) -> Sequence[str]:
    """A framework's verdict stands for the first sample."""
    return result.predictions[result.verdict is not None :] if result.task == "input" else ()


def _input_outcome(
    model: str, case: Case, result: Result, inputs: Mapping[tuple[Case, str], InputVerdict]
) -> Outcome:
    evaluated = [inputs[case, text] for text in _to_evaluate(result)]
    stated = [] if result.verdict is None else [result.verdict]
    rights = stated + [verdict.right for verdict in evaluated]
    first = None if stated else evaluated[0]
    return Outcome(model, case, result, rights[0], sum(rights), changed=False, evaluation=first)


def _add_probes(grades: Grades, pairs: Iterable[Pair]) -> None:
    for case, result in pairs:
        if not result.probes:
            continue
        known = grades.probes.setdefault((result.model, case.key), [])
        if any(probe.task == result.probes[0].task for probe in known):
            why = f"repeats {result.model}'s {result.probes[0].task} answers for {case.id}"
            grades.unmatched.append(BadRow(result.file, result.line, why))
        else:
            known += result.probes


def _other(compare: Comparison) -> Comparison:
    return "value" if compare == "text" else "text"


def _outcome(model: str, case: Case, result: Result, compare: Comparison) -> Outcome:
    first, *rest = result.predictions
    if result.verdict is None:
        verdict, other = (judge(case, first, way) for way in (compare, _other(compare)))
    else:
        verdict = other = Verdict(result.verdict)
    further = {text: judge(case, text, compare) for text in set(rest)}
    samples = [verdict, *(further[text] for text in rest)]
    return Outcome(
        model,
        case,
        result,
        verdict.right,
        right_samples=sum(sample.right for sample in samples),
        changed=verdict.right != other.right,
        reading=verdict.reading,
        lenient_samples=sum(sample.reading is not None for sample in samples),
    )


def _rank(outcome: Outcome) -> tuple[bool, float, bool]:
    return outcome.right, outcome.right_samples / outcome.samples, outcome.reading is None


def _is_output(case: Case, text: str) -> bool:
    return is_recorded(case, text) or judge(case, text).right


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
                asked = replace(case, call=variable.name, expected=variable.expected, printed=False)
                verdict = judge(asked, variable.prediction, compare)
                best[key] = VariableOutcome(model, case, variable, verdict.right, verdict.reading)
    return [*best.values()]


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
