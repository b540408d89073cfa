"""Confidence and prediction intervals."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from scipy.special import stdtrit

from lwr_cli.arrays import Array
from lwr_cli.core.engine import Lazy, Points, Rows, Wanted
from lwr_cli.core.fitting.curve import Curve
from lwr_cli.core.inference.correlation import absorbed, serial_inflation, tie_inflation
from lwr_cli.core.inference.noise import SAMPLING, PooledMean, noise_window, standardised_residuals
from lwr_cli.core.inputs import is_binary
from lwr_cli.core.shapes.layers import Layers
from lwr_cli.errors import InputError
from lwr_cli.parallel import over_chunks
from lwr_cli.settings import BandSettings
lazy from lwr_cli.core.inference.bias import bias_as_noise
lazy from lwr_cli.core.inference.tails import Tails

NO_RESIDUAL_DF = 1e-6  # less than this is rounding error
NORMAL_DF = 1e9  # Student's t is then the normal to nine digits


@dataclass(frozen=True)
class Band:
    se: Array
    lower: Array
    upper: Array


class _LocalNoise(NamedTuple):
    mean_square: PooledMean  # of the standardised residuals
    restored: float  # turns that into the noise's variance, if the noise is correlated
    inflation: float  # of the fit's variance, by that correlation
    df: float  # behind the estimate


class _Noise(NamedTuple):
    of_a_row: Array | Lazy  # its variance, at each query
    df: float  # behind that
    inflation: float = 1.0  # of the fit's variance
    ceiling: float = np.inf  # past which that inflates nothing

    def inflated(self, variance: Array) -> Array:
        return np.asarray(np.minimum(variance * self.inflation, np.maximum(variance, self.ceiling)))

    def quantile(self, level: float) -> float:
        return float(stdtrit(min(self.df, NORMAL_DF), (1 + level) / 2))


def _evened(residuals: Array, mean_square: PooledMean, rows: Points) -> Array:
    residuals /= np.sqrt(mean_square.lazily_at(rows)[:])
    return residuals


class Uncertainty:
    def __init__(self, curve: Curve, layers: Layers, is_automatic: bool) -> None:
        """An automatic bandwidth leaves a bias about as large as the noise, which can be allowed
        for. A given one may leave any bias, and that would pass for an effect that ties share."""
        self.curve = curve
        self.layers = layers
        self.is_automatic = is_automatic
        self.data = curve.data
        self.family = curve.family

    @cached_property
    def kept(self) -> Array:
        """Rows that a robust fit rejects are not noise."""
        robustness = self.curve.robustness
        return self.data.counted if robustness is None else self.data.counted & (robustness > 0)

    @property
    def residual_df(self) -> float:
        return self._spare_rows - self.layers.df

    @cached_property
    def _spare_rows(self) -> float:
        """δ = n - 2 tr L + tr LᵀL, which is n - df for a global model."""
        leverages = self.curve.leverages(SAMPLING)
        norms = leverages if self.curve.settings.is_global else self.curve.at_rows(SAMPLING).norm
        return self._sum_over_kept(lambda rows: 1 - 2 * leverages[rows] + norms[rows])

    def _sum_over_kept(self, values: Callable[[Rows], Array]) -> float:
        kept = self.kept
        return Lazy(lambda rows: values(rows) * kept[rows], len(kept)).known_sum()

    @cached_property
    def sigma(self) -> float:
        """The noise of a row of weight 1."""
        if self.family.fixes_noise:
            return 1.0
        if self.residual_df < NO_RESIDUAL_DF:
            raise InputError(
                "The fit passes through every row, so the noise is unknown and there is no "
                "interval. Use a larger tau or span, or a lower degree."
            )
        y = self.data.y
        fit = self.curve.at_rows(SAMPLING).value
        precision = self.data.precision
        squares = self._sum_over_kept(lambda rows: precision[rows] * (y[rows] - fit[rows]) ** 2)
        return math.sqrt(squares / self.residual_df)

    def band(self, queries: Points, weights: Array | float, settings: BandSettings) -> list[Array]:
        """se, lower and upper. `weights` are those of the rows that a prediction is for."""
        family = self.family
        if settings.interval == "prediction" and family.is_chance:
            raise InputError("A new binomial row is just 0 or 1. Use --interval confidence.")
        found = self.curve.estimate(queries, SAMPLING)
        noise = self._noise_at(queries, settings)
        bias = self._bias.lazily_at(queries) if self.is_automatic else None
        of_cycles = self.layers.factor(queries, Wanted(variance=True))
        quantile = noise.quantile(settings.level)
        se, lower, upper = (np.empty(len(queries)) for _ in fields(Band))

        def fill(part: slice) -> None:
            fit = found.value[part]
            variance = np.maximum(found.variance[part], 0)
            of_a_row = noise.of_a_row[part]
            spread = family.variance(fit)
            in_all = noise.inflated(variance) + of_cycles[part]
            error = of_a_row * in_all  # the fit's mean square, over the spread
            if bias is not None:
                error += variance * np.nan_to_num(bias[part]).clip(0)
            se[part] = np.sqrt(error * spread)
            if settings.interval == "prediction":
                weight = np.broadcast_to(weights, len(queries))[part]
                exposure = weight if family.is_rate else 1.0  # it is a count that is evened out
                margin = quantile * np.sqrt((error + of_a_row / weight) * exposure)
                margin[np.isinf(margin)] = np.nan
                centre = family.stabilise(fit * exposure)
                lower[part] = family.unstabilise(centre - margin) / exposure
                upper[part] = family.unstabilise(centre + margin) / exposure
            else:
                margin = quantile * se[part] / spread
                centre = family.link(fit)
                lower[part] = family.mean(centre - margin)
                upper[part] = family.mean(centre + margin)

        over_chunks(fill, len(queries))
        if settings.interval == "confidence" and not family.is_linear:
            self._bound_limits(queries, found.value, lower, upper, settings.level)
        is_local = settings.interval == "prediction" and settings.variance == "local"
        if is_local and family.is_linear and (tails := self.tails):
            ends = tails.at(queries, settings.level) * np.sqrt(self._local_noise.restored / weights)
            centre = found.value + ends.mean(axis=0)
            margin = np.hypot((ends[1] - ends[0]) / 2, quantile * se)
            lower += tails.say * (centre - margin - lower)
            upper += tails.say * (centre + margin - upper)
            if tails.quantiles.leans_up:
                lower, upper = np.maximum([lower, upper], self.layers.least(queries))
        return [se, lower, upper]

    def slope_band(self, queries: Points, axis: int, settings: BandSettings) -> list[Array]:
        """se, lower and upper, of the slope along this axis."""
        found = self.curve.estimate(queries, Wanted(variance=True, slope=True, varied=(axis,)))
        noise = self._noise_at(queries, settings)
        of_a_row = noise.of_a_row[:] * noise.inflation
        if self.is_automatic:
            of_a_row = of_a_row + np.nan_to_num(self._bias.at(queries)).clip(0)
        se = np.sqrt(of_a_row * np.maximum(found.variance, 0) * self.family.variance(found.value))
        if self.layers.shapes.logs_y:  # the fit then multiplies the slope, and has its own error
            of_fit, _, _ = self.band(queries, 1.0, settings)
            se = np.hypot(se, found.slopes[axis] * of_fit)
        margin = noise.quantile(settings.level) * se
        return [se, found.slopes[axis] - margin, found.slopes[axis] + margin]

    @cached_property
    def tails(self) -> Tails | None:
        """None where the noise passes for normal."""
        residuals = self._residuals()
        chosen, rows = self.data.stripes
        evened = _evened(residuals.take(chosen), self._local_noise.mean_square, rows)
        return Tails.of(self.data, residuals, evened)

    @cached_property
    def _bias(self) -> PooledMean:
        return bias_as_noise(self.curve)

    def _noise_at(self, queries: Points, settings: BandSettings) -> _Noise:
        constant = np.broadcast_to(self.sigma**2, len(queries))
        df = np.inf if self.family.fixes_noise else self.residual_df
        if settings.variance == "constant":
            return _Noise(constant, df)
        if self.family.fixes_noise and is_binary(self.data.y):  # its mean fixes each row's noise
            return _Noise(constant, df, self._tie_inflation)
        local = self._local_noise
        least = 1 if self.family.fixes_noise else 0
        squares = local.mean_square.lazily_at(queries)
        noise = Lazy(lambda rows: np.fmax(squares[rows] * local.restored, least), len(queries))
        # However correlated the rows, their mean is no noisier than one of them.
        return _Noise(noise, min(df, local.df), local.inflation, 1 / self.data.precision.mean())

    @cached_property
    def _local_noise(self) -> _LocalNoise:
        residuals = self._residuals()
        window = noise_window(self.curve)
        squares = Lazy(lambda rows: np.square(residuals[rows]), residuals.count)
        mean_square = PooledMean(self.data, squares.whole(), window.settings)
        share = self._share
        inflation = self._tie_inflation
        if self.data.axes == 1:
            chosen, rows = self.data.stripes
            evened = _evened(residuals.take(chosen), mean_square, rows)
            inflation *= serial_inflation(rows, evened, share * inflation)
        restored = (1 - absorbed(share, 1)) / (1 - absorbed(share, inflation))
        restored *= self._spare_rows / self.residual_df  # and what the cycles have absorbed
        # Squares of correlated rows are correlated too, so they count as fewer.
        df = max(2, 2 * window.rows / (inflation + 1 / inflation))
        return _LocalNoise(mean_square, restored, inflation, df)

    def _residuals(self) -> Lazy:
        every = standardised_residuals(self.curve)
        kept = self.kept
        return Lazy(lambda rows: np.where(kept[rows], every[rows], np.nan), every.count)

    @property
    def _share(self) -> float:
        """Of independent noise, that the fit would absorb."""
        return float(1 - self._spare_rows / np.count_nonzero(self.kept))

    @cached_property
    def _tie_inflation(self) -> float:
        if not self.is_automatic:
            return 1.0
        chosen, rows = self.data.stripes
        return tie_inflation(rows, self._residuals().take(chosen), self._share)

    def _bound_limits(
        self, queries: Points, fit: Array, lower: Array, upper: Array, level: float
    ) -> None:
        """At a fit of 0 or 1 the link is infinite. Use the exact bound for no event in m rows."""
        limits = np.flatnonzero(self.family.is_at_limit(fit))
        if not len(limits):
            return
        wanted = Wanted(variance=True)
        local_mean = self.curve.smoother.local_mean()
        found = local_mean.estimate(self.curve.loads(wanted), queries.take(limits), wanted)
        trials = 1 / found.variance  # as the variance of a mean is 1 / m
        is_unseen = ~(trials * self.family.variance(fit[limits]) > 1)  # a rare event may be seen
        limits = limits[is_unseen]
        rate = -np.log((1 - level) / 2) / trials[is_unseen]
        reach = -np.expm1(-rate) if self.family.is_chance else rate
        is_zero = fit[limits] < 0.5
        lower[limits] = np.where(is_zero, 0, np.minimum(1 - reach, fit[limits]))
        upper[limits] = np.where(is_zero, np.maximum(reach, fit[limits]), 1)
