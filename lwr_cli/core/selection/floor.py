"""The least tau that gives a steady fit at each x, and the smooth profile that keeps above it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core import engine
from lwr_cli.core.engine import Points
from lwr_cli.core.fitting.profile import Profile
from lwr_cli.core.fitting.support import ROWS_A_TERM
from lwr_cli.core.kernels import KERNELS
from lwr_cli.core.selection.judge import Judge
from lwr_cli.settings import Settings

# Lengths are for the Gaussian kernel.
DISTINCT = 4  # the x that a parabola needs, and one to spare
DISTINCT_SHARE = 0.25  # of the distance to so many: on even x, half a step
ROWS_SHARE = 0.33  # of the distance to the rows that the terms need
STEPS = (0, 0.04, 0.2, 0.5, 0.8, 0.96)  # where the floor is found, from one point to the next
ORDINARY_NOISE = 0.4  # of the spread of y; with less, the floor is lower
LOWEST = 0.55  # but by no more than this factor
LEDGE = 3  # taus into a wide gap before tau climbs, so that the climb spares the last rows


@dataclass(frozen=True, eq=False)
class Floor:
    judge: Judge
    settings: Settings

    @property
    def reach(self) -> float:
        """The kernel's bandwidth for a Gaussian's 1."""
        return KERNELS[self.settings.kernel_name].gaussian_tau

    def raised(self, taus: Array) -> Array:
        """Taus at the pool's points, lifted smoothly over the floor."""
        return np.asarray(np.hypot(taus, self._at_points))

    def settled(self, taus: Array, edges: Array) -> Settings:
        """The settings with these taus at the points. The rows have these further `edges`: their
        ends, and those of their wide gaps."""
        x = self.judge.pool.x
        taus = self.raised(taus)
        stops = np.union1d(edges, x)
        stops = _with_ledges(stops, np.interp(stops, x, taus) / self.reach)
        steps = np.append(stops[:-1, None] + np.outer(np.diff(stops), STEPS), stops[-1])
        floor = np.maximum(self._at(steps), self._unit * _bridge(steps, stops))
        least, profile = Profile.through(steps, np.maximum(np.interp(steps, x, taus), floor))
        return replace(self.settings, tau=(least,), profile=profile)

    @property
    def _unit(self) -> float:
        """Rows with little noise need fewer neighbours."""
        share = np.sqrt(self.judge.noisiness / ORDINARY_NOISE)
        return self.reach * float(np.clip(share, LOWEST, 1))

    @cached_property
    def _at_points(self) -> Array:
        return self._at(self.judge.pool.x)

    def _at(self, x: Array) -> Array:
        """Enough distinct x, and enough rows, for the polynomial."""
        points = self.judge.pool.points
        queries = Points(x[None])
        distinct = min(max(DISTINCT, self.settings.degree + 2), len(points))
        rows, needed = self._rows
        to_distinct = engine.nearest_distances(points, queries, np.ones(1), distinct)
        to_rows = engine.nearest_distances(rows, queries, np.ones(1), needed)
        least = np.maximum(DISTINCT_SHARE * to_distinct, ROWS_SHARE * to_rows)
        return np.asarray(self._unit * least)

    @cached_property
    def _rows(self) -> tuple[Points, int]:
        """Enough of each point's rows to find the nearest, and how many are needed."""
        pool = self.judge.pool
        worth = self.judge.data.row_worth(self.judge.family)
        needed = int(min(ROWS_A_TERM * (self.settings.degree + 1) / worth, pool.counts.sum()))
        return Points(pool.x.repeat(np.minimum(pool.counts, needed).astype(int))[None]), needed


def _with_ledges(stops: Array, taus: Array) -> Array:
    after = stops[:-1] + LEDGE * taus[:-1]
    before = stops[1:] - LEDGE * taus[1:]
    is_wide = before - after > np.diff(stops) / 2
    return np.unique(np.r_[stops, after[is_wide], before[is_wide]])


def _bridge(x: Array, stops: Array) -> Array:
    """Between two stops, a tau that reaches both, so that neither side is carried far alone."""
    after = np.searchsorted(stops, x).clip(1, len(stops) - 1)
    return np.asarray(np.sqrt(x - stops[after - 1]) * np.sqrt(stops[after] - x))
