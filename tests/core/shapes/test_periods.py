import numpy as np
import oracle
import pytest

from lwr_cli.core import fit


def hours(rows):
    rng = np.random.default_rng(0)
    x = rng.uniform(-24, 72, rows)
    return x, np.exp(np.cos(2 * np.pi * x / 24)) + rng.normal(0, 0.3, rows)


@pytest.mark.parametrize("rows", [60, 6000])
@pytest.mark.parametrize(
    "options", [{"tau": 1.5}, {"tau": 9, "degree": 2}, {"tau": 5, "kernel": "tricube"}]
)
def test_it_is_the_fit_of_rows_that_repeat(rows, options):
    x, y = hours(rows)
    at = np.array([0, 0.1, 12, 23.9, 100, -5])
    copies = np.concatenate([x % 24 + 24 * turn for turn in range(-4, 5)])
    expected = oracle.fit(copies, np.tile(y, 9), at % 24, **options)
    oracle.assert_close(fit(x, y, period=24, **options).predict(at), expected, y)


@pytest.mark.parametrize("options", [{}, {"span": 0.3}, {"robust": 2}, {"tau": "auto"}])
def test_the_curve_its_slope_and_its_band_meet_at_the_ends(options):
    model = fit(*hours(400), period=24, **options)
    ends = [1e-7, 24 - 1e-7]
    for first, last in (model.predict(ends), model.slope(ends), model.interval(ends).upper):
        assert first == pytest.approx(last, abs=1e-4)
    assert model.predict([0])[0] == pytest.approx(np.e, abs=0.25)


def test_classes_wrap_too():
    x, y = hours(100)
    labels = (y > 1.5) * 1.0
    copies = np.concatenate([x % 24 + 24 * turn for turn in (-2, -1, 0, 1, 2)])
    expected = oracle.likelihood_fit(copies, np.tile(labels, 5), [0.5, 23], "binomial", tau=4)
    assert fit(x, labels, 4, period=24).predict([0.5, 23]) == pytest.approx(expected, abs=1e-6)
