"""The default curve."""

import pickle

import numpy as np
import oracle
import pytest
from designs import DESIGNS, make, serial
from oracle import assert_close

from lwr_cli import synthetic
from lwr_cli.core import fit


def by_definition(model, x, y, at, definition=oracle.fit, **options):
    pairs = zip(at, model.tau_at(at), strict=True)
    found = [definition(x, y, [q], tau=tau, degree=model.degree, **options) for q, tau in pairs]
    return np.concatenate(found)


def inside(x, count=200):
    return np.random.default_rng(1).uniform(x.min(axis=0), x.max(axis=0), (count, x.shape[1]))


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("rows", [150, 70_000])
def test_it_is_a_local_fit_at_the_tau_of_each_row(design, rows):
    x, y = make(design, rows)
    model = fit(x, y)
    checked = np.argsort(x[:, 0])[np.linspace(0, rows - 2, 12).astype(int)]
    assert_close(model.fitted[checked], by_definition(model, x, y, x[checked]), y)


@pytest.mark.parametrize(
    "options", [{"kernel": "tricube"}, {"kernel": "epanechnikov"}, {"weights": np.arange(300) % 4}]
)
@pytest.mark.parametrize("predictors", [1, 2])
def test_kernels_weights_and_slopes_follow_the_definition(options, predictors):
    x, y = make(predictors=predictors)
    model = fit(x, y, **options)
    at = 0.9 * inside(x, 10)
    slopes = by_definition(model, x, y, at, oracle.slopes, **options)
    assert_close(model.predict(at), by_definition(model, x, y, at, **options), y)
    assert_close(model.slope(at).reshape(slopes.shape), slopes, y)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_families_follow_the_definition(family):
    x, y = make(rows=600, family=family)
    model = fit(x, y, family=family)
    expected = by_definition(model, x, y, x[:10], oracle.likelihood_fit, family=family)
    assert_close(model.fitted[:10], expected, y)


def test_a_robust_fit_follows_the_definition():
    x, y = make()
    y[::30] += 20
    model = fit(x, y, robust=3)
    assert not model.robustness[::30].any()
    expected = by_definition(model, x, y, 0.9 * x[:10], weights=model.robustness)
    assert_close(model.predict(0.9 * x[:10]), expected, y)


@pytest.mark.parametrize("design", ["uniform", "heavy tails", "ties", "gap"])
@pytest.mark.parametrize(("rows", "predictors"), [(40, 1), (900, 1), (70_000, 1), (200, 2)])
def test_row_order_and_units_change_nothing(design, rows, predictors):
    x, y = make(design, rows, predictors)
    order = np.random.default_rng(0).permutation(rows)
    other = fit(5 - 1e4 * x[order], 7 + y[order] / 300)
    assert_close(300 * (other.fitted - 7), fit(x, y).fitted[order], y)


def test_tau_is_narrow_only_where_the_curve_bends():
    x = np.linspace(0, 1, 1000)
    y = np.exp(-(((x - 0.2) / 0.02) ** 2)) + np.random.default_rng(0).normal(0, 0.1, len(x))
    model = fit(x, y)
    at_peak, far_off = model.tau_at([0.2, 0.9])
    taus = model.tau_at(x)
    assert far_off > 5 * at_peak
    assert (model.tau, *model.tau_range) == pytest.approx((np.median(taus), min(taus), max(taus)))


@pytest.mark.parametrize("degree", [0, 1, 2, 3])
def test_a_given_degree_is_kept(degree):
    assert fit(*make(), degree=degree).degree == degree


def test_a_noisy_line_mostly_gets_the_line_of_least_squares():
    x = make()[0][:, 0]
    misses = []
    for y in x + np.random.default_rng(0).normal(size=(40, len(x))):
        misses.append(np.abs(fit(x, y).fitted - np.polyval(np.polyfit(x, y, 1), x)).max())
    assert np.mean(np.less(misses, 1e-3)) > 0.75


@pytest.mark.parametrize("rows", [300, 1000, 100_000])
def test_noise_free_data_is_followed_closely(rows):
    x, y = synthetic.generate(n=rows).values()
    assert np.std(fit(x, y).residuals) < 0.005


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("robust", [0, 2])
def test_every_query_inside_the_data_has_a_sane_fit(design, seed, robust):
    x, y = make(design, 60 + 150 * seed, seed=seed)
    found = fit(x, y, robust=robust).predict(inside(x))
    assert y.min() - np.ptp(y) / 4 < found.min() <= found.max() < y.max() + np.ptp(y) / 4


def test_a_gap_that_would_swing_is_spanned_by_a_line():
    u = np.linspace(0, 1, 100)
    x, y = np.append(u, u + 50), np.append(np.sin(5 * u), 3 * u**2)
    model = fit(x, y)
    at = np.linspace(1, 50, 30)
    assert model.predict(at) == pytest.approx(np.linspace(y[99], y[100], 30), abs=0.01)
    assert model.slope(at[1:-1]) == pytest.approx((y[100] - y[99]) / 49, rel=0.02)


@pytest.mark.parametrize(
    ("family", "link"),
    [("gaussian", lambda y: y), ("poisson", np.log), ("binomial", lambda p: np.log(p / (1 - p)))],
)
def test_past_the_ends_the_curve_is_its_tangent_and_the_band_widens(family, link):
    x, y = make(rows=1000, family=family)
    model = fit(x, y, family=family)
    for end, way in ((x.min(), -1), (x.max(), 1)):
        at = end + way * np.array([0, 1e-6, 0.5, 1])
        rises = np.diff(link(model.predict(at))) / np.diff(at)
        band = model.interval(at[1:])
        assert rises == pytest.approx(rises[0], rel=1e-4)
        assert model.slope(at[:1]) == pytest.approx(model.slope(at[1:2]), rel=1e-4)
        assert np.diff(model.predict(at[:2])) / (way * 1e-6) == pytest.approx(
            model.slope(at[:1]), rel=1e-4
        )
        assert (np.diff(link(band.upper) - link(band.lower)) > 0).all()


def test_one_row_at_the_edge_does_not_swing_the_curve():
    random = np.random.default_rng(0)
    age = np.append(random.gamma(5, 6, 650).clip(1, 70).round(), 80)
    lived = random.random(len(age)) < np.where(age < 12, 0.6, 0.17) * (age < 62)
    lived[-1] = True
    assert fit(age, lived).predict([80]) < 0.4


def test_a_step_in_a_binary_response_is_not_taken_for_serial_noise():
    x = np.exp(3 * np.linspace(-2, 2, 400))
    y = (x < 1) | (x > 100)
    assert np.mean((fit(x, y).fitted > 0.5) == y) > 0.98


def test_zeros_and_ones_are_binomial():
    x, y = make(family="binomial")
    assert (fit(x, y).family, fit(x, 2 * y).family) == ("binomial", "gaussian")


def test_a_surface_stays_sane_between_sparse_rows():
    random = np.random.default_rng(0)
    angle = random.uniform(0, 4, 600)
    x = np.column_stack([np.cos(angle), np.sin(angle)]) + random.normal(0, 0.03, (600, 2))
    y = 20 * np.hypot(*x.T) + np.sin(6 * angle) + random.normal(0, 0.05, 600)
    model = fit(x, y)
    found = model.predict(inside(x))
    assert y.min() - 2 * np.ptp(y) < found.min() <= found.max() < y.max() + 2 * np.ptp(y)
    assert (model.tau_at([[0.5, -0.5]]) > 2 * np.array(model.tau)).all()


def test_it_survives_a_pickle():
    model = fit(*make())
    assert pickle.loads(pickle.dumps(model)).fitted.tolist() == model.fitted.tolist()


@pytest.mark.parametrize("tau", ["adaptive", "auto"])
@pytest.mark.parametrize("copies", [1, 2])
def test_the_band_holds_the_truth(tau, copies):
    held = []
    for seed in range(30):
        x, y = make(rows=150, seed=seed)
        band = fit(x.repeat(copies), y.repeat(copies), tau).interval(x)
        held.append((band.lower < np.sin(2 * x[:, 0])) & (np.sin(2 * x[:, 0]) < band.upper))
    assert 0.92 < np.mean(held) < 0.99


def test_the_band_holds_the_truth_under_serial_noise():
    held = []
    for seed in range(30):
        x, y = serial(600, seed=seed)
        band = fit(x, y).interval()
        held.append((band.lower < np.sin(x)) & (np.sin(x) < band.upper))
    assert 0.9 < np.mean(held) < 0.995
