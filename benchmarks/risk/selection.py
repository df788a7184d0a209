"""Chooses a fit's settings from its training data alone, by cross-validation inside that data."""

from itertools import product
from statistics import fmean

import numpy as np

from benchmarks.risk.sources import REAL_WORLD
from exerscope_core.risk.fit import Settings, Verdicts, auc

SOURCES = (REAL_WORLD, "ExeRScope", "ZeroEval", "RE2Bench, benchmarks")
_SHARES = [(0.5, 0.3, 0.15, 0.05), (0.7, 0.22, 0.06, 0.02)]
"""Each source's part of the weight. Real code, which is what users have, gets half or more."""
_SHARES_WITH_INPUT = [(0.5, 0.3, 0.15, 0.05), (0.3, 0.5, 0.15, 0.05)]
"""Only the short programs can be evaluated, so only they say what an evaluation is worth."""
_AVERAGED = 4
"""So few problems cannot single out the best candidate, so the best few are averaged."""
_KEPT = {"code": 0.643, "with_input": 0.715, "with_answer": 0.715}
"""The AUC on ExeRScope's results below which a candidate is marked down."""


def candidates(score):
    shares = _SHARES_WITH_INPUT if score == "with_input" else _SHARES
    return [
        Settings(dict(zip(SOURCES, parts, strict=True)), *rest, least_complexity=0.03)
        for parts, *rest in product(shares, (20, 80), (False, True), (False, True))
    ]


class Selecting(Verdicts):
    """Every fit, and so every held-out figure, includes the choice of its settings."""

    def __init__(self, samples, score, folds):
        super().__init__(samples, score)
        self._kept, self._fold = _KEPT[score], np.array(folds)[self.sample]
        self._candidates = candidates(score)
        self._models = {
            source: [
                np.flatnonzero((self.source == source) & (self.model == model))
                for model in set(self.model[self.source == source])
            ]
            for source in SOURCES
        }
        self.chosen = []

    def mean_auc(self, ranks, source, among):
        rows = (own[among[own]] for own in self._models[source])
        return fmean(auc(ranks[own], self.wrong[own]) for own in rows)

    def fit(self, used, settings=None):
        if settings:
            return super().fit(used, settings)
        self.chosen = sorted(self._candidates, key=lambda each: self._merit(used, each))[
            -_AVERAGED:
        ]
        return np.mean([self.fit(used, each) for each in self.chosen], axis=0).round(4)

    def _merit(self, used, settings):
        ranks = np.zeros(len(used))
        for fold in set(self._fold[used]):
            held = used & (self._fold == fold)
            ranks[held] = self.ranks(used & ~held, settings)[held]
        real, short = (self.mean_auc(ranks, source, used) for source in SOURCES[:2])
        return real - 3 * max(0, self._kept - short)
