import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLES
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from lwr_cli.core import fit
from lwr_cli.sklearn import LocalClassifier, LocalRegressor


@parametrize_with_checks([LocalRegressor(), LocalClassifier()])
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def test_a_pipeline_is_searched_in_two_processes():
    random = np.random.default_rng(0)
    x = random.uniform(-300, 300, (200, 1))
    y = np.sin(x[:, 0] / 50) + random.normal(0, 0.3, 200)
    pipeline = make_pipeline(StandardScaler(), LocalRegressor())
    grid = {"localregressor__tau": [0.01, 0.1, 1]}
    search = GridSearchCV(pipeline, grid, cv=KFold(3), n_jobs=2).fit(x, y)
    assert search.best_params_ == {"localregressor__tau": 0.1}
    assert search.predict(x) == pytest.approx(fit(x, y, tau=0.1 * x.std()).fitted, abs=1e-6)


def test_the_global_classifier_is_logistic_regression():
    rows = pd.read_csv(SAMPLES / "classes.csv")
    x = rows[["x1", "x2"]]
    y = rows.y.map({0: "yes", 1: "zero"})
    weights = np.arange(len(y)) % 3
    ours = LocalClassifier(tau=np.inf).fit(x, y, weights)
    theirs = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-12).fit(x, y, weights)
    assert ours.predict_proba(x) == pytest.approx(theirs.predict_proba(x), abs=1e-6)
    assert list(ours.predict(x)) == list(theirs.predict(x))


def test_a_frame_keeps_its_dates_and_names():
    rows = pd.read_csv(SAMPLES / "co2.csv", parse_dates=["date"]).dropna()
    found = LocalRegressor(tau="1y", log="co2").fit(rows[["date"]], rows.co2)
    expected = fit(rows.date, rows.co2, tau=365.25, log="y").fitted
    assert found.predict(rows[["date"]]) == pytest.approx(expected)


def test_a_row_out_of_reach_gets_the_mean():
    found = LocalRegressor(tau=1).fit([[0], [1], [2]], [2, 4, 6], [1, 1, 2])
    with pytest.warns(UserWarning, match="1 row"):
        assert found.predict([[1], [100]]) == pytest.approx([4, 4.5])
