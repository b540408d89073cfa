import numpy as np
import oracle
import pytest
import statsmodels.api as sm
from designs import make
from oracle import assert_close

from lwr_cli.core import InputError, fit, newton

FAMILIES = {"binomial": sm.families.Binomial(), "poisson": sm.families.Poisson()}


@pytest.mark.parametrize("family", FAMILIES)
def test_the_global_model_is_statsmodels_glm(family):
    x, y = make(predictors=3, family=family)
    expected = sm.GLM(y, sm.add_constant(x), FAMILIES[family]).fit(tol=1e-13)
    model = fit(x, y, tau=np.inf, family=family)
    assert list(model.coefficients().values()) == pytest.approx(expected.params)
    assert 2 <= model.iterations <= 10

    band, theirs = model.interval(variance="constant"), expected.get_prediction()
    assert np.column_stack([band.lower, band.upper]) == pytest.approx(theirs.conf_int(), rel=1e-5)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("degree", [0, 1, 2])
@pytest.mark.parametrize(
    ("predictors", "width"), [(1, {"tau": 0.8}), (1, {"span": 0.5}), (2, {"span": 0.7})]
)
def test_local_likelihood(family, degree, predictors, width):
    x, y = make(rows=400, predictors=predictors, family=family)
    expected = oracle.likelihood_fit(x, y, x[:20], family, degree=degree, **width)
    assert_close(fit(x, y, family=family, degree=degree, **width).fitted[:20], expected, y)


def test_the_slope_is_on_the_scale_of_the_probability():
    x, y = make(family="binomial")
    model = fit(x, y, tau=np.inf, family="binomial")
    rise = (model.predict(x + 1e-5) - model.predict(x - 1e-5)) / 2e-5
    assert model.slope() == pytest.approx(rise, rel=1e-5)


@pytest.mark.parametrize("tau", [1, np.inf])
def test_a_proportion_with_trials_is_its_rows(tau):
    x, events, trials = np.arange(6.0), np.array([1, 2, 2, 5, 4, 9]), np.array([8, 9, 5, 8, 6, 9])
    outcomes = np.concatenate([np.arange(n) < k for k, n in zip(events, trials, strict=True)])
    grouped = fit(x, events / trials, tau, family="binomial", weights=trials)
    assert grouped.fitted == pytest.approx(
        fit(x.repeat(trials), outcomes, tau, family="binomial").predict(x)
    )


@pytest.mark.parametrize("seed", range(6))
def test_steps_that_overshoot_still_reach_the_maximum(seed):
    random = np.random.default_rng(seed)
    x, trials = random.standard_cauchy((12, 2)), 10.0 ** random.integers(0, 5, 12)
    y = random.choice([0.001, 0.5, 0.999], 12)
    fitted = fit(x, y, tau=np.inf, family="binomial", weights=trials).fitted
    score = sm.add_constant(x).T @ (trials * (y - fitted))
    assert np.abs(score).max() < 1e-6 * trials.sum()


@pytest.mark.parametrize("tau", [3, np.inf])
def test_complete_separation_gives_the_limits(tau):
    y = np.repeat([0, 1], 5)
    model = fit(np.arange(10), y, tau, family="binomial")
    assert model.fitted == pytest.approx(y, abs=1e-7)
    assert model.separated
    assert model.coefficients() is None


def test_partial_separation_keeps_the_share_on_the_boundary():
    model = fit([1, 2, 3, 3, 3, 4, 5], [0, 0, 0, 1, 1, 1, 1], np.inf, family="binomial")
    assert model.fitted == pytest.approx([0, 0, 2 / 3, 2 / 3, 2 / 3, 1, 1], abs=1e-7)
    assert model.separated


@pytest.mark.parametrize("family", FAMILIES)
def test_a_neighbourhood_of_zeros_gives_zero_and_a_band_above_it(family):
    y = np.r_[np.zeros(50), np.tile([0, 1], 25)]
    model = fit(np.arange(100), y, span=0.2, family=family)
    band = model.interval([10])
    assert model.fitted[:30].tolist() == [0] * 30
    assert band.lower[0] == 0 < band.upper[0] < 0.5


@pytest.mark.parametrize("family", FAMILIES)
def test_timestamps_give_the_slope_of_small_x(family):
    x, y = make(family=family)
    near, far = (fit(x + shift, y, np.inf, family=family).coefficients() for shift in (0, 1.7e9))
    assert far[1,] == pytest.approx(near[1,], rel=1e-5)


def test_a_far_row_does_not_move_the_rates():
    x, y = make("one far", family="poisson")
    with_it, without = (fit(x[at:], y[at:], 0.4, family="poisson").fitted for at in (0, 1))
    assert_close(with_it, [y[0], *without], y)


def test_a_fit_that_did_not_converge_is_not_passed_off(monkeypatch):
    for effort in ("EXACT", "ROUGH"):
        monkeypatch.setattr(newton, effort, getattr(newton, effort)._replace(steps=1))
    x, y = make(family="binomial")
    model = fit(x, y, tau=0.5, family="binomial")
    assert_close(model.fitted, oracle.fit(x, y, tau=0.5, degree=0), y)
    assert model.unconverged
    with pytest.raises(InputError, match="did not converge"):
        fit(x, y, tau=np.inf, family="binomial")


@pytest.mark.parametrize("seed", range(3))
def test_an_automatic_probability_is_near_the_truth(seed):
    x, y = make(rows=500, family="binomial", seed=seed)
    model = fit(x, y, family="binomial")
    assert 4 < model.df < 20
    assert np.abs(model.fitted - 1 / (1 + np.exp(-np.sin(2 * x[:, 0])))).mean() < 0.08


def exposed_counts():
    random = np.random.default_rng(0)
    x = np.sort(random.uniform(0, 10, 400))
    exposure = random.uniform(0.3, 3, 400)
    return x, random.poisson(6 * np.exp(np.sin(x)) * exposure), exposure


@pytest.mark.parametrize("unit", [1e-3, 1e5, 1e12])
def test_the_unit_of_exposure_changes_nothing(unit):
    x, counts, exposure = exposed_counts()

    def answers(unit):
        weights = unit * exposure
        model = fit(x, counts / weights, 0.4, family="poisson", weights=weights)
        bands = [model.interval(interval=kind) for kind in ("confidence", "prediction")]
        rates = [model.fitted, model.slope(), *(end for b in bands for end in vars(b).values())]
        scores = model.outlier_scores(), model.outlier_scores(x, counts / weights, weights)
        return np.r_[unit * np.ravel(rates), unit * model.loo_rmse, *scores, model.df]

    assert answers(unit) == pytest.approx(answers(1), rel=1e-5, abs=1e-5)


def test_a_rate_with_its_exposure_is_a_glm_with_an_offset():
    x, counts, exposure = exposed_counts()
    miles = 1e8 * exposure
    theirs = sm.GLM(counts, sm.add_constant(x), sm.families.Poisson(), exposure=miles).fit()
    ours = fit(x, counts / miles, np.inf, family="poisson", weights=miles)
    assert list(ours.coefficients().values()) == pytest.approx(theirs.params)
    ends = theirs.get_prediction(sm.add_constant(x), exposure=np.ones(len(x))).conf_int()
    band = ours.interval(variance="constant")
    assert np.c_[band.lower, band.upper] == pytest.approx(ends, rel=1e-6, abs=0)


def test_a_small_rates_prediction_band_holds_its_share():
    x, counts, exposure = exposed_counts()
    rates = counts / (1e5 * exposure)
    model = fit(x, rates, 0.3, family="poisson", weights=1e5 * exposure)
    band = model.interval(interval="prediction", level=0.8)
    assert np.mean((band.lower <= rates) & (rates <= band.upper)) == pytest.approx(0.8, abs=0.07)


def test_a_rare_event_that_was_seen_has_a_band_on_both_sides():
    model = fit([1, 2, 3, 4], [2e-7] * 4, np.inf, degree=0, weights=[1e8] * 4, family="binomial")
    band = model.interval([2], variance="constant")
    assert np.r_[band.lower, band.upper] / 2e-7 == pytest.approx([0.8032, 1.245], rel=1e-3)


def test_a_far_count_does_not_blow_up_the_error_on_rows_left_out():
    x = np.array([0, 1, 2, 3, 4, 5, 6, 7, 15])
    y = np.array([1, 2, 2, 1, 3, 0, 0, 2, 2])
    refits = [fit(x[x != own], y[x != own], 2, family="poisson").predict(own) for own in x]
    expected = np.sqrt(np.mean((y - np.ravel(refits)) ** 2))  # 1.31, where one step gives 1,259
    assert fit(x, y, 2, family="poisson").loo_rmse == pytest.approx(expected, rel=0.05)
