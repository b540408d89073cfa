"""Condensed rows and interpolated queries against the definition."""

import gc

import numpy as np
import oracle
import pytest
from designs import DESIGNS, RESPONSES, make
from oracle import assert_close

from lwr_cli.core import fit, lwr
from lwr_cli.core.engine import routes
from lwr_cli.core.engine.tree import Tree

pytestmark = pytest.mark.usefixtures("fast_path")

ONE_PREDICTOR = {
    "gaussian": {"tau": 0.3},
    "cubic": {"tau": 0.6, "degree": 3},
    "tricube": {"tau": 1.5, "kernel": "tricube"},
    "span": {"span": 0.3},
    "span quadratic": {"span": 0.6, "degree": 2},
    "span gaussian": {"span": 0.3, "kernel": "gaussian"},
    "span epanechnikov": {"span": 0.3, "kernel": "epanechnikov"},
}


def checked_rows(x):
    """Rows from all along x, but not the few lone ones, where the oracle lacks the digits."""
    return np.argsort(x[:, 0])[np.linspace(0.02 * len(x), 0.98 * len(x), 25).astype(int)]


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("name", ONE_PREDICTOR)
def test_one_predictor(design, name):
    x, y = make(design, rows=12_000)
    rows, options = checked_rows(x), ONE_PREDICTOR[name]
    assert_close(fit(x, y, **options).fitted[rows], oracle.fit(x, y, x[rows], **options), y)


@pytest.mark.parametrize("design", DESIGNS)
def test_the_ends_of_x(design):
    x, y = make(design, rows=4000)
    rows = np.argsort(x[:, 0])[[0, 1, -2, -1]]
    expected = oracle.precise_fit(x[:, 0], y, x[rows, 0], 0.05)
    assert_close(fit(x, y, tau=0.05).fitted[rows], expected, y)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("degree", [1, 2])
def test_two_predictors(design, degree):
    x, y = make(design, rows=3000, predictors=2)
    rows = [row for row in checked_rows(x) if abs(x[row, 1] - np.median(x[:, 1])) < 6]
    found = fit(x, y, tau=[0.8, 1.1], degree=degree).fitted[rows]
    assert_close(found, oracle.fit(x, y, x[rows], tau=[0.8, 1.1], degree=degree), y)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("width", [{"tau": 0.4}, {"span": 0.4}], ids=["tau", "span"])
def test_likelihoods(design, family, width):
    x, y = make(design, rows=5000, family=family)
    rows = checked_rows(x)[1:-1:3]
    expected = oracle.likelihood_fit(x, y, x[rows], family, **width)
    assert_close(fit(x, y, family=family, **width).fitted[rows], expected, y)


@pytest.mark.parametrize("design", ["uniform", "normal"])
@pytest.mark.parametrize("response", ["steep", "zeros"])
def test_likelihoods_near_their_limits(design, response):
    x, y = make(design, rows=25_000, family=response)
    family = RESPONSES[response].family
    at = np.array([[-0.2], [-0.03], [0.0], [0.06], [1.5]])
    expected = oracle.likelihood_fit(x, y, at, family, tau=0.3)
    assert_close(fit(x, y, 0.3, family=family).predict(at), expected, y)


@pytest.mark.parametrize("design", ["uniform", "normal", "clusters"])
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_likelihoods_on_a_surface(design, family):
    x, y = make(design, rows=4000, predictors=2, family=family)
    rows = checked_rows(x)[1:-1:4]
    expected = oracle.likelihood_fit(x, y, x[rows], family, tau=1.5)
    assert_close(fit(x, y, 1.5, family=family).fitted[rows], expected, y)


def test_a_far_row_does_not_spoil_the_start_that_neighbours_share():
    x, y = make("one far", rows=1500, predictors=2, family="poisson")
    model, rows = fit(x, y, 0.8, family="poisson", degree=2), np.arange(1, 1500, 40)
    expected = oracle.likelihood_fit(x[1:], y[1:], x[rows], "poisson", tau=0.8, degree=2)
    assert_close(model.fitted[rows], expected, y)
    assert not model.unconverged


@pytest.mark.parametrize(("predictors", "degree"), [(3, 2), (6, 1)])
@pytest.mark.parametrize("design", ["normal", "ties"])
def test_many_rows_of_several_predictors(design, predictors, degree):
    x, y = make(design, rows=6000, predictors=predictors)
    at = x[checked_rows(x)]
    expected = oracle.fit(x, y, at, tau=0.9, degree=degree)
    assert_close(fit(x, y, 0.9, degree=degree).predict(at), expected, y)


def test_slopes_at_lone_rows_keep_their_digits_in_single_precision(monkeypatch):
    x, _ = make("normal", rows=6000, predictors=3)
    y = np.random.default_rng(1).normal(size=len(x))
    at = x[np.linalg.norm(x, axis=1) > 2.5]
    slopes = fit(x, y, 0.12).slope(at)
    monkeypatch.setattr(routes, "SINGLE_FROM_ROWS", np.inf)
    assert_close(0.12 * slopes, 0.12 * fit(x, y, 0.12).slope(at), y, within=5e-7)


@pytest.mark.parametrize(
    ("predictors", "width"), [(1, {"tau": 0.3}), (1, {"span": 0.3}), (2, {"tau": 0.9})]
)
def test_slopes_and_standard_errors_with_weights(predictors, width):
    x, y = make("normal", rows=20_000, predictors=predictors)
    rows, weights = checked_rows(x), np.random.default_rng(1).uniform(0.1, 4, len(y))
    model = fit(x, y, weights=weights, **width)
    matrix = oracle.smoother_matrix(x, x[rows], weights=weights, **width)

    slopes = oracle.slopes(x, y, x[rows], weights=weights, **width)
    assert_close(model.slope()[rows].reshape(slopes.shape), slopes, y)
    se = model.sigma * np.sqrt((matrix**2 / weights).sum(axis=1))
    assert model.interval(variance="constant").se[rows] == pytest.approx(se, rel=1e-5)


@pytest.mark.parametrize("design", ["uniform", "clusters", "epoch"])
def test_robust_refits(design):
    x, y = make(design, rows=1500)
    y[::50] += 6
    assert_close(fit(x, y, span=0.5, robust=2).fitted, oracle.fit(x, y, span=0.5, robust=2), y)


@pytest.mark.parametrize("design", ["normal", "heavy tails", "gap"])
@pytest.mark.parametrize("robust", [0, 2])
def test_the_tails_need_a_tree_of_few_rows(design, robust, monkeypatch):
    sizes = []
    plant = Tree.__init__

    def counting(self, rows, *others):
        sizes.append(len(rows))
        plant(self, rows, *others)

    monkeypatch.setattr(Tree, "__init__", counting)
    x, y = make(design, rows=100_000)
    at = np.r_[np.sort(x[:, 0])[[0, 5, -6, -1]], x.min() - 2, x.max() + 2][:, None]
    model = fit(x, y, span=0.15, robust=robust)
    assert_close(model.predict(at), oracle.fit(x, y, at, span=0.15, weights=model.robustness), y)
    assert max(sizes) < len(y) / 2


def test_slabs_of_queries_join_up(monkeypatch):
    monkeypatch.setattr(routes, "SLAB_QUERIES", 700)
    x, y = make("normal", rows=1500)
    assert_close(fit(x, y, span=0.3, robust=2).fitted, oracle.fit(x, y, span=0.3, robust=2), y)


def test_a_refit_frees_the_trees_of_the_last():
    x, y = make(rows=500)

    def trees():
        gc.collect()
        return sum(type(thing) is Tree for thing in gc.get_objects())

    before, model = trees(), fit(x, y, span=0.3, robust=10)
    model.predict(x)
    assert trees() - before <= 2


@pytest.mark.parametrize("width", [{"tau": 0.3}, {"span": 0.3}])
def test_the_work_hardly_grows_with_the_rows(width, monkeypatch):
    pairs, solve = [], lwr.sums

    def counting(frame, *loads):
        pairs[-1] += frame.weights.size
        return solve(frame, *loads)

    monkeypatch.setattr(lwr, "sums", counting)
    for rows in (50_000, 400_000):
        pairs.append(0)
        assert np.isfinite(fit(*make(rows=rows), **width).fitted).all()
    assert 0 < pairs[1] < 3 * pairs[0]


def test_a_span_whose_radius_is_set_by_one_far_row():
    x, y = make("one far", rows=2000)
    rows, options = checked_rows(x), {"span": 1, "kernel": "epanechnikov"}
    line = np.polyfit(x[1:, 0], y[1:], 1)
    assert_close(fit(x, y, **options).fitted[rows], np.polyval(line, x[rows, 0]), y)


def test_automatic_tau_on_tied_clusters():
    x, y = make("clusters", rows=20_000)
    model, rows = fit(x.round(3), y, "auto"), checked_rows(x)
    expected = oracle.fit(x.round(3), y, x[rows].round(3), tau=model.tau)
    assert_close(model.fitted[rows], expected, y)
