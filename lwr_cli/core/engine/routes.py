"""Chooses the plans for a problem, from the cheapest to the most careful."""

from dataclasses import replace
from functools import partial
from itertools import count, takewhile

import numpy as np

from lwr_cli.arrays import MANY_ROWS, Array
from lwr_cli.core.engine import dense, lattice, tuning
from lwr_cli.core.engine.blocks import SLACK
from lwr_cli.core.engine.combine import Fallbacks, OnOtherRows, Planner, Shares, Slabs, Untied
from lwr_cli.core.engine.condense import Bins
from lwr_cli.core.engine.panels import Paneller, Scheme
from lwr_cli.core.engine.points import Points
from lwr_cli.core.engine.problem import Plan, Problem
from lwr_cli.core.engine.search import Careful, Cells, Quick
from lwr_cli.core.engine.whole import Whole
from lwr_cli.core.kernels import GAUSSIAN, SINGLE_GAUSSIAN
from lwr_cli.parallel import over_chunks

BINS_FROM_ROWS = 20_000  # fewer are sorted into a tree sooner than they are binned
BINS_LEAVE = {1: 0.5, 2: 0.8}  # of the rows, at most, by predictors
SINGLE_FROM_ROWS = 5_000  # fewer take under a second
SLAB_QUERIES = 2**20  # panels over a varying bandwidth take about 100 bytes a query
TREE_SHARE = 1 / 32  # of many rows: a tree of more, at 100 bytes a row, would show in the memory


def plan(problem: Problem) -> Plan:
    if np.isinf(problem.scale).all() and not problem.is_grouped:
        return Whole(problem)
    if dense.suits(problem):
        return Fallbacks(problem.stretched() if problem.profile else problem, [dense.Dense, plan])
    if problem.is_grouped:  # a grid's cells would mix the groups
        return Untied(problem, _on_tree)
    if problem.profile:  # the fit is smooth in x alone, so only the panels' nodes need a stretch
        panelled = _in_panels(tuning.schemes_for(problem), lambda nodes: plan(nodes.stretched()))
        return panelled(problem)
    if problem.axes > 1 and problem.is_stretched and (problem.queries.x[-1] == 1).any():
        return _unstretched_apart(problem)
    planners: list[Planner] = [_on_tree]
    if len(problem.rows) >= BINS_FROM_ROWS and _suits_bins(problem):
        planners = [_on_bins, _in_the_tails]
    if problem.axes > 1 and not problem.family.is_linear:
        planners = [*_ever_finer_bins(problem), _on_tree]
    schemes = tuning.schemes_for(problem)
    if lattice.suits(problem):
        planners.insert(0, lattice.Lattice)
        schemes = [tuning.ON_LATTICE]
    planner = _in_panels(schemes, partial(Untied, planner=partial(_in_turn, planners)))
    if problem.is_stretched and len(problem.queries) > SLAB_QUERIES:
        return Slabs(problem, SLAB_QUERIES, planner)
    return planner(problem)


def _in_turn(planners: list[Planner], problem: Problem) -> Plan:
    """A likelihood that is too steep for its panels is too steep for the bins as well."""
    is_steep = problem.is_left_over and problem.axes == 1 and not problem.family.is_linear
    return Fallbacks(problem, planners[-1:] if is_steep else planners)


def _in_panels(schemes: list[Scheme], planner: Planner) -> Planner:
    for scheme in reversed(schemes):
        planner = Paneller(scheme, planner)
    return planner


def _unstretched_apart(problem: Problem) -> Plan:
    """A surface has quick plans only for one tau, which most of its queries may have."""
    is_plain = problem.queries.x[-1] == 1
    if is_plain.all():
        return plan(problem.at(Points(problem.x)))
    return Shares(problem, is_plain, plan)


def _on_tree(problem: Problem) -> Plan:
    """This one answers every query."""
    planners: list[Planner] = [Quick]
    if _suits_single_weights(problem):
        planners.insert(0, lambda first: Quick(replace(first, kernel=SINGLE_GAUSSIAN)))
    if problem.axes == 1:
        if not problem.family.is_linear:  # most fail where the link turns sharply
            planners.append(partial(Quick, share=tuning.STEEP_SHARE))
        planners.append(partial(Careful, is_raw=False))
    elif problem.kernel.horizon > tuning.CUTOFF:
        planners.append(partial(Quick, cutoff=tuning.FAR_CUTOFF))
    return Fallbacks(problem, [*planners, partial(Careful, is_raw=True)])


def _suits_single_weights(problem: Problem) -> bool:
    """Their rounding averages out over many raw rows, where the kernel takes half of the time."""
    is_plain = problem.kernel is GAUSSIAN and problem.family.is_linear
    return is_plain and problem.axes > 2 and len(problem.rows) >= SINGLE_FROM_ROWS


def _ever_finer_bins(problem: Problem) -> list[Planner]:
    """How fine they must be depends on how steep the likelihood is, which only a solve shows."""
    shares = takewhile(partial(_suits_bins, problem), (0.5**halvings for halvings in count()))
    return [partial(_on_bins, share=share) for share in shares]


def _bin_widths(problem: Problem, binning: tuning.Binning) -> Array:
    widths = problem.smooth_length(problem.narrowest) * binning.cell
    if problem.family.is_linear:
        return widths
    return np.asarray(np.minimum(widths, tuning.CURVED_EXTENTS * problem.extent))


def _suits_bins(problem: Problem, share: float = 1) -> bool:
    """Whether a grid leaves fewer rows, and with one predictor far fewer: a tree is as good."""
    rows = problem.rows
    binning = tuning.binning_for(problem)
    if not binning:
        return False
    cells = np.ceil(rows.occupied / (share * _bin_widths(problem, binning))).clip(1 / share)
    return bool(np.prod(binning.nodes * cells) < len(rows) * BINS_LEAVE[problem.axes])


def _on_bins(problem: Problem, share: float = 1) -> Plan:
    """The rows are first condensed in a grid, which needs no sort."""
    binning = tuning.binning_for(problem)
    assert binning
    bins = Bins.of(problem.rows, share * _bin_widths(problem, binning), binning.nodes)
    cells = Cells(bins.grid.widths[:, None, None], binning.resolution)
    return OnOtherRows(problem, bins.rows, bins.carry, partial(Quick, bins=cells))


def _on_fine_bins(problem: Problem) -> Plan:
    """Cells as fine as those that a careful solve takes from a tree, with no sort."""
    narrowest = problem.smooth_length(problem.bandwidths.min(axis=1))
    widths = narrowest * tuning.tree_cell(problem) * tuning.CAREFUL_SHARE
    bins = Bins(problem.rows, widths, tuning.tree_slots(problem))
    cells = Cells(widths[:, None, None], tuning.TREE_RESOLUTION)
    return OnOtherRows(problem, bins.rows, bins.carry, partial(Careful, is_raw=False, bins=cells))


def _in_the_tails(problem: Problem) -> Plan:
    """For the queries that a grid leaves. A wide Gaussian there can still reach most rows."""
    if problem.axes > 1:
        return _on_tree(problem)
    rows = len(problem.rows)
    is_needed = _in_reach(problem)
    is_costly = rows > MANY_ROWS and np.count_nonzero(is_needed) > TREE_SHARE * rows
    if is_costly and not problem.kernel.kinks:
        return Fallbacks(problem, [_on_fine_bins, lambda left: _on_rows(left, _in_reach(left))])
    return _on_rows(problem, is_needed)


def _on_rows(problem: Problem, is_needed: Array) -> Plan:
    """Where few rows are needed, that spares a sort of all."""
    if not 0 < 2 * np.count_nonzero(is_needed) < len(is_needed):
        return _on_tree(problem)
    needed = np.flatnonzero(is_needed)
    rows = problem.rows.take(needed)
    return OnOtherRows(problem, rows, lambda loads: loads.take(needed), _on_tree)


def _in_reach(problem: Problem) -> Array:
    """With one predictor, which rows lie in the stretches of x that the queries reach."""
    reach = problem.bandwidths[0] * problem.kernel.horizon * (1 + SLACK)
    starts = np.sort(np.nextafter(problem.x[0] - reach, -np.inf))
    ends = np.sort(np.nextafter(problem.x[0] + reach, np.inf))
    breaks = np.flatnonzero(starts[1:] > ends[:-1])
    edges = np.sort(np.r_[starts[0], ends[breaks], starts[breaks + 1], ends[-1]])
    rows = problem.rows.x[0]
    inside = over_chunks(lambda part: np.searchsorted(edges, rows[part]) % 2 == 1, len(rows))
    return np.concatenate(inside)
