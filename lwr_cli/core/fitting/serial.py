"""The correlation between a curve's residuals along its one predictor."""

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.engine import Points
from lwr_cli.core.fitting.curve import Curve

CANCELLED = 1e-8  # pooled residuals with less of the rows' own variance than this are nothing


def residual_correlation(curve: Curve) -> tuple[float, int]:
    """Between neighbours, and the pairs seen."""
    chosen, rows = curve.data.stripes
    residuals = curve.data.y[chosen] - curve.estimate(rows).value
    correlations, pairs = serial_correlations(rows, residuals, lags=1)
    return float(correlations[0]), pairs


def serial_correlations(rows: Points, residuals: Array, lags: int) -> tuple[Array, int]:
    """Between residuals 1 to `lags` steps apart, and the pairs seen."""
    known = np.isfinite(residuals)
    places = rows.distinct.places[known]
    # Tied rows have no order, so they are pooled.
    counts = np.bincount(places)
    series = np.bincount(places, residuals[known])[counts > 0] / np.sqrt(counts[counts > 0])
    products = np.array([series[lag:] @ series[: -lag or None] for lag in range(lags + 1)])
    # A fit through the mean of each level leaves only rounding, whose correlation means nothing.
    rounding = CANCELLED * len(series) * np.mean(np.square(residuals[known])) if len(series) else 0
    return products[1:] / (products[0] + rounding or 1), max(len(series) - 1, 1)
