"""Confidence and prediction intervals."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array, known_sum
from lwr_cli.core.engine import Points, Wanted
from lwr_cli.core.fitting.curve import Curve
from lwr_cli.core.inference.bias import bias_as_noise
from lwr_cli.core.inference.correlation import absorbed, serial_inflation, tie_inflation
from lwr_cli.core.inference.noise import SAMPLING, LocalMean, noise_window, standardised_residuals
from lwr_cli.core.inputs import is_binary
from lwr_cli.errors import InputError
from lwr_cli.settings import BandSettings

NO_RESIDUAL_DF = 1e-6  # less than this is rounding error
NORMAL_DF = 1e9  # Student's t is then the normal to nine digits


@dataclass(frozen=True)
class Band:
    se: Array
    lower: Array
    upper: Array


class _LocalNoise(NamedTuple):
    mean_square: LocalMean  # of the standardised residuals
    restored: float  # turns that into the noise's variance, if the noise is correlated
    inflation: float  # of the fit's variance, by that correlation
    df: float  # behind the estimate


class Uncertainty:
    def __init__(self, curve: Curve, is_automatic: bool) -> None:
        """An automatic bandwidth leaves a bias about as large as the noise, which can be allowed
        for. A given one may leave any bias, and that would pass for an effect that ties share."""
        self.curve = curve
        self.is_automatic = is_automatic
        self.data = curve.data
        self.family = curve.family

    @cached_property
    def kept(self) -> Array:
        """Rows that a robust fit rejects are not noise."""
        robustness = self.curve.robustness
        return self.data.counted if robustness is None else self.data.counted & (robustness > 0)

    @cached_property
    def residual_df(self) -> float:
        """δ = n - 2 tr L + tr LᵀL, which is n - df for a global model."""
        leverages = self.curve.leverages(SAMPLING)
        norms = leverages if self.curve.settings.is_global else self.curve.at_rows(SAMPLING).norm
        return known_sum((1 - 2 * leverages + norms) * self.kept)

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
        squares = self.data.precision * (self.data.y - self.curve.at_rows(SAMPLING).value) ** 2
        return math.sqrt(known_sum(squares * self.kept) / self.residual_df)

    def band(self, queries: Points, weights: Array | float, settings: BandSettings) -> Array:
        """se, lower and upper. `weights` are those of the rows that a prediction is for."""
        from scipy.special import stdtrit

        family = self.family
        if settings.interval == "prediction" and family.is_chance:
            raise InputError("A new binomial row is just 0 or 1. Use --interval confidence.")
        found = self.curve.estimate(queries, SAMPLING)
        variance = np.maximum(found.variance, 0)
        noise, factor, df = self._noise_at(queries, variance, settings)
        quantile = float(stdtrit(min(df, NORMAL_DF), (1 + settings.level) / 2))
        spread = family.variance(found.value)
        error = noise * factor  # the fit's mean square, over the family's variance
        if self.is_automatic:
            error += variance * np.nan_to_num(self._bias.at(queries)).clip(0)
        se = np.sqrt(error * spread)
        if settings.interval == "prediction":
            margin = quantile * np.sqrt(error + noise / weights)
            margin[np.isinf(margin)] = np.nan
            centre = family.stabilise(found.value)
            return np.array([se, *map(family.unstabilise, (centre - margin, centre + margin))])
        margin = quantile * se / spread
        centre = family.link(found.value)
        band = np.array([se, family.mean(centre - margin), family.mean(centre + margin)])
        self._bound_limits(queries, found.value, band[1:], settings.level)
        return band

    @cached_property
    def _bias(self) -> LocalMean:
        return bias_as_noise(self.curve)

    def _noise_at(
        self, queries: Points, factor: Array, settings: BandSettings
    ) -> tuple[Array | float, Array, float]:
        """The variance of a row, the fit's `factor` on it, and the df behind them."""
        constant = self.sigma**2
        df = np.inf if self.family.fixes_noise else self.residual_df
        if settings.variance == "constant":
            return constant, factor, df
        if self.family.fixes_noise and is_binary(self.data.y):  # its mean fixes each row's noise
            return constant, factor * self._tie_inflation, df
        local = self._local_noise
        least = 1 if self.family.fixes_noise else 0
        noise = np.fmax(local.mean_square.at(queries) * local.restored, least)
        # However correlated the rows, their mean is no noisier than one of them.
        ceiling = np.maximum(factor, 1 / self.data.precision.mean())
        return noise, np.minimum(factor * local.inflation, ceiling), min(df, local.df)

    @cached_property
    def _local_noise(self) -> _LocalNoise:
        residuals = self._residuals
        window = noise_window(self.curve)
        mean_square = LocalMean(self.data, np.square(residuals), window.settings)
        share = self._share
        inflation = self._tie_inflation
        if self.data.axes == 1:
            chosen, rows = self.data.stripes
            evened = residuals[chosen] / np.sqrt(mean_square.at(rows))
            inflation *= serial_inflation(rows, evened, share * inflation)
        restored = (1 - absorbed(share, 1)) / (1 - absorbed(share, inflation))
        # Squares of correlated rows are correlated too, so they count as fewer.
        df = max(2, 2 * window.rows / (inflation + 1 / inflation))
        return _LocalNoise(mean_square, restored, inflation, df)

    @cached_property
    def _residuals(self) -> Array:
        return np.where(self.kept, standardised_residuals(self.curve), np.nan)

    @property
    def _share(self) -> float:
        """Of independent noise, that the fit would absorb."""
        return float(1 - self.residual_df / np.count_nonzero(self.kept))

    @cached_property
    def _tie_inflation(self) -> float:
        if not self.is_automatic:
            return 1.0
        chosen, rows = self.data.stripes
        return tie_inflation(rows, self._residuals[chosen], self._share)

    def _bound_limits(self, queries: Points, fit: Array, edges: Array, level: float) -> None:
        """At a fit of 0 or 1 the link is infinite. Use the exact bound for no event in m rows."""
        limits = np.flatnonzero(self.family.is_at_limit(fit))
        if not len(limits):
            return
        wanted = Wanted(variance=True)
        local_mean = self.curve.smoother.local_mean()
        found = local_mean.estimate(self.curve.loads(wanted), queries.take(limits), wanted)
        rate = -np.log((1 - level) / 2) * found.variance  # the variance of a mean is 1 / m
        reach = -np.expm1(-rate) if self.family.is_chance else rate
        is_zero = fit[limits] < 0.5
        edges[0, limits] = np.where(is_zero, 0, np.minimum(1 - reach, fit[limits]))
        edges[1, limits] = np.where(is_zero, np.maximum(reach, fit[limits]), 1)
