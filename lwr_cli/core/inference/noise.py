"""The size of the noise around a curve, near each point."""

from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import MANY_ROWS, Array, thinned
from lwr_cli.core.engine import NO_FIT, Lazy, Loads, Points, Rows, Wanted, nearest_distances
from lwr_cli.core.families import LEAST_SQUARES
from lwr_cli.core.fitting.curve import Curve
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.selection.pooling import Pool
from lwr_cli.settings import Settings

SAMPLING = Wanted(influence=True, variance=True)
INTERPOLATED = 1e-9  # a residual with less of its variance left than this says nothing
LEAST_VARIANCE = 1e-9  # stands for that of a fit of 0 or 1, whose residuals are all but 0
LEAST_ROWS = 40  # behind a local estimate of the noise, which is then good to about a tenth
TAUS_IN_EXTENT = 3  # a wider tau would hide changes in the noise
SPANS_IN_ROWS = 4  # and so would a wider span
TRICUBE_SHARE = 0.7  # a tricube mean is as steady as a plain mean of this share of its rows
POOLING_MOVE = 1 / 32  # of its window: pooling may move a row no further
MANY_IN_SPANS = 10_000  # rows, from which a span is solved slowly enough to pool them
QUANTILES = 2**16  # stand for the rows where a span's radius is measured


class Window(NamedTuple):
    """For a local mean of some measure of noise."""

    settings: Settings
    rows: float  # about how many it rests on


def standardised_residuals(curve: Curve) -> Lazy:
    """Residuals scaled to the noise of a row of weight 1, or NaN where they say nothing."""
    data = curve.data
    found = curve.at_rows(SAMPLING)
    leverages = curve.leverages(SAMPLING)

    def at(rows: Rows) -> Array:
        fit = found.value[rows]
        precision = data.precision[rows]
        # The variance of each residual: first as a share of the row's own, then over the noise.
        variance = 1 - 2 * leverages[rows] + precision * found.variance[rows]
        variance[(variance <= INTERPOLATED) | ~data.counted[rows]] = np.nan
        variance *= np.maximum(curve.family.variance(fit), LEAST_VARIANCE) / precision
        return np.asarray((data.y[rows] - fit) / np.sqrt(variance, out=variance))

    return Lazy(at, len(data.y))


def own_window(curve: Curve) -> Settings:
    """A local mean at the curve's bandwidth."""
    settings = curve.settings
    return Settings(settings.tau, settings.span, settings.kernel, 0, profile=settings.profile)


def noise_window(curve: Curve) -> Window:
    """The curve's own tau if that holds enough rows everywhere, and else a span."""
    settings = curve.settings
    rows = len(curve.data.y)
    behind_a_fit = rows / max(curve.df(SAMPLING), 1)
    widest = curve.data.rows.extent / TAUS_IN_EXTENT
    glimpse = Points(thinned(curve.data.rows.x))
    is_narrow = not settings.span and (curve.widths(glimpse).max(axis=1) <= widest).all()
    if is_narrow and np.nanmax(curve.leverages(SAMPLING)) < 1 / LEAST_ROWS:
        return Window(own_window(curve), behind_a_fit)
    nearest = min(rows, max(LEAST_ROWS, min(2 * behind_a_fit, rows / SPANS_IN_ROWS)))
    return Window(Settings(tau=None, span=nearest / rows, degree=0), TRICUBE_SHARE * nearest)


class LocalMean:
    """The mean of the known `values` near each query, and of all where none is near."""

    def __init__(self, data: Data, values: Array, window: Settings) -> None:
        known = np.isfinite(values)
        source = Data(data.rows, values, None, data.coordinates)
        self.curve = Curve(source.where(known), window) if known.any() else None

    def at(self, queries: Points) -> Array:
        if not self.curve:
            return np.full(len(queries), np.nan)
        means = self.curve.estimate(queries)
        return np.where(means.rank > NO_FIT, means.value, self.curve.data.mean)


class PooledMean(LocalMean):
    """The same, but many rows are pooled where that hardly moves it. It then keeps nothing for
    each row, and a span needs no sort."""

    def __init__(self, data: Data, values: Array, window: Settings) -> None:
        super().__init__(data, values, window)
        self._rows = data.rows
        self._knots = None  # every row is close to one of these
        is_large = len(values) > (MANY_IN_SPANS if window.span else MANY_ROWS) and data.axes == 1
        if self.curve and is_large and (pooled := _pooled(self.curve)):
            self.curve = pooled
            unpooled = data.rows.x[0, ~np.isfinite(values)]
            self._knots = np.unique(np.r_[pooled.loads().rows.x[0], unpooled, *data.box])

    def lazily_at(self, queries: Points) -> Array | Lazy:
        knots = self._knots
        if knots is None or queries is not self._rows:
            return self.at(queries)
        means = self.at(Points(knots[None]))
        return Lazy(lambda rows: np.interp(queries.x[0, rows], knots, means), len(queries))


def _pooled(curve: Curve) -> Curve | None:
    """The curve on the coarsest pool of its rows that is fine enough for its window, if any."""
    data = curve.data
    finest = Pool.of(data, 0)
    count = min(QUANTILES, len(data.y))
    ranks = (np.arange(count) + 0.5) * (len(data.y) / count)
    holders = np.searchsorted(np.cumsum(finest.counts), ranks)
    quantiles = Data(finest.points.take(holders), finest.y[holders], None, data.coordinates)
    glimpse = Points(thinned(data.rows.x))
    allowed = POOLING_MOVE * Curve(quantiles, curve.settings).widths(glimpse)
    for size in finest.sizes():
        pool = finest.merged(finest.cells(size)) if size < len(finest) else finest
        if (nearest_distances(pool.points, glimpse, np.ones(1), 1) <= allowed).all():
            centred = pool.y - quantiles.centre(LEAST_SQUARES)
            loads = Loads.of(pool.points, centred, data.y_scale, pool.weights)
            return Curve(quantiles, curve.settings, pooled=loads)
    return None
