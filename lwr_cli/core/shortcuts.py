"""Quick estimates of a curve's df and mean deviance, for a search that scores many curves."""

from collections.abc import Callable

import numpy as np

from lwr_cli.core.arrays import Array
from lwr_cli.core.condense import Rows, condense
from lwr_cli.core.curve import Curve
from lwr_cli.core.data import Data
from lwr_cli.core.points import Points
from lwr_cli.core.scores import mean_deviance

Shortcut = Callable[[Curve], tuple[float, float] | None]  # None: score every row

CONDENSED_FROM_ROWS = 50_000
CELLS = 1024  # in the extent of x
SAMPLED_ROWS = 600


def shortcut_for(data: Data) -> Shortcut:
    rows, axes = len(data.y), len(data.rows.x)
    if axes == 1 and rows >= CONDENSED_FROM_ROWS:
        return _Condensed(data)
    if axes > 2 and rows > 2 * SAMPLED_ROWS:  # where a whole fit is quadratic
        return _Sampled(data)
    return lambda curve: None


class _Sampled:
    def __init__(self, data: Data) -> None:
        chosen = np.lexsort([data.y, *data.rows.x])[:: len(data.y) // SAMPLED_ROWS]
        self.y, self.weights = data.y[chosen], data.precision[chosen]
        self.points = Points(data.rows.x[:, chosen])

    def __call__(self, curve: Curve) -> tuple[float, float]:
        df = len(curve.data.y) * float(np.nanmean(self.weights * curve.influence(self.points)))
        fit = curve.estimate(self.points).get("value")
        return df, mean_deviance(curve, self.y, fit, self.weights)


class _Condensed:
    """Both are sums of smooth functions over the rows, so one set of pseudo-rows serves all."""

    def __init__(self, data: Data) -> None:
        self.data, self.widths = data, np.full(1, np.inf)
        self.mean = np.asarray(np.average(data.y, weights=data.weights))

    def __call__(self, curve: Curve) -> tuple[float, float] | None:
        near, points = curve.neighbourhood, self.data.rows
        if (needed := near.narrowest / (16 if near.kernel.kinks else 2)) < self.widths:
            widths = np.minimum(needed / 2, points.extent / CELLS)
            if 8 * points.occupied > widths * len(points) and self.widths < np.inf:
                return None
            self._condense(curve, widths)
        curve.stand_in = self.rows
        df = float(np.nansum(self.rows.table()[0] * curve.influence(self.rows.points)))
        fit = curve.estimate(self.rows.points).get("value")
        deviance = self.constant + self._varying_part(curve, self.rows, fit)
        return (df, deviance) if deviance > 1e-6 * self.flat else None  # else it cancels away

    def _condense(self, curve: Curve, widths: Array) -> None:
        self.widths, self.rows = widths, condense(curve.loaded_rows(), widths, 4)
        self.flat = mean_deviance(curve, self.data.y, self.mean, self.data.weights)
        self.constant = self.flat - self._varying_part(curve, self.rows, self.mean)

    def _varying_part(self, curve: Curve, rows: Rows, fit: Array) -> float:
        """The part of a deviance that depends on the fit is linear in y, so two y give it."""
        (w, wy), deviance = rows.table(), curve.family.deviance
        is_likelihood = bool(curve.family.derivatives)
        step, fit = 1.0 if is_likelihood else curve.data.size, fit - curve.centre
        parts = (w - wy / step) * deviance(np.zeros(1), fit) + wy / step * deviance(
            np.full(1, step), fit
        )
        return float(
            parts.sum() / (np.count_nonzero(curve.data.counted) if is_likelihood else w.sum())
        )
