import pytest

from exerscope_core.report.statistics import Correlation, area_under_curve, spearman


def test_spearman_is_undefined_without_variation():
    assert spearman([1, 2, 3], [1, 1, 1]) == Correlation(None, None, 3)
    assert spearman([1, 2], [1, 2]) == Correlation(None, None, 2)


def test_three_bins_in_order_are_no_proof():
    found = spearman([1, 2, 3], [90, 50, 10])
    assert (found.rho, found.p) == pytest.approx((-1, 1 / 3))


def test_area_under_curve():
    assert area_under_curve([1, 2, 2, 3], [False, False, True, True]) == 0.875
    assert area_under_curve([1, 2], [True, True]) is None
