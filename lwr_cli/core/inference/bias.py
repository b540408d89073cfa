"""The bias of smoothing, seen as how far the fit moves when the bandwidth narrows."""

from dataclasses import replace

import numpy as np

from lwr_cli.core.fitting.curve import Curve
from lwr_cli.core.inference.noise import LEAST_VARIANCE, SAMPLING, LocalMean, own_window
from lwr_cli.settings import Settings

NARROWER = 0.58  # leaves a third of a local line's bias, and a ninth of a parabola's
WIDEST_EXTENTS = 0.5  # even a straight line is checked against a curve that can bend


def bias_as_noise(curve: Curve) -> LocalMean:
    """The variance of a row that would move the fit as far as its bias does.

    It is found at the rows, as a narrow curve swings between them, and then averaged under the
    curve's own kernel, so that the band is as smooth as the curve.
    """
    found = curve.at_rows(SAMPLING)
    narrow = Curve(curve.data, _narrowed(curve), robustness=curve.robustness)
    moves = np.square(found.value - narrow.at_rows().value)
    moves /= found.variance * np.maximum(curve.family.variance(found.value), LEAST_VARIANCE)
    moves[~curve.data.counted] = np.nan
    return LocalMean(curve.data, moves, own_window(curve))


def _narrowed(curve: Curve) -> Settings:
    settings = curve.settings
    if settings.span:
        return replace(settings, span=NARROWER * float(settings.span))
    share = 1 / curve.data.axes  # the rows behind a fit shrink alike for any number of predictors
    widest = WIDEST_EXTENTS**share * curve.data.rows.extent
    taus = np.minimum(NARROWER**share * curve.smoother.scale, widest)
    return replace(settings, tau=tuple(taus.tolist()))
