"""Confidence and prediction intervals."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lwr_cli.core.arrays import Array, known_sum
from lwr_cli.core.curve import Curve
from lwr_cli.core.data import is_binary
from lwr_cli.core.estimates import Wanted
from lwr_cli.core.families import AT_LIMIT
from lwr_cli.core.noise import (
    SAMPLING,
    LocalMean,
    noise_window,
    serial_correlations,
    standardised_residuals,
    variance_inflation,
)
from lwr_cli.core.points import Points
from lwr_cli.errors import InputError
from lwr_cli.settings import BandSettings

LAGS = 16


@dataclass(frozen=True)
class Band:
    se: Array
    lower: Array
    upper: Array


class Uncertainty:
    def __init__(self, curve: Curve) -> None:
        self.curve, self.data = curve, curve.data

    @cached_property
    def kept(self) -> Array:
        """Rows that a robust fit rejects are not noise."""
        counted, robustness = self.data.counted, self.curve.robustness
        return counted if robustness is None else counted & (robustness > 0)

    @cached_property
    def residual_df(self) -> float:
        """δ = n - 2 tr L + tr LᵀL, which is n - df for a global model."""
        norms, leverages = self.curve.at_rows(SAMPLING).get("norm"), self.curve.leverages()
        returned = leverages if self.curve.settings.is_global else norms
        return known_sum((1 - 2 * leverages + returned) * self.kept)

    @cached_property
    def sigma(self) -> float:
        """The noise of a row of weight 1. Other families fix it at 1."""
        if self.curve.family.derivatives:
            return 1.0
        if self.residual_df < 1e-6:
            raise InputError(
                "The fit passes through every row, so the noise is unknown and there is no "
                "interval. Use a larger tau or span, or a lower degree."
            )
        squares = self.data.precision * (self.data.y - self.curve.at_rows().get("value")) ** 2
        return math.sqrt(known_sum(squares * self.kept) / self.residual_df)

    def band(self, queries: Points, weights: Array | float, settings: BandSettings) -> Array:
        """se, lower and upper. `weights` are those of the rows that a prediction is for."""
        from scipy.special import stdtrit

        curve, family = self.curve, self.curve.family
        if settings.interval == "prediction" and curve.settings.family == "binomial":
            raise InputError("A new binomial row is just 0 or 1. Use --interval confidence.")
        found = curve.estimate(queries, SAMPLING)
        fit, factor = found.get("value"), np.maximum(found.get("variance"), 0)
        noise: Array | float = self.sigma**2
        df = np.inf if family.derivatives else self.residual_df
        if settings.variance == "local" and not (family.derivatives and is_binary(self.data.y)):
            noise, inflation, local_df = self._local_noise(queries)
            # However correlated the rows, their mean is no noisier than one of them.
            ceiling = np.maximum(factor, 1 / self.data.precision.mean())
            factor, df = np.minimum(factor * inflation, ceiling), min(df, local_df)
        quantile = float(stdtrit(min(df, 1e9), (1 + settings.level) / 2))
        se = np.sqrt(noise * factor * (spread := family.variance(fit)))
        if settings.interval == "prediction":
            margin = quantile * np.sqrt(noise * (factor + 1 / weights))
            margin[np.isinf(margin)] = np.nan
            centre = family.stabilise(fit)
            return np.array([se, *map(family.unstabilise, (centre - margin, centre + margin))])
        centre, margin = family.link(fit), quantile * se / spread
        band = np.array([se, family.mean(centre - margin), family.mean(centre + margin)])
        if family.derivatives:
            self._bound_limits(queries, fit, band[1:], settings.level)
        return band

    def _local_noise(self, queries: Points) -> tuple[Array, float, float]:
        """The variance near each query, the factor for serial correlation, and their df."""
        mean_square, rows, inflation = self._noise
        restored = (1 - self._absorbed(1)) / (1 - self._absorbed(inflation))
        least = 1 if self.curve.family.derivatives else 0
        noise = np.maximum(mean_square.at(queries) * restored, least)
        return noise, inflation, max(2, 2 * rows / (inflation + 1 / inflation))

    @cached_property
    def _noise(self) -> tuple[LocalMean, float, float]:
        residuals = np.where(self.kept, standardised_residuals(self.curve), np.nan)
        window, rows = noise_window(self.curve)
        mean_square, inflation = LocalMean(self.data, np.square(residuals), window), 1.0
        if len(self.data.rows.x) == 1:
            chosen, at = self.data.stripes
            evened = residuals[chosen] / np.sqrt(mean_square.at(at))
            share = self._absorbed(1)
            lags = np.arange(1, min(LAGS, 1 + int(1 / max(16 * share, 1e-9))) + 1)
            seen, pairs = serial_correlations(at, evened, len(lags))
            # The fit takes a slow part out of the noise, so the residuals look less correlated
            # than the noise is. That part's own correlation falls off over a bandwidth.
            slow = np.exp(-2.4 * (lags * share) ** 2)
            for _ in range(4):
                absorbed = self._absorbed(inflation)
                inflation = variance_inflation(seen * (1 - absorbed) + absorbed * slow, pairs)
        return mean_square, rows, inflation

    def _absorbed(self, inflation: float) -> float:
        """The share of the noise's variance that went into the fit."""
        return float(min((1 - self.residual_df / np.count_nonzero(self.kept)) * inflation, 0.4))

    def _bound_limits(self, queries: Points, fit: Array, edges: Array, level: float) -> None:
        """At a fit of 0 or 1 the link is infinite. Use the exact bound for no event in m rows."""
        limits = np.flatnonzero(self.curve.family.variance(fit) < AT_LIMIT)
        if not len(limits):
            return
        plain = Curve(self.data, replace(self.curve.settings, family="gaussian", degree=0))
        found = plain.estimate(Points(queries.x[:, limits]), Wanted(variance=True))
        rate = -np.log((1 - level) / 2) * found.get("variance")
        reach = -np.expm1(-rate) if self.curve.settings.family == "binomial" else rate
        edges[0, limits] = np.where(fit[limits] < 0.5, 0, np.minimum(1 - reach, fit[limits]))
        edges[1, limits] = np.where(fit[limits] < 0.5, np.maximum(reach, fit[limits]), 1)
