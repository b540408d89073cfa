"""A set of points, and the arrangements of it that several fits share."""

from functools import cached_property

import numpy as np

from lwr_cli.core.arrays import Array, middle, sample
from lwr_cli.core.grid import Grid


class Points:
    def __init__(self, x: Array) -> None:
        self.x = x  # (dimensions, n)
        self._grids: dict[bytes, Grid] = {}

    def __len__(self) -> int:
        return int(self.x.shape[1])

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        return self.x.min(axis=1), self.x.max(axis=1)

    @cached_property
    def extent(self) -> Array:
        """A positive length for each axis, near the standard deviation of the bulk."""
        ordered = np.sort(sample(self.x))
        tail = ordered.shape[1] // 20
        bulk, whole = ordered[:, -1 - tail] - ordered[:, tail], self.bounds[1] - self.bounds[0]
        return np.where(bulk > 0, bulk, np.where(whole > 0, whole, 3)) / 3

    @cached_property
    def occupied(self) -> Array:
        """The length of each axis that the points would fill at their typical density."""
        ordered = np.sort(sample(self.x, 512))
        reach = max(1, ordered.shape[1] // 32)
        gaps = ordered[:, reach:] - ordered[:, :-reach] if len(self) > 1 else ordered * 0
        return np.asarray(middle(gaps) * ordered.shape[1] / reach)

    @cached_property
    def ordered(self) -> tuple[Array | slice, Array]:
        """The order that sorts the points, and the sorted points."""
        if (self.x[0, 1:] > self.x[0, :-1]).all():
            return slice(None), self.x
        order = argsort(self.x[0])
        ordered = self.x.take(order, axis=1)
        if len(self.x) > 1 and (ordered[0, 1:] == ordered[0, :-1]).any():
            order = np.lexsort(self.x[::-1])
            ordered = self.x.take(order, axis=1)
        return order, ordered

    @cached_property
    def distinct(self) -> tuple[Array, Array]:
        """The sorted points without ties, and each point's place among them."""
        order, ordered = self.ordered
        if isinstance(order, slice):
            return ordered, np.arange(len(self))
        first = np.ones(len(self), dtype=bool)
        first[1:] = (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)
        places = np.empty_like(order)
        places[order] = np.cumsum(first) - 1
        return ordered.compress(first, axis=1), places

    def grid(self, widths: Array) -> Grid:
        """The points in cells of at most these widths. The last two grids are kept."""
        key = widths.tobytes()
        if key not in self._grids:
            self._grids = dict(list(self._grids.items())[-1:])
            self._grids[key] = Grid(self.x, widths, *self.bounds)
        return self._grids[key]


def argsort(values: Array) -> Array:
    """Three times as fast as numpy's on large arrays, where it sorts numbers far faster."""
    if len(values) < 10_000:
        return np.argsort(values)
    # The index takes the place of the last digits. A stable sort then mends the near-ties.
    mask = (1 << len(values).bit_length()) - 1
    keys = values.view(np.int64) & ~mask
    keys |= np.arange(len(values))
    keys.view(np.float64).sort()
    keys &= mask
    return np.asarray(keys[np.argsort(values.take(keys), kind="stable")])


def kd_order(x: Array, leaf: int) -> Array:
    """An order in which each aligned run of leaf * 2**k points is a box of a k-d tree."""
    count = x.shape[1]
    levels = max(0, (count - 1) // leaf).bit_length()
    order = np.arange(leaf << levels)
    padded = np.pad(x, ((0, 0), (0, len(order) - count)), constant_values=np.nan)  # sorts last
    for level in range(levels):
        size = leaf << (levels - level)
        boxes = order.reshape(-1, size)[: -(-count // size)]
        inside = padded.take(boxes, axis=1)
        widest = (np.fmax.reduce(inside, axis=2) - np.fmin.reduce(inside, axis=2)).argmax(axis=0)
        halves = np.argpartition(inside[widest, np.arange(len(boxes))], size // 2)
        boxes[:] = np.take_along_axis(boxes, halves, axis=1)
    return order.compress(order < count)
