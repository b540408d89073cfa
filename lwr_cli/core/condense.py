"""Fewer rows in: the rows of a narrow cell become a few pseudo-rows.

The pseudo-rows sit at the cell's Chebyshev nodes. Their loads (w, w·y, ...) have the same first
moments as the rows' loads, so any smooth function has the same sum over both.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from lwr_cli.core.arrays import Array, chebyshev_points, powers
from lwr_cli.core.grid import Chunk, Grid
from lwr_cli.core.points import Points
from lwr_cli.core.work import CHUNK_ROWS


class Rows(NamedTuple):
    points: Points
    loads: list[Array | None]  # None is 1 for every row

    def take(self, kept: Array) -> "Rows":
        loads = [None if load is None else load[kept] for load in self.loads]
        return Rows(Points(self.points.x.take(kept, axis=1)), loads)

    def table(self) -> list[Array]:
        return [np.ones(len(self.points)) if load is None else load for load in self.loads]


@cache
def quadrature(count: int) -> tuple[Array, Array]:
    """Chebyshev nodes in (-½, ½), and the matrix that turns moments into loads at them."""
    nodes = chebyshev_points(count)
    return nodes, np.linalg.inv(powers(nodes, count)).T


def condense_runs(x: Array, loads: Array, low: Array, high: Array, count: int) -> Array:
    """x (cells, rows) and loads (k, cells, rows) -> x then the loads, (1 + k, cells, count)."""
    nodes, from_moments = quadrature(count)
    width = (high - low)[:, None]
    centre = low[:, None] + width / 2
    local = (x - centre) / np.where(width > 0, width, 1)
    moments = loads.swapaxes(0, 1) @ powers(local, count).transpose(1, 2, 0)
    return np.concatenate([[centre + width * nodes], moments.swapaxes(0, 1) @ from_moments])


def loads_at_nodes(grid: Grid, loads: list[Array | None], count: int) -> Array:
    """For `count` nodes along each axis of each cell: (k, cells, count[, count])."""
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
        cut = (None if load is None else load[chunk.part] for load in loads)
        return np.array([moments_of(load, grid.local[:, chunk.part], chunk) for load in cut])

    size = max(CHUNK_ROWS, 8 * cells * count ** (axes - 1))
    moments = np.sum(grid.over_chunks(in_chunk, size), axis=0)
    for _ in range(axes):
        moments = np.tensordot(moments, quadrature(count)[1], axes=(1, 0))
    return np.asarray(moments)


def condense(rows: Rows, widths: Array, count: int) -> Rows:
    """Pseudo-rows for each crowded cell of a grid. The other rows stay as they are."""
    grid, axes = rows.points.grid(widths), len(widths)
    crowded = grid.counts > count**axes
    loads = loads_at_nodes(grid, rows.loads, count)[:, crowded]
    positions = grid.nodes(np.flatnonzero(crowded), [quadrature(count)[0]] * axes)
    kept = rows.take(grid.members(~crowded))
    return Rows(
        Points(np.hstack([positions.reshape(axes, -1), kept.points.x])),
        [np.append(*pair) for pair in zip(loads, kept.table(), strict=True)],
    )
