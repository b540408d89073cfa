"""With several predictors, an adaptive tau widens where the rows are too sparse to hold a fit.

The test is the leverage that a new row would have. Unlike a count of neighbours, it also sees rows
that lie to one side of the query, or along a line.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core import engine
from lwr_cli.core.bandwidth import Bandwidth
from lwr_cli.core.engine import Loads, Points, Problem, Wanted
from lwr_cli.core.families import LEAST_SQUARES
from lwr_cli.core.kernels import Kernel
from lwr_cli.core.lwr import Terms

MOST_LEVERAGE = 0.5  # a fit is then at least as steady as the mean of two rows
STEP = 1.5  # between the factors that are tried; the answer is interpolated
LONELY_STEPS = 4  # a query that needs more may be very far from the rows
WIDEST_RANGES = 2  # past so many ranges of x, widening adds nothing


@dataclass(frozen=True, eq=False)
class Widening:
    rows: Points
    taus: Array
    kernel: Kernel
    terms: Terms
    row_worth: float

    def at(self, queries: Points, most: Array | float = np.inf) -> Array:
        """The least factor on tau, 1 or more, that brings the leverage down to its limit. To know
        the `most` that the leverage can be at each query only saves time."""
        return queries.derived.get("widening", self, lambda: self._factors(queries, most))

    def _factors(self, queries: Points, most: Array | float) -> Array:
        widest = np.max(WIDEST_RANGES * (self.rows.high - self.rows.low) / self.taus)
        factors = np.ones(len(queries))
        left = np.flatnonzero(most * factors > MOST_LEVERAGE * self.row_worth)
        before = np.full(len(left), np.inf)
        factor = 1.0
        while len(left) and factor < widest:
            if factor == STEP**LONELY_STEPS:
                factor *= STEP ** self._hopeless_steps(queries.take(left), factor)
            here = queries if len(left) == len(queries) else queries.take(left)
            excess = self._excess(here, factor)
            is_met = excess <= 0
            overshoot = excess[is_met] / (excess[is_met] - before[is_met])
            factors[left[is_met]] = factor / STEP ** np.nan_to_num(overshoot)
            left = left[~is_met]
            before = excess[~is_met]
            factor *= STEP
        factors[left] = factor
        return factors

    def _hopeless_steps(self, queries: Points, factor: float) -> int:
        """From this factor on, each leaves all these queries with at most one row in reach."""
        away = engine.nearest_distances(self.rows, queries, self.taus, min(2, len(self.rows)))
        return int(np.log(max(1, away.min() / (self.kernel.reach * factor))) / np.log(STEP))

    def _excess(self, queries: Points, factor: float) -> Array:
        """The log of the leverage over its limit, and NaN where no row is in reach."""
        bandwidth = Bandwidth(factor * self.taus)
        problem = Problem.of(self.rows, queries, bandwidth, self.kernel, LEAST_SQUARES, self.terms)
        found = engine.plan(problem).solve(self._loads, Wanted(influence=True))
        return np.asarray(np.log(found.influence / (MOST_LEVERAGE * self.row_worth)))

    @cached_property
    def _loads(self) -> Loads:
        return Loads.of(self.rows, np.zeros(len(self.rows)), y_scale=1)
