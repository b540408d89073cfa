"""Each guard has a case that is right with it, and wrong without it."""

import inspect

import numpy as np
import pytest
from checks import PROMISE, errors

from lwr_cli.core.engine import Wanted, trust

GUARDS = [
    name
    for name, value in vars(trust).items()
    if inspect.isfunction(value) and value.__module__ == trust.__name__ and name[0] != "_"
]


def case(x, queries, y=None, checked=None, **options):
    x = np.asarray(x, dtype=float)
    y = np.random.default_rng(0).normal(size=len(x)) if y is None else np.asarray(y, dtype=float)
    checked = range(len(queries)) if checked is None else checked
    return {"x": x, "y": y, "queries": queries, "checked": checked, **options}


def uniform(low, high, shape):
    return np.random.default_rng(1).uniform(low, high, shape)


def is_well_conditioned():
    """One row outweighs the rest, which still set the slope."""
    return case([0, 1, 2, 3], [1], tau=np.inf, weights=np.array([1e13, 1, 1, 1]))


def extrapolates_safely():
    """A tight cluster, seen from outside it."""
    return case(uniform(0, 1e-3, 12), [0.5], tau=1, degree=2, wanted=Wanted(influence=True))


def variance_keeps_digits():
    """The third level has little weight, and far less once that is squared."""
    return case(uniform(0, 4, 25_000) // 1, np.linspace(-0.5, 3, 15), tau=0.25, degree=2)


def is_near_its_centre():
    """Pairs of rows, a million bandwidths apart."""
    x = uniform(0, 1e6, (10, 2))
    return case(np.vstack([x, x + 1]), x, tau=1, degree=0)


def has_a_row_in_reach():
    return case(uniform(0, 1, (20, 2)), [[11, 0.5]], tau=1, degree=0)


def outweighs_strays():
    """The slope at a lone row rests on rows on both sides of the cutoff."""
    return case(np.r_[-8.9, 0, uniform(9.1, 9.2, 120)], [0], tau=1)


def rounding_averages_out():
    """One wild row pulls hard on the fit at a query far past it."""
    x = uniform(0, 1, (5000, 3))
    return case(x, [[4, 4, 4]], 1.0 * (x.sum(axis=1) == x.sum(axis=1).max()), tau=1.2)


def curvature_keeps_digits():
    """The fit at a zero between counts is nearly 0."""
    x = np.arange(5.0)
    return case(x, x, [5, 0, 1, 1, 5], tau=0.4, degree=3, family="poisson")


def rate_is_gentle():
    """Two close rows give a steep rate, which only the rows past the cutoff hold back."""
    x = np.r_[0, 0.15, uniform(9.5, 12, 200)]
    return case(x, [0], np.r_[1, 5, np.ones(200)], tau=1, family="poisson")


def cells_resolve_rows():
    """A cluster far narrower than its bin, and out of reach of the other rows."""
    return case(np.r_[uniform(0, 0.01, 100), uniform(40, 60, 20_000)], [0], tau=1)


def steep_classes(queries):
    x = uniform(-3, 3, 4000)
    y = 40 * x > np.random.default_rng(2).logistic(size=len(x))
    return case(x, queries, y, checked=[0], tau=1, family="binomial")


def cells_resolve_link():
    """The classes meet within a small part of one cell, as the queries are far apart."""
    return steep_classes([0.01, 2])


def nodes_follow_link():
    return steep_classes([0.02, 2])


def kernel_holds_weight():
    return case(uniform(0, 10, 500), [-6.3], tau=1, degree=0)


def outweighs_any_bin():
    """Half the rows are in one bin."""
    x = np.r_[uniform(0, 0.001, 12_000), uniform(0.5, 0.7, 12_000)]
    return case(x, np.linspace(-0.5, 1, 16), checked=[9], span=0.8, degree=3)


def lattice_holds_weight():
    return case(uniform(0, 5, (3000, 2)) // 1, [[-5, 2]], tau=1, wanted=Wanted(influence=True))


def lattice_holds_variance():
    return case(uniform(0, 9, (3000, 2)) // 1, [[-4.5, 2]], tau=1, degree=0)


def has_digits():
    """A third of the rows are so far off that a double has only three decimals there."""
    x = np.r_[uniform(0, 10, 2000), 1e13 + uniform(0, 10, 1000)]
    return case(x, [1e13 + 5], tau=1)


def panel_has_every_term():
    """The fit is flat where one level is in reach, so the panel meets it, but it has no slope."""
    return case(
        [0, 0, 9], np.linspace(0, 0.5, 500), checked=[9], tau=1, kernel="tricube", wanted=Wanted()
    )


def panel_meets_fit():
    """The fit swings from one side of a gap to the other."""
    x = np.r_[uniform(-9, -5, 50), uniform(5, 9, 50)]
    queries = np.linspace(-2, 2, 500)
    return case(x, queries, checked=range(200, 300, 10), tau=1, degree=0, wanted=Wanted())


def panel_meets_factors():
    """Seven levels that share almost no weight."""
    x = np.arange(7.0).repeat(96)
    return case(x, x, checked=[0, 300], tau=0.09375, wanted=Wanted(influence=True))


def worst_error(guard):
    return max(errors(**globals()[guard]()).values())


@pytest.mark.parametrize("guard", GUARDS)
def test_the_case_is_right_with_the_guard(guard):
    assert worst_error(guard) <= PROMISE


@pytest.mark.parametrize("guard", GUARDS)
def test_the_case_is_wrong_without_the_guard(guard, monkeypatch):
    holds = getattr(trust, guard)
    monkeypatch.setattr(trust, guard, lambda *evidence: np.ones_like(holds(*evidence)))
    assert worst_error(guard) > PROMISE
