"""Outcomes counted by data set, construct, metric, type and risk."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, TypeVar

from exerscope_core.datasets.grading.grades import Grades
from exerscope_core.datasets.grading.outcomes import Outcome, pass_at
from exerscope_core.datasets.records import Task
from exerscope_core.metrics.constructs import CONSTRUCTS, Construct
from exerscope_core.metrics.value_types import CATEGORIES, Category, TypeMatch, match_types
from exerscope_core.report.properties import METRICS, PROGRAM_SCORES, Properties
from exerscope_core.report.statistics import Correlation, Share, area_under_curve, spearman
from exerscope_core.risk.profile import LEVELS, Level, Profile, level_of

BINS = 10
"""The paper correlates over a metric's ten smallest values."""
_RANK_BANDS = 5

_Key = TypeVar("_Key", bound=Hashable)
_Value = TypeVar("_Value")
Programs = Mapping[tuple[str, str], Properties]
Subject = Literal["outputs", "variables"]


@dataclass(frozen=True)
class Accuracy:
    model: str
    dataset: str
    right: Share
    missing: int
    unanswered: int
    lenient: int
    """Right only because the prediction was read leniently."""
    right_only_here: int
    """Right verdicts that the other way of comparing makes wrong. The next field is the reverse."""
    wrong_only_here: int
    samples: int
    lenient_samples: int
    pass_at: dict[int, float]
    """In percent. Empty unless some case has several samples."""
    task: Task


@dataclass(frozen=True)
class ConstructAccuracy:
    model: str
    dataset: str
    construct: Construct
    right: Share


@dataclass(frozen=True)
class Trend:
    model: str
    dataset: str | None
    """`None` for all data sets together."""
    metric: str
    bins: dict[int, Share]
    """By the metric's value, in rising order."""
    over_bins: Correlation
    over_programs: Correlation


@dataclass(frozen=True)
class TypeAccuracy:
    model: str
    subject: Subject
    category: Category
    type_match: Share
    value_match: Share


@dataclass(frozen=True)
class Calibration:
    model: str
    score: str
    bands: dict[float, Share]
    """Wrong answers, by the mean rank in each fifth of the scale."""
    levels: dict[Level, Share]
    auc: float | None


def grouped(pairs: Iterable[tuple[_Key, _Value]]) -> dict[_Key, list[_Value]]:
    groups: dict[_Key, list[_Value]] = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)


def accuracies(grades: Grades) -> Iterator[Accuracy]:
    missing = Counter((m, case.dataset) for m, cases in grades.missing.items() for case in cases)
    for (model, dataset), outcomes in _by_model_and_dataset(grades).items():
        samples = sum(outcome.samples for outcome in outcomes)
        passes = {k: pass_at(k, outcomes) for k in (1, 5) if samples > len(outcomes)}
        yield Accuracy(
            model,
            dataset,
            Share.of(outcome.right for outcome in outcomes),
            missing=missing[model, dataset],
            unanswered=sum(outcome.unanswered for outcome in outcomes),
            lenient=sum(outcome.reading is not None for outcome in outcomes),
            right_only_here=sum(outcome.changed and outcome.right for outcome in outcomes),
            wrong_only_here=sum(outcome.changed and not outcome.right for outcome in outcomes),
            samples=samples,
            lenient_samples=sum(outcome.lenient_samples for outcome in outcomes),
            pass_at={k: 100 * share for k, share in passes.items() if share is not None},
            task=outcomes[0].task,
        )


def by_construct(grades: Grades, programs: Programs) -> Iterator[ConstructAccuracy]:
    for (model, dataset), outcomes in _by_model_and_dataset(grades).items():
        verdicts = grouped(
            (construct, outcome.right)
            for outcome in outcomes
            for construct in {tag.construct for tag in programs[outcome.case.key].tags}
        )
        for construct in CONSTRUCTS:
            if construct in verdicts:
                yield ConstructAccuracy(model, dataset, construct, Share.of(verdicts[construct]))


def trends(grades: Grades, programs: Programs) -> Iterator[Trend]:
    """Over all data sets, and within each: a pooled trend may only show how the sets differ."""
    yield from _trends(grades.outcomes, None, programs)
    datasets = grouped((outcome.case.dataset, outcome) for outcome in grades.outcomes)
    if len(datasets) > 1:
        for dataset, outcomes in datasets.items():
            yield from _trends(outcomes, dataset, programs)


def _trends(outcomes: list[Outcome], dataset: str | None, programs: Programs) -> Iterator[Trend]:
    for metric, model, points in _points(outcomes, programs, METRICS):
        bins = {value: Share.of(rights) for value, rights in sorted(grouped(points).items())}
        first = list(bins)[:BINS]
        yield Trend(
            model,
            dataset,
            metric,
            bins,
            over_bins=spearman(first, [bins[value].percent for value in first]),
            over_programs=spearman([x for x, _ in points], [int(right) for _, right in points]),
        )


def by_type(grades: Grades) -> Iterator[TypeAccuracy]:
    found = grouped(
        ((model, subject, match.category), match) for model, subject, match in _type_matches(grades)
    )
    models = {model: number for number, model in enumerate(grades.models)}
    for key in sorted(found, key=lambda k: (k[1], models[k[0]], CATEGORIES.index(k[2]))):
        types = Share.of(match.type_match for match in found[key])
        yield TypeAccuracy(*key, types, Share.of(match.value_match for match in found[key]))


def calibrations(grades: Grades, programs: Programs, profile: Profile) -> Iterator[Calibration]:
    scored = [*_points(grades.outcomes, programs, PROGRAM_SCORES)]
    answered = grouped(
        (o.model, (rank, o.right))
        for o in grades.outcomes
        if (rank := programs[o.case.key].answer_risks.get(o.model)) is not None
    )
    scored += [("risk_with_answer", model, points) for model, points in answered.items()]
    for score, model, points in scored:
        ranked = sorted((rank, not right) for rank, right in points)
        bands = grouped((min(p[0], 99) * _RANK_BANDS // 100, p) for p in ranked).values()
        levels = grouped((level_of(rank, profile.high_from), wrong) for rank, wrong in ranked)
        ranks, wrongs = zip(*ranked, strict=True)
        yield Calibration(
            model,
            score,
            {fmean(r for r, _ in band): Share.of(wrong for _, wrong in band) for band in bands},
            {level: Share.of(levels[level]) for level in LEVELS if level in levels},
            area_under_curve(ranks, wrongs),
        )


def _by_model_and_dataset(grades: Grades) -> dict[tuple[str, str], list[Outcome]]:
    groups = grouped(((o.model, o.case.dataset), o) for o in grades.outcomes)
    models = {model: number for number, model in enumerate(grades.models)}
    return dict(sorted(groups.items(), key=lambda item: models[item[0][0]]))


def _points(
    outcomes: list[Outcome], programs: Programs, metrics: Iterable[str]
) -> Iterator[tuple[str, str, Sequence[tuple[int, bool]]]]:
    """For each metric and model: each program's value, and whether the model was right."""
    by_model = grouped((o.model, (programs[o.case.key].metrics, o.right)) for o in outcomes)
    for metric in metrics:
        for model, measured in by_model.items():
            if points := [
                (values[metric], right) for values, right in measured if metric in values
            ]:
                yield metric, model, points


def _type_matches(grades: Grades) -> Iterator[tuple[str, Subject, TypeMatch]]:
    for o in grades.outcomes:
        if o.task == "input":
            continue
        printed = o.case.printed or o.case.call is None
        meant = o.reading.text if o.reading else o.prediction
        yield o.model, "outputs", match_types(o.case.expected, meant, o.right, printed=printed)
    for v in grades.variables:
        meant = v.reading.text if v.reading else v.variable.prediction
        yield v.model, "variables", match_types(v.variable.expected, meant, v.right)
