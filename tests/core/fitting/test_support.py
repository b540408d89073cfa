"""Local likelihoods on too few rows."""

import numpy as np
import oracle
import pytest

from lwr_cli.core import fit


def poisson(x, y, **options):
    return fit(x, y, family="poisson", **options)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("degree", [2, 3])
@pytest.mark.parametrize("width", [{"tau": 0.15}, {"tau": 0.6, "kernel": "tricube"}, {"span": 0.1}])
def test_rates_at_rows_of_zero_weight_stay_near_the_counts(seed, degree, width):
    random = np.random.default_rng(seed)
    x = np.sort(random.uniform(0, 10, 120))
    y = random.poisson(3 + 2 * np.sin(x))
    weights = (random.random(120) < 0.6) * (np.abs(x - 5) > 0.4) * (x < 9.6)
    model = poisson(x, y, degree=degree, weights=weights, **width)
    assert np.nanmax(model.fitted) < 5 * y.max()
    assert np.isfinite(model.fitted[weights > 0]).all()
    assert 1 <= model.df <= np.count_nonzero(weights)


def test_a_parabola_that_runs_away_becomes_a_line():
    x = np.arange(3.0)
    y = np.array([5.0, 0, 3])
    model = poisson(x, y, tau=2, degree=2)
    assert model.fitted == pytest.approx(y)
    assert model.predict([3]) == pytest.approx(oracle.likelihood_fit(x, y, [3], "poisson", tau=2))


def test_a_line_that_runs_away_becomes_the_local_mean():
    x = np.arange(3.0)
    y = np.array([0.0, 0, 5])
    assert poisson(x, y, tau=2).predict([3]) == pytest.approx(
        oracle.fit(x, y, [3], tau=2, degree=0)
    )


@pytest.mark.parametrize("degree", [1, 2])
def test_steady_growth_goes_on_past_the_data_and_across_a_gap(degree):
    x = np.r_[0:10, 20:30]
    model = poisson(x, 100 * 1.5**x, tau=2, degree=degree)
    at = np.array([13, 16, 33, 36])
    assert model.predict(at) == pytest.approx(100 * 1.5**at)


@pytest.mark.parametrize("degree", [1, 2, 3])
@pytest.mark.parametrize("tau", [0.05, 0.1, 0.13, 0.16])
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_a_row_on_its_own_is_its_own_fit(degree, tau, family):
    y = np.random.default_rng(0).integers(0, 4, 40) / (3 if family == "binomial" else 1)
    model = fit(np.arange(40), y, tau, degree=degree, family=family)
    assert model.fitted == pytest.approx(y, abs=1e-7)
    assert model.df == pytest.approx(40)
    assert not model.unconverged


def test_a_row_of_next_to_no_weight_still_sets_the_term_that_only_it_can():
    parabola = np.polyfit([0, 1, 2], np.log([4, 9, 1]), 2)
    model = poisson([0, 1, 2], [4, 9, 1], tau=0.1, degree=2)
    assert model.predict([0.5]) == pytest.approx(np.exp(np.polyval(parabola, [0.5])))


def test_a_zero_of_next_to_no_weight_does_not_empty_its_neighbour():
    assert poisson([0, 1], [0, 2], tau=0.1).predict([0.9, 1, 1.1]) == pytest.approx([2, 2, 2])
