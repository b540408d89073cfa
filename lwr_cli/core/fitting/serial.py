"""The correlation between a curve's residuals along its one predictor."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import MANY_ROWS, Array
from lwr_cli.core.engine import Lazy, Points
from lwr_cli.core.fitting.curve import Curve
from lwr_cli.parallel import CHUNK_ROWS, over_chunks

CANCELLED = 1e-8  # pooled residuals with less of the rows' own variance than this are nothing


class Levels(NamedTuple):
    """The known residuals at each distinct x that has any, in rising order."""

    counts: Array
    sums: Array
    squares: float  # summed over all of them

    @classmethod
    def of(cls, rows: Points, residuals: Array) -> Levels:
        places, count = _places(rows)

        def in_chunk(part: slice) -> Array:
            known = np.isfinite(residuals[part])
            here = places[part][known]
            values = residuals[part][known]
            return np.array([np.bincount(here, each, count) for each in (None, values, values**2)])

        table = reduce(np.add, over_chunks(in_chunk, len(rows), max(CHUNK_ROWS, count)))
        counts, sums, squares = table.compress(table[0] > 0, axis=1)
        return cls(counts, sums, squares.sum())


def _places(rows: Points) -> tuple[Array | Lazy, int]:
    """Of each row among the distinct x, and how many those are. Many rows come here only if they
    are tied, and a search among the levels then spares a sort."""
    if len(rows) <= MANY_ROWS or len(rows.x) > 1:
        return rows.distinct.places, rows.distinct.x.shape[1]
    (x,) = rows.x
    levels = np.unique(np.concatenate(over_chunks(lambda part: np.unique(x[part]), len(x))))
    return Lazy(lambda part: np.searchsorted(levels, x[part]), len(x)), len(levels)


def residual_correlation(curve: Curve) -> tuple[float, int]:
    """Between neighbours, and the pairs seen."""
    chosen, rows = curve.data.stripes
    residuals = curve.data.y[chosen] - curve.estimate(rows).value
    correlations, pairs = serial_correlations(rows, residuals, lags=1)
    return float(correlations[0]), pairs


def serial_correlations(rows: Points, residuals: Array, lags: int) -> tuple[Array, int]:
    """Between residuals 1 to `lags` steps apart, and the pairs seen."""
    counts, sums, squares = Levels.of(rows, residuals)  # tied rows have no order
    series = sums / np.sqrt(counts)
    products = np.array([series[lag:] @ series[: -lag or None] for lag in range(lags + 1)])
    # A fit through the mean of each level leaves only rounding, whose correlation means nothing.
    rounding = CANCELLED * len(series) * squares / counts.sum() if len(series) else 0
    return products[1:] / (products[0] + rounding or 1), max(len(series) - 1, 1)
