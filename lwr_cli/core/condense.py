"""Fewer rows in: the rows of a narrow cell become a few pseudo-rows.

The pseudo-rows sit at the cell's Chebyshev nodes. Their loads (w, w·y, ...) have the same first
moments as the rows' loads, so any smooth function has the same sum over both.
"""

from functools import cache

import numpy as np

from lwr_cli.core.arrays import Array, powers
from lwr_cli.core.grid import Grid
from lwr_cli.core.work import CHUNK_ROWS, over_chunks


@cache
def quadrature(count: int) -> tuple[Array, Array]:
    """Chebyshev nodes in [-1, 1], and the matrix that turns moments into loads at them."""
    nodes = np.polynomial.chebyshev.chebpts1(count)
    return nodes, np.linalg.inv(powers(nodes, count)).T


def condense_runs(x: Array, loads: Array, low: Array, high: Array, count: int) -> Array:
    """x (cells, rows) and loads (k, cells, rows) -> x then the loads, (1 + k, cells, count)."""
    nodes, from_moments = quadrature(count)
    half = ((high - low) / 2)[:, None]
    centre = low[:, None] + half
    local = (x - centre) / np.where(half > 0, half, 1)
    moments = loads.swapaxes(0, 1) @ powers(local, count).transpose(1, 2, 0)
    return np.concatenate([[centre + half * nodes], moments.swapaxes(0, 1) @ from_moments])


def condense_grid(grid: Grid, x: Array, loads: list[Array], count: int) -> tuple[Array, Array]:
    """Pseudo-rows for each crowded cell, `count` along each axis; other rows stay as they are."""
    nodes, from_moments = quadrature(count)
    axes, cells = grid.centres.shape

    def moments_of(values: Array, local: Array, numbers: Array) -> Array:
        if not len(local):
            return np.bincount(numbers, values, cells)
        found = []
        for power in range(count):
            values = values * local[0] if power else values
            found.append(moments_of(values, local[1:], numbers))
        return np.array(found)

    def chunk(part: slice) -> list[Array]:
        return [moments_of(load[part], grid.local[:, part], grid.cells[part]) for load in loads]

    crowded = grid.counts > count**axes
    size = max(CHUNK_ROWS, 8 * cells * count ** (axes - 1))
    moments = np.sum(over_chunks(chunk, x.shape[1], size), axis=0)[..., crowded]
    for _ in range(axes):
        moments = np.tensordot(moments, from_moments, axes=(1, 0))
    positions = grid.nodes(np.flatnonzero(crowded), [nodes] * axes).reshape(axes, -1)
    kept = np.flatnonzero(~crowded[grid.cells]) if grid.counts[~crowded].any() else []
    return (
        np.hstack([positions, x[:, kept]]),
        np.hstack([moments.reshape(len(loads), -1), [load[kept] for load in loads]]),
    )
