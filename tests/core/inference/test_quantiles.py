import numpy as np
import pytest
from scipy.stats import norm
from statsmodels.regression.quantile_regression import QuantReg

from benchmarks.quantiles import cases
from lwr_cli.core import InputError, fit

SHARES = [0.1, 0.5, 0.9]


def skew(x):
    return 0.2 + 0.6 * x


def wages(rows, seed=0):
    """Their spread and their skew grow along x."""
    rng = np.random.default_rng(seed)
    x = rng.random(rows)
    return x, (2 + np.sin(5 * x)) * rng.lognormal(0, skew(x))


def share_below(x, heights):
    """Exactly, in each third of an even x."""
    shares = norm.cdf(np.log(heights / (2 + np.sin(5 * x))) / skew(x))
    return shares.reshape(3, -1).mean(axis=1)


@pytest.mark.parametrize("options", [{}, {"tau": 0.05}, {"log": "y"}])
def test_each_has_its_share_in_each_third(options):
    at = np.linspace(0, 1, 90)
    found = fit(*wages(9000), **options).quantiles(at, SHARES)
    for share, heights in zip(SHARES, found.T, strict=True):
        assert share_below(at, heights) == pytest.approx(share, abs=0.02)


def test_at_an_infinite_tau_it_is_linear_quantile_regression():
    x, y = wages(2000)
    design = np.column_stack([np.ones(2000), x])
    for share, found in zip(SHARES, fit(x, y, np.inf).quantiles().T, strict=True):
        peer = QuantReg(y, design).fit(share)
        assert np.abs(np.polyfit(x, found, 1)[::-1] - peer.params).max() < peer.bse.max()


def test_they_never_cross_and_keep_the_order_asked_for():
    model = fit(*wages(40), 0.1)
    found = model.quantiles(np.linspace(-0.1, 1.1, 200), [0.52, 0.02, 0.5])
    assert (np.diff(found[:, [1, 2, 0]]) >= 0).all()


def test_a_weight_counts_as_so_many_rows():
    y = np.arange(1000.0) % 100
    found = fit(np.arange(1000) // 100, y, np.inf, weights=np.where(y < 50, 3, 1)).quantiles([4])
    assert found[0] == pytest.approx([6.2, 32.8, 79.5], abs=1)


def test_two_modes_do_not_throw_a_quantile_off():
    case = [case for case in cases(0) if case.kind == "two modes"][6]
    found = fit(case.x, case.y).quantiles()
    assert case.y.min() < found.min() < found.max() < case.y.max()


def test_a_prediction_band_misses_each_side_as_often():
    at = np.linspace(0, 1, 90)
    band = fit(*wages(3000)).interval(at, "prediction")
    assert share_below(at, band.lower).mean() == pytest.approx(0.025, abs=0.01)
    assert share_below(at, band.upper).mean() == pytest.approx(0.975, abs=0.01)
    assert band.lower.min() > 0


@pytest.mark.parametrize("shares", [[0], [50], [], [np.nan]])
def test_a_share_lies_between_0_and_1(shares):
    with pytest.raises(InputError, match="uantile"):
        fit(*wages(20), 1).quantiles(None, shares)
