import numpy as np
import oracle
import pytest
from designs import make

from lwr_cli import synthetic
from lwr_cli.core import fit, sweep
from lwr_cli.core.selection import shortcuts


def test_scores_follow_their_definitions():
    (x, y), (new_x, new_y) = make(rows=80), make(rows=30, seed=1)
    for row in sweep(x, y, [0.2, 1, np.inf], valid=(new_x, new_y)):
        matrix = oracle.smoother_matrix(x, tau=row.tau)
        others = (np.arange(80) != at for at in range(80))
        left_out = np.hstack(
            [oracle.fit(x[kept], y[kept], x[~kept], tau=row.tau) for kept in others]
        )
        assert row.df == pytest.approx(np.trace(matrix))
        assert row.mse == pytest.approx(np.mean((y - matrix @ y) ** 2))
        assert row.loo_mse == pytest.approx(np.mean((y - left_out) ** 2))
        assert row.aicc == pytest.approx(oracle.aicc(x, y, tau=row.tau))
        predicted = oracle.fit(x, y, new_x, tau=row.tau)
        assert row.valid_mse == pytest.approx(np.mean((new_y - predicted) ** 2))


def test_a_row_that_fixes_its_own_fit_is_still_left_out():
    x, y = synthetic.generate().values()
    others = (np.arange(len(y)) != at for at in range(len(y)))
    left_out = np.hstack([oracle.fit(x[kept], y[kept], x[~kept], tau=0.01) for kept in others])
    assert sweep(x, y, [0.01])[0].loo_mse == pytest.approx(np.mean((y - left_out) ** 2), rel=1e-4)


@pytest.mark.parametrize(
    ("criterion", "score"), [("aicc", "aicc"), ("loo", "loo_mse"), (None, "valid_mse")]
)
def test_the_criterion_picks_the_best(criterion, score):
    spans = [0.04, 0.07, 0.1, 0.15, 0.25, 0.9]
    found = sweep(*make(), spans=spans, valid=make(rows=9, seed=5), criterion=criterion)
    assert found.best is min(found, key=lambda row: getattr(row, score))
    assert [row.span for row in found] == spans


def test_a_row_with_no_fit_is_scored_against_the_mean():
    x, y = make()
    assert sweep(x, y, [0.1], valid=([50], [3]))[0].valid_mse == pytest.approx((3 - y.mean()) ** 2)


@pytest.mark.parametrize("design", ["uniform", "normal", "gap", "ties", "epoch"])
def test_auto_is_as_good_as_a_dense_search(design):
    x, y = make(design, rows=120)
    least = min(oracle.aicc(x, y, tau=tau) for tau in np.geomspace(0.1, 1, 12))
    assert oracle.aicc(x, y, tau=fit(x, y).tau) < least + 1e-3


def test_auto_span_is_as_good_as_a_dense_search():
    x, y = make(rows=120)
    least = min(oracle.aicc(x, y, span=span) for span in np.geomspace(0.08, 1, 12))
    assert oracle.aicc(x, y, span=fit(x, y, span="auto").span) < least + 0.01


def test_auto_follows_the_units_of_each_predictor():
    x, y = make(predictors=2)
    scaled = np.divide(fit(x * [1e-6, 1e6], y).tau, [1e-6, 1e6])
    assert scaled == pytest.approx(fit(x, y).tau, rel=0.02)


def test_auto_finds_a_short_cycle():
    x = np.linspace(0, 1, 3000)
    truth = np.sin(400 * x)
    model = fit(x, truth + np.random.default_rng(0).normal(0, 0.3, len(x)))
    assert np.std(model.fitted - truth) < 0.15


def test_outliers_do_not_drive_a_robust_auto():
    x, y = make(rows=400)
    spoiled = y + 40 * (np.arange(400) % 25 == 0)
    assert fit(x, spoiled, robust=3).tau == pytest.approx(fit(x, y).tau, rel=0.3)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_condensed_scores_choose_the_same_tau(family, monkeypatch):
    x, y = make(rows=8000, family=family)
    expected = fit(x, y, family=family).tau
    monkeypatch.setattr(shortcuts, "POOLED_FROM_ROWS", 0)
    assert fit(x, y, family=family).tau == pytest.approx(expected, rel=1e-3)
