import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from benchmarks.gate import share_that_fails
from benchmarks.histories import GOALS, OTHERS
from lwr_cli.core import InputError, check

COMMITS = [f"c{run:02}" for run in range(1, 41)]


def runs(*levels, noise=0.1, seed=1):
    """Each level is (value, count)."""
    y = np.repeat(*zip(*levels, strict=True)).astype(float)
    return y + np.random.default_rng(seed).normal(0, noise, len(y))


def outcome(*arguments, **options):
    found = check(*arguments, **options)
    return found.verdict, found.since


@pytest.mark.parametrize("case", GOALS, ids=lambda case: f"{case.name} {case.step}")
def test_the_goals_hold(case):
    assert case.is_met(share_that_fails(case.draw(1500)))


@pytest.mark.parametrize("case", OTHERS[:3] + OTHERS[4:9], ids=lambda case: case.name)
def test_other_steady_histories_seldom_fail(case):
    assert share_that_fails(case.draw(400)) <= 0.02


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ([(10, 60)], ("ok", None)),
        ([(10, 50), (11, 1)], ("worse", 51)),
        ([(10, 50), (11, 10)], ("worse", 51)),
        ([(10, 50), (11, 11)], ("ok", None)),
        ([(10, 50), (9, 2)], ("better", 51)),
        ([(10, 50), (8, 5), (10, 1)], ("worse", 56)),
        ([(10, 50), (12, 5), (10, 1)], ("better", 56)),
        ([(10, 50), (14, 2), (10, 1)], ("ok", None)),
        ([(10, 50), (6, 2), (10, 1)], ("ok", None)),
        ([(10, 50), (14, 1), (10, 1), (11, 1)], ("worse", 53)),
        ([(10, 50), (20, 1), (12, 3)], ("worse", 51)),
        ([(10, 30), (12, 15), (14, 15), (15, 2)], ("worse", 61)),
        ([(10, 4), (1000, 1)], ("worse", 5)),
        ([(10, 2), (1000, 3)], ("worse", 3)),
        ([(1, 1), (10, 6)], ("ok", None)),
        ([(10, 3), (1000, 1)], ("new", None)),
        ([(10, 4995), (10.5, 5)], ("worse", 4996)),
    ],
)
def test_the_verdict_is_that_of_the_newest_change(levels, expected):
    assert outcome(runs(*levels)) == expected


def test_the_levels_are_the_means_on_each_side():
    y = runs((10, 40), (10.6, 6))
    y[20] = 30
    found = check(y)
    before = np.delete(y[:40], 20)
    squares = np.var(before) * 39 + np.var(y[40:]) * 6
    assert found.baseline == pytest.approx(before.mean(), rel=1e-12)
    assert found.latest == pytest.approx(y[40:].mean(), rel=1e-12)
    assert found.change == pytest.approx(y[40:].mean() / before.mean() - 1, rel=1e-9)
    assert found.noise == pytest.approx(np.sqrt(squares / 43), rel=1e-9)
    assert found.runs == 46


def test_under_a_drift_they_are_parallel_lines_at_the_newest_run():
    run = np.arange(-45, 1)
    y = runs((100, 40), (101.5, 6)) + 0.03 * run
    expected = sm.OLS(y, np.column_stack([run < -5, run >= -5, run])).fit().params
    found = check(y)
    assert (found.baseline, found.latest) == pytest.approx(expected[:2], rel=1e-12)


@pytest.mark.parametrize(
    ("y", "options", "verdict"),
    [
        ([5000] * 30 + [5001], {}, "ok"),
        ([5000] * 30 + [5050], {}, "worse"),
        ([5000] * 30 + [5001], {"min_change": 1}, "worse"),
        ([5000] * 30 + [5050], {"min_change": "2%"}, "ok"),
        ([5000] * 30 + [5050], {"min_change": 51}, "ok"),
        ([5e12] * 30 + [5e12 + 100], {"min_change": 0}, "worse"),
        ([5000] * 30 + [5200] * 4 + [5201], {}, "worse"),
        ([5000] * 30 + [5020, 5040, 5060, 5080], {}, "worse"),
        ([5000] * 30 + [4000], {"worse": "lower"}, "worse"),
        ([5000] * 30 + [6000], {"worse": "lower"}, "better"),
        ([5000] * 30 + [4000], {"worse": "either"}, "worse"),
        ([5000] * 30 + [6000] * 3, {"last": 2}, "ok"),
        ([0] * 9, {}, "ok"),
        ([0] * 9 + [1e-200], {}, "worse"),
        ([-10] * 9 + [-9], {}, "worse"),
        ([12, 14, 16, 18, 20], {}, "ok"),
        ([*range(60, 20, -1), *[20] * 8], {}, "ok"),
        ([12] * 20 + [13], {}, "worse"),
        ([12] * 9 + [13] + [12] * 10 + [13], {}, "ok"),
        ([12] * 9 + [13] + [12] * 10 + [13] * 4, {}, "worse"),
    ],
)
def test_exact_measures(y, options, verdict):
    assert check(y, **options).verdict == verdict


def test_a_change_that_is_too_small_is_still_shown():
    found = check(runs((10, 40), (10.5, 6)), min_change="10%")
    assert (found.verdict, found.since) == ("ok", None)
    assert found.change == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize(("lasting", "verdict"), [(3, "ok"), (4, "worse")])
def test_a_level_that_comes_and_goes_counts_once_it_stays_longer(lasting, verdict):
    assert check(runs(*[(10, 8), (17, 3)] * 4, (10, 8), (17, lasting))).verdict == verdict


def test_the_noise_follows_the_level():
    steady = runs((10, 60), seed=3)
    slowed = steady * np.repeat([1, 20], [45, 15])
    sped = steady * np.repeat([20, 1], [45, 15])
    assert check(slowed).verdict == "ok"
    assert outcome(np.append(sped, 11)) == ("worse", 61)


def test_rows_that_share_an_x_are_one_run_with_their_median():
    x = np.repeat(np.arange(20), 3)
    y = runs((10, 57), (12, 3))
    y[-1] = 99
    shuffle = np.random.default_rng(0).permutation(60)
    found = check(x[shuffle], y[shuffle])
    assert (found.since, found.runs, found.latest) == (19, 20, np.median(y[-3:]))


def test_a_run_with_fewer_repeats_is_noisier():
    x = np.append(np.repeat(np.arange(30), 25), 30)
    y = np.append(runs((10, 750), noise=0.5), 10.9)
    assert check(x, y).verdict == "ok"


@pytest.mark.parametrize(
    "x",
    [
        COMMITS,
        pd.Series(COMMITS, index=range(40, 0, -1)),
        np.arange(40.0) ** 3,
        np.datetime64("2026-01-01T00:00:00.000000000") + np.arange(40) * np.timedelta64(1, "D"),
        pd.Series(pd.date_range("2026-01-01", periods=40, tz="Asia/Tokyo")),
    ],
)
def test_since_is_in_the_terms_of_x(x):
    y = runs((10, 34), (12, 6))
    first = list(x)[34]
    assert outcome(x, y) == ("worse", first)
    assert check(x, y, since=first).runs == 6
    assert outcome(x, y, since=first) == ("ok", None)


def test_a_series_that_lacks_the_label_of_since_starts_there_too_unless_it_ended():
    by = ["old"] * 6 + ["a", "b"] * 17
    found = check(COMMITS, np.ones(40), by=by, since="c21")
    assert {name: one.runs for name, one in found.items()} == {"old": 6, "a": 10, "b": 10}


def test_each_series_gets_what_it_would_alone():
    random = np.random.default_rng(0)
    histories = [runs((10, n), (10 + n % 3, 2), seed=n) for n in random.integers(1, 70, 25)]
    by = random.permutation(np.repeat(np.arange(25), list(map(len, histories))))
    y = np.empty(len(by))
    y[np.argsort(by, kind="stable")] = np.concatenate(histories)
    found = check(y, by=by)
    assert list(found) == list(dict.fromkeys(by))
    for name, history in enumerate(histories):
        assert vars(found[name]) == pytest.approx(vars(check(history)), nan_ok=True)


def test_awkward_histories_have_a_baseline_and_never_hide_a_huge_jump():
    random = np.random.default_rng(0)
    y = random.normal(size=(600, 30)) * random.choice([0, 1e-6, 0.01, 1], (600, 1))
    y += random.choice([0, 1, -3, 1e4], (600, 1)) + random.choice([0, 0.1], (600, 1)) * range(30)
    y += random.choice([0, 0.05, -1, 100], y.shape, p=[0.94, 0.02, 0.02, 0.02]).cumsum(axis=1)
    y += random.choice([0, 1, -1e6], y.shape, p=[0.94, 0.03, 0.03])
    y[::3] = y[::3].round(1)
    by = np.repeat(np.arange(600), 30)
    found = check(y.ravel(), by=by).values()
    mirrored = check(-y.ravel() / 2**600, by=by, worse="lower").values()
    assert np.isfinite([[one.baseline, one.latest, one.noise] for one in found]).all()
    assert [one.verdict for one in found] == [one.verdict for one in mirrored]
    y[:, -1] = 1e10
    assert {one.verdict for one in check(y.ravel(), by=by).values()} == {"worse"}


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ([[1, 2, np.nan]], {}, "newest run has no value"),
        ([[1, 2, np.nan], [1, 1, 1]], {}, "may be the newest"),
        ([[]], {}, "no runs"),
        ([[1, 2], [1, 2, 3]], {}, "shape"),
        ([[1, 2]], {"by": ["a", None]}, "missing"),
        ([[1, 2]], {"since": 3}, "none is left"),
        ([COMMITS, np.ones(40)], {"since": "c1"}, "Give more"),
        ([[1, 2]], {"min_change": "lots"}, "5%"),
        ([[1, 2]], {"last": 0}, "whole number"),
        ([[1, 2]], {"worse": "up"}, "higher"),
    ],
)
def test_refusals(arguments, options, words):
    with pytest.raises(InputError, match=words):
        check(*arguments, **options)
