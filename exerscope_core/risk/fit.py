"""Fitting a risk profile: logistic regression with one intercept for each model."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import rankdata

from exerscope_core.errors import InputError
from exerscope_core.risk.features import FEATURES
from exerscope_core.risk.profile import LEVELS, MAX_WEIGHT, Profile, Scale, level_of

Floats = NDArray[np.float64]

FOLDS = 5
MIN_PROBLEMS = 20
MIN_OF_EACH_VERDICT = 5
_RIDGE = 10.0
CODE_FEATURES = [name for name, feature in FEATURES.items() if feature.part != "input"]
ALL_FEATURES = list(FEATURES)


@dataclass(frozen=True)
class Sample:
    """One program with its input. The names say only which samples are held out together."""

    dataset: str
    problem: str
    code: Mapping[str, float]
    """The features' amounts from the code alone."""
    with_input: Mapping[str, float]
    wrong: Mapping[str, bool]
    """Whether each model's answer was wrong, by the model's name."""


@dataclass(frozen=True)
class Quality:
    """How well the score does for each model, on samples that were held out of the fit."""

    auc: dict[str, float]
    brier_skill: dict[str, float]
    error_rates: dict[str, dict[str, float]]


def fit_profile(samples: Sequence[Sample]) -> Profile:
    _require_enough(samples)
    return Profile(
        models=_models(samples),
        datasets=sorted({sample.dataset for sample in samples}),
        programs=len(samples),
        code=_scale(samples, CODE_FEATURES),
        with_input=_scale(samples, ALL_FEATURES),
    )


def folds_by_problem(samples: Sequence[Sample]) -> list[int]:
    """Deals the problems into folds, in an order that their names' numbering cannot shape."""
    problems = sorted(
        {(sample.dataset, sample.problem) for sample in samples},
        key=lambda problem: hashlib.sha256(ascii(problem).encode()).digest(),
    )
    fold = {problem: position % FOLDS for position, problem in enumerate(problems)}
    return [fold[sample.dataset, sample.problem] for sample in samples]


def cross_validate(samples: Sequence[Sample], names: list[str], folds: Sequence[int]) -> Quality:
    """Scores each fold by a fit on the others."""
    x, wrong = matrices(samples, names)
    fold = np.array(folds)
    ranks = np.zeros(len(samples))
    chance, constant = np.zeros_like(wrong), np.zeros_like(wrong)
    for held in (fold == k for k in sorted(set(folds))):
        weights, intercepts = fit_weights(x[~held], wrong[~held], names)
        fitted, scores = np.sort(x[~held] @ weights), x[held] @ weights
        places = np.searchsorted(fitted, scores) + np.searchsorted(fitted, scores, "right")
        ranks[held] = 50 * places / len(fitted)
        chance[held] = expit(scores[:, None] + intercepts)
        seen = ~np.isnan(wrong[~held])
        constant[held] = np.nansum(wrong[~held], axis=0) / np.maximum(seen.sum(axis=0), 1)
    levels = np.array([level_of(int(rank)) for rank in ranks])
    quality = Quality({}, {}, {level: {} for level in LEVELS})
    for column, model in enumerate(_models(samples)):
        rows = ~np.isnan(wrong[:, column])
        truth = wrong[rows, column]
        if 0 < truth.sum() < len(truth):
            quality.auc[model] = auc(ranks[rows], truth)
            ours, plain = (np.mean((p[rows, column] - truth) ** 2) for p in (chance, constant))
            quality.brier_skill[model] = float(1 - ours / plain)
        for level in set(levels[rows]):
            quality.error_rates[level][model] = float(truth[levels[rows] == level].mean())
    return quality


def auc(scores: Floats, wrong: Floats) -> float:
    """The chance that a wrong answer's program scores above a right one's."""
    count = wrong.sum()
    above = rankdata(scores)[wrong == 1].sum() - count * (count + 1) / 2
    return float(above / (count * (len(wrong) - count)))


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


def _models(samples: Sequence[Sample]) -> list[str]:
    return sorted({model for sample in samples for model in sample.wrong})


def matrices(samples: Sequence[Sample], names: list[str]) -> tuple[Floats, Floats]:
    """Programs by features, and programs by models with `nan` where a model gave no answer."""
    models = _models(samples)
    sees_input = any(FEATURES[name].part == "input" for name in names)
    measured = [sample.with_input if sees_input else sample.code for sample in samples]
    amounts = [[row.get(name, 0) for name in names] for row in measured]
    wrong = [[sample.wrong.get(model, np.nan) for model in models] for sample in samples]
    return np.log1p(np.array(amounts, dtype=float)), np.array(wrong, dtype=float)


def fit_weights(x: Floats, wrong: Floats, names: list[str]) -> tuple[Floats, Floats]:
    """Weights and intercepts. Signs are fixed, so that one more loop never lowers a score."""
    count = len(names)
    seen, truth = ~np.isnan(wrong), np.nan_to_num(wrong)
    centre = x.mean(axis=0)
    centred = x - centre

    def loss(parameters: Floats) -> tuple[float, Floats]:
        weights, intercepts = parameters[:count], parameters[count:]
        odds = (centred @ weights)[:, None] + intercepts
        residual = (expit(odds) - truth) * seen
        value = ((np.logaddexp(0, odds) - truth * odds) * seen).sum()
        slope = centred.T @ residual.sum(axis=1) + _RIDGE * weights
        return value + _RIDGE / 2 * weights @ weights, np.r_[slope, residual.sum(axis=0)]

    bounds = [(-MAX_WEIGHT, 0) if FEATURES[name].eases else (0, MAX_WEIGHT) for name in names]
    bounds += [(-20, 20)] * wrong.shape[1]
    best = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[:count], best[count:] - centre @ best[:count]


def _scale(samples: Sequence[Sample], names: list[str]) -> Scale:
    x, wrong = matrices(samples, names)
    weights = fit_weights(x, wrong, names)[0].round(4)
    quality = cross_validate(samples, names, folds_by_problem(samples))
    return Scale(
        weights=dict(zip(names, weights.tolist(), strict=True)),
        means=dict(zip(names, x.mean(axis=0).round(4).tolist(), strict=True)),
        percentiles=np.percentile(x @ weights, range(101)).round(4).tolist(),
        error_rates={level: _rounded(quality.error_rates[level]) for level in LEVELS},
        auc=_rounded(quality.auc),
    )


def _rounded(figures: dict[str, float]) -> dict[str, float]:
    return {model: round(figure, 3) for model, figure in figures.items()}
