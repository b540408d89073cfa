"""How well a curve fits: its errors, the leave-one-out score and aicc."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import MANY_ROWS, Array, thinned
from lwr_cli.core.engine import Lazy, Points, Rows
from lwr_cli.core.families import LEAST_MEAN, LEAST_SQUARES, TINY, Family
from lwr_cli.core.fitting.curve import LEVERAGE, SOLVE_ROUNDING, Curve
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.shapes.layers import Layers
from lwr_cli.errors import InputError
from lwr_cli.parallel import computing, over_chunks
from lwr_cli.settings import LINE, Settings

ALONE = 1e-7  # a leverage this near 1 leaves few digits, so the row is refitted while that is cheap
NO_DIGITS = 1e-10  # and this near, it leaves none
LEAST_LEFT = 0.1  # a trend's and a cycle's leverages overlap, so their sum may pass 1
REFITTED_ROWS = 10**6  # over all such refits
ROWS_A_REFIT = 10_000  # a small one still costs as much as so many rows

EXACT = 1e-6  # of the scale of y: the solver promises no more
LEAST_LOSS = 1.001  # a very wide tau differs from the line by less
SCREENED_ROWS = 10_000  # tell a line's error within a few percent,
PLAIN_WIN = 0.9  # so a curve with less than this share of it need not be compared on every row
LINE_ROWS = 2**17  # a line through so many errs by 2e-5 more than the best, far under LEAST_LOSS


class Score(NamedTuple):
    """What a criterion needs to know of a curve."""

    df: float
    deviance: float  # its mean

    @classmethod
    def of(cls, curve: Curve) -> Score:
        data = curve.data
        fit = curve.at_rows(LEVERAGE).value
        return cls(curve.df(), deviance_of(curve, data.y, fit, data.weights))


@computing()
def measures(y: Array, fit: Array, weights: Array | None, family: Family) -> dict[str, float]:
    """The usual errors of a fit that has no gaps. They are NaN where there are no rows."""
    if not len(y):
        return measures(np.full(1, np.nan), np.full(1, np.nan), None, family)
    centre = _mean(lambda y, _: y, y, fit, weights)
    spread = mean_deviance(LEAST_SQUARES, y, np.broadcast_to(centre, y.shape), weights)
    mse = mean_deviance(LEAST_SQUARES, y, fit, weights)
    r2 = 1 - mse / spread if np.ptp(y) and spread else math.nan
    found = {"mse": mse, "rmse": math.sqrt(mse), "r2": r2}
    if not family.is_linear:
        found["deviance"] = mean_deviance(family, y, fit, weights)
    if family.is_chance:
        found["accuracy"] = _mean(_hits, y, fit, weights)
        found["log_loss"] = _mean(_log_losses, y, fit, weights)
    return found


def fill_gaps(fit: Array, mean: Callable[[], float]) -> Array:
    """A row with no fit counts as predicted by the weighted `mean` of the training rows' y, so
    that skipping hard rows never wins."""
    gaps = np.isnan(fit)
    return np.where(gaps, mean(), fit) if gaps.any() else fit


def deviance_of(curve: Curve, y: Array, fit: Array, weights: Array | None) -> float:
    """The mean deviance of some of the curve's fits, which may have gaps."""
    return mean_deviance(curve.family, y, fill_gaps(fit, lambda: curve.data.mean), weights)


def mean_deviance(family: Family, y: Array, fit: Array | Lazy, weights: Array | None) -> float:
    """The mean squared error, for least squares."""
    mean = _mean(family.deviance, y, fit, weights)
    if weights is not None:
        mean *= weights.sum() / sample_size(family, weights)
    return max(float(mean), 0)


def sample_size(family: Family, weights: Array) -> float:
    """What a deviance is divided by. Weights that count trials add to it, and ratios do not."""
    return float(np.count_nonzero(weights) if family.fixes_noise else weights.sum())


def _mean(
    of: Callable[[Array, Array], Array], y: Array, fit: Array | Lazy, weights: Array | None
) -> float:
    def total(part: slice) -> float:
        values = of(y[part], fit[part])
        if weights is None:
            return float(values.sum())
        own: Array = weights[part]
        return float(np.sum(values * own, where=own > 0))

    weight = len(y) if weights is None else weights.sum()
    return float(np.sum(over_chunks(total, len(y))) / weight)


def _hits(y: Array, fit: Array) -> Array:
    return np.where(fit > 0.5, y, 1 - y)


def _log_losses(y: Array, fit: Array) -> Array:
    chances = np.clip(fit, LEAST_MEAN, 1 - LEAST_MEAN)
    return np.asarray(-y * np.log(chances) - (1 - y) * np.log1p(-chances))


def leave_one_out(curve: Curve) -> float:
    """The mean deviance of the fits that each row gets without itself."""
    return mean_deviance(curve.family, curve.data.y, left_out_fits(curve), curve.data.weights)


def left_out_fits(curve: Curve) -> Array | Lazy:
    """From the leverages: exact for least squares, and one Newton step for other families."""
    family = curve.family
    data = curve.data
    leverages = curve.leverages()
    fits = curve.at_rows(LEVERAGE).value

    def stepped(part: Rows) -> Array:
        fit = fits[part]
        leverage = leverages[part]
        pull = (data.y[part] - fit) / family.variance(fit) * leverage / (1 - leverage)
        pull[np.isnan(pull)] = 0
        without = family.mean(family.link(fit) - pull)
        without[leverage >= 1 - NO_DIGITS] = np.nan
        return fill_gaps(without, lambda: data.mean)

    steps = Lazy(stepped, len(fits))
    if len(fits) > REFITTED_ROWS:
        return steps
    without = steps.whole()
    is_doubtful = leverages > 1 - ALONE
    if family.is_rate:  # a step in the log can go anywhere
        is_doubtful |= without > data.y.max()
    alone = np.flatnonzero(is_doubtful)
    is_cheap = len(alone) * max(len(fits), ROWS_A_REFIT) <= REFITTED_ROWS
    if is_cheap and len(data.counted_rows) > 1:
        refitted = np.array([_refitted_without(curve, row) for row in alone.tolist()])
        without[alone] = fill_gaps(refitted, lambda: data.mean)
    return without


class LeftOut(NamedTuple):
    """How far the rows are from the fits that each gets without itself."""

    mse: float
    deviance: float  # its mean, without the rows that a robust fit rejects

    @classmethod
    def of(cls, curve: Curve) -> LeftOut:
        data = curve.data
        fits = left_out_fits(curve)
        mse = mean_deviance(LEAST_SQUARES, data.y, fits, data.weights)
        if curve.family.is_linear and curve.robustness is None:
            return cls(mse, mse)
        return cls(mse, mean_deviance(curve.family, data.y, fits, _robust_weights(curve)))


def left_out_mse(curve: Curve, layers: Layers) -> float:
    """In the units of y, and with each row left out of the cycles too."""
    data = curve.data
    misses = data.y - left_out_fits(curve)[:]
    if layers.cycles:
        own = np.nan_to_num(curve.leverages())
        more = data.precision * layers.factor(data.rows, LEVERAGE)
        misses *= np.fmax(1, (1 - own) / np.maximum(1 - own - more, LEAST_LEFT))
    y = layers.given.y * layers.exposure
    return mean_deviance(
        LEAST_SQUARES, layers.unscaled(y), layers.unscaled(y - misses), data.weights
    )


def _robust_weights(curve: Curve) -> Array | None:
    """Rows that a robust fit rejects would favour whichever fit they drag further."""
    data = curve.data
    return data.weights if curve.robustness is None else data.precision * curve.robustness


def loses_to_a_line(curve: Curve, ours: float) -> bool:
    """Whether a straight line's deviance on rows left out is less than `ours`."""
    data = curve.data
    straight = replace(LINE, family=curve.settings.family)
    if ours <= (EXACT * data.y_scale) ** 2:
        return False
    rows = replace(data, weights=_robust_weights(curve))
    try:
        if len(data.y) > 2 * SCREENED_ROWS:
            few = rows.subset(thinned(np.flatnonzero(rows.counted), SCREENED_ROWS))
            if ours < PLAIN_WIN * leave_one_out(Curve(few, straight, LEVERAGE)):
                return False
        if len(data.y) > MANY_ROWS and curve.family.is_linear and not rows.is_weighted:
            return ours > LEAST_LOSS * _error_of_thinned_fit(rows, straight)
        return ours > LEAST_LOSS * leave_one_out(Curve(rows, straight, LEVERAGE))
    except InputError:  # there is no line to compare with
        return False


def _error_of_thinned_fit(data: Data, settings: Settings) -> float:
    """On all the rows, most of which it leaves out. A global solve holds the terms of every row."""
    few = Curve(data.subset(np.arange(0, len(data.y), len(data.y) // LINE_ROWS)), settings)
    few.global_fit()  # once, before the threads share it
    fit = Lazy(lambda part: few.estimate(Points(data.rows.x[:, part])).value, len(data.y))
    return mean_deviance(few.family, data.y, fit, None)


def _refitted_without(curve: Curve, row: int) -> float:
    weights = curve.data.precision.copy()
    weights[row] = 0
    refit = Curve.fit(replace(curve.data, weights=weights), curve.settings)
    return float(refit.estimate(curve.data.rows.take(np.array([row]))).value[0])


def aicc(curve: Curve, score: Score) -> float:
    """Hurvich, Simonoff and Tsai's criterion."""
    data = curve.data
    spare = np.count_nonzero(data.counted) - score.df - 2
    if not spare > 0:
        return math.inf
    if curve.family.fixes_noise and score.deviance < 1:
        misfit = score.deviance  # the likelihood itself: there is no extra dispersion to allow for
    else:
        # Below rounding error all fits are equally perfect, and the smoothest one wins.
        misfit = 1 + math.log(max(score.deviance, (SOLVE_ROUNDING * data.y_scale) ** 2, TINY))
    return float(misfit + 2 * (score.df + 1) / spare)
