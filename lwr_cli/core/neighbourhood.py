"""Tau or span -> the bandwidth at each query."""

import math
from functools import cached_property

import numpy as np

from lwr_cli.core.arrays import Array, sample
from lwr_cli.core.kernels import Kernel
from lwr_cli.core.points import Points, kd_order
from lwr_cli.core.work import in_parallel, over_chunks, tracked

NO_RADIUS = 1e-100  # stands for a radius of zero: only rows at the query itself have weight


class Neighbourhood:
    """A row is u = |(x - q) / scale| / radius bandwidths from q. With tau, the radius is 1."""

    def __init__(self, rows: Points, kernel: Kernel, scale: Array, nearest: int = 0) -> None:
        self.rows, self.kernel, self.scale, self.nearest = rows, kernel, scale, nearest

    @classmethod
    def of_nearest(cls, rows: Points, kernel: Kernel, nearest: int) -> "Neighbourhood":
        scale = rows.extent if len(rows.x) == 1 else np.array([_trimmed_sd(x) for x in rows.x])
        return cls(rows, kernel, scale, min(max(nearest, 1), len(rows)))

    def locate(self, queries: Points) -> Points:
        """The queries, with the radius as a last coordinate if it varies."""
        if not self.nearest:
            return queries
        return self._located_rows if queries is self.rows else self._with_radius(queries)

    @cached_property
    def _located_rows(self) -> Points:
        return self._with_radius(self.rows)

    def _with_radius(self, queries: Points) -> Points:
        radius = self.distances(queries)
        radius /= self.kernel.bandwidths_in_radius
        return Points(np.vstack([queries.x, np.maximum(radius, NO_RADIUS, out=radius)]))

    @cached_property
    def narrowest(self) -> Array:
        """About the least bandwidth at any row, in each predictor's units."""
        if not self.nearest:
            return self.scale
        return np.asarray(self.scale * self.locate(Points(sample(self.rows.x, 128))).x[-1].min())

    def in_reach(self, rows: Array, x: Array, radius: Array) -> tuple[Array, Array]:
        """With one predictor: the edges of the stretches that x reaches, and the rows in them."""
        reach = radius * self.scale[0] * self.kernel.horizon * (1 + 1e-9)
        starts, ends = np.sort(np.nextafter([x - reach, x + reach], [[-np.inf], [np.inf]]))
        breaks = np.flatnonzero(starts[1:] > ends[:-1])
        edges = np.sort(np.r_[starts[0], ends[breaks], starts[breaks + 1], ends[-1]])
        inside = over_chunks(lambda part: np.searchsorted(edges, rows[part]) % 2 == 1, len(rows))
        return edges, np.concatenate(inside)

    def distances(self, queries: Points) -> Array:
        """From each query to its `nearest`-th row, over `scale`."""
        if len(self.scale) > 1:
            return self._distances_in_space(queries)
        rows, nearest = self.rows.ordered[1][0], self.nearest
        order, ordered = queries.ordered
        midpoints = (rows[: len(rows) - nearest] + rows[nearest:]) / 2
        distances = np.empty(len(queries))

        def chunk(part: slice) -> None:
            # The nearest rows are a window, which moves on when q passes the midpoint of its
            # first row and the row after its last.
            at = ordered[0, part]
            first = np.searchsorted(midpoints, at)
            reach = np.maximum(at - rows[first], rows[nearest - 1 :][first] - at)
            distances[part if isinstance(order, slice) else order[part]] = reach / self.scale[0]

        over_chunks(chunk, len(queries))
        return distances

    def _distances_in_space(self, queries: Points) -> Array:
        x, places = queries.distinct
        order = kd_order(x / self.scale[:, None], 32)
        blocks = np.split(order, range(32, len(order), 32))
        found = in_parallel(lambda block: self._distances_of_block(x[:, block]), blocks)
        distances = np.empty(len(order))
        distances[order] = np.concatenate(list(tracked(found, len(blocks))))
        return np.asarray(distances[places])

    def _distances_of_block(self, block: Array) -> Array:
        """By the triangle inequality, only a shell of rows can be the k-th for any query here."""
        centre = block.mean(axis=1, keepdims=True)
        slack = 2.001 * math.sqrt(self._squared(centre, block).max())
        away = np.sqrt(self._squared(centre, self.rows.x)[0])
        radius = np.partition(away, self.nearest - 1)[self.nearest - 1]
        inside = away < radius - slack
        shell = self.rows.x.compress(~inside & (away <= radius + slack), axis=1)
        rank = self.nearest - 1 - np.count_nonzero(inside)
        squared = self._squared(block, shell)
        squared.partition(rank)
        return np.asarray(np.sqrt(squared[:, rank]))

    def _squared(self, queries: Array, rows: Array) -> Array:
        total = np.zeros((queries.shape[1], rows.shape[1]))
        for at, row, scale in zip(queries, rows, self.scale, strict=True):
            gaps = (row - at[0]) / scale - ((at - at[0]) / scale)[:, None]
            total += np.square(gaps, out=gaps)
        return total


def _trimmed_sd(values: Array) -> float:
    """As in R's loess; the plain standard deviation where the trimmed one is zero."""
    ordered, trim = np.sort(values), math.ceil(len(values) / 10)
    for part in (ordered[trim : len(ordered) - trim], ordered):
        if len(part) > 1 and (size := part[-1] - part[0]) > 0:
            return float(size * np.std((part - part[0]) / size, ddof=1))
    return 1.0
