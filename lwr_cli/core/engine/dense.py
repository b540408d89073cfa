"""A trial on few points takes all the rows at every query. To find the near ones takes longer."""

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.engine import batch, trust
from lwr_cli.core.engine.blocks import BLOCK_QUERIES, padded
from lwr_cli.core.engine.estimates import Estimates, Wanted
from lwr_cli.core.engine.points import Points, in_runs
from lwr_cli.core.engine.problem import Loads, Problem
from lwr_cli.core.engine.trust import Evidence

MOST_PAIRS = 2**18  # of queries and rows, which then take about as long as a tree does
NEWTON_COST = 4  # a likelihood visits each pair about so many times


def suits(problem: Problem) -> bool:
    if not problem.is_rough or problem.is_left_over:
        return False
    groups = problem.rows.groups
    rows = len(problem.rows) if groups is None else np.bincount(groups).max()
    cost = 1 if problem.family.is_linear else NEWTON_COST
    return bool(cost * rows * len(problem.queries) <= MOST_PAIRS)


class Dense:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        queries = problem.queries
        self.queries = queries.derived.get("blocks", problem.axes, lambda: _in_blocks(problem))
        self.rows, self.is_row = _rows_of_groups(problem.rows, queries.take(self.queries[:, 0]))

    def solve(self, loads: Loads, wanted: Wanted) -> Estimates:
        problem = self.problem
        x = problem.x.take(self.queries, axis=1)
        bandwidths = problem.bandwidths.take(self.queries, axis=1)
        layouts = batch.lay_out(problem, problem.rows.x.take(self.rows, axis=1), x, bandwidths)
        carried = np.take(loads.table(), self.rows, axis=1) * self.is_row
        layout, polynomials = batch.solve(problem, layouts, carried, wanted)
        evidence = Evidence(problem, polynomials, x, bandwidths, layout.unit)
        trusted = trust.is_near_its_centre(evidence) & trust.extrapolates_safely(evidence)
        estimates = problem.blank(wanted)
        estimates.fill(self.queries.ravel(), polynomials.read(wanted, trusted))
        return estimates


def _in_blocks(problem: Problem) -> Array:
    """Neighbouring queries: (blocks, q). A short block repeats its last."""
    queries = problem.queries
    by_x = np.arange(len(queries))[queries.ordered[0]]
    groups = None if queries.groups is None else queries.groups[by_x]
    x = problem.x[:, by_x] / problem.extent[:, None]
    order, starts = in_runs(x, groups, BLOCK_QUERIES * problem.axes)
    return np.asarray(by_x[order][padded(starts, np.diff(starts, append=len(order)))])


def _rows_of_groups(rows: Points, queries: Points) -> tuple[Array, Array | bool]:
    """Those of each query's group (queries, r), and which of them are not just filling."""
    if rows.groups is None or queries.groups is None:
        return np.tile(np.arange(len(rows)), (len(queries), 1)), True
    order = np.argsort(rows.groups, kind="stable")
    starts = np.searchsorted(rows.groups[order], queries.groups)
    lengths = np.searchsorted(rows.groups[order], queries.groups, "right") - starts
    return order[padded(starts, lengths)], np.arange(lengths.max()) < lengths[:, None]
