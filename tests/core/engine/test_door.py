"""What the engine offers besides tau and span: any bandwidth, many problems, and lasting plans."""

import numpy as np
import oracle
import pytest
from checks import EVERYTHING
from designs import make
from exact import Definition
from oracle import assert_close

from lwr_cli.core import engine, lwr
from lwr_cli.core.bandwidth import Bandwidth
from lwr_cli.core.engine import VALUE, Loads, Points, Problem
from lwr_cli.core.families import FAMILIES
from lwr_cli.core.kernels import KERNELS
from lwr_cli.parallel import computing


@pytest.fixture(autouse=True)
def _quietly():
    with computing():
        yield


def plan(rows, queries, taus, kernel="gaussian", family="gaussian", **others):
    """One tau a query."""
    axes = len(rows.x)
    bandwidth = Bandwidth(np.ones(axes), taus)
    terms = lwr.polynomial(range(axes), 1)
    parts = KERNELS[kernel], FAMILIES[family], terms
    return engine.plan(Problem.of(rows, queries, bandwidth, *parts, **others))


@pytest.mark.parametrize("rows", [300, 60_000])
@pytest.mark.parametrize("design", ["uniform", "normal", "clusters", "ties"])
def test_a_tau_that_varies_with_x(rows, design):
    x, y = make(design, rows)
    taus = 0.1 * np.exp(np.sin(x[:, 0]) + x[:, 0] / 2)
    points = Points(x.T)
    found = plan(points, points, taus).solve(Loads.of(points, y, y.std()), EVERYTHING)
    for row in range(8):
        true = Definition(x, y, tau=taus[row]).at(x[row])
        assert_close(found.value[row], true.value, y)
        assert_close(found.slopes[:, row] * taus[row], true.slopes * taus[row], y)
        assert found.influence[row] == pytest.approx(true.influence, rel=1e-6)
        assert found.variance[row] == pytest.approx(true.variance, rel=1e-6)


def test_a_ladder_of_taus_in_one_solve():
    x, y = make()
    ladder = np.geomspace(0.05, 20, 12)
    rows = Points(x.T)
    queries = Points(np.tile(x.T, len(ladder)))
    found = plan(rows, queries, ladder.repeat(len(y))).solve(Loads.of(rows, y, y.std()), VALUE)
    for tau, values in zip(ladder, found.value.reshape(len(ladder), -1), strict=True):
        assert_close(values[:10], oracle.fit(x, y, x[:10], tau=tau), y)


@pytest.mark.parametrize("kernel", ["gaussian", "tricube"])
@pytest.mark.parametrize(("predictors", "design"), [(1, "uniform"), (1, "ties"), (2, "normal")])
def test_groups_are_solved_apart_in_one_batch(kernel, predictors, design):
    random = np.random.default_rng(0)
    groups = random.permutation(np.repeat(np.arange(8) * 3, [1, 2, 7, 40, 100, 100, 333, 900]))
    x, y = make(design, len(groups), predictors)
    y += groups
    taus = 0.3 + groups / 10
    points = Points(x.T, groups)
    found = plan(points, points, taus, kernel).solve(Loads.of(points, y, y.std()), EVERYTHING)
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        definition = Definition(x[members], y[members], tau=taus[members[0]], kernel=kernel)
        for row in members[:4]:
            true = definition.at(x[row])
            assert_close(found.value[row], true.value, y)
            assert found.influence[row] == pytest.approx(true.influence, rel=1e-6)


def test_a_query_whose_group_has_no_rows_has_no_fit():
    rows = Points(np.array([[0.0, 1, 0, 1]]), np.array([0, 0, 2, 2]))
    queries = Points(np.full((1, 4), 0.5), np.arange(4))
    found = plan(rows, queries, np.ones(4)).solve(Loads.of(rows, np.arange(4.0), 1), VALUE)
    assert found.value == pytest.approx([0.5, np.nan, 2.5, np.nan], nan_ok=True)


def test_a_thousand_groups_take_few_solves(monkeypatch):
    solves = []
    solve = lwr.sums
    monkeypatch.setattr(lwr, "sums", lambda *given: solves.append(1) or solve(*given))
    x, y = make(rows=50_000)
    points = Points(x.T, np.arange(len(y)) % 1000)
    found = plan(points, points, np.ones(len(y))).solve(Loads.of(points, y, y.std()), VALUE)
    assert_close(found.value[7::1000], oracle.fit(x[7::1000], y[7::1000], tau=1), y)
    assert len(solves) < 50


@pytest.mark.parametrize("rows", [200, 30_000])
@pytest.mark.parametrize("kernel", ["gaussian", "tricube"])
def test_solving_does_not_change_a_plan(rows, kernel):
    x, y = make("normal", rows)
    points = Points(x.T)
    loads = Loads.of(points, y, y.std())
    kept = plan(points, points, np.full(rows, 0.4), kernel, is_repeated=True)
    first = kept.solve(loads, VALUE).value
    kept.solve(Loads.of(points, -y, 1, weights=1.0 * (y > 0), with_noise=True), EVERYTHING)
    fresh = plan(points, points, np.full(rows, 0.4), kernel).solve(loads, VALUE).value
    np.testing.assert_array_equal(kept.solve(loads, VALUE).value, first)
    np.testing.assert_array_equal(fresh, first)
