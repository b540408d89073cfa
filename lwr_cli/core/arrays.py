"""Array types and small helpers. Points are stored one row a predictor: (predictors, n)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Loose on purpose: numpy's stubs lose the dtype through most arithmetic.
Array = NDArray[Any]


def sample(values: Array, size: int = 2048) -> Array:
    """Between `size` and twice as many evenly spaced entries of the last axis, or all."""
    return values[..., :: max(1, values.shape[-1] // size)]


def middle(values: Array) -> Array:
    """The upper median along the last axis, which is always one of the values."""
    half = values.shape[-1] // 2
    return np.asarray(np.partition(values, half)[..., half])


def median(values: Array) -> float:
    """Four times as fast as numpy's, which selects several places at once."""
    half = len(values) // 2
    parted = np.partition(values, half)
    return float(parted[half] if len(values) % 2 else (parted[half] + parted[:half].max()) / 2)


def known_sum(values: Array) -> float:
    """np.nansum, but with no copy where nothing is NaN."""
    return float(np.nansum(values) if np.isnan(total := values.sum()) else total)


def typical_size(deviations: Array) -> float:
    """A size that one wild value does not move: the median, or the mean where that is 0."""
    return float(middle(np.abs(sample(deviations))) or np.abs(deviations).mean() or 1.0)


def chebyshev_points(count: int) -> Array:
    """Rising, inside (-½, ½)."""
    return np.asarray(np.sin(np.arange(1 - count, count, 2) * (np.pi / 2 / count)) / 2)


def powers(values: Array, count: int) -> Array:
    """values ** 0, ..., values ** (count - 1), along a new first axis."""
    table = np.empty((count, *values.shape))
    table[0] = 1
    for power in range(1, count):
        np.multiply(table[power - 1], values, out=table[power])
    return table


def all_finite(*columns: Array) -> Array:
    """Which rows have a value in every column."""
    known: Array = np.isfinite(columns[0])
    for values in columns[1:]:
        known &= np.isfinite(values)
    return known


def scatter(values: Array, places: Array | slice, count: int) -> Array:
    """Spread the last axis over `places` among `count`, with NaN between."""
    spread = np.full((*values.shape[:-1], count), np.nan)
    for field, found in zip(np.atleast_2d(spread), np.atleast_2d(values), strict=True):
        field[places] = found
    return spread
