"""How well a curve fits: degrees of freedom, mean deviance, leave-one-out and aicc."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lwr_cli.core.arrays import Array
from lwr_cli.core.curve import Curve
from lwr_cli.core.families import FAMILIES, Family
from lwr_cli.core.points import Points
from lwr_cli.core.work import computing, over_chunks
from lwr_cli.settings import FamilyName

# A leverage this near 1 has too few digits left. Such rows are refitted while that is cheap.
ALONE = 1e-7
REFITTED_ROWS = 10**6


@computing()
def measures(y: Array, fit: Array, weights: Array | None, family: FamilyName) -> dict[str, float]:
    """The usual errors of a fit that has no gaps."""

    def mean(of: Callable[[Array, Array], Array]) -> float:
        def total(part: slice) -> float:
            values = of(y[part], fit[part])
            return float(values.sum() if weights is None else values @ weights[part])

        return float(np.sum(over_chunks(total, len(y))) / mass)

    if not len(y):
        y = fit = np.full(1, np.nan)
        weights = None
    mass = len(y) if weights is None else weights.sum()
    centre = mean(lambda y, _: y)
    mse, spread = mean(lambda y, fit: (y - fit) ** 2), mean(lambda y, _: (y - centre) ** 2)
    found = {
        "mse": mse,
        "rmse": math.sqrt(mse),
        "r2": 1 - mse / spread if np.ptp(y) and spread else math.nan,
    }
    if family != "gaussian":
        found["deviance"] = _deviance(FAMILIES[family], y, fit, weights)
    if family == "binomial":
        found["accuracy"] = mean(lambda y, fit: np.where(fit > 0.5, y, 1 - y))
        found["log_loss"] = mean(_log_losses)
    return found


def _log_losses(y: Array, fit: Array) -> Array:
    chances = np.clip(fit, 1e-15, 1 - 1e-15)
    return np.asarray(-y * np.log(chances) - (1 - y) * np.log1p(-chances))


def mean_deviance(curve: Curve, y: Array, fit: Array, weights: Array | None) -> float:
    """The mean squared error, for least squares. A row with no fit gets the mean of y."""
    if (missing := np.isnan(fit)).any():
        fit = np.where(missing, np.average(curve.data.y, weights=curve.data.weights), fit)
    return _deviance(curve.family, y, fit, weights)


def _deviance(family: Family, y: Array, fit: Array, weights: Array | None) -> float:
    deviances = family.deviance(y, fit)
    if weights is None:
        return max(float(deviances.mean()), 0)
    # For a likelihood the weights are trials, not just ratios.
    total = np.count_nonzero(weights) if family.derivatives else weights.sum()
    return max(float(deviances @ weights / total), 0)


def leave_one_out(curve: Curve) -> float:
    """From the leverages: exact for least squares, and one Newton step for other families."""
    family, data, leverages = curve.family, curve.data, curve.leverages()
    fit = curve.at_rows().get("value")
    pull = np.nan_to_num((data.y - fit) / family.variance(fit) * leverages / (1 - leverages))
    without = np.where(leverages < 1 - 1e-10, family.mean(family.link(fit) - pull), np.nan)
    alone = np.flatnonzero((leverages > 1 - ALONE) & (np.count_nonzero(data.counted) > 1))
    for row in alone if len(alone) * max(len(fit), 10_000) <= REFITTED_ROWS else ():
        others = replace(data, weights=np.where(np.arange(len(fit)) == row, 0, data.precision))
        refit = Curve(others, curve.settings).estimate(Points(data.rows.x[:, [row]]))
        without[row] = refit.get("value")[0]
    return mean_deviance(curve, data.y, without, data.weights)


def aicc(curve: Curve, estimate: tuple[float, float] | None = None) -> float:
    """Hurvich, Simonoff and Tsai's criterion. `estimate` is df and deviance from a shortcut."""
    data = curve.data
    df, deviance = estimate or (
        curve.df,
        mean_deviance(curve, data.y, curve.at_rows().get("value"), data.weights),
    )
    spare = np.count_nonzero(data.counted) - df - 2
    if not spare > 0:
        return math.inf
    if curve.family.derivatives and deviance < 1:
        misfit = deviance  # the likelihood itself, since there is no extra dispersion to allow for
    else:
        # Below rounding error all fits are equally perfect, and the smoothest one wins.
        misfit = 1 + math.log(max(deviance, (1e-12 * data.size) ** 2, 1e-300))
    return float(misfit + 2 * (df + 1) / spare)
