"""Fewer rows in: the rows of a narrow cell become a few pseudo-rows.

The pseudo-rows sit at the cell's Chebyshev nodes. Their loads (w, w·y, ...) have the same first
moments as the rows' loads, so any smooth function has the same sum over both.
"""

from functools import cache, reduce

import numpy as np

from lwr_cli.arrays import Array, mesh, powers
from lwr_cli.contraction import einsum
from lwr_cli.core.engine import trust
from lwr_cli.core.engine.grid import Chunk, Grid
from lwr_cli.core.engine.points import Points
from lwr_cli.core.engine.problem import Loads
from lwr_cli.parallel import CHUNK_ROWS

ROWS_A_SUM = 8  # a chunk has at least so many rows for each sum that it returns
PLANE_ROWS = 2**14  # in a chunk, whose powers then stay in the cache
PILES_A_CELL = 2  # about; more would waste less on filling, but each has a product to return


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

    def in_chunk(chunk: Chunk) -> Array:
        columns = [None if column is None else column[chunk.part] for column in loads.columns]
        if axes > 1:
            return _moments_in_a_plane(chunk, columns, cells, count)
        return np.array([_moments_on_a_line(chunk, column, cells, count) for column in columns])

    length = CHUNK_ROWS if axes == 1 else PLANE_ROWS
    length = max(length, ROWS_A_SUM * cells * count ** (axes - 1))
    moments = reduce(np.add, grid.over_chunks(in_chunk, length))
    for _ in range(axes):
        moments = np.tensordot(moments, _from_moments(count), axes=(1, 0))
    return np.asarray(moments)


def _moments_on_a_line(chunk: Chunk, values: Array | None, cells: int, count: int) -> list[Array]:
    """Σ value · position ** power, in each cell: (count, cells)."""
    (local,) = chunk.local
    found = [chunk.sums(values, cells)]
    for _ in range(1, count):
        values = local if values is None else values * local
        found.append(chunk.sums(values, cells))
    return found


def _moments_in_a_plane(chunk: Chunk, columns: list[Array | None], cells: int, count: int) -> Array:
    """(k, count, count, cells). A cell's are a product of two matrices of powers. Its rows are
    dealt into equal piles, so that all the products are one batch."""
    piles, owners = _piles(chunk.look_up(np.arange(cells)), cells)
    across, along = (powers(local[piles], count) for local in chunk.local)
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    moments = np.zeros((len(columns), count, count, cells))
    for column, found in zip(columns, moments, strict=True):
        values = (piles >= 0) * (1.0 if column is None else column[piles])
        products = einsum("ipr,jpr->pij", across * values, along)
        found[..., owners[firsts]] = np.add.reduceat(products, firsts).transpose(1, 2, 0)
    return moments


def _piles(cells: Array, count: int) -> tuple[Array, Array]:
    """The points of each pile, filled up with -1, and its cell."""
    order = np.argsort(cells.astype(np.min_scalar_type(count)), kind="stable")  # a radix sort
    counts = np.bincount(cells)
    height = 1 + len(cells) // (PILES_A_CELL * np.count_nonzero(counts))
    each = -(-counts // height)
    filling = each * height - counts
    piles = np.full((each.sum(), height), -1)
    piles.flat[np.arange(len(order)) + (np.cumsum(filling) - filling).repeat(counts)] = order
    return piles, np.arange(len(counts)).repeat(each)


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
