"""Shares and correlations."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from exerscope_core.metrics.intervals import wilson


@dataclass(frozen=True)
class Share:
    """A count out of a total, which is at least one."""

    count: int
    total: int

    @classmethod
    def of(cls, flags: Iterable[bool]) -> "Share":
        values = list(flags)
        return cls(sum(values), len(values))

    @property
    def percent(self) -> float:
        return 100 * self.count / self.total

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% Wilson interval, in percent."""
        low, high = wilson(self.count, self.total)
        return 100 * low, 100 * high


@dataclass(frozen=True)
class Correlation:
    """`rho` and `p` are `None` with under three points, or where one side never varies."""

    rho: float | None
    p: float | None
    n: int


def spearman(xs: Sequence[float], ys: Sequence[float]) -> Correlation:
    if len(xs) < 3 or len(set(xs)) < 2 or len(set(ys)) < 2:
        return Correlation(None, None, len(xs))
    from scipy.stats import spearmanr

    result = spearmanr(xs, ys)
    rho, p = float(result.statistic), float(result.pvalue)
    if math.isclose(abs(rho), 1) and len(xs) <= 20:
        # The t approximation gives 0 here, though 2 of the n! orders are this extreme.
        p = 2 / math.factorial(len(xs))
    return Correlation(rho, p, len(xs))


def area_under_curve(scores: Sequence[float], wrong: Sequence[bool]) -> float | None:
    """The chance that a wrong answer scores above a right one, if there are both."""
    if len(set(wrong)) < 2:
        return None
    import numpy

    from exerscope_core.risk.fit import auc

    return auc(numpy.array(scores, float), numpy.array(wrong, float))
