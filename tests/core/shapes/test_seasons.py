import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.seasonal import STL

from lwr_cli.core import InputError, fit


def wave(x, length):
    return np.sin(2 * np.pi * x / length) + 0.5 * np.cos(4 * np.pi * x / length)


def noise(rows):
    return np.random.default_rng(0).normal(0, 0.3, rows)


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.mark.parametrize("is_robust", [False, True])
def test_a_swelling_cycle_is_nearer_the_truth_than_by_stl(is_robust):
    x = np.arange(360.0)
    trend = 3 * np.sin(x / 80)
    season = wave(x, 12) * (1 + x / 360)
    y = trend + season + noise(360) + 9 * is_robust * (x % 41 == 7)
    model = fit(x, y, season=12, robust=3 * is_robust)
    peer = STL(y, 12, robust=is_robust).fit()
    assert rms(model.trend() - trend) < rms(peer.trend - trend)
    assert rms(model.season() - season) < rms(peer.seasonal - season)


def test_two_cycles_are_found_on_uneven_rows_in_a_gap_and_ahead():
    x = np.random.default_rng(1).uniform(0, 700, 1500)
    x = x[np.abs(x - 300) > 20]
    model = fit(x, x / 200 + wave(x, 7) + wave(x, 50) + noise(len(x)), season=[50, 7])
    at = np.append(np.arange(280, 320), np.arange(700, 720))
    seasons = model.season(at)
    assert rms(seasons - np.column_stack([wave(at, 50), wave(at, 7)])) < 0.06
    assert model.predict(at) == pytest.approx(model.trend(at) + seasons.sum(axis=1))
    assert model.slope(at) == pytest.approx(1 / 200, rel=0.2)


def test_with_the_log_of_y_the_cycle_multiplies_and_survives_pickling():
    x = np.arange(120.0)
    model = fit(x, np.exp(x / 50 + wave(x, 12) / 4 + noise(120) / 10), season=12, log="y")
    assert model.season() == pytest.approx(np.exp(wave(x, 12) / 4), rel=0.04)
    assert model.fitted == pytest.approx(model.trend() * model.season())
    assert pickle.loads(pickle.dumps(model)).predict([130]) == pytest.approx(model.predict([130]))


def test_a_row_of_little_weight_has_little_say():
    x = np.arange(240.0)
    is_bad = x % 5 == 0
    y = wave(x, 12) + noise(240) * np.where(is_bad, 30, 1)
    model = fit(x, y, season=12, weights=np.where(is_bad, 1, 900))
    assert rms(model.season() - wave(x, 12)) < 0.1


def test_weekly_rows_with_serial_noise_give_a_smooth_year():
    """They fall on 1,461 phases, and neighbouring phases come from different years."""
    dates = pd.Series(pd.date_range("1960", periods=2200, freq="7D"))
    season = wave(7.0 * np.arange(2200), 365.25)
    model = fit(dates, season + lfilter([1], [1, -0.6], noise(2200)), season="1y")
    assert model.df < 40
    assert rms(model.season() - season) < 0.1


def test_noise_seldom_passes_for_a_cycle():
    draws = np.random.default_rng(0).normal(size=(10, 300))
    assert sum(fit(np.arange(300), y, season=12).season().any() for y in draws) < 5


def test_a_spike_is_an_outlier_and_a_peak_of_the_cycle_is_not():
    x = np.arange(280.0)
    y = 10 * (x % 7 == 5) + noise(280) + 4 * (x == 100)
    assert np.flatnonzero(np.abs(fit(x, y, season=7).outlier_scores()) > 5).tolist() == [100]


@pytest.mark.parametrize(("length", "words"), [(40, "two whole cycles"), (1, "one point")])
def test_a_cycle_that_the_rows_cannot_show_is_refused(length, words):
    with pytest.raises(InputError, match=words):
        fit(np.arange(50), noise(50), season=length)
