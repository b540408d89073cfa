"""Places points in the cells of a regular grid, without sorting them."""

import numpy as np

from lwr_cli.core.arrays import Array
from lwr_cli.core.work import CHUNK_ROWS, over_chunks


class Grid:
    """`cells` (n,) numbers each point's cell, and `local` (axes, n) runs from -½ to ½ inside it."""

    def __init__(self, x: Array, widths: Array, low: Array, high: Array) -> None:
        shape = np.maximum(np.ceil((high - low) / widths), 1)
        self.local = np.empty(x.shape)
        if shape.prod() <= x.shape[1]:
            self.widths = np.where(high > low, (high - low) / shape, widths) * (1 + 1e-12)
            self.cells = np.empty(x.shape[1], dtype=np.intp)
            corners = np.indices(shape.astype(int)).reshape(len(x), -1)
            self.centres = low[:, None] + (corners + 0.5) * self.widths[:, None]
            size = max(CHUNK_ROWS, 4 * self.centres.shape[1])
            counts = over_chunks(lambda part: self._place(x, part, low, shape), x.shape[1], size)
            self.counts: Array = np.sum(counts, axis=0)
        else:
            self._place_sparsely(x, widths)

    def _place(self, x: Array, part: slice, low: Array, shape: Array) -> Array:
        local = np.subtract(x[:, part], low[:, None], out=self.local[:, part])
        local *= 1 / self.widths[:, None]
        corners = np.floor(local)
        local -= corners
        local -= 0.5
        self.cells[part] = corners[0] if len(x) == 1 else corners[0] * shape[1] + corners[1]
        return np.bincount(self.cells[part], minlength=self.centres.shape[1])

    def _place_sparsely(self, x: Array, widths: Array) -> None:
        """Number only the occupied cells, so that one far point does not make the grid huge."""
        self.widths = widths
        corners = np.floor(x / widths[:, None])
        keys = np.zeros(x.shape[1], dtype=np.intp)
        for axis in corners:
            keys = keys * x.shape[1] + np.unique(axis, return_inverse=True)[1]
        _, self.cells, self.counts = np.unique(keys, return_inverse=True, return_counts=True)
        self.centres = np.empty((len(x), len(self.counts)))
        self.centres[:, self.cells] = (corners + 0.5) * widths[:, None]
        self.local = (x - self.centres[:, self.cells]) * (1 / widths[:, None])

    def nodes(self, cells: Array, positions: list[Array]) -> Array:
        """The product of local `positions`, one list an axis, in each cell: (axes, cells, k)."""
        local = np.stack(np.meshgrid(*positions, indexing="ij")).reshape(len(positions), 1, -1)
        return np.asarray(self.centres[:, cells, None] + local * self.widths[:, None, None])

    def members(self, chosen: Array) -> Array:
        """The points in the cells of a mask."""
        return np.flatnonzero(chosen[self.cells]) if self.counts[chosen].any() else np.arange(0)
