"""Fitting a risk profile: ridge logistic regression, with each model's error rate set aside."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import rankdata

from exerscope_core.errors import InputError
from exerscope_core.risk.features import FEATURES, FITTED, OUTSIDE, Score, calls_outside
from exerscope_core.risk.profile import (
    HIGH_FROM,
    LEVELS,
    MAX_WEIGHT,
    Profile,
    Scale,
    level_of,
)
from exerscope_core.risk.samples import Amounts, Sample

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

FOLDS = 5
MIN_PROBLEMS = 20
MIN_OF_EACH_VERDICT = 5
_LEAST_VARIANCE = 0.02
"""Added to each feature's variance, so that a rare feature is penalised too."""


_SHOWN_COMPLEXITIES = ("logical-lines", "cyclomatic", "cognitive")


@dataclass(frozen=True)
class Settings:
    shares: Mapping[str, float] = field(default_factory=dict)
    """Each source's part of the total weight. Without them, all verdicts weigh the same."""
    ridge: float = 60.0
    """The penalty on a weight per standard deviation of its feature, where a program weighs 1."""
    outside: bool = False
    """Whether each feature has a second weight, for code that calls out of its file."""
    free_signs: bool = False
    """Whether the features that are marked as uncertain may take either sign."""
    least_complexity: float = 0.0
    """The least weight of a function's length, and of its two complexities."""

    def bounds(self, name: str) -> tuple[float, float]:
        if self.free_signs and FEATURES[name].uncertain:
            return -MAX_WEIGHT, MAX_WEIGHT
        if FEATURES[name].eases:
            return -MAX_WEIGHT, 0
        return self.least_complexity * (name in _SHOWN_COMPLEXITIES), MAX_WEIGHT


@dataclass(frozen=True)
class Quality:
    """How well the score does for each model, on samples that were held out of the fit."""

    auc: dict[str, float]
    error_rates: dict[str, dict[str, float]]


class Verdicts:
    """One score's data. Each array has an entry for each verdict on a model's answer."""

    def __init__(self, samples: Sequence[Sample], score: Score) -> None:
        self.names = [*FITTED[score], *(OUTSIDE + name for name in FITTED[score])]
        rows = [
            (number, model, amounts)
            for number, sample in enumerate(samples)
            for model in sample.wrong
            if (amounts := _amounts(sample, score, model)) is not None
        ]
        self.sample: Indices = np.array([number for number, _, _ in rows], dtype=np.intp)
        self.model = np.array([model for _, model, _ in rows])
        self.source = np.array([sample.source for sample in samples])[self.sample]
        self.wrong = np.array([samples[n].wrong[model] for n, model, _ in rows], dtype=float)
        # The verdicts that share a program's amounts are fitted together, as one row.
        distinct = {(number, id(amounts)): amounts for number, _, amounts in rows}
        position = {key: row for row, key in enumerate(distinct)}
        self._row: Indices = np.array([position[n, id(a)] for n, _, a in rows], dtype=np.intp)
        x = np.log1p([[a.get(name, 0.0) for name in FITTED[score]] for a in distinct.values()])
        outside = np.array([[calls_outside(amounts)] for amounts in distinct.values()])
        self._x: Floats = np.hstack([x, x * outside])
        self._sources, self._source = np.unique(self.source, return_inverse=True)
        groups = [f"{samples[number].source}\n{model}" for number, model, _ in rows]
        self._group: Indices = np.unique(groups, return_inverse=True)[1]
        real = np.array([sample.real_world for sample in samples])[self.sample]
        self.peers: Mask = real if real.any() else ~real
        """The verdicts on the programs that ranks are among."""

    def fit(self, used: Mask, settings: Settings | None = None) -> Floats:
        """The features' weights. Signs are fixed, so that one more loop never lowers a score."""
        settings = settings or Settings()
        count = len(self.names) // (1 if settings.outside else 2)
        rows, source, wrong, weight = self._pooled(used, settings.shares)
        x = self._x[rows, :count]
        x = x - weight @ x / weight.sum()
        spread = np.sqrt(weight @ x**2 / weight.sum() + _LEAST_VARIANCE)
        x /= spread

        def loss(numbers: Floats) -> tuple[float, Floats]:
            slopes, intercepts = numbers[:count], numbers[count:]
            odds = x @ slopes + intercepts[source]
            residual = weight * (expit(odds) - wrong)
            value = weight @ (np.logaddexp(0, odds) - wrong * odds)
            gradient = residual @ x + settings.ridge * slopes
            return (
                value + settings.ridge / 2 * slopes @ slopes,
                np.r_[gradient, np.bincount(source, residual, len(intercepts))],
            )

        limits = np.array([settings.bounds(name) for name in self.names[:count]]) * spread[:, None]
        bounds = [*map(tuple, limits), *[(-20, 20)] * len(self._sources)]
        best = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, tol=1e-7).x
        weights = np.zeros(len(self.names))
        weights[:count] = (best[:count] / spread).round(4)
        return weights

    def _pooled(
        self, used: Mask, shares: Mapping[str, float]
    ) -> tuple[Indices, Indices, Floats, Floats]:
        """Rows, with each one's source, share of wrong answers and weight.

        A verdict is moved by the gap between its model's error rate and its source's, so that a
        program does not look hard because weak models were asked.
        """
        source, group, wrong = self._source[used], self._group[used], self.wrong[used]
        level = wrong - _means(group, wrong)[group] + _means(source, wrong)[source]
        rows, first, row = np.unique(self._row[used], return_index=True, return_inverse=True)
        weight = np.bincount(row).astype(float)
        if shares:
            of_source = np.array([shares[name] for name in self._sources])
            weight *= of_source[source[first]] / np.bincount(source)[source[first]]
        weight *= len(np.unique(self.sample[used])) / weight.sum()
        return rows, source[first], _means(row, level), weight

    def percentiles(self, weights: Floats, used: Mask) -> Floats:
        scores = (self._x[self._row[used & self.peers]] @ weights).round(4)
        return np.percentile(scores, range(101)).round(4)

    def ranks(self, used: Mask, settings: Settings | None = None) -> Floats:
        """Each verdict's rank as `rank_of` gives it to a user, by a fit on some of the verdicts."""
        weights = self.fit(used, settings)
        scale, scores = self.percentiles(weights, used), (self._x @ weights).round(4)
        places = np.searchsorted(scale, scores) + np.searchsorted(scale, scores, "right")
        ranks: Floats = np.maximum(0, (places - 1) // 2).astype(float)[self._row]
        return ranks

    def held_out_ranks(self, folds: Sequence[int]) -> Floats:
        """Each verdict's rank by a fit on the other folds. `folds` has a number for each sample."""
        fold = np.array(folds)[self.sample]
        ranks = np.zeros(len(fold))
        for held in (fold == number for number in set(fold)):
            if (~held & self.peers).any():
                ranks[held] = self.ranks(~held)[held]
        return ranks

    def quality(self, ranks: Floats, among: Mask) -> Quality:
        levels = np.array([level_of(int(rank), HIGH_FROM) for rank in ranks])
        quality = Quality({}, {level: {} for level in LEVELS})
        for model in sorted(map(str, set(self.model[among]))):
            rows = among & (self.model == model)
            wrong = self.wrong[rows]
            if 0 < wrong.sum() < len(wrong):
                quality.auc[model] = auc(ranks[rows], wrong)
            for level in set(levels[rows]):
                quality.error_rates[level][model] = float(wrong[levels[rows] == level].mean())
        return quality

    def scale(self, held_out_ranks: Floats) -> Scale:
        everything = np.ones(len(self.wrong), dtype=bool)
        weights = self.fit(everything)
        quality = self.quality(held_out_ranks, self.peers)
        means = self._x[self._row[self.peers]].mean(axis=0).round(4)
        kept = [(n, name) for n, name in enumerate(self.names) if weights[n] or OUTSIDE not in name]
        return Scale(
            weights={name: float(weights[number]) for number, name in kept},
            means={name: float(means[number]) for number, name in kept},
            percentiles=self.percentiles(weights, everything).tolist(),
            error_rates={level: _rounded(quality.error_rates[level]) for level in LEVELS},
            auc=_rounded(quality.auc),
        )


def fit_profile(samples: Sequence[Sample]) -> Profile:
    _require_enough(samples)
    folds = folds_by_problem(samples)

    def scale(score: Score) -> Scale:
        verdicts = Verdicts(samples, score)
        return verdicts.scale(verdicts.held_out_ranks(folds))

    return profile_of(samples, scale)


def profile_of(samples: Sequence[Sample], scale: Callable[[Score], Scale]) -> Profile:
    return Profile(
        models=sorted({model for sample in samples for model in sample.wrong}),
        datasets=sorted({sample.dataset for sample in samples}),
        programs=len(samples),
        real_world=sum(sample.real_world for sample in samples),
        code=scale("code"),
        with_input=scale("with_input"),
        with_answer=scale("with_answer") if any(s.with_answer for s in samples) else None,
    )


def folds_by_problem(samples: Sequence[Sample]) -> list[int]:
    """Deals the problems into folds, in an order that their names' numbering cannot shape."""
    problems = sorted(
        {(sample.dataset, sample.problem) for sample in samples},
        key=lambda problem: hashlib.sha256(ascii(problem).encode()).digest(),
    )
    fold = {problem: position % FOLDS for position, problem in enumerate(problems)}
    return [fold[sample.dataset, sample.problem] for sample in samples]


def auc(scores: Floats, wrong: Floats) -> float:
    """The chance that a wrong answer's program scores above a right one's."""
    count = wrong.sum()
    above = rankdata(scores)[wrong == 1].sum() - count * (count + 1) / 2
    return float(above / (count * (len(wrong) - count)))


def _means(groups: Indices, values: Floats) -> Floats:
    means: Floats = np.bincount(groups, values) / np.maximum(np.bincount(groups), 1)
    return means


def _amounts(sample: Sample, score: Score, model: str) -> Amounts | None:
    if score == "with_answer":
        return sample.with_answer.get(model)
    return sample.code if score == "code" else sample.with_input


def _require_enough(samples: Sequence[Sample]) -> None:
    problems = len({(sample.dataset, sample.problem) for sample in samples})
    verdicts = [wrong for sample in samples for wrong in sample.wrong.values()]
    wrong, right = verdicts.count(True), verdicts.count(False)
    if problems < MIN_PROBLEMS or min(wrong, right) < MIN_OF_EACH_VERDICT:
        raise InputError(
            f"A fit needs {MIN_PROBLEMS} Python problems, {MIN_OF_EACH_VERDICT} wrong answers and "
            f"{MIN_OF_EACH_VERDICT} right ones, and these results have {problems}, {wrong} and "
            f"{right}."
        )


def _rounded(figures: dict[str, float]) -> dict[str, float]:
    return {model: round(figure, 3) for model, figure in figures.items()}
