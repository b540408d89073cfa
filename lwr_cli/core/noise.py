"""The noise around a curve: its size near each point, and its correlation along x."""

from dataclasses import replace

import numpy as np

from lwr_cli.core.arrays import Array, sample
from lwr_cli.core.curve import Curve
from lwr_cli.core.data import Data
from lwr_cli.core.estimates import Wanted
from lwr_cli.core.points import Points
from lwr_cli.settings import Settings

SAMPLING = Wanted(influence=True, variance=True)
LEAST_ROWS = 40  # behind a local estimate of the noise
TURNS = 12  # a curve with fewer shows features, not cycles
INTERPOLATED = 1e-9  # a residual with less of its variance left than this says nothing


def standardised_residuals(curve: Curve) -> Array:
    """Residuals scaled to the noise of a row of weight 1, or NaN where they say nothing."""
    data, found = curve.data, curve.at_rows(SAMPLING)
    fit = found.get("value")
    left = 1 - 2 * curve.leverages() + data.precision * found.get("variance")
    left[(left <= INTERPOLATED) | ~data.counted] = np.nan
    left *= np.maximum(curve.family.variance(fit), 1e-9) / data.precision
    return np.asarray((data.y - fit) / np.sqrt(left, out=left))


def noise_window(curve: Curve) -> tuple[Settings, float]:
    """Settings for a local mean of a measure of noise, and about how many rows it rests on."""
    data, leverages = curve.data, curve.leverages()
    tau, rows = curve.settings.tau, len(leverages)
    behind_a_fit = rows / max(curve.df, 1)
    narrow = isinstance(tau, tuple) and (np.array(tau) <= data.rows.extent / 3).all()
    if narrow and np.nanmax(leverages) < 1 / LEAST_ROWS:
        return Settings(tau=tau, kernel=curve.settings.kernel, degree=0), behind_a_fit
    nearest = min(rows, max(LEAST_ROWS, min(2 * behind_a_fit, rows / 4)))
    return Settings(tau=None, span=nearest / rows, degree=0), 0.7 * nearest


class LocalMean:
    """The mean of the known `values` near each query, and of all where none is near."""

    def __init__(self, data: Data, values: Array, window: Settings) -> None:
        known, source = np.isfinite(values), Data(data.rows, values, None, data.origin)
        self.overall = float(np.mean(values, where=known)) if known.any() else np.nan
        self.curve = None
        if known.any():
            self.curve = Curve(source if known.all() else source.subset(known), window)

    def at(self, queries: Points) -> Array:
        if not self.curve:
            return np.full(len(queries), np.nan)
        means = self.curve.estimate(queries)
        return np.where(means.rank > 0, means.get("value"), self.overall)


def residual_correlation(curve: Curve) -> tuple[float, int]:
    chosen, rows = curve.data.stripes
    seen, pairs = serial_correlations(
        rows, curve.data.y[chosen] - curve.estimate(rows).get("value")
    )
    return float(seen[0]), pairs


def serial_correlations(rows: Points, residuals: Array, lags: int = 1) -> tuple[Array, int]:
    """Between residuals 1 to `lags` steps apart along the one predictor, and the pairs seen."""
    known, places = np.isfinite(residuals), rows.distinct[1]
    counts = np.bincount(places[known])
    # Tied rows have no order, so they are pooled.
    series = np.bincount(places[known], residuals[known])[counts > 0] / np.sqrt(counts[counts > 0])
    products = np.array([series[lag:] @ series[: -lag or None] for lag in range(lags + 1)])
    return products[1:] / (products[0] or 1), max(len(series) - 1, 1)


def variance_inflation(correlations: Array, pairs: int) -> float:
    """How many times noisier a mean of correlated rows is: Π (1 + p) / (1 - p).

    The p are the partial correlations. Those past the first count only where they are plain to see.
    """
    lags, padded = np.arange(len(correlations)), np.append(1, correlations)
    matrix, inflation = padded[np.abs(lags - lags[:, None])] + 1e-9 * np.eye(len(lags)), 1.0
    for lag in lags + 1:
        partial = np.clip(np.linalg.solve(matrix[:lag, :lag], correlations[:lag])[-1], -0.9, 0.999)
        if lag == 1 or abs(partial) > max(0.15, 3 / pairs**0.5):
            inflation *= (1 + partial) / (1 - partial)
    return max(float(inflation), 1)


def follows_short_cycles(curve: Curve) -> bool:
    """Whether the curve turns often, and the rows are strongly correlated about a wider one.

    The curve's own residuals would not tell: it has absorbed their correlation.
    """
    data, settings = curve.data, curve.settings
    if len(data.rows.x) > 1 or len(data.y) < 4 * TURNS or curve.df < TURNS:
        return False
    along = curve.estimate(Points(np.sort(sample(data.rows.x, 512)))).get("value")
    rises = np.diff(along)
    if np.count_nonzero(np.diff(rises[np.abs(rises) > 1e-9 * data.size] > 0)) < TURNS:
        return False
    if isinstance(settings.tau, tuple):
        wider = replace(settings, tau=(8 * settings.tau[0],), robust=0)
    else:
        wider = replace(settings, span=min(1, 8 * float(settings.span or 1)), robust=0)
    return residual_correlation(Curve(data, wider))[0] > 0.5
