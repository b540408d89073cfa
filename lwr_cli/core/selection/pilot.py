"""For a robust fit, the rows that a bandwidth is chosen on: outliers would drive the choice."""

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.fitting.curve import Curve
from lwr_cli.core.fitting.data import Data
from lwr_cli.settings import KernelName, Settings

# The pilot is narrow enough to follow most curves, and wide enough to outvote a spike.
EXPONENT = 0.6  # its span has rows ** this
ROWS_A_TERM = 8
REFITS = 3
ROUGH_FROM = 20_000  # rows, from which its last digits would take most of the time
GRADUAL = 0.35  # of a run's largest residual: an outlier, or a burst of them, jumps further


def without_outliers(data: Data, settings: Settings) -> Data:
    """The rows that a narrow robust pilot keeps, if the settings are robust."""
    if not settings.robust:
        return data
    rows = len(data.y)
    nearest = max(rows**EXPONENT, ROWS_A_TERM * (1 + len(data.independent)))
    kernel: KernelName = "gaussian" if data.axes == 1 else "tricube"  # whichever is faster
    narrow = Settings(None, min(1.0, nearest / rows), kernel, robust=REFITS)
    pilot = Curve.fit(data, narrow, is_rough=rows > ROUGH_FROM)
    if pilot.robustness is None:
        return data
    is_rejected = pilot.robustness == 0
    if data.axes == 1:
        places = data.rows.distinct.places  # tied rows have no order, so they count as one
        counts = np.bincount(places)
        residuals = np.bincount(places, data.y - pilot.at_rows().value) / counts
        is_rejected &= ~_is_gradual(residuals, np.bincount(places, is_rejected) == counts)[places]
    return data.subset(np.flatnonzero(~is_rejected))


def _is_gradual(residuals: Array, is_rejected: Array) -> Array:
    """Which rows are in a run of rejected ones that leaves the pilot by small steps. That is a peak
    or a corner too sharp for it."""
    is_start = np.append(True, is_rejected[1:] != is_rejected[:-1])
    starts = np.flatnonzero(is_start)
    steps = np.pad(np.abs(np.diff(residuals)), 1)
    jumps = np.maximum.reduceat(np.maximum(steps[1:], steps[:-1]), starts)
    heights = np.maximum.reduceat(np.abs(residuals), starts)
    return np.asarray((jumps < GRADUAL * heights)[np.cumsum(is_start) - 1])
