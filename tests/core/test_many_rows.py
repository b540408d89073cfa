"""The routes that save memory on many rows give the answers of the plain ones."""

import sys

import numpy as np
import oracle
import pytest
from checks import PROMISE, errors
from designs import DESIGNS, make
from oracle import assert_close

from lwr_cli.core import fit
from lwr_cli.core.engine import Points, routes
from lwr_cli.core.engine.tree import Tree
from lwr_cli.core.fitting.serial import Levels
from lwr_cli.core.inference import noise
from lwr_cli.core.selection import scores

ROWS = 140_000  # more than one chunk


@pytest.fixture
def as_if_many(monkeypatch):
    """Once it is called, any number of rows counts as many."""

    def switch():
        for name, module in list(sys.modules.items()):
            if name.startswith("lwr_cli.core") and hasattr(module, "MANY_ROWS"):
                monkeypatch.setattr(module, "MANY_ROWS", 0)
        monkeypatch.setattr(scores, "REFITTED_ROWS", 0)
        monkeypatch.setattr(scores, "LINE_ROWS", ROWS // 4)

    return switch


@pytest.mark.parametrize(
    ("design", "tau"), [*((design, 0.1) for design in DESIGNS), ("normal", None), ("ties", None)]
)
def test_fits_and_bands_are_those_of_the_plain_routes(design, tau, as_if_many):
    x, y = make(design, ROWS)
    y[::9001] = np.nan
    plain = fit(x, y, tau)
    fitted, se, df, taus = plain.fitted, plain.interval().se, plain.df, plain.tau_range
    as_if_many()
    lean = fit(x, y, tau)
    np.testing.assert_allclose(lean.fitted, fitted, rtol=0, atol=PROMISE * np.nanstd(y))
    np.testing.assert_allclose(lean.interval().se, se, rtol=0.01)
    np.testing.assert_allclose(lean.interval(x[:50]).se, se[:50], rtol=0.01)
    assert (lean.df, *lean.tau_range) == pytest.approx((df, *taus))


@pytest.mark.parametrize(("tau", "is_pooled"), [(0.1, True), (0.001, False)])
def test_noise_is_pooled_only_under_a_window_far_wider_than_the_cells(
    tau, is_pooled, as_if_many, monkeypatch
):
    found, pooled = [], noise._pooled
    monkeypatch.setattr(noise, "_pooled", lambda curve: found.append(pooled(curve)) or found[-1])
    as_if_many()
    fit(*make(rows=ROWS), tau).interval()
    assert [curve is not None for curve in found] == [is_pooled]


@pytest.mark.parametrize("design", ["normal", "heavy tails", "gap"])
def test_noise_under_a_span_is_much_the_same_on_pooled_rows(design, monkeypatch):
    x, y = make(design, 20_000)
    y *= np.exp(np.tanh(x[:, 0]))
    pooled = fit(x, y, span=0.1)
    se, scores = pooled.interval().se, pooled.outlier_scores()
    monkeypatch.setattr(noise, "MANY_IN_SPANS", np.inf)
    plain = fit(x, y, span=0.1)
    np.testing.assert_allclose(se, plain.interval().se, rtol=0.01)
    np.testing.assert_allclose(scores, plain.outlier_scores(), rtol=0.01, atol=0.01)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_wide_kernels_in_the_tails_need_no_tree_of_the_rows(family, as_if_many, monkeypatch):
    sizes, plant = [], Tree.__init__

    def counting(self, rows, *others):
        sizes.append(len(rows))
        plant(self, rows, *others)

    monkeypatch.setattr(Tree, "__init__", counting)
    as_if_many()
    x, y = make("normal", ROWS, family=family)
    at = np.array([[-5.0], [-4.6], [4.6], [5.0]])
    if family == "gaussian":
        expected = oracle.fit(x, y, at, tau=0.4)
    else:
        expected = oracle.likelihood_fit(x, y, at, family, tau=0.4)
    assert_close(fit(x, y, 0.4, family=family).predict(at), expected, y)
    assert max(sizes) < ROWS / 10


@pytest.mark.usefixtures("fast_path")
@pytest.mark.parametrize("design", ["normal", "clusters", "gap", "ties", "epoch"])
@pytest.mark.parametrize("degree", [1, 2])
def test_fine_bins_keep_the_promise_to_the_edge_of_reach(design, degree, as_if_many, monkeypatch):
    monkeypatch.setattr(routes, "_suits_bins", lambda problem: True)
    as_if_many()
    x, y = make(design, 3000)
    queries = x.max() + 0.5 * np.array([1, 4, 7, 7.999, 8.001, 12])
    found = errors(x, y, queries, range(len(queries)), tau=0.5, degree=degree)
    assert max(found.values()) <= PROMISE


@pytest.mark.parametrize(("tau", "loses"), [(0.001, True), (1.0, False)])
def test_a_line_through_some_rows_judges_as_one_through_all(tau, loses, as_if_many):
    x, _ = make(rows=ROWS)
    y = x[:, 0] + np.random.default_rng(1).normal(size=ROWS)
    plain = fit(x, y, tau)
    assert plain.loses_to_a_line == loses
    as_if_many()
    lean = fit(x, y, tau)
    assert lean.loses_to_a_line == loses
    assert lean.loo_rmse == pytest.approx(plain.loo_rmse)


def test_levels_are_summed_with_no_sort(as_if_many):
    x, y = make("ties", ROWS)
    y[x[:, 0] == 1] = np.nan
    levels = [y[x[:, 0] == level] for level in np.unique(x) if level != 1]
    as_if_many()
    found = Levels.of(Points(x.T), y)
    assert found.counts.tolist() == [len(level) for level in levels]
    assert found.sums == pytest.approx([level.sum() for level in levels])
    assert found.squares == pytest.approx(np.nansum(y**2))
