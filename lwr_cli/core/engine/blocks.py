"""Groups nearby queries into blocks that share their rows, and blocks into batches."""

import math
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array, thinned
from lwr_cli.core.engine.points import in_runs
from lwr_cli.core.engine.problem import Problem
from lwr_cli.core.engine.tree import NO_CELL, TOP_CELLS, Regions, Tree

# Where blocks are cut by count alone.
BLOCK_QUERIES = 16  # for each predictor, at the least
MOST_BLOCK_QUERIES = 512  # where each has many rows, whose terms are then made less often
LEAST_BLOCKS = 4  # for the threads to share
CORE_BANDWIDTHS = 4  # the width of the box whose rows count as a query's own

# With one predictor, a block ends at the first of these. Longer ones would share too few rows.
MOST_QUERIES = 32
KINK_ROWS = 64  # passed by its kinks, each of which needs the raw rows that it passes
PASSED_ROWS = 32  # passed by its queries, if it has no kinks and has also moved
PASSED_BANDWIDTHS = 6  # this far
MOST_BANDWIDTHS = 512  # moved, after which distances from its centre lose digits
FINEST_SPACINGS = 3  # of its queries: the narrowest cell that a likelihood asks for
STRETCH_COST = 4  # a change of bandwidth counts as this many times the same move

BATCH_NUMBERS = 3 * 2**18  # in a batch's largest arrays: smaller ones spend their time in Python
NEWTON_BATCH = 4  # times as many, as each of its steps has its own time in Python
BLOCK_NUMBERS = 2**22  # for a lone block, for the memory; least squares takes its rows in runs
NUMBERS_A_ROW = 8  # besides its weights and terms: its x, its loads and their temporaries
SEARCH_PAIRS = 2**20  # of block and cell in one search, for the memory
TRIAL_BLOCKS = 16  # searched first, to tell how many cells a block needs
SLACK = 1e-9  # regions are wider by this share, so that rounding loses no row at their edge


class Batch(NamedTuple):
    queries: Array  # (blocks, q) indices; a short block repeats its last query
    cells: Array  # (blocks, c) of the tree; a short list is filled with NO_CELL
    widest: Array  # (blocks,) the widest cell that stands as pseudo-rows, or 0


class Needs(NamedTuple):
    """What every query needs of the rows."""

    reach: float  # in bandwidths
    kinks: tuple[float, ...]  # in bandwidths: the rows there must be raw
    cell: float  # the widest that may stand as pseudo-rows, in smooth lengths
    alone: bool  # a block of its own


class Blocks:
    """For a problem whose queries are distinct and sorted."""

    def __init__(self, problem: Problem, tree: Tree, needs: Needs) -> None:
        self.tree = tree
        self.terms = len(problem.terms)
        self.is_linear = problem.family.is_linear
        self.most_numbers = BATCH_NUMBERS * (1 if self.is_linear else NEWTON_BATCH)
        bandwidths = problem.bandwidths
        kinks = problem.x[0] + np.outer(needs.kinks if problem.axes == 1 else (), bandwidths[0])
        self.order, self.starts = _arrange(problem, kinks, needs.alone)
        self.lengths = np.diff(self.starts, append=len(self.order))

        narrowest, widest = self._bounds(bandwidths)
        reach = needs.reach * widest * (1 + SLACK)
        around_kinks = self._bounds(kinks)
        around_kinks[0] -= SLACK * reach[0]
        around_kinks[1] += SLACK * reach[0]
        cell = needs.cell * problem.smooth_length(narrowest)[0] * (problem.axes == 1)
        groups = problem.queries.groups
        group = np.zeros_like(self.starts) if groups is None else groups[self.starts]
        box = self._bounds(problem.x)
        # A steep likelihood needs fine cells where it turns. Unless that is near the query, the fit
        # there is at its bound. Queries crowd where it is steep, so their spacing sets the width.
        spacing = (box[1, 0] - box[0, 0]) / self.lengths
        finest = cell if self.is_linear else np.minimum(FINEST_SPACINGS * spacing, cell)
        self.regions = Regions(box, reach, around_kinks, cell, finest, group)

    def _bounds(self, values: Array) -> Array:
        values = values.take(self.order, axis=-1)
        ends = (np.minimum, np.maximum)
        return np.array([end.reduceat(values, self.starts, axis=-1) for end in ends])

    def parts(self) -> list[Array]:
        """Runs of blocks, each short enough to search at once."""
        blocks = np.arange(len(self.starts))
        if len(blocks) * self.tree.leaves <= SEARCH_PAIRS:
            return [blocks]
        tried, _ = self.tree.search(self.regions.take(thinned(blocks, TRIAL_BLOCKS)))
        most_cells = np.bincount(tried, minlength=1).max() + TOP_CELLS
        parts = int(1 + len(blocks) * most_cells // SEARCH_PAIRS)
        return np.array_split(blocks, min(parts, len(blocks)))

    def batches(self, part: Array) -> list[Batch]:
        """Blocks of about the same shape go together, so that little is spent on filling."""
        block, cells = self.tree.search(self.regions.take(part))
        widths = self.tree.condensed_widths(cells)
        counts = np.bincount(block, minlength=len(part))
        firsts = np.cumsum(counts) - counts
        lengths = self.lengths[part]
        length_class = np.ceil(2 * np.log2(lengths))
        waiting = np.lexsort((-counts, -length_class))
        has_cells: Array = counts[waiting] > 0
        waiting = waiting[has_cells]
        batches = []
        while len(waiting):
            fitting, numbers = self._fitting(waiting, lengths, counts)
            chosen, waiting = np.split(waiting, [fitting])
            listed = padded(firsts[chosen], counts[chosen])
            is_filling = np.arange(listed.shape[1]) >= counts[chosen, None]
            filled = np.where(is_filling, NO_CELL, cells[listed])
            queries = self.order[padded(self.starts[part[chosen]], lengths[chosen])]
            pieces = 1 if self.is_linear else min(queries.shape[1], 1 + numbers // BLOCK_NUMBERS)
            for piece in np.array_split(queries, pieces, axis=1):
                batches.append(Batch(piece, filled, widths[listed].max(axis=1)))
        return batches

    def _fitting(self, waiting: Array, lengths: Array, counts: Array) -> tuple[int, int]:
        """How many of the waiting blocks fit in a batch, and the numbers that each then takes."""
        first = waiting[0]
        at_most = 1 + self.most_numbers // self._numbers(lengths[first], counts[first])
        candidates = waiting[:at_most]
        longest = np.maximum.accumulate(lengths[candidates])
        most_cells = np.maximum.accumulate(counts[candidates])
        numbers = self._numbers(longest, most_cells)
        totals = numbers * np.arange(1, len(numbers) + 1)
        fitting = max(1, int(np.searchsorted(totals, self.most_numbers)))
        return fitting, int(numbers[fitting - 1])

    def _numbers(self, queries: Array, cells: Array) -> Array:
        products = self.terms * np.minimum(queries, self.terms)
        return np.asarray((queries + products + NUMBERS_A_ROW) * cells * self.tree.slots)


def padded(starts: Array, lengths: Array) -> Array:
    """The indices of each run, with its last repeated up to the length of the longest."""
    return np.asarray(starts[:, None] + np.minimum(np.arange(lengths.max()), lengths[:, None] - 1))


def _block_length(problem: Problem) -> int:
    least = BLOCK_QUERIES * problem.axes
    if problem.is_grouped or not problem.family.is_linear:  # Newton's method wants them close
        return least
    box = CORE_BANDWIDTHS * problem.narrowest / problem.kernel.gaussian_tau
    neighbours = len(problem.rows) * np.fmin(box / problem.rows.occupied, 1).prod()
    most = min(MOST_BLOCK_QUERIES, math.ceil(len(problem.queries) / LEAST_BLOCKS))
    return max(least, min(int(2 * np.sqrt(neighbours)), most))


def _arrange(problem: Problem, kinks: Array, alone: bool) -> tuple[Array, Array]:
    """An order of the queries, and where in it each block starts."""
    order = np.arange(len(problem.queries))
    if alone:
        return order, order
    if problem.axes > 1 or problem.is_grouped:
        x = problem.x / problem.scale[:, None]
        return in_runs(x, problem.queries.groups, _block_length(problem))
    x = problem.x[0]
    bandwidths = problem.bandwidths[0]
    rows_below = np.searchsorted(problem.rows.distinct.x[0], kinks if len(kinks) else x[None])
    passed = np.abs(np.diff(rows_below)).sum(axis=0)
    moved = np.diff(x) + STRETCH_COST * np.abs(np.diff(bandwidths))
    moved /= np.minimum(bandwidths[1:], bandwidths[:-1])
    # The share of a block that each step to the next query uses up.
    if len(kinks):
        shares = passed / KINK_ROWS
    else:
        shares = np.minimum(passed / PASSED_ROWS, moved / PASSED_BANDWIDTHS)
    shares = np.fmax(shares, moved / MOST_BANDWIDTHS).clip(1 / MOST_QUERIES, 1)
    block = np.floor(np.cumsum(np.append(0, shares)))
    return order, np.flatnonzero(np.diff(block, prepend=-1))
