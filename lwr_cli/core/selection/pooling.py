"""Tied and neighbouring rows pooled into few points, so that trying many curves is cheap.

Cells lie symmetrically in the range of x, so neither row order nor units change them.
"""

import math
from dataclasses import dataclass
from functools import cached_property, partial, reduce

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.engine import Lazy, Points, Rows
from lwr_cli.core.fitting.data import Data
from lwr_cli.parallel import over_chunks

COARSEST = {1: 200, 2: 400}  # points, by predictors: enough for a curve of 60 df, or 10 by 10
FINER = 4  # each further pool has so many times more points
WORTH_MERGING = 1.5  # times fewer points
FINEST = 2**15 - 1  # cells, where there are more than twice as many rows
CROWDED = 32  # times its even share of the rows: such a cell is cut again
CUTS = 3  # enough for a row 1e9 times further out than the rest
BY_ROWS = 0.7  # cells are this much even in rows, and for the rest even in length
OFF_GRID = math.pi / 1e4  # a margin that keeps the cells' edges off evenly spaced x
SUMMED_ROWS = 2**18  # at once: far more than the cells, each of which has sums to return


@dataclass(frozen=True, eq=False)
class Pool:
    """With one predictor, the points are in rising order."""

    points: Points
    y: Array  # each point's mean, less a centre
    weights: Array
    counts: Array  # of rows
    scatter: Array  # the weighted sum of squares of its rows about that mean

    @classmethod
    def of(cls, data: Data, centre: float) -> Pool:
        """The finest pool: tied rows, or the rows of a very short cell."""
        data = data.where(data.counted)
        if data.axes > 1 or len(data.y) <= 2 * FINEST or not data.independent:
            x, _, cells = data.rows.distinct
            counts, weights, y, squares = _sums(cells, x.shape[1], data, centre, with_x=False)
        else:
            sums = _sums(*_short_cells(data.rows), data, centre, with_x=True)
            counts, weights, y, squares, lengths = sums.compress(sums[0] > 0, axis=1)
            x = (data.rows.low + lengths / weights)[None]
        means = y / weights
        scatter = np.where(counts > 1, np.maximum(squares - y * means, 0), 0)
        return cls(Points(x), means, weights, counts, scatter)

    def __len__(self) -> int:
        return len(self.y)

    @property
    def x(self) -> Array:
        return np.asarray(self.points.x[0])

    @property
    def is_ordered(self) -> bool:
        return len(self.points.x) == 1

    def take(self, chosen: Array) -> Pool:
        columns = (self.y, self.weights, self.counts, self.scatter)
        return Pool(self.points.take(chosen), *(column[chosen] for column in columns))

    def sizes(self) -> list[int]:
        """Of the pools worth making from this one, from the coarsest to itself."""
        sizes = []
        size = COARSEST.get(len(self.points.x), len(self))
        while size * WORTH_MERGING < len(self):
            sizes.append(size)
            size *= FINER
        return [*sizes, len(self)]

    def cells(self, size: int) -> Array:
        """Each point's number among about `size` cells."""
        along = size ** (1 / len(self.points.x))
        corners = np.round(self._positions * along * (1 - OFF_GRID))
        keys = corners[-1] + (along + 2) * corners[:-1].sum(axis=0)
        return np.asarray(np.unique(keys, return_inverse=True)[1])

    def merged(self, cells: Array) -> Pool:
        """Scatter within a cell is partly the curve's own rise, so it is not kept."""
        low = self.points.low[:, None]
        weights = np.bincount(cells, self.weights)
        columns = self.weights * np.vstack([self.y, self.points.x - low])
        y, *x = (np.bincount(cells, column) / weights for column in columns)
        counts = np.bincount(cells, self.counts)
        return Pool(Points(np.array(x) + low), y, weights, counts, np.zeros(len(y)))

    @cached_property
    def _positions(self) -> Array:
        """From -½ to ½ along each axis."""
        positions = []
        for x in self.points.x:
            places = np.arange(len(x)) if self.is_ordered else np.unique(x, return_inverse=True)[1]
            counts = np.bincount(places, self.counts)
            by_rows = (np.cumsum(counts) - counts / 2)[places] / counts.sum()
            by_length = np.nan_to_num((x - x.min()) / np.ptp(x), nan=0.5)
            positions.append(BY_ROWS * by_rows + (1 - BY_ROWS) * by_length - 0.5)
        return np.array(positions)


def _sums(cells: Array | Lazy, count: int, data: Data, centre: float, with_x: bool) -> Array:
    """In each of `count` cells: the rows, and the weighted sums of 1, y, y² and perhaps x past
    the least."""

    def in_chunk(part: slice) -> Array:
        y = data.y[part] - centre
        values = [y, y * y, *([data.rows.x[0, part] - data.rows.low] if with_x else [])]
        here = cells[part]
        rows = np.bincount(here, minlength=count)
        if data.weights is None:
            return np.array([rows, rows, *(np.bincount(here, v, count) for v in values)])
        weighted = (data.weights[part] * value for value in [1, *values])
        return np.array([rows, *(np.bincount(here, v, count) for v in weighted)])

    return np.asarray(reduce(np.add, over_chunks(in_chunk, len(data.y), max(SUMMED_ROWS, count))))


def _short_cells(rows: Points) -> tuple[Lazy, int]:
    """Each row's cell, and how many there are. Even cells need no sort. Where rows crowd, each is
    cut again by its share of the rows."""
    cuts: list[tuple[Array, Array]] = []  # for each cell, its parts and the number of the first

    def cells(chosen: Rows) -> Array:
        positions = rows.x[0, chosen] - rows.low
        positions *= (FINEST - 2 * OFF_GRID) / (rows.high - rows.low)
        positions += OFF_GRID
        for parts, firsts in cuts:
            whole = positions.astype(np.intp)
            positions -= whole
            positions *= parts[whole]
            positions += firsts[whole]
        return np.asarray(positions.astype(np.intp))

    def rows_in_cells(count: int, part: slice) -> Array:
        return np.bincount(cells(part), minlength=count)

    count = FINEST
    for _ in range(CUTS):
        counts = reduce(np.add, over_chunks(partial(rows_in_cells, count), len(rows), SUMMED_ROWS))
        parts = np.ceil(counts * (FINEST / len(rows)))
        if parts.max() <= CROWDED:
            break
        cuts.append((parts, np.cumsum(parts) - parts))
        count = int(parts.sum()) + 1  # rounding can carry a row past the last
    return Lazy(cells, len(rows)), count
