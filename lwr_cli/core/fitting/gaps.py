"""Wide gaps in x. A polynomial that has rows only far to each side can swing anywhere, and where
an adaptive curve would, a straight line spans the gap in its place."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.engine import Estimates, Points

STOPS = 200  # evenly spaced among the distinct x, they show the curve and the usual step
WIDE = 5  # a gap is so many times that step
HALVES = 0.5 ** np.arange(1, 9)  # a swing can peak close to an edge, before the far side is felt
PROBES = np.r_[0, 1, HALVES, 1 - HALVES[1:]]  # as shares of the way across, the edges first
SWING = 0.15  # a fit may leave the range that it has at the data by this share of that range,
HUMP = 0.35  # and the range between the gap's two edges by this share of it


def wide_gaps(x: Array) -> Array:
    """The start and the end of each, among rising and distinct x: (gaps, 2)."""
    usual = np.median(np.diff(_stops(x))) if len(x) > 1 else np.inf
    starts = np.flatnonzero(np.diff(x) > WIDE * usual)
    return np.column_stack([x[starts], x[starts + 1]])


def _stops(x: Array) -> Array:
    places = np.linspace(0, len(x) - 1, min(STOPS, len(x)))
    around = np.union1d(np.floor(places), np.ceil(places)).astype(int)
    known = x[around]
    return np.asarray(np.interp(places, around, known))


def _is_calm(across: Array, low: float, high: float) -> Array:
    """For each gap, from the fits at its PROBES, and their range at the data."""
    edges = across[:, :2]
    ceiling = np.minimum(high + SWING * (high - low), edges.max(axis=1) + HUMP * (high - low))
    floor = np.maximum(low - SWING * (high - low), edges.min(axis=1) - HUMP * (high - low))
    return np.asarray((floor <= across.min(axis=1)) & (across.max(axis=1) <= ceiling))


@dataclass(frozen=True, eq=False)
class Chords:
    edges: Points  # the start and the end of each in turn

    @classmethod
    def of(cls, x: Array, fit: Callable[[Points], Array]) -> Chords:
        """Across each gap between the rows at `x` in which the `fit` swings."""
        x = np.unique(x)
        gaps = wide_gaps(x)
        if len(gaps):
            at_data = fit(Points(x[None, np.searchsorted(x, _stops(x))]))
            probes = gaps[:, :1] + np.diff(gaps) * PROBES
            across = fit(Points(probes.reshape(1, -1))).reshape(probes.shape)
            gaps = gaps[~_is_calm(across, np.nanmin(at_data), np.nanmax(at_data))]
        return cls(Points(gaps.reshape(1, -1)))

    def members(self, x: Array) -> Array:
        """Which of x lie strictly inside a chord."""
        if not len(self.edges):
            return np.arange(0)
        after_start = np.searchsorted(self.edges.x[0], x) % 2 == 1
        return np.flatnonzero(after_start & (np.searchsorted(self.edges.x[0], x, "right") % 2 == 1))

    def at(self, x: Array, at_edges: Estimates, taus: Array) -> Estimates:
        """For members. The variance grows as a random walk's does, by its own size in each of the
        edges' `taus`."""
        (edges,) = self.edges.x
        last = np.searchsorted(edges, x)
        start = at_edges.take(last - 1)
        end = at_edges.take(last)
        length = edges[last] - edges[last - 1]
        share = (x - edges[last - 1]) / length
        table = start.table + share * (end.table - start.table)
        factors = at_edges.wanted.factors
        table[factors] *= 1 + share * (1 - share) * 2 * length / (taus[last - 1] + taus[last])
        table[factors.stop :] = (end.value - start.value) / length
        return Estimates(at_edges.wanted, table, np.minimum(start.rank, end.rank))
