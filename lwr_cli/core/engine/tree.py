"""A k-d tree that finds the rows in reach of a block of queries.

With one predictor, each inner cell also holds pseudo-rows. A block takes whole cells wherever
its kernels are smooth, and raw rows only at their kinks, so a solve costs O(log n).
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.engine.condense import chebyshev_nodes, condense_cells
from lwr_cli.core.engine.points import Points, in_runs
from lwr_cli.core.engine.problem import Loads
from lwr_cli.parallel import over_chunks

NO_CELL = -1
CHUNK_CELLS = 1024  # condensed at once: the powers of their rows stay in the cache
GROWTH = 0.25  # a cell may be this share of its distance from the box
TOP_CELLS = 16  # a search looks at so many sooner than it descends the levels above them


class Regions(NamedTuple):
    """What each block of queries needs. An axis of 2 holds the low edge, then the high."""

    box: Array  # (2, axes, blocks) around the queries
    reach: Array  # (axes, blocks): it needs the rows this near the box
    kinks: Array  # (2, kinks, blocks): stretches in which it needs raw rows
    widest: Array  # (blocks,): the widest cell that it may take as pseudo-rows
    finest: Array  # (blocks,): and the same near the box, from where they may grow
    group: Array  # (blocks,)

    def take(self, blocks: Array) -> Regions:
        return Regions(*(values.take(blocks, axis=-1) for values in self))


class Tree:
    """Every cell has `slots` rows. Cells are numbered level by level, from the leaves up."""

    def __init__(self, rows: Points, scale: Array, slots: int) -> None:
        x, groups, places = rows.distinct
        order, starts = in_runs(x / scale[:, None], groups, slots)
        lengths = np.diff(starts, append=len(order))
        self.slots = slots
        self.leaves = len(starts)
        self.level_cells = [self.leaves]
        while self.level_cells[-1] > TOP_CELLS:
            self.level_cells.append((self.level_cells[-1] + 1) // 2)
        self.level_starts = np.cumsum([0, *self.level_cells])

        # A short leaf repeats its last row, with no load. Tied rows share a slot.
        is_filled = np.arange(slots) < lengths[:, None]
        members = order[np.cumsum(is_filled).reshape(is_filled.shape) - 1]
        slot_of = np.empty_like(order)
        slot_of[order] = np.flatnonzero(is_filled)
        self._slot_of_row = slot_of[places]

        leaves = x.take(members, axis=1)
        self.low = self._upwards(np.minimum, leaves.min(axis=2))
        self.high = self._upwards(np.maximum, leaves.max(axis=2))
        self.x = np.hstack([leaves, self._pseudo_rows()]) if len(x) == 1 else leaves
        self._groups = None
        if groups is not None:  # sorted, so a cell holds a range of them
            self._groups = [self._upwards(end, groups[starts]) for end in (np.minimum, np.maximum)]

    @classmethod
    def of(cls, rows: Points, scale: Array, slots: int) -> Tree:
        shape = scale if len(scale) > 1 else np.ones(1)  # one axis has one order at any scale
        return rows.derived.get("tree", (shape.tobytes(), slots), lambda: cls(rows, shape, slots))

    def _upwards(self, outer: np.ufunc, of_leaves: Array) -> Array:
        """An edge of every cell, from those of the leaves."""
        levels = [of_leaves]
        for cells in self.level_cells[:-1]:
            levels.append(outer.reduceat(levels[-1], np.arange(0, cells, 2), axis=-1))
        return np.concatenate(levels, axis=-1)

    def _pseudo_rows(self) -> Array:
        low = self.low[:, self.leaves :, None]
        width = self.high[:, self.leaves :, None] - low
        return np.asarray(low + width * (chebyshev_nodes(self.slots) + 0.5))

    def condensed_widths(self, cells: Array) -> Array:
        """0 for a leaf, whose rows are raw."""
        widths: Array = self.high[0, cells] - self.low[0, cells]
        widths[cells < self.leaves] = 0
        return widths

    def positions(self, cells: Array) -> Array:
        """cells (blocks, c), filled up with NO_CELL -> (axes, blocks, rows)."""
        return _gather(self.x, cells)

    def gather(self, table: Array, cells: Array) -> Array:
        """The same for a `table` of loads."""
        loads = _gather(table, cells)
        loads.reshape(len(table), *cells.shape, -1)[:, cells == NO_CELL] = 0
        return loads

    def table(self, loads: Loads, with_inner: bool) -> Array:
        """The loads by cell and slot: (k, cells, slots)."""
        leaves = loads.derived.get("leaves", self, partial(self._load_leaves, loads))
        if not with_inner:
            return leaves
        return loads.derived.get("cells", self, partial(self._load_inner_cells, leaves))

    def _load_leaves(self, loads: Loads) -> Array:
        count = self.leaves * self.slots
        columns = (None if column is None else column[:] for column in loads.columns)
        pooled = [np.bincount(self._slot_of_row, column, count) for column in columns]
        return np.array(pooled, dtype=float).reshape(-1, self.leaves, self.slots)

    def _load_inner_cells(self, leaves: Array) -> Array:
        table = np.empty((len(leaves), *self.x.shape[1:]))
        table[:, : self.leaves] = leaves
        for level in range(1, len(self.level_cells)):
            task = partial(self._condense, table, level)
            over_chunks(task, self.level_cells[level], CHUNK_CELLS)
        return table

    def _condense(self, table: Array, level: int, part: slice) -> None:
        below, here = self.level_starts[level - 1 : level + 1]
        start, stop, _ = part.indices(self.level_cells[level])
        cells = slice(here + start, here + stop)
        children = np.arange(below + 2 * start, below + 2 * stop).reshape(-1, 2)
        children[children == here] = NO_CELL
        low = self.low[0, cells, None]
        width = self.high[0, cells, None] - low
        local = (self.positions(children)[0] - low) / np.where(width > 0, width, 1) - 0.5
        table[:, cells] = condense_cells(local, self.gather(table, children), self.slots)

    def search(self, regions: Regions) -> tuple[Array, Array]:
        """The (block, cell) pairs that cover each region, in order of block."""
        top = len(self.level_cells) - 1
        pairs: Array = np.indices((len(regions.widest), self.level_cells[top]))
        block, place = pairs.reshape(2, -1)
        found: list[tuple[Array, Array]] = []
        for level in range(top, -1, -1):
            cell = place + self.level_starts[level]
            is_near, is_smooth = self._compare(regions.take(block), cell)
            taken = is_near & is_smooth if level else is_near
            found.append((block[taken], cell[taken]))
            opened = is_near & ~taken
            if not opened.any():
                break
            children = (2 * place[opened, None] + [0, 1]).ravel()
            exists = children < self.level_cells[level - 1]
            block = block[opened].repeat(2)[exists]
            place = children[exists]
        blocks, cells = np.hstack(found)
        order = np.argsort(blocks, kind="stable")
        return blocks[order], cells[order]

    def _compare(self, regions: Regions, cell: Array) -> tuple[Array, Array]:
        """Whether each cell is in reach of its region, and whether pseudo-rows would serve."""
        low = self.low.take(cell, axis=1)
        high = self.high.take(cell, axis=1)
        gaps = np.maximum(np.maximum(low - regions.box[1], regions.box[0] - high), 0)
        is_near = np.square(gaps / regions.reach).sum(axis=0) <= 1
        is_smooth = ((high[0] < regions.kinks[0]) | (low[0] > regions.kinks[1])).all(axis=0)
        is_smooth &= high[0] - low[0] < (GROWTH * gaps[0]).clip(regions.finest, regions.widest)
        if self._groups:
            first, last = (ends[cell] for ends in self._groups)
            is_near &= (first <= regions.group) & (regions.group <= last)
            is_smooth &= first == last
        return is_near, is_smooth


def _gather(table: Array, cells: Array) -> Array:
    """A missing cell repeats the block's first, so that it adds no far position."""
    rows = table.take(np.where(cells == NO_CELL, cells[:, :1], cells), axis=1)
    return np.asarray(rows.reshape(len(table), len(cells), -1))
