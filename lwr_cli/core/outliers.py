"""Outlier scores: the residual from a robust fit, over a robust local scale."""

import math
from dataclasses import replace

import numpy as np

from lwr_cli.core.arrays import Array, median
from lwr_cli.core.curve import Curve, bisquare
from lwr_cli.core.data import Data, is_binary
from lwr_cli.core.families import FAMILIES
from lwr_cli.core.noise import SAMPLING, LocalMean, noise_window, standardised_residuals
from lwr_cli.core.points import Points
from lwr_cli.core.selection import choose_bandwidth
from lwr_cli.core.work import tracked
from lwr_cli.errors import InputError
from lwr_cli.settings import Settings

# Where each refit's weights reach 0, in standard deviations. The first are strict, to shake off
# a spike that has drawn the curve to itself.
LIMITS = [2.5] * 3 + [4.685] * 9
CLIP = 2.5  # in standard deviations: no row counts for more in the scale
# For z standard normal: E min(|z|, CLIP), and exp E log |z|.
CLIPPED_MEAN = math.sqrt(2 / math.pi) * -math.expm1(-(CLIP**2) / 2) + CLIP * math.erfc(
    CLIP / 2**0.5
)
GEOMETRIC_MEAN = math.exp(-(np.euler_gamma + math.log(2)) / 2)


class OutlierScores:
    """Refits as --robust does, but judges each residual by the scale near it."""

    def __init__(self, data: Data, settings: Settings) -> None:
        if settings.family == "binomial" and is_binary(data.y):
            raise InputError(
                "A 0/1 response has no outliers: either value can happen. Leave out --outliers."
            )
        self.stabilise = FAMILIES[settings.family].stabilise
        self.data = data = replace(data, y=self.stabilise(data.y))
        chosen = choose_bandwidth(data, replace(settings, family="gaussian", robust=1))
        self.curve = Curve(data, replace(chosen, robust=0))
        self.floor = max(_resolution(data.y) / 2, 1e-9 * data.size)
        self.floor *= math.sqrt(1 if data.weights is None else median(data.weights))
        if settings.family != "gaussian":
            self.floor = 1.0  # the noise that the family itself implies
        residuals = standardised_residuals(self.curve)
        self.window = noise_window(self.curve)[0]
        scale, weights = self._scale(np.abs(residuals), None), np.ones(len(residuals))
        for limit in tracked(LIMITS, len(LIMITS)):
            weights, before = bisquare(np.nan_to_num(residuals), limit * scale), weights
            self.curve.reweigh(weights)
            residuals, previous = standardised_residuals(self.curve), scale
            scale = self._scale(np.abs(residuals), previous)
            is_steady = np.abs(weights - before).max() < 0.2 and np.allclose(
                scale, previous, 0.05, 0
            )
            if is_steady and limit == LIMITS[-1]:
                break
        self.at_rows: Array = residuals / scale

    def _scale(self, sizes: Array, previous: Array | None) -> Array:
        """A step towards the local mean of clipped sizes, from a start that spikes barely move."""
        rows, known = self.data.rows, sizes[np.isfinite(sizes)]
        typical = median(known) if len(known) else np.inf
        floor = max(self.floor, 1e-3 * typical)
        if typical <= 1e-7 * self.data.size:  # most rows lie on the curve
            floor = max(floor, float(np.mean(known)))
        if previous is None:
            logs = LocalMean(self.data, np.log(np.maximum(sizes, floor)), self.window).at(rows)
            previous = np.exp(logs) / GEOMETRIC_MEAN
        clipped = np.minimum(sizes, CLIP * previous) / CLIPPED_MEAN
        self.spread, self.least = LocalMean(self.data, clipped, self.window), floor
        return np.fmax(self.spread.at(rows), floor)

    def expectation(self, queries: Points, weights: Array | float) -> Array:
        """The scale and the centre of the stabilised y of new rows."""
        found = self.curve.estimate(queries, SAMPLING)
        scale = np.fmax(self.spread.at(queries), self.least)
        return np.array([scale * np.sqrt(1 / weights + found.get("variance")), found.get("value")])


def _resolution(y: Array) -> float:
    """The least step that y takes again and again. A lone spike is not one."""
    levels, counts = np.unique(y, return_counts=True)
    if not 1 < len(levels) <= 0.9 * len(y):
        return 0.0
    steps, kinds = np.unique(np.round(np.log(np.diff(levels)), 3), return_inverse=True)
    recurring = steps[np.bincount(kinds, np.minimum(counts[1:], counts[:-1])) >= 3]
    return float(np.exp(recurring[0])) if len(recurring) else 0.0
