"""A k-d tree that finds the rows in reach of a block of queries.

With one predictor, each inner cell also holds pseudo-rows. A block takes whole cells wherever
its kernels are smooth, and raw rows only at their kinks, so a solve costs O(log n).
"""

from functools import partial

import numpy as np

from lwr_cli.core.arrays import Array
from lwr_cli.core.condense import Rows, condense_runs
from lwr_cli.core.points import kd_order
from lwr_cli.core.work import over_chunks


class Tree:
    """Every cell holds `size` rows. Cells are numbered level by level, from the leaves up."""

    def __init__(self, source: Rows, scale: Array, size: int) -> None:
        x, places = source.points.distinct
        self.axes, self.scale, self.size = len(x), scale, size
        self.counts = [-(-x.shape[1] // size)]
        while self.counts[-1] > 1:
            self.counts.append(-(-self.counts[-1] // 2))
        self.starts = np.cumsum([0, *self.counts])
        # x then the loads. The inner cells take no memory until they are written.
        self._cells = np.empty((len(x) + len(source.loads), self.starts[-1], size))
        rows = self._cells.reshape(len(self._cells), -1)[:, : x.shape[1]]
        order = kd_order(x / scale[:, None], size) if len(x) > 1 else slice(None)
        rows[: len(x)] = x[:, order]
        for pooled, load in zip(rows[len(x) :], source.loads, strict=True):
            pooled[:] = np.bincount(places, load)[order]
        self.x, self.mass = rows[: len(x)], float(rows[len(x)].sum())
        last = self.counts[0] - 1
        self._cells[:, last] = self._filled(rows[:, last * size :], size)
        leaves = self._cells[: len(x), : self.counts[0]]
        self.low = self._edges(np.minimum, leaves.min(axis=2))
        self.high = self._edges(np.maximum, leaves.max(axis=2))
        self._is_condensed = False

    def _edges(self, outer: np.ufunc, of_leaves: Array) -> Array:
        levels = [of_leaves]
        for count in self.counts[:-1]:
            levels.append(outer.reduceat(levels[-1], np.arange(0, count, 2), axis=1))
        return np.hstack(levels)

    def _filled(self, rows: Array, size: int) -> Array:
        """Make the rows a multiple of `size`, with weightless copies of the last."""
        filler = np.zeros((len(rows), -rows.shape[1] % size))
        filler[: self.axes] = rows[: self.axes, -1:]
        return np.hstack([rows, filler])

    def condense(self) -> None:
        """Give the inner cells their pseudo-rows. Call it before gathering one."""
        if self._is_condensed:
            return
        for level in range(1, len(self.counts)):
            over_chunks(partial(self._condense_cells, level), self.counts[level], 1024)
        self._is_condensed = True

    def _condense_cells(self, level: int, part: slice) -> None:
        below, here = (slice(*self.starts[at : at + 2]) for at in (level - 1, level))
        children = self._cells[:, below][:, 2 * part.start : 2 * part.stop]
        rows = self._filled(children.reshape(len(children), -1), 2 * self.size)
        x, loads = np.split(rows.reshape(len(rows), -1, 2 * self.size), [1])
        low, high = self.low[0, here][part], self.high[0, here][part]
        self._cells[:, here][:, part] = condense_runs(x[0], loads, low, high, self.size)

    def gather(self, cells: Array) -> Array:
        """cells (blocks, c), with -1 for none -> x then the loads, (1 + k, blocks, rows)."""
        rows = self._cells.take(np.where(cells < 0, cells[:, :1], cells), axis=1)
        rows[self.axes :, cells < 0] = 0
        return rows.reshape(len(rows), len(cells), -1)

    def search(
        self, boxes: Array, reach: Array, widest: Array, kinks: Array
    ) -> tuple[Array, Array]:
        """The (block, cell) pairs that cover the rows within `reach` of each box, by block.

        boxes (2, axes, blocks) and kinks (2, kinks, blocks) hold lower and upper edges. A cell is
        taken whole if it is narrower than `widest` and meets no kink.
        """
        blocks = len(reach)
        top = len(self.counts) - 1
        while top and blocks * self.counts[top - 1] <= 2048 and self.counts[top] < 16:
            top -= 1
        block, place = np.indices((blocks, self.counts[top])).reshape(2, -1)
        found = []
        for level in range(top, -1, -1):
            cell = place + self.starts[level]
            low, high = self.low.take(cell, axis=1), self.high.take(cell, axis=1)
            box = boxes.take(block, axis=2)
            gaps = np.maximum(np.maximum(low - box[1], box[0] - high), 0) / self.scale[:, None]
            near = ((gaps / reach[block]) ** 2).sum(axis=0) <= 1 + 1e-9
            whole = near
            if level:
                zones = kinks.take(block, axis=2)
                smooth = ((high[0] < zones[0]) | (low[0] > zones[1])).all(axis=0)
                whole = near & smooth & (high[0] - low[0] < widest[block])
            found.append((block[whole], cell[whole]))
            opened = near & ~whole
            if not opened.any():
                break
            block, place = block[opened].repeat(2), (2 * place[opened, None] + [0, 1]).ravel()
            exists = place < self.counts[level - 1]
            block, place = block[exists], place[exists]
        block, cell = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(block, kind="stable")
        return block[order], cell[order]
