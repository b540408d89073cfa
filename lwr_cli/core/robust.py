"""Robust refits: fit, give the rows with large residuals less weight, and fit again."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array, median
from lwr_cli.progress import tracked

LOWESS_LIMIT = 6  # Cleveland's: a row loses all its weight at so many median residuals


class Residuals(NamedTuple):
    values: Array
    scale: Array | float  # what counts as an ordinary size, overall or at each row


def reweigh(
    fit: Callable[[Array | None], Residuals | None], limits: Sequence[float]
) -> Array | None:
    """The rows' weights after one fit for each limit, or None if they all keep their full weight.

    `fit` takes the weights so far. It gives None when there is no more to gain.
    """
    weights = None
    for limit in tracked(limits, len(limits)):
        residuals = fit(weights)
        if residuals is None:
            break
        weights = bisquare(residuals.values, limit * residuals.scale)
    return weights


def bisquare(residuals: Array, limit: Array | float) -> Array:
    """(1 - (residual / limit)²)², and 0 past the limit or for NaN."""
    weights: Array = residuals / limit
    weights *= weights
    np.fmin(weights, 1, out=weights)
    np.subtract(1, weights, out=weights)
    weights *= weights
    return weights


def huber(sizes: Array, limit: Array | float) -> Array:
    """1 up to the limit. Past it a row pulls no harder, but it is never left out."""
    return np.asarray(limit / np.maximum(sizes, limit))


def median_scale(sizes: Array, rounding: float) -> float:
    """The median; the mean where that is only `rounding`; and 0 where the fit is perfect."""
    scales = (float(average(sizes)) for average in (median, np.mean))
    return next((scale for scale in scales if scale > rounding), 0.0)
