"""The answers of `core/lwr.py` at any size. This is the engine's one door:

    problem = Problem.of(rows, queries, bandwidth, kernel, family, terms)
    estimates = plan(problem).solve(loads, wanted)

A plan depends on x alone, and solving does not change it, so one plan serves every refit. Where
the points have `groups`, each group is a problem of its own, and all are solved in one batch.
"""

from lwr_cli.core.engine.estimates import NO_FIT, NOT_CONVERGED, VALUE, Estimates, Wanted
from lwr_cli.core.engine.lazy import Lazy, Rows
from lwr_cli.core.engine.neighbours import nearest_distances
from lwr_cli.core.engine.points import Derived, Points
from lwr_cli.core.engine.problem import Loads, Plan, Problem
from lwr_cli.core.engine.routes import plan
from lwr_cli.core.engine.whole import GlobalFit

__all__ = [
    "NOT_CONVERGED",
    "NO_FIT",
    "VALUE",
    "Derived",
    "Estimates",
    "GlobalFit",
    "Lazy",
    "Loads",
    "Plan",
    "Points",
    "Problem",
    "Rows",
    "Wanted",
    "nearest_distances",
    "plan",
]
