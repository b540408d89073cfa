"""Places points in the cells of a regular grid, without sorting them."""

import numpy as np

from lwr_cli.core.arrays import Array, sample
from lwr_cli.core.work import CHUNK_ROWS, over_chunks


class Grid:
    """`cells` (n,) numbers each point's cell, and `local` (axes, n) runs from -½ to ½ inside it.

    A box has all its cells. Outside it only occupied cells exist, so a far point costs one cell.
    """

    def __init__(self, x: Array, widths: Array, low: Array, high: Array) -> None:
        count = x.shape[1]
        if not (is_whole := np.ceil((high - low) / widths).prod() <= count / 4):
            low, high = _bulk(np.sort(sample(x)))
        shape = np.maximum(np.ceil((high - low) / widths), 1)
        if not shape.prod() <= count:
            shape, high = np.ones(len(x)), low
        self.widths = np.where(high > low, (high - low) / shape, widths) * (1 + 1e-12)
        self.local, self.cells = np.empty(x.shape), np.empty(count, dtype=np.intp)
        corners = np.indices(shape.astype(int)).reshape(len(x), -1)
        self.centres = low[:, None] + (corners + 0.5) * self.widths[:, None]

        def place(part: slice) -> Array:
            local = np.subtract(x[:, part], low[:, None], out=self.local[:, part])
            local *= 1 / self.widths[:, None]
            corners = np.floor(local)
            local -= corners
            local -= 0.5
            cells = corners[0] if len(x) == 1 else corners[0] * shape[1] + corners[1]
            if not is_whole:
                cells[((corners < 0) | (corners >= shape[:, None])).any(axis=0)] = shape.prod()
            self.cells[part] = cells
            return np.bincount(self.cells[part], minlength=self.centres.shape[1] + 1)

        counts = np.sum(over_chunks(place, count, max(CHUNK_ROWS, 4 * corners.shape[1])), axis=0)
        self.counts: Array = counts[:-1]
        if counts[-1]:
            self._place_outside(x, np.flatnonzero(self.cells == len(self.counts)), low[:, None])

    def _place_outside(self, x: Array, outside: Array, low: Array) -> None:
        x, widths, keys = x[:, outside], self.widths[:, None], np.zeros(len(outside), dtype=np.intp)
        corners = np.floor((x - low) / widths)
        for axis in corners:
            keys = keys * len(outside) + np.unique(axis, return_inverse=True)[1]
        _, cells, counts = np.unique(keys, return_inverse=True, return_counts=True)
        centres = np.empty((len(x), len(counts)))
        centres[:, cells] = low + (corners + 0.5) * widths
        self.cells[outside] = cells + len(self.counts)
        self.local[:, outside] = (x - centres[:, cells]) / widths
        self.counts, self.centres = (
            np.append(self.counts, counts),
            np.hstack([self.centres, centres]),
        )

    def nodes(self, cells: Array, positions: list[Array]) -> Array:
        """The product of local `positions`, one list an axis, in each cell: (axes, cells, k)."""
        local = np.stack(np.meshgrid(*positions, indexing="ij")).reshape(len(positions), 1, -1)
        return np.asarray(self.centres[:, cells, None] + local * self.widths[:, None, None])

    def members(self, chosen: Array) -> Array:
        """The points in the cells of a mask."""
        return np.flatnonzero(chosen[self.cells]) if self.counts[chosen].any() else np.arange(0)


def _bulk(ordered: Array) -> tuple[Array, Array]:
    tail = ordered.shape[1] // 100
    return ordered[:, tail], ordered[:, -1 - tail]
