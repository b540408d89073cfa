"""A k-d tree that finds the rows in reach of a block of queries.

With one predictor, each inner cell also holds pseudo-rows. A block takes whole cells wherever
its kernels are smooth, and raw rows only at their kinks, so a solve costs O(log n).
"""

from functools import cached_property

import numpy as np

from lwr_cli.core.arrays import Array
from lwr_cli.core.condense import Rows, condense_runs
from lwr_cli.core.points import kd_order
from lwr_cli.core.work import over_chunks


class Tree:
    """Every cell holds `size` rows. Cells are numbered level by level, from the leaves up."""

    def __init__(self, source: Rows, scale: Array, size: int) -> None:
        x, places = source.points.distinct
        rows = np.vstack([x, *(np.bincount(places, load) for load in source.loads)])
        if len(x) > 1:
            rows = rows[:, kd_order(rows[: len(x)] / scale[:, None], size)]
        self.axes, self.scale, self.size = len(x), scale, size
        self.x, self.mass = rows[: len(x)], float(rows[len(x)].sum())
        self.leaves = self._in_cells(rows, size)
        lows, highs = [self.leaves[: len(x)].min(axis=2)], [self.leaves[: len(x)].max(axis=2)]
        while (count := lows[-1].shape[1]) > 1:
            lows.append(np.minimum.reduceat(lows[-1], np.arange(0, count, 2), axis=1))
            highs.append(np.maximum.reduceat(highs[-1], np.arange(0, count, 2), axis=1))
        self.counts = [low.shape[1] for low in lows]
        self.starts = np.cumsum([0, *self.counts])
        self.low, self.high = np.hstack(lows), np.hstack(highs)

    def _in_cells(self, rows: Array, size: int) -> Array:
        """Cut rows into cells, and fill the last with weightless copies of the last row."""
        filler = np.zeros((len(rows), -rows.shape[1] % size))
        filler[: self.axes] = rows[: self.axes, -1:]
        return np.hstack([rows, filler]).reshape(len(rows), -1, size)

    @cached_property
    def condensed(self) -> Array:
        """x then the loads of every cell: (1 + loads, cells, size)."""
        levels = [self.leaves]
        for start in self.starts[1:-1]:
            pairs = self._in_cells(levels[-1].reshape(len(self.leaves), -1), 2 * self.size)
            levels.append(self._condense_level(pairs, start))
        return np.hstack(levels)

    def _condense_level(self, pairs: Array, start: int) -> Array:
        low, high = (edge[0, start : start + pairs.shape[1]] for edge in (self.low, self.high))

        def chunk(part: slice) -> Array:
            return condense_runs(pairs[0, part], pairs[1:, part], low[part], high[part], self.size)

        return np.hstack(over_chunks(chunk, len(low), 1024))

    def gather(self, cells: Array) -> Array:
        """cells (blocks, c), with -1 for none -> x then the loads, (1 + k, blocks, rows)."""
        source = self.condensed if cells.max() >= self.counts[0] else self.leaves
        rows = source.take(np.where(cells < 0, cells[:, :1], cells), axis=1)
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
