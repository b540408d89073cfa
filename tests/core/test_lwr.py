"""The file that holds the method, on its own and in production."""

import numpy as np
import oracle
import pytest
from designs import make
from oracle import assert_close

from lwr_cli.core import fit, lwr


@pytest.mark.parametrize("degree", range(4))
@pytest.mark.parametrize("predictors", [1, 2])
def test_regress_is_the_definition(degree, predictors):
    x, y = make(predictors=predictors)
    queries = x[:20] + 0.1
    expected = oracle.fit(x, y, queries, tau=0.7, degree=degree)
    assert_close(lwr.regress(x.T, y, queries.T, 0.7, degree), expected, y, within=1e-9)


def test_an_undetermined_term_is_dropped():
    x = np.array([[0.0, 0, 1, 1]])
    assert lwr.regress(x, np.array([1.0, 3, 5, 7]), np.array([[0.5]]), 1, 2) == pytest.approx([4])


@pytest.mark.parametrize("rows", [5, 50_000])
@pytest.mark.parametrize("step", ["weigh", "sums", "normal_equation", "evaluate"])
def test_production_takes_each_of_its_steps(rows, step, monkeypatch):
    def stop(*_):
        raise InterruptedError

    monkeypatch.setattr(lwr, step, stop)
    with pytest.raises(InterruptedError):
        fit(*make(rows=rows), tau=1).predict(None)
