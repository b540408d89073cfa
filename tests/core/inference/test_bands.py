import numpy as np
import oracle
import pytest
import statsmodels.api as sm
from designs import make
from scipy import stats

from benchmarks.coverage import coverage
from lwr_cli.core import InputError, fit

REPEATS = 250


@pytest.mark.parametrize("options", [{"tau": 0.6}, {"span": 0.5, "degree": 2}])
@pytest.mark.parametrize("predictors", [1, 2])
def test_the_constant_band_follows_its_definition(options, predictors):
    x, y = make(rows=120, predictors=predictors)
    at, matrix = x[:10] + 0.1, oracle.smoother_matrix(x, **options)
    delta = len(y) - 2 * np.trace(matrix) + np.sum(matrix**2)
    sigma = np.sqrt(np.sum((y - matrix @ y) ** 2) / delta)
    rows = oracle.smoother_matrix(x, at, **options)
    se, quantile = sigma * np.linalg.norm(rows, axis=1), stats.t.ppf(0.95, delta)

    model = fit(x, y, **options)
    for kind, spread in (("confidence", se), ("prediction", np.hypot(se, sigma))):
        band = model.interval(at, kind, level=0.9, variance="constant")
        assert band.se == pytest.approx(se)
        assert band.lower == pytest.approx(rows @ y - quantile * spread)
        assert band.upper == pytest.approx(rows @ y + quantile * spread)


def test_the_global_band_is_statsmodels_weighted_least_squares():
    (x, y), weights = make(rows=50), np.linspace(0.2, 5, 50)
    expected = sm.WLS(y, sm.add_constant(x), weights).fit().get_prediction()
    model = fit(x, y, tau=np.inf, weights=weights)
    for kind in ("confidence", "prediction"):
        band = model.interval(interval=kind, variance="constant")
        edges = expected.conf_int(obs=kind == "prediction")
        assert np.column_stack([band.lower, band.upper]) == pytest.approx(edges)


@pytest.mark.parametrize(
    ("noise", "interval", "least", "most"),
    [
        ("even", "confidence", 0.93, 0.97),
        ("growing", "confidence", 0.91, 0.99),
        ("AR(1) 0.8", "confidence", 0.88, 0.99),
        ("growing", "prediction", 0.92, 0.98),
    ],
)
def test_the_local_band_holds_in_every_third(noise, interval, least, most):
    thirds = coverage(noise, interval, "local", REPEATS)
    assert least <= thirds.min() <= thirds.max() <= most


def test_a_narrow_tau_does_not_inflate_the_band():
    x, random = np.linspace(0, 1, 600), np.random.default_rng(0)
    model = fit(x, random.normal(0, 1, 600), tau=0.004)
    ratio = np.median(model.interval().se / model.interval(variance="constant").se)
    assert 0.9 < ratio < 1.3


@pytest.mark.parametrize(("family", "most"), [("binomial", 1), ("poisson", np.inf)])
def test_bands_stay_within_the_range_of_the_family(family, most):
    model = fit(*make(rows=150, family=family), tau=0.3, family=family)
    band = model.interval(level=0.999)
    assert (np.diff([band.lower, model.fitted, band.upper], axis=0) >= 0).all()
    assert 0 <= band.lower.min() < band.upper.max() <= most


def test_a_fit_through_every_row_has_no_band():
    with pytest.raises(InputError, match="passes through every row"):
        fit([0, 1], [3, 4], tau=1).interval()
