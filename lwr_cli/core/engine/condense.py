"""Fewer rows in: the rows of a narrow cell become a few pseudo-rows.

The pseudo-rows sit at the cell's Chebyshev nodes. Their loads (w, w·y, ...) have the same first
moments as the rows' loads, so any smooth function has the same sum over both.
"""

from functools import cache, reduce

import numpy as np

from lwr_cli.arrays import Array, powers
from lwr_cli.core.engine import trust
from lwr_cli.core.engine.grid import Chunk, Grid, mesh
from lwr_cli.core.engine.points import Points
from lwr_cli.core.engine.problem import Loads
from lwr_cli.parallel import CHUNK_ROWS

ROWS_A_SUM = 8  # a chunk has at least so many rows for each sum that it returns


@cache
def chebyshev_nodes(count: int) -> Array:
    """Rising, inside (-½, ½)."""
    return np.asarray(np.sin(np.arange(1 - count, count, 2) * (np.pi / 2 / count)) / 2)


@cache
def _from_moments(count: int) -> Array:
    """The matrix that turns a cell's moments into the loads at its nodes that have them too."""
    return np.linalg.inv(powers(chebyshev_nodes(count), count)).T


def condense_cells(local: Array, loads: Array, count: int) -> Array:
    """local (cells, rows) and loads (k, cells, rows) -> the nodes' loads (k, cells, count)."""
    moments = loads.swapaxes(0, 1) @ powers(local, count).transpose(1, 2, 0)
    return np.asarray(moments.swapaxes(0, 1) @ _from_moments(count))


def condense_grid(grid: Grid, loads: Loads, count: int) -> Array:
    """The loads at `count` nodes along each axis of each cell: (k, cells, count[, count])."""
    axes, cells = grid.centres.shape

    def moments_of(values: Array | None, local: Array, chunk: Chunk) -> Array:
        if not len(local):
            return chunk.sums(values, cells)
        found = [moments_of(values, local[1:], chunk)]
        for _ in range(1, count):
            values = local[0] if values is None else values * local[0]
            found.append(moments_of(values, local[1:], chunk))
        return np.array(found)

    def in_chunk(chunk: Chunk) -> Array:
        columns = (None if column is None else column[chunk.part] for column in loads.columns)
        return np.array([moments_of(column, chunk.local, chunk) for column in columns])

    length = max(CHUNK_ROWS, ROWS_A_SUM * cells * count ** (axes - 1))
    moments = reduce(np.add, grid.over_chunks(in_chunk, length))
    for _ in range(axes):
        moments = np.tensordot(moments, _from_moments(count), axes=(1, 0))
    return np.asarray(moments)


class Bins:
    """Pseudo-rows for each crowded cell of a grid. The other rows stay as they are."""

    def __init__(self, rows: Points, widths: Array, count: int) -> None:
        """`count` is the number of nodes along each axis of a cell."""
        self.grid = rows.grid(widths)
        self.count = count
        nodes = mesh([chebyshev_nodes(count)] * len(widths))
        self.crowded = self.grid.counts > nodes.shape[1]
        self.crowded &= trust.has_digits(self.grid.centres, self.grid.widths[:, None])
        self.loose = self.grid.members(~self.crowded)
        pseudo_rows = self.grid.nodes(np.flatnonzero(self.crowded), nodes)
        self.rows = Points(np.hstack([pseudo_rows, rows.x[:, self.loose]]))

    @classmethod
    def of(cls, rows: Points, widths: Array, count: int) -> Bins:
        return rows.derived.get("bins", (widths.tobytes(), count), lambda: cls(rows, widths, count))

    def carry(self, loads: Loads) -> Loads:
        """The loads of the original rows, moved onto `rows`."""
        return loads.derived.get("bins", self, lambda: self._carry(loads))

    def _carry(self, loads: Loads) -> Loads:
        condensed = condense_grid(self.grid, loads, self.count)[:, self.crowded]
        pairs = zip(condensed, loads.take(self.loose).table(), strict=True)
        return loads.moved(self.rows, [np.append(*pair) for pair in pairs])
