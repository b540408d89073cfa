import pickle

import numpy as np
import pandas as pd
import pytest
from designs import make

from lwr_cli.core import InputError, fit, sweep


@pytest.mark.parametrize("wrap", [list, np.array, pd.Series, pd.DataFrame])
def test_x_in_any_container(wrap):
    model = fit(wrap([3, 1, 2, 0]), pd.Series([6, 2, 4, 0], index=[9, 8, 7, 6]), tau=1)
    assert model.fitted == pytest.approx([6, 2, 4, 0])
    assert model.predict(wrap([0.5, 1.5])) == pytest.approx([1, 3])
    assert (model.tau, model.span) == (1, None)


def test_the_columns_of_a_frame_are_matched_by_name():
    x, y = make(predictors=2)
    frame = pd.DataFrame(x, columns=["a", "b"])
    model = fit(frame, y, tau=[1, 2])
    assert model.predict(frame.assign(c="text")[["c", "b", "a"]]) == pytest.approx(model.fitted)


def test_dates_count_days():
    dates = pd.Series(pd.date_range("2026-01-01", periods=20, freq="12h"))
    assert fit(dates, np.arange(20), tau=3).slope() == pytest.approx(np.full(20, 2))


def test_the_model_shares_no_memory_with_its_caller():
    x, y = make()
    expected, model = fit(x, y, tau=0.3).fitted, fit(x, y, tau=0.3)
    x[:], y[:] = 0, 0
    model.predict(None)[:] = 0
    assert model.fitted == pytest.approx(expected)


def test_no_queries_give_no_answers():
    assert fit(*make(), tau=1).predict([]).shape == (0,)


def test_a_sweep_without_a_list_brackets_the_best():
    found = sweep(*make())
    assert found[0].tau < found.best.tau < found[-1].tau


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"tau": 0}, "above 0"),
        ({"tau": np.nan}, "above 0"),
        ({"tau": "wide"}, "a number, inf, auto or adaptive"),
        ({"tau": [1, 2]}, "2 values for 1 predictor"),
        ({"tau": 1, "span": 0.5}, "only one"),
        ({"span": 1.5}, r"\(0, 1\]"),
        ({"kernel": "box"}, "gaussian, tricube, epanechnikov"),
        ({"degree": 4}, "0 to 3"),
        ({"weights": [1, -1, 1]}, r"weights\[1\].*negative"),
        ({"weights": [0, 0, 0]}, "no rows"),
        ({"y": [1, 2]}, "one value a row"),
        ({"y": ["a", "b", "c"]}, r"y\[2\].*third label"),
        ({"y": [0, 1, 0], "robust": 1}, "--family binomial"),
        ({"y": [0, 1, 2], "family": "binomial"}, r"y\[2\].*outside"),
        ({"y": [1, -1, 2], "family": "poisson"}, r"y\[1\].*negative count"),
        ({"family": "poisson", "robust": 1}, "--robust"),
        ({"x": [], "y": []}, "no rows"),
    ],
)
def test_bad_arguments(options, words):
    with pytest.raises(InputError, match=words):
        fit(**{"x": [1, 2, 3], "y": [2, 4, 5]} | options)


def everything(model):
    return [
        lambda: model.fitted,
        lambda: model.df,
        lambda: model.slope(),
        lambda: model.predict(np.linspace(-4, 4, 500)),
        lambda: model.predict([9]),
        lambda: model.interval().upper,
        lambda: model.sigma,
    ]


@pytest.mark.parametrize("options", [{"tau": 0.2}, {"span": 0.2, "robust": 2}, {"tau": np.inf}])
def test_no_answer_depends_on_what_was_asked_before(options):
    x, y = make("normal", rows=30_000)
    options = options | {"weights": np.linspace(1, 2, len(y))}
    forwards = [ask() for ask in everything(fit(x, y, **options))]
    backwards = [ask() for ask in everything(fit(x, y, **options))[::-1]]
    np.testing.assert_equal(forwards, backwards[::-1])


@pytest.mark.parametrize("member", ["fitted", "residuals", "used", "robustness"])
def test_writing_to_an_answer_does_not_change_the_model(member):
    model = fit(*make(), tau=0.3, robust=1)
    before = getattr(model, member).copy(), model.residuals
    getattr(model, member)[:] = 0
    np.testing.assert_equal((getattr(model, member), model.residuals), before)


@pytest.mark.parametrize(
    "options", [{}, {"span": 0.3, "robust": 2}, {"tau": np.inf}, {"family": "poisson"}]
)
def test_a_model_survives_pickling_and_stays_small(options):
    x, y = make(rows=2000, family="poisson")
    model = fit(pd.DataFrame({"a": x[:, 0]}), y, **options)
    expected = [ask() for ask in everything(model)], model.outlier_scores(), model.tau
    pickled = pickle.dumps(model)
    copy = pickle.loads(pickled)
    found = [ask() for ask in everything(copy)], copy.outlier_scores(), copy.tau
    np.testing.assert_equal(found, expected)
    assert len(pickled) < 2 * (x.nbytes + y.nbytes)


def test_an_error_survives_pickling():
    with pytest.raises(InputError) as caught:
        fit([1, 2], [1, -1], family="poisson")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize("given", [{"x": [1, 2]}, {"y": [1, 2]}, {"weights": [1, 2]}])
def test_outlier_scores_ignore_no_argument(given):
    with pytest.raises(InputError, match="both x and y"):
        fit(*make(), tau=1).outlier_scores(**given)


def test_weights_without_x_are_those_of_the_training_rows():
    x, y = make()
    model = fit(x, y, span=0.3)
    weights = np.linspace(0.1, 4, len(y))
    expected = model.interval(x, "prediction", weights=weights).upper
    assert model.interval(None, "prediction", weights=weights).upper == pytest.approx(expected)
