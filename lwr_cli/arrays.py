"""The array type, and small helpers. Points are stored one row a predictor: (predictors, n)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Loose on purpose: numpy's stubs lose the dtype through most arithmetic.
type Array = NDArray[Any]

GLIMPSE = 2048  # enough values to place a quantile within about 1% of the rows
MANY_ROWS = 2**20  # past so many, memory is worth more than the time that it would save


def thinned(values: Array, count: int = GLIMPSE) -> Array:
    """Between `count` and twice as many evenly spaced entries of the last axis, or all."""
    return values[..., :: max(1, values.shape[-1] // count)]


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
    total = values.sum()
    return float(np.nansum(values) if np.isnan(total) else total)


def typical_deviation(values: Array, centre: float = 0.0) -> float:
    """A scale that one wild value does not move: the median size, or the mean where that is 0."""
    return float(middle(np.abs(thinned(values) - centre)) or np.abs(values - centre).mean() or 1.0)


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
    """A copy that is spread over `places` among `count`, with NaN between."""
    spread = np.empty(count) if len(values) == count else np.full(count, np.nan)
    spread[places] = values
    return spread


def rounded(value: float, digits: int) -> float:
    """To so many significant digits."""
    return float(f"{value:.{digits}g}")


def even_steps(low: float, high: float, count: int, in_logs: bool) -> Array:
    return np.geomspace(low, high, count) if in_logs else np.linspace(low, high, count)


def mesh(positions: list[Array]) -> Array:
    """Every combination of positions, one list an axis: (axes, combinations)."""
    return np.stack(np.meshgrid(*positions, indexing="ij")).reshape(len(positions), -1)
