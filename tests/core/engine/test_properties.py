"""Seeded random problems against the exact definition, at the engine's real thresholds.

`make draws` runs thousands of them.
"""

import numpy as np
import pytest
from checks import EVERYTHING, PROMISE, errors
from draws import draw

from lwr_cli.core import fit
from lwr_cli.core.engine import Wanted

WANTED = [EVERYTHING, Wanted(), EVERYTHING, Wanted(influence=True)]


def some(random, x):
    """The ends, which are the hardest, and a few others."""
    return [x[:, 0].argmin(), x[:, 0].argmax(), *random.integers(0, len(x), 2)]


def assert_within_promise(problem, seed):
    random = np.random.default_rng(seed)
    wanted = WANTED[random.integers(len(WANTED))]
    for queries in (None, problem.queries):
        checked = some(random, problem.x if queries is None else queries)
        found = errors(problem.x, problem.y, queries, checked, wanted, **problem.options)
        assert max(found.values(), default=0) <= PROMISE, f"{found} in {problem.about}"


def assert_df_is_possible(model, problem):
    distinct = len(np.unique(problem.x, axis=0))
    assert 1 - PROMISE <= model.df <= distinct * (1 + PROMISE), problem.about


def test_least_squares(seed_of_draw):
    problem = draw(seed_of_draw)
    assert_within_promise(problem, seed_of_draw)
    assert_df_is_possible(fit(problem.x, problem.y, **problem.options), problem)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_likelihoods(family, seed_of_slow_draw):
    # The oracle's many-digit exponentials are too slow for more rows.
    problem = draw(seed_of_slow_draw, family, most_rows=60)
    assert_within_promise(problem, seed_of_slow_draw)
    model = fit(problem.x, problem.y, **problem.options)
    assert_df_is_possible(model, problem)
    has_weight = problem.options.get("weights", 1) > 0
    assert np.isfinite(model.fitted[has_weight]).all(), problem.about
    assert not np.isinf(model.predict(problem.queries)).any(), problem.about
