"""The fit against its definition, against statsmodels, and under changes that must not matter."""

import numpy as np
import oracle
import pytest
from designs import make
from oracle import assert_close
from statsmodels.nonparametric.smoothers_lowess import lowess

from lwr_cli.core import fit

WIDTHS = [{"tau": 0.4}, {"span": 0.3}, {"span": 0.3, "robust": 2}, {"tau": np.inf}]


@pytest.mark.parametrize("kernel", oracle.KERNELS)
@pytest.mark.parametrize("degree", range(4))
@pytest.mark.parametrize("predictors", [1, 2, 3])
@pytest.mark.parametrize("kind", ["tau", "span"])
def test_every_kernel_degree_and_neighbourhood(kernel, degree, predictors, kind):
    x, y = make(rows=250, predictors=predictors, seed=degree)
    tau = (0.5 if kernel == "gaussian" else 1.4) * predictors
    options = {kind: tau if kind == "tau" else 0.4, "kernel": kernel, "degree": degree}
    options["weights"] = np.random.default_rng(1).uniform(0.2, 3, len(y))
    model, matrix = fit(x, y, **options), oracle.smoother_matrix(x, **options)
    at = make(rows=15, predictors=predictors, seed=9)[0]

    assert_close(model.fitted, matrix @ y, y)
    assert model.df == pytest.approx(np.trace(matrix))
    assert_close(model.predict(at), oracle.fit(x, y, at, **options), y)
    slopes = oracle.slopes(x, y, at, **options) if degree else np.zeros(at.shape)
    assert_close(model.slope(at).reshape(at.shape), slopes, y)


def test_one_tau_a_predictor():
    x, y = make(predictors=2)
    x[:, 1] *= 1000
    assert_close(fit(x, y, tau=[0.4, 900]).fitted, oracle.fit(x, y, tau=[0.4, 900]), y)


@pytest.mark.parametrize("span", [0.05, 0.3, 2 / 3, 1])
@pytest.mark.parametrize("robust", [0, 3])
def test_span_is_statsmodels_lowess(span, robust):
    x, y = make(rows=600)
    y[::37] += 4
    expected = lowess(y, x[:, 0], span, robust, return_sorted=False)
    assert_close(fit(x, y, span=span, robust=robust).fitted, expected, y)


@pytest.mark.parametrize("options", [{"tau": 0.3}, {"tau": np.inf}, {"span": 0.4, "degree": 2}])
def test_robust_refits_with_weights(options):
    x, y = make(rows=150)
    y[::20] -= 5
    options = options | {"robust": 2, "weights": np.linspace(0.5, 2, 150)}
    assert_close(fit(x, y, **options).fitted, oracle.fit(x, y, **options), y)


def test_infinite_tau_is_least_squares():
    x, y = make(predictors=3)
    expected = np.linalg.lstsq(np.column_stack([np.ones(len(y)), x]), y)[0]
    model = fit(x, y, tau=np.inf)
    assert list(model.coefficients().values()) == pytest.approx(expected)
    assert model.df == pytest.approx(4)


@pytest.mark.parametrize("options", [*WIDTHS, {}, {"span": "auto"}])
@pytest.mark.parametrize("design", ["uniform", "ties"])
def test_row_order_changes_nothing(options, design):
    x, y = make(design)
    order = np.random.default_rng(2).permutation(len(y))
    shuffled = fit(x[order], y[order], **options).fitted
    assert_close(shuffled, fit(x, y, **options).fitted[order], y, 1e-9)


@pytest.mark.parametrize("options", WIDTHS)
@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1, 2e4), (3600, 1.7e9)])
def test_units_of_x_change_nothing(options, scale, shift):
    x, y = make()
    moved = options | ({"tau": options["tau"] * scale} if "tau" in options else {})
    assert_close(fit(x * scale + shift, y, **moved).fitted, fit(x, y, **options).fitted, y)


@pytest.mark.parametrize("options", WIDTHS)
@pytest.mark.parametrize(("scale", "shift"), [(1e-100, 0), (1e100, 0), (-1, 1e8)])
def test_units_of_y_change_nothing(options, scale, shift):
    x, y = make()
    moved = fit(x, y * scale + shift, **options).fitted
    assert_close((moved - shift) / scale, fit(x, y, **options).fitted, y)


@pytest.mark.parametrize("degree", [1, 2, 3])
@pytest.mark.parametrize("options", WIDTHS)
def test_polynomials_are_reproduced_beyond_the_data(degree, options):
    x, truth = make()[0][:, 0], np.polynomial.Polynomial([2, -1, 0.5, 0.3][: degree + 1])
    model, at = fit(x, truth(x), degree=degree, **options), np.linspace(-3.5, 3.5, 9)
    assert_close(model.predict(at), truth(at), truth(x))
    assert_close(model.slope(at), truth.deriv()(at), truth(x))


@pytest.mark.parametrize("degree", [1, 2])
def test_weights_that_differ_by_hundreds_of_orders(degree):
    x, y = make(rows=25, seed=3)
    at = x[:, 0] + 0.04
    expected = oracle.precise_fit(x[:, 0], y, at, 0.02, degree)
    assert_close(fit(x, y, tau=0.02, degree=degree).predict(at), expected, y)
