"""The ways in which a search saves time."""

import numpy as np
import oracle
import pytest
from designs import make

from lwr_cli.api.columns import read_sample
from lwr_cli.core import fit
from lwr_cli.core.engine import Points, dense
from lwr_cli.core.fitting import widening
from lwr_cli.core.fitting.curve import LEVERAGE, Curve
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.selection import pilot, thinning
from lwr_cli.parallel import computing
from lwr_cli.settings import Settings


def data_of(x, y, settings):
    return Data.of(read_sample(x, y, None)[0], settings)[0]


def error(model, x):
    return np.sqrt(np.mean((model.predict(x) - np.sin(2 * x[:, 0]) - np.cos(x[:, 1:]).sum(1)) ** 2))


@pytest.mark.parametrize("predictors", [1, 2, 3])
@pytest.mark.parametrize("design", ["uniform", "gap", "ties"])
def test_a_trial_has_three_digits(design, predictors):
    x, y = make(design, rows=200, predictors=predictors)
    settings = Settings.of(0.9, None, degree=2)
    with computing():
        curve = Curve(data_of(x, y, settings), settings, is_rough=True)
        found = curve.estimate(Points(x.T), LEVERAGE)
    matrix = oracle.smoother_matrix(x, tau=0.9, degree=2)
    oracle.assert_close(found.value, matrix @ y, y, within=1e-3)
    assert found.influence == pytest.approx(matrix.diagonal(), rel=1e-3)


@pytest.mark.parametrize("design", ["uniform", "clusters", "heavy tails"])
def test_few_rows_get_the_same_curve_with_a_tree_and_without(design, monkeypatch):
    x, y = make(design, rows=80)
    fitted = fit(x, y).fitted
    monkeypatch.setattr(dense, "MOST_PAIRS", 0)
    oracle.assert_close(fit(x, y).fitted, fitted, y, within=1e-3)


def test_a_rough_pilot_rejects_the_spikes_and_little_else():
    x, y = make(rows=pilot.ROUGH_FROM + 1)
    y[::100] += 20
    settings = Settings.of(None, None, robust=1)
    with computing():
        kept = pilot.without_outliers(data_of(x, y, settings), settings).y
    assert kept.max() < 10
    assert len(kept) > 0.989 * len(y)


@pytest.mark.parametrize("width", [{}, {"span": "auto"}])
def test_a_choice_on_a_sample_suits_all_the_rows_in_any_order(width, monkeypatch):
    x, y = make(rows=2000, predictors=3)
    new, _ = make(rows=300, predictors=3, seed=1)
    whole = fit(x, y, **width)
    monkeypatch.setattr(thinning, "POINTS_A_PREDICTOR", 200)
    thinned = fit(x, y, **width)
    assert thinned.settings != whole.settings
    assert error(thinned, new) < 1.3 * error(whole, new)
    assert fit(x[::-1], y[::-1], **width).settings == thinned.settings


def test_a_surface_in_three_predictors_is_not_flattened():
    x, y = make(rows=1500, predictors=3)
    assert error(fit(x, y), make(rows=500, predictors=3, seed=1)[0]) < 0.16


def test_skipping_the_steps_to_a_far_row_changes_no_tau(monkeypatch):
    x, y = make("one far", rows=200, predictors=2)
    taus = fit(x, y).tau_at()
    monkeypatch.setattr(widening, "LONELY_STEPS", -1)
    np.testing.assert_allclose(fit(x, y).tau_at(), taus)


@pytest.mark.parametrize(("speed", "width"), [(5, {}), (5, {"span": "auto", "degree": 2}), (8, {})])
def test_a_surface_keeps_detail_that_is_finer_than_the_first_pool(speed, width):
    random = np.random.default_rng(0)
    x = random.uniform(-3, 3, (3000, 2))
    truth = np.sin(speed * x[:, 0]) * np.cos(speed * x[:, 1])
    model = fit(x, truth + random.normal(0, 0.1, len(x)), **width)
    assert np.std(model.fitted - truth) < np.std(truth) / 3


def test_classes_that_a_plane_parts_get_that_plane():
    x = np.random.default_rng(0).uniform(-1, 1, (100, 3))
    y = x.sum(axis=1) > 0
    model = fit(x, y)
    assert min(model.tau) > 20
    assert list(model.fitted > 0.5) == list(y)
