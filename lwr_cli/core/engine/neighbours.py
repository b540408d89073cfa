"""The distance from each query to its k-th nearest row, which sets a span's radius."""

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core import lwr
from lwr_cli.core.engine.points import Points, in_runs
from lwr_cli.parallel import in_parallel, over_chunks
from lwr_cli.progress import tracked

BLOCK_QUERIES = 64  # are measured against one shell of rows
BLOCKS_A_PASS = 8  # share one pass over all the rows
SLACK = 1.001  # the shell is wider by this factor, so that rounding loses no row
SHORTEST = 0.02  # a distance shorter than this share of its block's loses digits


def nearest_distances(rows: Points, queries: Points, scale: Array, nearest: int) -> Array:
    """With each axis divided by its `scale`."""
    if len(scale) == 1:
        return _along_a_line(rows.ordered[1][0], queries, scale[0], nearest)
    x, _, places = queries.distinct
    order, starts = in_runs(x / scale[:, None], None, BLOCK_QUERIES)
    blocks = np.split(order, starts[BLOCKS_A_PASS::BLOCKS_A_PASS])
    found = in_parallel(lambda block: _in_space(rows.x, x[:, block], scale, nearest), blocks)
    distances = np.empty(len(order))
    distances[order] = np.concatenate(list(tracked(found, len(blocks))))
    return np.asarray(distances[places])


def _along_a_line(rows: Array, queries: Points, scale: float, nearest: int) -> Array:
    order, ordered = queries.ordered
    midpoints = (rows[: len(rows) - nearest] + rows[nearest:]) / 2
    distances = np.empty(len(queries))

    def fill(part: slice) -> None:
        # The nearest rows are a window, which moves on when q passes the midpoint of its
        # first row and the row after its last.
        at = ordered[0, part]
        low, high = np.searchsorted(midpoints, at[[0, -1]])
        first = low + np.searchsorted(midpoints[low:high], at)
        reach = np.maximum(at - rows[first], rows[nearest - 1 :][first] - at)
        distances[part if isinstance(order, slice) else order[part]] = reach / scale

    over_chunks(fill, len(queries))
    return distances


def _in_space(rows: Array, block: Array, scale: Array, nearest: int) -> Array:
    """By the triangle inequality, only a shell of rows can be the k-th for any query here. Each
    part of a long block then needs only a part of that shell."""
    centre = block[:, :1] + (block - block[:, :1]).mean(axis=1, keepdims=True)
    around = lwr.offsets(rows, centre, scale[:, None])
    queries = lwr.offsets(block, centre, scale[:, None])
    away = _lengths(around)
    spread = _lengths(queries).max()
    radius = np.partition(away, nearest - 1)[nearest - 1]
    is_inside = away < radius - 2 * SLACK * spread
    in_shell = np.flatnonzero(~is_inside & (away <= radius + 2 * SLACK * spread))
    nearest -= int(np.count_nonzero(is_inside))

    if block.shape[1] > BLOCK_QUERIES:
        shell = rows.take(in_shell, axis=1)
        parts = np.split(block, range(BLOCK_QUERIES, block.shape[1], BLOCK_QUERIES), axis=1)
        return np.concatenate([_in_space(shell, part, scale, nearest) for part in parts])
    shell = around.take(in_shell, axis=1)
    squared = lwr.squared_distances(shell[:, None], queries[:, None], 1.0)[0]
    squared.partition(nearest - 1)
    distances = np.sqrt(squared[:, nearest - 1])
    for query in np.flatnonzero(~(distances >= SHORTEST * spread)):
        distances[query] = _in_space(rows[:, in_shell], block[:, [query]], scale, nearest)[0]
    return np.asarray(distances)


def _lengths(offsets: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("ar,ar->r", offsets, offsets)))
