"""Fitting a risk profile: ridge logistic regression, with an intercept for each model."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import rankdata

from exerscope_core.errors import InputError
from exerscope_core.risk.features import FEATURES, FITTED, Score
from exerscope_core.risk.profile import (
    HIGH_FROM,
    LEVELS,
    MAX_WEIGHT,
    Profile,
    Scale,
    level_of,
    rank_of,
)
from exerscope_core.risk.samples import Amounts, Sample

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

FOLDS = 5
MIN_PROBLEMS = 20
MIN_OF_EACH_VERDICT = 5
_RIDGE = 60.0
"""The penalty on a weight per standard deviation of its feature, where a program weighs 1."""
_LEAST_VARIANCE = 0.02
"""Added to each feature's variance, so that a rare feature is penalised too."""


@dataclass(frozen=True)
class Quality:
    """How well the score does for each model, on samples that were held out of the fit."""

    auc: dict[str, float]
    error_rates: dict[str, dict[str, float]]


class Verdicts:
    """One score's data. Each array has an entry for each verdict on a model's answer."""

    def __init__(
        self, samples: Sequence[Sample], score: Score, shares: Mapping[str, float] | None = None
    ) -> None:
        """`shares` gives each source's part of the total weight. Without it, verdicts are equal."""
        self.names = FITTED[score]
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
        # Models share a program's amounts unless their answers differ, so each is stored once.
        distinct = {id(amounts): amounts for _, _, amounts in rows}
        position = {key: number for number, key in enumerate(distinct)}
        table = [[amounts.get(name, 0) for name in self.names] for amounts in distinct.values()]
        self._x: Floats = np.log1p(np.array(table, dtype=float))
        self._row: Indices = np.array([position[id(a)] for _, _, a in rows], dtype=np.intp)
        groups = [f"{samples[number].source}\n{model}" for number, model, _ in rows]
        self._group: Indices = np.unique(groups, return_inverse=True)[1]
        self._weight: Floats = np.ones(len(rows))
        for source, share in (shares or {}).items():
            own = self.source == source
            self._weight[own] = share / max(own.sum(), 1)
        real = np.array([sample.real_world for sample in samples])[self.sample]
        self.peers: Mask = real if real.any() else ~real
        """The verdicts on the programs that ranks are among."""

    def fit(self, used: Mask) -> Floats:
        """The features' weights. Signs are fixed, so that one more loop never lowers a score."""
        row, group, wrong = self._row[used], self._group[used], self.wrong[used]
        weight = self._weight[used] * len(set(self.sample[used])) / self._weight[used].sum()
        of_rows = np.bincount(row, weight, len(self._x))
        centred = self._x - np.average(self._x, axis=0, weights=of_rows)
        spread = np.sqrt(np.average(centred**2, axis=0, weights=of_rows) + _LEAST_VARIANCE)
        x, count, groups = centred / spread, len(self.names), int(self._group.max()) + 1

        def loss(numbers: Floats) -> tuple[float, Floats]:
            slopes, intercepts = numbers[:count], numbers[count:]
            odds = (x @ slopes)[row] + intercepts[group]
            residual = weight * (expit(odds) - wrong)
            value = weight @ (np.logaddexp(0, odds) - wrong * odds) + _RIDGE / 2 * slopes @ slopes
            gradient = np.bincount(row, residual, len(x)) @ x + _RIDGE * slopes
            return value, np.r_[gradient, np.bincount(group, residual, groups)]

        bounds = [
            (-most, 0) if FEATURES[name].eases else (0, most)
            for name, most in zip(self.names, MAX_WEIGHT * spread, strict=True)
        ]
        bounds += [(-20, 20)] * groups
        best = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
        weights: Floats = (best[:count] / spread).round(4)
        return weights

    def percentiles(self, weights: Floats, used: Mask) -> list[float]:
        scores = (self._x @ weights)[self._row[used & self.peers]]
        return [round(float(score), 4) for score in np.percentile(scores, range(101))]

    def held_out_ranks(self, folds: Sequence[int]) -> Floats:
        """Each verdict's rank by a fit on the other folds. `folds` has a number for each sample."""
        fold = np.array(folds)[self.sample]
        ranks = np.zeros(len(fold))
        for held in (fold == number for number in set(fold)):
            if (~held & self.peers).any():
                ranks[held] = self.ranks_without(held)[held]
        return ranks

    def ranks_without(self, held: Mask) -> Floats:
        """Each verdict's rank, as a user would see it, by a fit that leaves some verdicts out."""
        weights = self.fit(~held)
        percentiles = self.percentiles(weights, ~held)
        ranks = [rank_of(score, percentiles) for score in (self._x @ weights).tolist()]
        return np.array(ranks, dtype=float)[self._row]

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

    def scale(self, folds: Sequence[int]) -> Scale:
        everything = np.ones(len(self.wrong), dtype=bool)
        weights = self.fit(everything)
        quality = self.quality(self.held_out_ranks(folds), self.peers)
        means = self._x[self._row[self.peers]].mean(axis=0)
        return Scale(
            weights=dict(zip(self.names, weights.tolist(), strict=True)),
            means=dict(zip(self.names, means.round(4).tolist(), strict=True)),
            percentiles=self.percentiles(weights, everything),
            error_rates={level: _rounded(quality.error_rates[level]) for level in LEVELS},
            auc=_rounded(quality.auc),
        )


def fit_profile(samples: Sequence[Sample], shares: Mapping[str, float] | None = None) -> Profile:
    _require_enough(samples)
    folds = folds_by_problem(samples)
    has_answers = any(sample.with_answer for sample in samples)
    return Profile(
        models=sorted({model for sample in samples for model in sample.wrong}),
        datasets=sorted({sample.dataset for sample in samples}),
        programs=len(samples),
        real_world=sum(sample.real_world for sample in samples),
        code=Verdicts(samples, "code", shares).scale(folds),
        with_input=Verdicts(samples, "with_input", shares).scale(folds),
        with_answer=Verdicts(samples, "with_answer", shares).scale(folds) if has_answers else None,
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
