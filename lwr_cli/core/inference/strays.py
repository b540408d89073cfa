"""Rows that a fit cannot judge while they are in it, as it would follow them wherever they lay."""

import numpy as np

from lwr_cli.arrays import Array, median
from lwr_cli.core.fitting.curve import Curve
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.inference.noise import INTERPOLATED, SAMPLING, standardised_residuals
from lwr_cli.settings import LINE

LEAST_SPARE_ROWS = 2  # past the terms of a line: with fewer, the noise is unknown
FEW_ROWS = 16  # more outvote a wild row or two by themselves
MOST_WILD = 2  # more in so few rows are a level of their own
WILD = 5  # in standard deviations of the others, from their line
DOUBT = 40  # and so many more over their spare rows squared, as few rows may look too quiet
ALONE = 1  # times its noise: the variance of a row's prediction from the others
BESIDE_TYPICAL = 20  # and times that of a typical row, which a narrow bandwidth makes large too


def spare_rows(data: Data) -> int:
    return len(data.counted_rows) - 1 - len(data.independent)


def wild_rows(data: Data, least_noise: float) -> Array:
    """Of few rows, those that lie far off the line through the rest."""
    is_wild = np.zeros(len(data.y), dtype=bool)
    if len(data.counted_rows) > FEW_ROWS:
        return is_wild
    # Two wild rows can tilt a line until they fit it, but they cannot move the median.
    off_line = standardised_residuals(Curve(data, LINE, SAMPLING)).whole()
    off_median = np.where(data.counted, data.y - median(data.y[data.counted]), np.nan)
    for count in range(1, MOST_WILD + 1):
        if spare_rows(data) - count >= LEAST_SPARE_ROWS * count:
            for misses in (off_line, off_median):
                suspects = np.argsort(-np.abs(misses))[:count]
                is_wild[suspects] |= _are_wild(data, suspects, least_noise)
    return is_wild


def _are_wild(data: Data, suspects: Array, least_noise: float) -> bool:
    others = data.subset(np.delete(np.arange(len(data.y)), suspects))
    line = Curve(others, LINE, SAMPLING)
    spare = spare_rows(others)
    noise = np.sqrt(np.sum(others.precision * (others.y - line.at_rows().value) ** 2) / spare)
    found = line.estimate(data.rows.take(suspects), SAMPLING)
    scale = max(noise, least_noise) * np.sqrt(1 / data.precision[suspects] + found.variance)
    return bool((np.abs(data.y[suspects] - found.value) > (WILD + DOUBT / spare**2) * scale).all())


def lone_rows(curve: Curve) -> Array:
    """Those so far from the rest that the curve goes through them."""
    data = curve.data
    own = curve.leverages(SAMPLING)
    from_others = data.precision * curve.at_rows(SAMPLING).variance - own**2
    doubts = np.where(data.counted, np.fmax(from_others, INTERPOLATED) / (1 - own) ** 2, 0)
    is_alone = doubts > max(ALONE, BESIDE_TYPICAL * median(doubts[data.counted]))
    if not curve.settings.is_adaptive:  # then a row that no others predict is out of their reach
        is_alone &= np.isfinite(standardised_residuals(curve).whole())
    return np.asarray(is_alone & (spare_rows(data) - is_alone.sum() >= LEAST_SPARE_ROWS))
