"""What becomes of a fit where its rows cannot support it."""

from dataclasses import replace

import numpy as np

from lwr_cli.arrays import Array, rounded
from lwr_cli.core import engine
from lwr_cli.core.engine import NO_FIT, NOT_CONVERGED, VALUE, Estimates, Loads, Points, Wanted
from lwr_cli.core.fitting.smoother import Smoother
from lwr_cli.core.fitting.wrapping import Copies

ROWS_A_TERM = 3  # with fewer, a polynomial does little more than pass through its rows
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


def drop_unsupported_terms(
    smoother: Smoother, loads: Loads, queries: Points, found: Estimates
) -> None:
    """Fit again without the terms of the highest degree where Newton's method finds no finite fit,
    or where a rate has run away: it is an exponential, which too few rows can send anywhere."""
    if smoother.family.is_linear or not smoother.degree:
        return
    failed = _failed_on_many_rows(smoother, loads, queries, found)
    dropped = np.flatnonzero(~np.isfinite(found.value) & (found.rank != NO_FIT))
    if smoother.family.is_rate:
        dropped = np.union1d(dropped, _runaway_rates(smoother, loads, queries, found))
    if len(dropped):
        lower = smoother.up_to(smoother.degree - 1)
        found.fill(dropped, _supported(lower, loads, queries.take(dropped), found.wanted))
        found.rank[failed] = NOT_CONVERGED


def _failed_on_many_rows(
    smoother: Smoother, loads: Loads, queries: Points, found: Estimates
) -> Array:
    """On few rows, giving up only shows that they cannot support the terms. On many it is news."""
    failed = np.flatnonzero(found.rank == NOT_CONVERGED)
    if not len(failed):
        return failed
    means = smoother.local_mean().estimate(loads, queries.take(failed), Wanted(variance=True))
    rows = 1 / means.variance
    return np.asarray(failed[rows >= ROWS_A_TERM * len(smoother.terms)])


def _supported(smoother: Smoother, loads: Loads, queries: Points, wanted: Wanted) -> Estimates:
    found = smoother.estimate(loads, queries, wanted)
    drop_unsupported_terms(smoother, loads, queries, found)
    return found


def _runaway_rates(smoother: Smoother, loads: Loads, queries: Points, found: Estimates) -> Array:
    """The queries whose rate is far above the local mean, and far noisier than one row."""
    suspects = _maybe_noisy(loads, queries, found)
    if len(suspects):
        local_mean = smoother.local_mean().estimate(loads, queries.take(suspects), VALUE).value
        suspects = suspects[found.value[suspects] > HIGH_RATE * local_mean]
    if not len(suspects):
        return suspects
    high = queries.take(suspects)
    noisy = smoother.estimate(loads, high, Wanted(variance=True))
    is_supported = noisy.norm <= NOISY_RATE
    if smoother.degree == 1:
        is_supported |= _is_steady_growth(loads, high, noisy)
    # Where two solves disagree, rounding has decided the fit.
    is_supported &= np.isclose(noisy.value / found.value[suspects], 1)
    return np.asarray(suspects[~is_supported])


def _maybe_noisy(loads: Loads, queries: Points, found: Estimates) -> Array:
    """A fit's variance is at most its influence, which at a row is at most 1 over its weight."""
    weights = loads.table()[0]
    influence = np.full(len(queries), np.inf)
    if found.wanted.influence:
        influence = found.influence
    elif queries is loads.rows:
        influence = 1 / np.abs(weights)
    return np.flatnonzero(influence * weights.max() > NOISY_RATE)


def _is_steady_growth(loads: Loads, queries: Points, found: Estimates) -> Array:
    """A line may rise while the rate is larger than its standard error: up to the highest count,
    or past the ends of the data without limit."""
    w, wy, *_ = loads.table()
    is_past = (loads.rows.low > queries.x.T) | (loads.rows.high < queries.x.T)
    ceiling = np.where(is_past.any(axis=1), np.inf, np.nanmax(wy / w))
    return np.asarray((found.variance <= found.value) & (found.value < ceiling))


def covering_tau(smoother: Smoother, rows: Points, queries: Points) -> tuple[float, ...] | None:
    """A tau that puts one of the rows in reach of each query, unless the present one does."""
    scale = np.minimum(smoother.scale, WIDEST_TAU)
    if smoother.period:
        rows = Copies.around(rows, smoother.period, queries, smoother.period).rows
    factor = engine.nearest_distances(rows, queries, scale, 1).max() / smoother.kernel.reach
    if not factor > 1 - REACH_ROUNDING:
        return None
    return tuple(rounded(tau * factor * COVERING_MARGIN, 2) for tau in smoother.scale)
