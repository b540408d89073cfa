"""Cases that only the careful solve gets right."""

import numpy as np
import pytest
from checks import PROMISE, errors
from draws import draw


@pytest.mark.parametrize("seed", [191, 318])
def test_rounding_is_not_taken_for_a_term_that_few_levels_cannot_determine(seed):
    problem = draw(seed)
    found = errors(problem.x, problem.y, problem.queries, range(0, 30), **problem.options)
    assert max(found.values()) <= PROMISE


def test_the_variance_where_the_square_of_a_weight_underflows():
    found = errors(np.array([0.0, 30]), np.array([1.0, 2]), [3], [0], tau=1)
    assert max(found.values()) <= PROMISE


def test_a_span_s_radius_beside_a_far_query():
    random = np.random.default_rng(0)
    x = random.normal(size=(40, 2))
    queries = np.vstack([x[:5] + 1e-3, [1e7, 1e7]])
    found = errors(x, random.normal(size=40), queries, range(5), span=0.2)
    assert max(found.values()) <= PROMISE
