import numpy as np
import oracle
import pytest
from designs import make, serial

from lwr_cli import synthetic
from lwr_cli.core import fit, sweep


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
    ("criterion", "score"),
    [("score", "score"), ("aicc", "aicc"), ("loo", "loo_mse"), (None, "valid_mse")],
)
def test_the_criterion_picks_the_best(criterion, score):
    spans = [0.04, 0.07, 0.1, 0.15, 0.25, 0.9]
    found = sweep(*make(), spans=spans, valid=make(rows=9, seed=5), criterion=criterion)
    assert found.best is min(found, key=lambda row: getattr(row, score))
    assert [row.span for row in found] == spans


def test_a_row_with_no_fit_is_scored_against_the_mean():
    x, y = make()
    assert sweep(x, y, [0.1], valid=([50], [3]))[0].valid_mse == pytest.approx((3 - y.mean()) ** 2)


def test_the_score_of_plain_noise_follows_its_definition():
    x, y = make(rows=80, predictors=2)
    for row in sweep(x, y, [0.8, 2, np.inf]):
        cost = 2.4 * (row.df + 1) / np.sqrt(80 * (80 - row.df - 1))
        assert row.score == pytest.approx(np.log(row.mse) + 1 + cost)


@pytest.mark.parametrize("design", ["uniform", "normal", "gap", "ties", "epoch"])
@pytest.mark.parametrize("rows", [120, 2000])
def test_auto_is_as_good_as_a_dense_sweep(design, rows):
    x, y = make(design, rows)
    found = sweep(x, y, [fit(x, y, "auto").tau, *np.geomspace(0.05, 1, 20)])
    assert found[0].score < found.best.score + 3 / rows


def test_auto_span_is_as_good_as_a_dense_sweep():
    x, y = make(rows=120)
    found = sweep(x, y, spans=[fit(x, y, span="auto").span, *np.geomspace(0.08, 1, 12)])
    assert found[0].score < found.best.score + 0.01


def test_auto_follows_the_units_of_each_predictor():
    x, y = make(predictors=2)
    scaled = np.divide(fit(x * [1e-6, 1e6], y, "auto").tau, [1e-6, 1e6])
    assert scaled == pytest.approx(fit(x, y, "auto").tau, rel=0.02)


AUTOMATIC = [{}, {"tau": "auto"}, {"span": "auto"}]


@pytest.mark.parametrize("width", AUTOMATIC)
def test_a_short_cycle_is_found(width):
    x = np.linspace(0, 1, 3000)
    truth = np.sin(400 * x)
    model = fit(x, truth + np.random.default_rng(0).normal(0, 0.3, len(x)), **width)
    assert np.std(model.fitted - truth) < 0.15


@pytest.mark.parametrize("width", AUTOMATIC)
@pytest.mark.parametrize(("rows", "predictors"), [(80, 1), (1500, 1), (200, 2)])
def test_copies_of_rows_are_not_signal(width, rows, predictors):
    x, y = make(rows=rows, predictors=predictors)
    truth = np.sin(2 * x[:, 0]) + np.cos(x[:, 1:]).sum(axis=1)
    copied = fit(x.repeat(3, axis=0), y.repeat(3), **width).predict(x)
    assert np.std(copied - truth) < 1.15 * np.std(fit(x, y, **width).fitted - truth)


@pytest.mark.parametrize("width", AUTOMATIC)
def test_serial_noise_is_not_signal(width):
    assert 4 < fit(*serial(1000), **width).df < 16


def test_a_sweep_does_not_chase_serial_noise_unless_asked_for_aicc():
    taus = [0.01, 0.3, 3]
    assert sweep(*serial(1000), taus).best.tau == 0.3
    assert sweep(*serial(1000), taus, criterion="aicc").best.tau == 0.01


@pytest.mark.parametrize("seed", range(4))
def test_waves_under_fresh_noise_are_not_serial_noise(seed):
    random = np.random.default_rng(seed)
    x = random.random(1000)
    truth = np.sqrt(x - x**2) * np.sin(6.6 / (x + 0.15))
    fitted = fit(x, truth + random.normal(0, 0.07 + 0.5 * x)).fitted
    assert np.std(fitted - truth) < 0.4 * np.std(truth)


@pytest.mark.parametrize("noise", [0.3, 0.02])
def test_fast_waves_on_few_levels_are_signal(noise):
    random = np.random.default_rng(0)
    x = random.integers(0, 25, 2000)
    truth = np.sin(x * np.pi / 3)
    fitted = fit(x, truth + random.normal(0, noise, len(x))).fitted
    assert np.std(fitted - truth) < noise * np.sqrt(2 * 25 / 2000)  # level means would give half


def test_a_noisy_stretch_is_not_signal():
    x = np.linspace(0, 1, 600)
    noise = np.random.default_rng(0).normal(size=len(x)) * np.where(x > 0.85, 3, 0.05)
    assert fit(x, np.sin(3 * x) + noise).df < 10


@pytest.mark.parametrize("tau", ["auto", "adaptive"])
def test_outliers_do_not_drive_a_robust_choice(tau):
    x, y = make(rows=400)
    spoiled = y + 40 * (np.arange(400) % 25 == 0)
    assert fit(x, spoiled, tau, robust=3).tau == pytest.approx(fit(x, y, tau).tau, rel=0.3)


def test_a_corner_is_not_an_outlier():
    x, y = synthetic.generate().values()
    assert np.std(fit(x, y, robust=3).residuals) < 0.02
