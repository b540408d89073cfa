"""A predictor that wraps around. The rows repeat every period, so a fit near one end of it is an
ordinary fit on copies of the rows from the other end."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from lwr_cli.arrays import Array, thinned
from lwr_cli.core import lwr
from lwr_cli.core.engine import Estimates, Loads, Plan, Points, Wanted
from lwr_cli.core.kernels import Kernel

HALF_STEPS = 400  # to each side of a query, where the weights of a fit to even rows are traced
SHARES = np.linspace(0, 1, 65)  # bandwidths in periods, at which the overlap is tabled


@dataclass(frozen=True, eq=False)
class Copies:
    rows: Points
    sources: Array  # the row that each is a copy of

    @classmethod
    def of(cls, rows: Points, period: float, low: float, high: float) -> Copies:
        """All that lie between `low` and `high`."""
        (x,) = rows.x
        first = math.ceil((low - rows.high[0]) / period)
        last = math.floor((high - rows.low[0]) / period)
        shifts = period * np.arange(first, last + 1)
        sources = [np.flatnonzero((low <= x + shift) & (x + shift <= high)) for shift in shifts]
        moved = [x[chosen] + shift for chosen, shift in zip(sources, shifts, strict=True)]
        return cls(Points(np.concatenate(moved)[None]), np.concatenate(sources))

    @classmethod
    def around(cls, rows: Points, period: float, queries: Points, margin: float) -> Copies:
        return cls.of(rows, period, queries.low[0] - margin, queries.high[0] + margin)


@dataclass(frozen=True, eq=False)
class Wrapped:
    """A plan on copies, which takes the loads of the rows themselves."""

    plan: Plan
    copies: Copies
    overlaps: Array  # for the influence and for the variance, at each query

    def solve(self, loads: Loads, wanted: Wanted) -> Estimates:
        columns = loads.take(self.copies.sources).columns
        found = self.plan.solve(loads.moved(self.copies.rows, columns), wanted)
        factors = found.table[wanted.factors]
        factors[: wanted.influence] *= self.overlaps[0]
        factors[wanted.influence :] *= self.overlaps[1]
        return found


def widest_gap(rows: Points, period: float) -> float:
    """Or a little more, on many rows."""
    x = np.sort(thinned(rows.x[0]))
    return float(np.diff(x, append=x[0] + period).max())


def overlaps(shares: Array, kernel: Kernel, terms: lwr.Terms) -> Array:
    """A wide fit meets each row more than once, and its copies are no fresh rows. That multiplies
    its influence and its variance, here as it would on evenly spaced rows. `shares` are the
    bandwidths in periods."""
    return np.array([np.interp(shares, SHARES, table) for table in _overlap_tables(kernel, terms)])


@cache
def _overlap_tables(kernel: Kernel, terms: lwr.Terms) -> list[Array]:
    offsets = np.linspace(-kernel.reach, kernel.reach, 2 * HALF_STEPS + 1)
    frame = lwr.weigh(offsets[None, None], np.zeros((1, 1, 1)), 1.0, 1.0, kernel, terms)
    ones = np.ones((1, len(offsets)))
    dual = lwr.solve(frame, ones, ones).inverse[0]
    weights = (frame.weights * lwr.at_rows(dual, frame.design)).ravel()
    lags = np.linspace(2 * offsets[0], 2 * offsets[-1], 2 * len(offsets) - 1)
    turns = np.outer(1 / SHARES[1:], np.arange(1, 2 * kernel.reach))
    tables = []
    for places, values in ((offsets, weights), (lags, np.convolve(weights, weights))):
        others = 2 * np.interp(turns, places, values, right=0).sum(axis=1)
        tables.append(np.append(1, 1 + others / values[len(values) // 2]))
    return tables


@dataclass(frozen=True, eq=False)
class WrappedProfile:
    """A profile over two periods, whose middle one starts at 0, blended into one that repeats."""

    profile: Callable[[Array], Array]
    period: float

    def __call__(self, x: Array) -> Array:
        later = (x - self.period / 2) % self.period + self.period / 2
        share = np.sin(np.pi * (later / self.period - 0.5) / 2) ** 2  # of the earlier copy
        return np.asarray(
            share * self.profile(later - self.period) + (1 - share) * self.profile(later)
        )
