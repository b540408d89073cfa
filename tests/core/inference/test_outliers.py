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
