"""Outlier scores: the residual from a robust fit, over a robust local scale."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array, median
from lwr_cli.core import robust
from lwr_cli.core.engine import Plan, Points
from lwr_cli.core.families import FAMILIES
from lwr_cli.core.fitting.curve import Curve
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.inference import strays
from lwr_cli.core.inference.expectation import Expectation
from lwr_cli.core.inference.noise import SAMPLING, PooledMean, noise_window, standardised_residuals
from lwr_cli.core.inputs import is_binary
from lwr_cli.core.selection.auto import choose_bandwidth
from lwr_cli.errors import InputError
from lwr_cli.settings import Settings

# Where each refit's weights reach 0, in standard deviations. The first are strict, to shake off
# a spike that has drawn the curve to itself. The rest are Tukey's, 95% efficient on normal noise.
STRICT = [2.5] * 3
USUAL = [4.685] * 10  # the last is never used: it has the refit before it judged
STEADY_WEIGHT = 0.2  # refits end when no weight changes by this much
STEADY_SCALE = 0.05  # and no scale by this share

CLIP = 2.5  # in standard deviations: no row counts for more in the scale
# For z standard normal: E min(|z|, CLIP), and exp E log |z|.
CLIPPED_TAILS = CLIP * math.erfc(CLIP / math.sqrt(2))
CLIPPED_MEAN = CLIPPED_TAILS - math.sqrt(2 / math.pi) * math.expm1(-(CLIP**2) / 2)
GEOMETRIC_MEAN = math.exp(-(np.euler_gamma + math.log(2)) / 2)

ROUNDING = 1e-9  # the least scale, as a share of the scale of y
QUIETEST = 1e-3  # and as a share of the typical residual
ON_THE_CURVE = 1e-7  # a residual this small beside the scale of y is the fit's own error
MOST_LEVELS = 0.9  # as a share of the rows; with more, y is not rounded
STEP_DIGITS = 3  # steps that agree in so many are the same
RECURRING = 3  # a step that y takes less often may be a spike


class _Pass(NamedTuple):
    """One refit."""

    curve: Curve
    residuals: Array  # standardised
    spread: PooledMean  # their local scale
    least: float  # that scale's floor
    scale: Array  # and its value at the rows


class Outliers(NamedTuple):
    score: Array
    baseline: Array  # that each y was compared with


class OutlierScores:
    """Refits as --robust does, but judges each residual by the scale near it. Rows that would
    draw the curve to themselves are left out of it, and judged as new rows are."""

    def __init__(self, data: Data, settings: Settings) -> None:
        self.family = FAMILIES[settings.family]
        if self.family.is_chance and is_binary(data.y):
            raise InputError(
                "A 0/1 response has no outliers: either value can happen. Leave out --outliers."
            )
        self.given = data
        self.data = replace(data, y=self.family.stabilise(data.y))
        self.floor = 1.0 if self.family.fixes_noise else _least_noise(self.data)
        self.is_stray = np.zeros(len(data.y), dtype=bool)
        self._leave_out(strays.wild_rows(self.data, self.floor))
        plain, plan = self._plain_fit(settings)
        if self._leave_out(strays.lone_rows(plain)):
            plain, plan = self._plain_fit(settings)
        self.window = noise_window(plain).settings
        self.last = self._refit(plain, plan)

    def _leave_out(self, is_stray: Array) -> bool:
        if has_any := bool(is_stray.any()):
            self.is_stray[~self.is_stray] = is_stray
            self.data = self.data.where(~is_stray)
        return has_any

    def _plain_fit(self, settings: Settings) -> tuple[Curve, Plan]:
        chosen = choose_bandwidth(self.data, replace(settings, family="gaussian", robust=1))
        plain = Curve(self.data, replace(chosen, robust=0), SAMPLING)
        plan = plain.smoother.plan(self.data.rows, self.data.rows)
        plain.at_rows(plan=plan)
        return plain, plan

    def at_rows(self) -> Outliers:
        given = self.given
        found = np.full((len(Outliers._fields), len(given.y)), np.nan)
        if strays.spare_rows(given) <= strays.LEAST_SPARE_ROWS:
            return Outliers(*found)
        baseline = self.family.unstabilise(self.last.curve.at_rows().value)
        found[:, ~self.is_stray] = self.last.residuals / self.last.scale, baseline
        if len(rows := np.flatnonzero(self.is_stray)):
            expected = self.expect(given.rows.take(rows), given.precision[rows])
            found[:, rows] = self.compare(given.y[rows], expected)
        return Outliers(*found)

    def expect(self, queries: Points, weights: Array | float) -> Expectation:
        found = self.last.curve.estimate(queries, SAMPLING)
        is_known = strays.spare_rows(self.data) >= strays.LEAST_SPARE_ROWS
        noise = np.fmax(self.last.spread.at(queries), self.last.least) / np.sqrt(weights)
        carried = np.where(is_known, found.value, np.nan)
        return Expectation.of(self.last.curve, queries, carried, found.variance * weights, noise)

    def compare(self, y: Array, expected: Expectation) -> Outliers:
        score, baseline = expected.judge(self.family.stabilise(y))
        return Outliers(score, self.family.unstabilise(baseline))

    def _refit(self, plain: Curve, plan: Plan) -> _Pass:
        last = self._judge(plain, None)
        refits = 0

        def residuals(weights: Array | None) -> robust.Residuals | None:
            nonlocal last, refits
            if weights is not None:
                curve = Curve(self.data, plain.settings, SAMPLING, weights)
                curve.at_rows(plan=plan)
                before = last
                last = self._judge(curve, before.scale)
                refits += 1
                if refits > len(STRICT) and _is_steady(before, last):
                    return None
            return robust.Residuals(np.nan_to_num(last.residuals), last.scale)

        robust.reweigh(residuals, STRICT + USUAL)
        return last

    def _judge(self, curve: Curve, scale: Array | None) -> _Pass:
        """The `scale` takes a step towards the local mean of clipped sizes. It starts from their
        geometric mean, which spikes barely move."""
        rows = self.data.rows
        residuals = standardised_residuals(curve).whole()
        sizes = np.abs(residuals)
        least = self._least_scale(sizes[np.isfinite(sizes)])
        if scale is None:
            logs = PooledMean(self.data, np.log(np.maximum(sizes, least)), self.window)
            scale = np.exp(logs.lazily_at(rows)[:]) / GEOMETRIC_MEAN
        spread = PooledMean(self.data, np.minimum(sizes, CLIP * scale) / CLIPPED_MEAN, self.window)
        return _Pass(curve, residuals, spread, least, np.fmax(spread.lazily_at(rows)[:], least))

    def _least_scale(self, sizes: Array) -> float:
        typical = median(sizes) if len(sizes) else np.inf
        least = max(self.floor, QUIETEST * typical)
        if typical <= ON_THE_CURVE * self.data.y_scale:
            return max(least, float(np.mean(sizes)))
        return least


def _is_steady(before: _Pass, after: _Pass) -> bool:
    assert after.curve.robustness is not None
    change = after.curve.robustness - before.curve.robustness
    is_same_scale = np.allclose(after.scale, before.scale, rtol=STEADY_SCALE, atol=0)
    return bool(np.abs(change).max() < STEADY_WEIGHT and is_same_scale)


def _least_noise(data: Data) -> float:
    """Of a row of weight 1: half a step, where y is rounded."""
    least = max(_resolution(data.y) / 2, ROUNDING * data.y_scale)
    return least * math.sqrt(1 if data.weights is None else median(data.weights))


def _resolution(y: Array) -> float:
    """The least step that y takes again and again. A lone spike is not one."""
    levels, counts = np.unique(y, return_counts=True)
    if not 1 < len(levels) <= MOST_LEVELS * len(y):
        return 0.0
    steps, kinds = np.unique(np.round(np.log(np.diff(levels)), STEP_DIGITS), return_inverse=True)
    recurring = steps[np.bincount(kinds, np.minimum(counts[1:], counts[:-1])) >= RECURRING]
    return float(np.exp(recurring[0])) if len(recurring) else 0.0
