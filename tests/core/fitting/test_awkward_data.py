"""Ties, few rows, gaps and spikes, whose answers can be worked out by hand."""

import numpy as np
import oracle
import pytest
from designs import make
from oracle import assert_close

from lwr_cli.core import fit


def test_a_line_far_from_zero():
    steps = np.arange(50.0)
    assert fit(20_000 + steps, 100 + 2 * steps, tau=2).fitted == pytest.approx(100 + 2 * steps)


@pytest.mark.parametrize("kernel", oracle.KERNELS)
def test_a_radius_of_zero_gives_the_mean_of_the_ties(kernel):
    x, y = np.repeat([1.0, 2, 3], 10), np.arange(30.0) ** 2
    means = y.reshape(3, 10).mean(axis=1)
    assert fit(x, y, span=0.2, kernel=kernel).fitted == pytest.approx(means.repeat(10))


def test_neighbours_that_all_sit_on_the_radius_join():
    x, y = np.repeat([0.0, 2, 10], 4), np.array([1, 2, 3, 6, 7, 8, 9, 12, 0, 0, 0, 0.0])
    assert fit(x, y, span=0.25).predict([1]) == pytest.approx([(3 + 9) / 2])


@pytest.mark.parametrize("width", [{"tau": 1}, {"span": 1}, {"tau": np.inf}])
def test_terms_that_two_distinct_x_cannot_determine_are_dropped(width):
    model = fit([0, 0, 1, 1], [1, 3, 5, 7], degree=3, **width)
    assert model.predict([0, 0.5, 1]) == pytest.approx([2, 4, 6])


@pytest.mark.parametrize("width", [{"tau": 1}, {"span": 0.1}, {"span": 1}, {}, {"span": "auto"}])
@pytest.mark.parametrize("rows", [1, 2, 3])
def test_one_to_three_rows_on_a_line(width, rows):
    x = np.arange(float(rows))
    assert fit(x, 5 + 2 * x, **width).fitted == pytest.approx(5 + 2 * x)


@pytest.mark.parametrize("width", [{"tau": 1}, {"span": 0.5}, {"tau": np.inf}, {}])
def test_a_constant_predictor_gives_the_mean(width):
    model = fit([7] * 4, [1, 2, 3, 10], **width)
    assert model.fitted == pytest.approx([4] * 4)
    assert model.dropped == [0]


def test_a_collinear_predictor_is_dropped_but_still_counts_in_the_distance():
    x, y = make()
    model = fit(np.hstack([x, 2 * x + 1]), y, tau=1)
    assert model.dropped == [1]
    assert_close(model.fitted, oracle.fit(x, y, tau=1 / np.sqrt(5)), y)


@pytest.mark.parametrize("width", [{"span": 0.3}, {"tau": 3}])
def test_one_spike_in_a_flat_series_is_ignored(width):
    y = np.full(40, 5.0)
    y[20] = 100
    assert fit(np.arange(40), y, robust=3, **width).fitted == pytest.approx(np.full(40, 5))


def test_a_run_of_outliers_widens_its_neighbourhood():
    x, random = np.arange(200.0), np.random.default_rng(0)
    y = 0.1 * x + random.normal(0, 0.1, 200)
    y[95:107] += np.tile([30, -30], 6)
    model = fit(x, y, span=0.05, robust=1)
    kept, run = model.robustness > 0, x[95:107]
    nearest_ten = {"span": 10 / kept.sum(), "weights": model.robustness[kept]}
    assert_close(model.predict(run), oracle.fit(x[kept], y[kept], run, **nearest_ten), y)
    assert model.predict(run) == pytest.approx(0.1 * run, abs=0.2)


@pytest.mark.parametrize(("kernel", "reach"), [("gaussian", 8), ("tricube", 1)])
def test_a_query_out_of_reach_has_no_fit(kernel, reach):
    x = np.linspace(0, 1, 101)
    model, at = fit(x, 3 * x, tau=0.1, kernel=kernel), 1 + reach * np.array([0.07, 0.101])
    assert model.predict(at) == pytest.approx([3 * at[0], np.nan], nan_ok=True)
    covering = fit(x, 3 * x, tau=model.covering_tau(at), kernel=kernel)
    assert np.isfinite(covering.predict(at)).all()


def test_a_span_answers_far_outside_the_data():
    x, y = make()
    assert_close(fit(x, y, span=0.3).predict([-9, 20]), oracle.fit(x, y, [-9, 20], span=0.3), y)


def test_rows_of_weight_zero_are_still_neighbours():
    x, y = make()
    weights = np.arange(len(y)) % 3 * 1.0
    expected = oracle.fit(x, y, span=0.2, weights=weights)
    assert_close(fit(x, y, span=0.2, weights=weights).fitted, expected, y)


def test_a_row_without_y_gets_a_fit_and_one_without_x_does_not():
    model = fit([0, 1, 2, np.nan, 4, 5], [0, 2, np.nan, 6, np.inf, 10], tau=2)
    assert model.fitted == pytest.approx([0, 2, 4, np.nan, 8, 10], nan_ok=True)
    assert model.used.tolist() == [True, True, False, False, False, True]
