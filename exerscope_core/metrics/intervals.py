"""95% score intervals for an accuracy and for one method's gain over another, and a test of it.

A bootstrap or a normal approximation gives 0 to 0 when every answer is wrong, or when two methods
always agree. A score interval always has a width, which shrinks as the problems grow in number.
"""

from math import sqrt

_Z_95 = 1.959963984540054
_HALVINGS = 50


def wilson(correct: int, total: int) -> tuple[float, float]:
    """Wilson's interval for a share, from 0 to 1."""
    if not total:
        return 0.0, 1.0
    square = _Z_95**2
    centre = (correct + square / 2) / (total + square)
    half = _Z_95 * sqrt(correct * (total - correct) / total + square / 4) / (total + square)
    return (centre - half if correct else 0.0), (centre + half if correct < total else 1.0)


def paired_gain(wins: int, losses: int, total: int) -> tuple[float, float]:
    """Tango's interval for the difference of two accuracies on the same problems, from -1 to 1.

    Of `total` problems, only the first method solves `wins`, and only the second `losses`.
    """
    if not total:
        return -1.0, 1.0
    return -_greatest_gain(losses, wins, total), _greatest_gain(wins, losses, total)


def mcnemar(wins: int, losses: int) -> float:
    """The exact two-sided p-value, from the problems that just one of two methods solves."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def _greatest_gain(wins: int, losses: int, total: int) -> float:
    """The largest true gain that the score test does not reject, found by halving."""
    kept, rejected = (wins - losses) / total, 1.0
    for _ in range(_HALVINGS):
        gain = (kept + rejected) / 2
        # The chance of a loss that best explains the counts at this gain solves a quadratic.
        linear = (2 * total - wins + losses) * gain - wins - losses
        root = sqrt(max(0.0, linear**2 + 8 * total * losses * gain * (1 - gain)))
        variance = total * ((root - linear) / (2 * total) + gain * (1 - gain))
        if (wins - losses - total * gain) ** 2 <= _Z_95**2 * variance:
            kept = gain
        else:
            rejected = gain
    return kept
