"""Ratings, ages and hours: x in whole numbers."""

import numpy as np
import oracle
import pytest
from designs import make
from oracle import assert_close

from lwr_cli.arrays import MANY_ROWS
from lwr_cli.core import fit, sweep
from lwr_cli.core.engine import Points


def levels(count, rows, seed=0):
    random = np.random.default_rng(seed)
    x = random.integers(0, count, rows).astype(float)
    return x, np.sin(x) + random.normal(0, 0.5, rows)


def level_means(x, y):
    return (np.bincount(x.astype(int), y) / np.bincount(x.astype(int)))[x.astype(int)]


@pytest.mark.parametrize("widths", [[1e-9, 1e-9], [1e-9, 1], [1, 1e-9], [1e-100, 1e100]])
@pytest.mark.parametrize("constant", [0, 1])
@pytest.mark.parametrize("many_rows", [0, MANY_ROWS])
def test_every_point_of_a_grid_is_in_its_cell(widths, constant, many_rows, monkeypatch):
    monkeypatch.setattr("lwr_cli.core.engine.grid.MANY_ROWS", many_rows)
    x = np.array(levels(10, 500))
    x[constant] = 0
    grid = Points(x).grid(np.array(widths, dtype=float))
    chunks = grid.over_chunks(lambda chunk: chunk, length=70)
    cells = np.hstack([chunk.look_up(np.arange(len(grid.counts))) for chunk in chunks])
    local = np.hstack([chunk.local for chunk in chunks])
    placed = grid.centres[:, cells] + local * grid.widths[:, None]
    assert grid.counts.tolist() == np.bincount(cells, minlength=len(grid.counts)).tolist()
    assert (np.abs(placed - x) <= 1e-12 * np.maximum(grid.widths[:, None], 9)).all()


@pytest.mark.parametrize("count", [2, 5, 10, 24])
@pytest.mark.parametrize("rows", [700, 25_000])
def test_a_span_inside_one_level_gives_its_mean(count, rows):
    x, y = levels(count, rows)
    model = fit(x, y, span=0.4 / count)
    assert_close(model.fitted, level_means(x, y), y)
    assert model.df == pytest.approx(count)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("width", [{"span": "auto"}, {"tau": "auto"}, {"tau": 1}, {"span": 0.3}])
def test_bands_and_outlier_scores_on_levels(seed, width):
    count = [3, 5, 7, 10, 24, 60][seed % 6]
    x, y = levels(count, 450 + 150 * seed, seed)
    model = fit(x, y, **width)
    se = model.interval().se
    assert 1 <= model.df <= count + 1e-6
    assert 0.25 / np.sqrt(len(y)) < se.min() <= se.max() < 1
    assert np.abs(model.outlier_scores()).max() < 5


@pytest.mark.parametrize("tau", [0.03, 0.0625, 0.09375, 0.11, 0.125])
def test_levels_that_share_no_weight_spend_one_parameter_each(tau):
    x, y = levels(7, 672)
    model = fit(x, y, tau=tau)
    sigma = np.sqrt(np.sum((y - level_means(x, y)) ** 2) / (len(y) - 7))
    se = sigma / np.sqrt(np.bincount(x.astype(int)))[x.astype(int)]
    assert model.df == pytest.approx(7)
    assert sweep(x, y, [tau])[0].df == pytest.approx(7)
    assert model.interval(variance="constant").se == pytest.approx(se)


@pytest.mark.parametrize("seed", range(6))
def test_rounding_is_not_taken_for_correlation_between_levels(seed):
    x, y = levels(7, 672, seed)
    model = fit(x, y, span=0.02)
    se = model.interval().se
    assert fit(x, 3 * y + 7, span=0.02).interval().se == pytest.approx(3 * se)
    assert se.mean() == pytest.approx(model.interval(variance="constant").se.mean(), rel=0.05)


@pytest.mark.parametrize("constant", [0, 1])
@pytest.mark.parametrize("tau", [0.02, 0.4])
def test_a_slice_of_queries_with_one_constant_predictor(constant, tau):
    x, y = make(rows=30_000, predictors=2)
    queries = np.full((2000, 2), 0.5)
    queries[:, 1 - constant] = np.linspace(-2.5, 2.5, 2000) ** 3 / 6.25
    expected = oracle.fit(x, y, queries[::200], tau=tau)
    assert_close(fit(x, y, tau=tau).predict(queries)[::200], expected, y)
