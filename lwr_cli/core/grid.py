"""Places points in the cells of a regular grid, without sorting them."""

from collections.abc import Callable

import numpy as np

from lwr_cli.core.arrays import Array, sample
from lwr_cli.core.work import CHUNK_ROWS, Result, in_parallel, over_chunks


class Chunk:
    """The cells of some consecutive points. Sorted points come in runs, which are quicker."""

    def __init__(self, part: slice, cells: Array) -> None:
        self.part, self.cells = part, cells
        changes = cells[1:] != cells[:-1]
        self.starts: Array | None = None
        if 8 * np.count_nonzero(changes) < len(cells):
            self.starts = np.append(0, np.flatnonzero(changes) + 1)
            self.cells, self.lengths = cells[self.starts], np.diff(self.starts, append=len(cells))

    def sums(self, values: Array | None, count: int) -> Array:
        """Of the values in each of `count` cells. None is 1 for every point."""
        if self.starts is not None:
            values = self.lengths if values is None else np.add.reduceat(values, self.starts)
        return np.bincount(self.cells, values, count)

    def look_up(self, by_cell: Array) -> Array:
        found = by_cell.take(self.cells, mode="clip")
        return found if self.starts is None else found.repeat(self.lengths)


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
            cells = corners[0]
            for corner, length in zip(corners[1:], shape[1:], strict=True):
                cells = cells * length + corner
            if not is_whole:
                cells[((corners < 0) | (corners >= shape[:, None])).any(axis=0)] = shape.prod()
            self.cells[part] = cells
            return Chunk(part, self.cells[part]).sums(None, self.centres.shape[1] + 1)

        counts = np.sum(over_chunks(place, count, max(CHUNK_ROWS, 4 * corners.shape[1])), axis=0)
        self.counts: Array = counts[:-1]
        self._chunks: dict[int, list[Chunk]] = {}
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
        if not self.counts[chosen].any():
            return np.arange(0)
        return np.flatnonzero(np.hstack(self.over_chunks(lambda chunk: chunk.look_up(chosen))))

    def over_chunks(self, task: Callable[[Chunk], Result], size: int = CHUNK_ROWS) -> list[Result]:
        if size not in self._chunks:
            cells = self.cells
            self._chunks[size] = over_chunks(lambda at: Chunk(at, cells[at]), len(cells), size)
        return list(in_parallel(task, self._chunks[size]))


def _bulk(ordered: Array) -> tuple[Array, Array]:
    tail = ordered.shape[1] // 100
    return ordered[:, tail], ordered[:, -1 - tail]
