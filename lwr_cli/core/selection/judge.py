"""Scores curves on pooled rows, without taking repeats, uneven noise or serial noise for signal.

A score is minus twice the log-likelihood, plus a cost for each df, as in aicc. It is the least
under three accounts of the noise:

1. The rows are independent.
2. The rows of one point share an effect, as copies do, so their scatter says nothing of the rest.
3. Each point also carries over a share of its neighbour's noise: AR(1).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array, thinned
from lwr_cli.core.engine import Loads
from lwr_cli.core.families import FAMILIES, LEAST_MEAN, TINY, Family
from lwr_cli.core.fitting.curve import DF_COST, LEVERAGE, Y_ROUNDING, Curve
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.selection.pooling import COARSEST, Pool
from lwr_cli.core.selection.unevenness import MOST_LEVELS, hum, is_silent, noise_shape, roughness
from lwr_cli.settings import Settings

# Real noise is never quite what is assumed, so the cost of a df rises:
COSTLIER_FROM = 8  # past so many df along each axis,
COSTLIER_POWER = 0.25  # by this power of df,
COSTLIEST = 2.2  # up to this factor, so that a long series can still have many true cycles
PART_COST = 6  # of each further part in the account of the noise
MOST_CORRELATION = 0.8  # between neighbours of the coarsest pool: slower drift is signal
SATURATED = 0.9  # df, as a share of the points, at which a curve all but passes through them
NO_MISS = 2  # a deviance that no further df would pay for
PERFECT = 1e-6  # a residual under this share of the spread of y is as good as 0
KEPT_FITS = 8  # a sweep may try a thousand, each as large as the data
SCORE_DIGITS = 6  # past them, scores differ only by rounding
SAMPLED_POINTS = 600  # with three predictors or more, where scoring every point is quadratic


class Verdict(NamedTuple):
    """For each of several curves."""

    score: Array
    noise: Array  # the variance of what each point adds, once the shape is allowed for
    correlation: Array  # between neighbours


@dataclass(frozen=True, eq=False)
class Judge:
    data: Data
    family: Family
    pool: Pool  # what curves are fitted to
    rough: Array  # at each point, a sum of squares that tells the noise with no curve
    ties: float = 0  # the df in the pool's scatter
    _fits: dict[Settings, tuple[Array, Array]] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Data, settings: Settings) -> Judge:
        """On the finest pool."""
        family = FAMILIES[settings.family]
        pool = Pool.of(data, data.centre(family))
        return cls(data, family, pool, roughness(pool), pool.counts.sum() - len(pool))

    def coarse_to_fine(self) -> Iterator[Judge]:
        for size in self.pool.sizes()[:-1]:
            cells = self.pool.cells(size)
            yield Judge(
                self.data, self.family, self.pool.merged(cells), np.bincount(cells, self.rough)
            )
        yield self

    @cached_property
    def _loads(self) -> Loads:
        pool = self.pool
        y_scale = self.data.y_scale
        return Loads.of(pool.points, pool.y, y_scale, pool.weights, None, self.family.is_rate)

    def fit(self, settings: Settings) -> tuple[Array, Array]:
        """A curve's fit, less the pool's centre, and its leverage at each point that is scored."""
        if settings not in self._fits:
            curve = Curve(self.data, settings, pooled=self._loads, is_rough=True)
            points = self._scored.points
            found = curve.estimate(points, LEVERAGE)
            leverages = self._scored.weights * curve.influence(points, found)
            if len(self._fits) >= KEPT_FITS:
                self._fits.clear()
            self._fits[settings] = found.value - self.data.centre(self.family), leverages
        return self._fits[settings]

    def best(self, candidates: list[Settings]) -> Settings:
        """The first of those with the least score."""
        fits, leverages = map(np.array, zip(*map(self.fit, candidates), strict=True))
        return candidates[int(self.verdict(fits, leverages).score.round(SCORE_DIGITS).argmin())]

    def score(self, settings: Settings) -> float:
        return float(self.verdict(*self.fit(settings)).score)

    def parts_the_classes(self, settings: Settings) -> bool:
        """Then no narrower fit can do better."""
        return self.family.is_chance and self.misfits(self.fit(settings)[0]).sum() < NO_MISS

    def misfits(self, fit: Array, correlation: Array | float = 0.0) -> Array:
        """Each point's deviance over the shape of the noise, less what its neighbour explains."""
        pool = self._scored
        fit = self._filled(fit)
        deviances = np.maximum(self.family.deviance(pool.y, fit), self._perfect)
        deviances *= pool.weights / self._shape
        if np.any(correlation):
            misses = np.copysign(np.sqrt(deviances), pool.y - fit)
            rho = np.asarray(correlation)[..., None]
            # Both directions of x count, so that neither is preferred.
            backwards = _fresh(misses[..., ::-1], rho)[..., ::-1]
            deviances = (_fresh(misses, rho) ** 2 + backwards**2) / 2
        return np.asarray(deviances + self._hum / self._shape)

    def correlation(self, fit: Array) -> Array:
        """Between the residuals of neighbours. It is 0 where those are only rounding."""
        residuals = self._residuals(fit)
        products = (residuals[..., 1:] * residuals[..., :-1]).sum(axis=-1)
        least = self._perfect * self._scored.weights.sum() + TINY
        return np.asarray(products / (np.square(residuals).sum(axis=-1) + least))

    def verdict(self, fit: Array, leverages: Array) -> Verdict:
        """The last axis runs over the points."""
        pool = self._scored
        points = len(self.pool)
        copies = points / len(pool)
        rows = points + self.ties
        df = copies * np.nansum(leverages, axis=-1)
        between = copies * self.misfits(fit).sum(axis=-1)
        dispersed = np.ones_like(between)
        if self.family.fixes_noise:
            alone = Verdict(between + self._df_cost(df, rows), dispersed, 0 * dispersed)
            apart: float = PART_COST
            # With few trials a point, a high deviance is no sign of extra noise. Pearson's sum is.
            pearson = copies * np.square(self._residuals(fit)).sum(axis=-1)
            dispersed = np.fmin(1, pearson / between)
        else:
            within = copies * self._within
            alone = self._with_own_scale(between + within, rows, df, dispersed)
            apart = self.ties * (1 + math.log(within / self.ties)) + PART_COST if self.ties else 0
        # However well its rows agree, a curve through each of many points has smoothed nothing.
        is_smooth = df < max(MOST_LEVELS, SATURATED * points)
        alone = alone._replace(score=np.where(is_smooth, alone.score, np.inf))
        shared = self._with_own_scale(between, points, df, dispersed)
        accounts = [alone, shared._replace(score=shared.score + apart)]
        if pool.is_ordered:
            correlation = self.correlation(fit).clip(0, self._most_correlation(between / points))
            fresh = self.misfits(fit, correlation).sum(axis=-1)
            if self.family.fixes_noise:  # neighbours explain only what the family cannot
                fresh = np.maximum(fresh, np.minimum(between, points))
            serial = self._with_own_scale(fresh, points, df, dispersed)
            score = serial.score + apart + PART_COST - np.log1p(-(correlation**2))
            accounts.append(Verdict(score, serial.noise, correlation))
        table: Array = np.nan_to_num(np.array(accounts), nan=np.inf, posinf=np.inf)
        best = np.take_along_axis(table, table[None, :, 0].argmin(axis=1)[None], axis=0)[0]
        return Verdict(best[0] + copies * pool.counts @ np.log(self._shape), *best[1:])

    @cached_property
    def noisiness(self) -> float:
        """The noise of a row, as a share of the spread of y."""
        return float(np.sqrt(self.rough.sum() / self.pool.weights.sum()) / (self._spread + TINY))

    def df_price(self, df: Array | float) -> Array:
        ordinary = float(COSTLIER_FROM) ** self.data.axes
        return np.asarray(DF_COST * np.clip((df / ordinary) ** COSTLIER_POWER, 1, COSTLIEST))

    def _most_correlation(self, misfit: Array) -> Array:
        """Serial noise is smoother from row to row than from point to point. A slow pattern under
        noise that is fresh in each row is the curve."""
        pool = self.pool
        white = 1 if self.family.fixes_noise else self.rough.sum() / pool.counts.sum()
        slow = np.maximum(misfit - white, 0) / pool.counts.mean()
        most = MOST_CORRELATION ** min(1, COARSEST[1] / len(pool))
        return np.asarray(np.fmin(most, slow / (slow + white)))

    def _df_cost(self, df: Array, count: float) -> Array:
        """A df costs more as few are left. aicc's factor has no root, and flattens short series."""
        spare = count - df - 1
        cost = self.df_price(df) * (df + 1) * np.sqrt(count / spare)
        return np.asarray(np.where(spare > 0, cost, np.inf))

    def _with_own_scale(self, total: Array, count: float, df: Array, dispersed: Array) -> Verdict:
        """For `count` misfits of this `total`, of which the share `dispersed` tells their scale.
        Counts can be noisier than their family says, but no quieter."""
        noise = np.maximum(dispersed * total / count, 1 if self.family.fixes_noise else TINY)
        score = total / noise + count * np.log(noise) + self._df_cost(df, count)
        unbiased = noise if self.family.fixes_noise else noise * count / np.maximum(count - df, 1)
        return Verdict(score, unbiased, np.zeros_like(score))

    def _residuals(self, fit: Array) -> Array:
        """Pearson's, which have mean 0 and an even size however few the trials."""
        pool = self._scored
        fit = self._filled(fit)
        variances = np.maximum(self.family.variance(fit), LEAST_MEAN) * self._shape / pool.weights
        return np.asarray((pool.y - fit) / np.sqrt(variances))

    def _filled(self, fit: Array) -> Array:
        """A point with no fit counts as predicted by the mean, so that skipping it never wins."""
        return np.where(np.isfinite(fit), fit, self._mean)

    @cached_property
    def _scored(self) -> Pool:
        if self.data.axes > 2:
            return self.pool.take(thinned(np.arange(len(self.pool)), SAMPLED_POINTS))
        return self.pool

    @cached_property
    def _has_shape(self) -> bool:
        return self.pool.is_ordered and not is_silent(self.pool, self.rough, self._spread)

    @cached_property
    def _shape(self) -> Array:
        if self._has_shape:
            return noise_shape(self.pool, self.rough, self.family)
        return np.ones(len(self._scored))

    @cached_property
    def _mean(self) -> float:
        return float(np.average(self.pool.y, weights=self.pool.weights))

    @cached_property
    def _spread(self) -> float:
        return math.sqrt(np.average((self.pool.y - self._mean) ** 2, weights=self.pool.weights))

    @cached_property
    def _perfect(self) -> float:
        """Below it all fits are equally good, and the smoothest one wins."""
        rounding = Y_ROUNDING * self.data.centre(self.family)
        return max((PERFECT * self._spread) ** 2, rounding**2, TINY) * self.family.is_linear

    @cached_property
    def _hum(self) -> float:
        return hum(self.pool, self.rough) if self._has_shape and self.family.is_linear else 0

    @cached_property
    def _within(self) -> float:
        """The misfit of tied rows about their own mean."""
        pool = self._scored
        least = self._hum + self._perfect * pool.weights / pool.counts
        scatter = pool.scatter + least * (pool.counts - 1) * bool(self.ties)
        return max(float(np.sum(scatter / self._shape)), TINY)


def _fresh(misses: Array, correlation: Array) -> Array:
    """What each point adds to the noise that it carries over from the one before."""
    first = np.sqrt(1 - correlation**2) * misses[..., :1]
    later: Array = misses[..., 1:] - correlation * misses[..., :-1]
    return np.concatenate([first, later], axis=-1)
