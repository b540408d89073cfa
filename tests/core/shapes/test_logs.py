import numpy as np
import oracle
import pytest

from lwr_cli.core import InputError, fit


@pytest.fixture
def doses():
    rng = np.random.default_rng(0)
    x = rng.lognormal(0, 1.5, 80)
    return x, 3 * x**0.7 * rng.lognormal(0, 0.3, 80)


@pytest.mark.parametrize("log", [["x"], ["y"], ["x", "y"]])
def test_the_fit_is_that_of_the_logs_in_the_original_units(doses, log):
    x, y = doses
    weights = np.linspace(1, 3, 80)
    across = np.log(x) if "x" in log else x
    up = np.log(y) if "y" in log else y
    expected = oracle.fit(across, up, tau=9, weights=weights)
    found = fit(x, y, 9, log=log, weights=weights).fitted
    assert found == pytest.approx(np.exp(expected) if "y" in log else expected)


def test_the_default_and_its_band_are_those_of_the_logs(doses):
    x, y = doses
    at = np.array([0.1, 1, 10])
    found = fit(x, y, log=["x", "y"]).interval(at, "prediction")
    expected = fit(np.log(x), np.log(y)).interval(np.log(at), "prediction")
    assert found.lower == pytest.approx(np.exp(expected.lower))
    assert found.upper == pytest.approx(np.exp(expected.upper))


def test_the_slope_is_in_the_original_units(doses):
    x, _ = doses
    assert fit(x, 3 * x**0.7, 1, log=["x", "y"]).slope() == pytest.approx(2.1 * x**-0.3)


def test_the_band_of_a_slope_holds_the_error_of_the_fit_too(doses):
    x, _ = doses
    rng = np.random.default_rng(1)
    models = [
        fit(x, 3 * x**0.7 * rng.lognormal(0, 0.3, 80), np.inf, log=["x", "y"]) for _ in range(100)
    ]
    scatter = np.std([model.slope([1.0]) for model in models])
    se = np.mean([model.slope_interval([1.0], variance="constant").se for model in models])
    assert se == pytest.approx(scatter, rel=0.2)


def test_zero_has_no_log(doses):
    x, y = doses
    with pytest.raises(InputError, match="no log"):
        fit(x, np.append(y[1:], 0), log="y")
    with pytest.raises(InputError, match="no log"):
        fit(x, y, 1, log="x").predict([-1])
