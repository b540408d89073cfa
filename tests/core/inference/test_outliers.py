import numpy as np
import pytest

from lwr_cli.core import InputError, fit

X = np.linspace(0, 10, 400)


def flagged(x, y, threshold=5, **options):
    return np.flatnonzero(np.abs(fit(x, y, **options).outlier_scores()) > threshold).tolist()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("width", [{}, {"tau": 0.3}, {"span": 0.1}])
def test_a_small_spike_in_the_quiet_part_is_the_only_outlier(seed, width):
    y = np.sin(X) + np.random.default_rng(seed).normal(0, 0.04 + 0.01 * X**2)
    y[40] += 0.8
    assert flagged(X, y, **width) == [40]


@pytest.mark.parametrize("size", [3, 1e3, 1e9])
@pytest.mark.parametrize("row", [0, 200, 399])
def test_a_spike_of_any_size_does_not_hide_itself_or_blame_its_neighbours(size, row):
    y = np.sin(X) + np.random.default_rng(0).normal(0, 0.1, len(X))
    y[row] += size
    assert flagged(X, y, tau=0.3) == [row]


@pytest.mark.parametrize("width", [{}, {"span": 0.3}])
def test_one_spike_in_a_flat_series(width):
    assert flagged(np.arange(60), 7.0 + (np.arange(60) == 25), **width) == [25]


def test_a_flat_series_has_none():
    assert flagged(X, np.full(len(X), 7.0)) == []


@pytest.mark.parametrize("noise", [0.1, 0.25, 0.6])
def test_the_steps_of_rounded_values_are_not_outliers(noise):
    y = np.round(0.3 * X + np.random.default_rng(0).normal(0, noise, len(X)))
    y[100] += 9
    assert flagged(X, y) == [100]


def test_scores_of_clean_rows_are_about_standard_normal():
    y = np.sin(X) + np.random.default_rng(0).normal(0, 0.2, len(X))
    assert fit(X, y).outlier_scores().std() == pytest.approx(1, abs=0.1)


def test_counts_are_judged_by_their_own_noise():
    y = np.random.default_rng(0).poisson(1 + 4 * X**2).astype(float)
    y[10] = 30
    assert flagged(X, y, tau=0.5, family="poisson") == [10]


def test_new_rows_are_judged_against_the_training_rows():
    model = fit(X, X + np.random.default_rng(0).normal(0, 0.1, len(X)), tau=1)
    assert model.outlier_scores([5, 5], [5, 6]) == pytest.approx([0, 10], abs=1.5)


def test_a_binary_response_is_refused():
    with pytest.raises(InputError, match="0/1"):
        fit(X, np.arange(len(X)) % 2, 1, family="binomial").outlier_scores()


def near_12(rows, seed=0):
    return 12 + np.random.default_rng(seed).normal(0, 0.12, rows)


@pytest.mark.parametrize(("rows", "last"), [(5, 1), (7, 1), (9, 2), (12, 2)])
@pytest.mark.parametrize("value", [18, 1000])
def test_wild_rows_in_a_short_series(rows, last, value):
    y = near_12(rows)
    assert flagged(np.arange(rows), y) == []
    y[-last:] = value
    assert flagged(np.arange(rows), y) == list(range(rows - last, rows))


def test_too_few_rows_have_no_score():
    assert np.isnan(fit([1, 2, 3, 4], [12, 12.1, 11.9, 1000]).outlier_scores()).all()
    assert np.isnan(fit([1, 2], [12, 12.1]).outlier_scores([3], [1000])).all()


@pytest.mark.parametrize("rows", [25, 80])
def test_a_pause_excuses_no_jump_and_makes_none(rows):
    x = np.arange(rows)
    y = near_12(rows)
    score, baseline = fit(x, y).outliers([rows + 240] * 2, [12.1, 18])
    assert abs(score[0]) < 2 < 10 < score[1]
    assert baseline == pytest.approx([12, 12], abs=0.15)
    assert flagged([*x, rows + 240], [*y, 18]) == [rows]
    assert flagged([*x, rows + 240], [*y, 12.1]) == []


def test_rows_out_of_a_given_bandwidth_have_no_score():
    x = np.append(X, [12, 12.9])
    scores = fit(x, x + near_12(len(x)), tau=1, kernel="tricube").outlier_scores()
    assert np.flatnonzero(~(np.abs(scores) < 5)).tolist() == [400, 401]
    assert np.isnan(scores[400:]).all()


def test_a_sure_slope_is_carried_past_the_data():
    score, baseline = fit(X, X + near_12(len(X))).outliers([300, 300], [312, 400])
    assert abs(score[0]) < 3 < 10 < score[1]
    assert baseline == pytest.approx([312, 312], abs=2)


def test_the_baseline_of_counts_is_a_count():
    y = np.random.default_rng(0).poisson(50, len(X))
    assert fit(X, y, family="poisson").outliers().baseline == pytest.approx(50, abs=2)
