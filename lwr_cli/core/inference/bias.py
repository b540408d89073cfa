"""The bias of smoothing, seen as how far the fit moves when the bandwidth narrows."""

from dataclasses import replace

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.engine import Lazy, Rows
from lwr_cli.core.fitting.curve import Curve
from lwr_cli.core.inference.noise import LEAST_VARIANCE, SAMPLING, PooledMean, own_window
from lwr_cli.settings import Settings

NARROWER = 0.58  # leaves a third of a local line's bias, and a ninth of a parabola's
WIDEST_EXTENTS = 0.5  # even a straight line is checked against a curve that can bend


def bias_as_noise(curve: Curve) -> PooledMean:
    """The variance of a row that would move the fit as far as its bias does.

    It is found at the rows, as a narrow curve swings between them, and then averaged under the
    curve's own kernel, so that the band is as smooth as the curve.
    """
    return PooledMean(curve.data, _moves(curve), own_window(curve))


def _moves(curve: Curve) -> Array:
    found = curve.at_rows(SAMPLING)
    narrow = Curve(curve.data, _narrowed(curve), robustness=curve.robustness).at_rows().value

    def at(rows: Rows) -> Array:
        fit = found.value[rows]
        variance = found.variance[rows] * np.maximum(curve.family.variance(fit), LEAST_VARIANCE)
        misses = np.square(fit - narrow[rows]) / variance
        counted = curve.data.counted[rows]
        return np.asarray(np.where(counted, misses, np.nan))

    return Lazy(at, len(narrow)).whole()


def _narrowed(curve: Curve) -> Settings:
    settings = curve.settings
    if settings.span:
        return settings.wider(NARROWER)
    share = 1 / curve.data.axes  # the rows behind a fit shrink alike for any number of predictors
    widest = WIDEST_EXTENTS**share * curve.data.rows.extent
    taus = np.minimum(NARROWER**share * curve.smoother.scale, widest)
    return replace(settings, tau=tuple(taus.tolist()))
