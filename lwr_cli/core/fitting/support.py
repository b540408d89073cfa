"""What becomes of a fit where its rows cannot support it."""

from dataclasses import replace

import numpy as np

from lwr_cli.arrays import Array, rounded
from lwr_cli.core import engine
from lwr_cli.core.engine import VALUE, Estimates, Loads, Points, Wanted
from lwr_cli.core.fitting.smoother import Smoother

ROWS_A_TERM = 3  # in a widened neighbourhood, so that it does not just pass through its rows
HIGH_RATE = 3  # times the local mean: a curve through the rows seldom rises further
NOISY_RATE = 4  # times the variance of one row, which a fit has only between or past its rows
WIDEST_TAU = 1e100  # stands for infinity, so that distances stay above 0
REACH_ROUNDING = 1e-9  # a query this near the edge of its reach may have no fit
COVERING_MARGIN = 1.1  # so that a covering tau still covers when it is rounded to two digits


def widen(smoother: Smoother, loads: Loads, queries: Points, found: Estimates, lost: Array) -> None:
    """At the `lost` queries, use the nearest rows that still have weight."""
    if not len(lost):
        return
    weighted = loads.take(np.flatnonzero(loads.table()[0] > 0))
    count = len(weighted.rows)
    terms = len(smoother.terms)
    nearest = max(smoother.nearest, ROWS_A_TERM * terms)
    while len(lost):
        wider = replace(smoother, rows=weighted.rows, nearest=min(nearest, count))
        widened = _supported(wider, weighted, queries.take(lost), found.wanted)
        found.fill(lost, widened)
        lost = lost[(widened.rank < terms) & (nearest < count)]
        nearest *= 2


def drop_runaway_terms(smoother: Smoother, loads: Loads, queries: Points, found: Estimates) -> None:
    """A rate is an exponential, so terms that rest on too few rows can send it to infinity. Where
    they run away, fit again without those of the highest degree."""
    if not smoother.family.is_rate or not smoother.degree:
        return
    runaway = _high_rates(smoother, loads, queries, found)
    if len(runaway):
        runaway = runaway[_is_unsupported(smoother, loads, queries.take(runaway))]
    if len(runaway):
        lower = smoother.up_to(smoother.degree - 1)
        found.fill(runaway, _supported(lower, loads, queries.take(runaway), found.wanted))


def _supported(smoother: Smoother, loads: Loads, queries: Points, wanted: Wanted) -> Estimates:
    found = smoother.estimate(loads, queries, wanted)
    drop_runaway_terms(smoother, loads, queries, found)
    return found


def _high_rates(smoother: Smoother, loads: Loads, queries: Points, found: Estimates) -> Array:
    """The queries whose rate is far above the local mean, and may be noisy."""
    suspects = np.arange(len(queries))
    if queries is loads.rows:  # the fit at a row is no noisier than that row
        weights = loads.table()[0]
        suspects = np.flatnonzero(NOISY_RATE * weights < weights.max())
    if not len(suspects):
        return suspects
    local_mean = smoother.linear().up_to(0).estimate(loads, queries.take(suspects), VALUE).value
    return np.asarray(suspects[found.value[suspects] > HIGH_RATE * local_mean])


def _is_unsupported(smoother: Smoother, loads: Loads, queries: Points) -> Array:
    found = smoother.estimate(loads, queries, Wanted(variance=True))
    is_supported = found.norm <= NOISY_RATE
    if smoother.degree == 1:  # steady growth may go on while it is larger than its standard error
        is_supported |= found.variance <= found.value
    return np.asarray(~(is_supported & np.isfinite(found.value)))


def covering_tau(smoother: Smoother, rows: Points, queries: Points) -> tuple[float, ...] | None:
    """A tau that puts one of the rows in reach of each query, unless the present one does."""
    scale = np.minimum(smoother.scale, WIDEST_TAU)
    factor = engine.nearest_distances(rows, queries, scale, 1).max() / smoother.kernel.reach
    if not factor > 1 - REACH_ROUNDING:
        return None
    return tuple(rounded(tau * factor * COVERING_MARGIN, 2) for tau in smoother.scale)
