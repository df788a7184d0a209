import pytest
from scipy.stats import binomtest, multinomial

from exerscope_core.metrics.intervals import paired_gain, wilson


def tallies(total):
    return [(wins, losses) for wins in range(total + 1) for losses in range(total + 1 - wins)]


@pytest.mark.parametrize(("correct", "total"), [(0, 1), (1, 1), (18, 24), (0, 50), (659, 800)])
def test_wilson_agrees_with_scipy(correct, total):
    assert wilson(correct, total) == pytest.approx(
        binomtest(correct, total).proportion_ci(method="wilson")
    )


@pytest.mark.parametrize("total", [1, 2, 7, 20])
def test_an_interval_always_has_a_width_and_holds_the_estimate(total):
    for wins, losses in tallies(total):
        low, high = paired_gain(wins, losses, total)
        assert -1 <= low <= (wins - losses) / total <= high <= 1
        assert high - low > 0.1
        low, high = wilson(wins, total)
        assert 0 <= low <= wins / total <= high <= 1
        assert high - low > 0.1


def test_with_no_ties_a_gain_is_twice_the_share_of_wins_less_one():
    assert paired_gain(14, 6, 20) == pytest.approx([2 * end - 1 for end in wilson(14, 20)])


@pytest.mark.parametrize(("win", "loss"), [(0.02, 0), (0.1, 0.1), (0.3, 0.05), (0.2, 0.7)])
def test_the_interval_of_a_gain_holds_the_true_gain_about_as_often_as_it_says(win, loss):
    covering = [
        (wins, losses, 30 - wins - losses)
        for wins, losses in tallies(30)
        for low, high in [paired_gain(wins, losses, 30)]
        if low <= win - loss <= high
    ]
    assert multinomial.pmf(covering, 30, [win, loss, 1 - win - loss]).sum() > 0.93
