"""Quick scores, for a search that tries many curves on many rows."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array, known_sum, thinned
from lwr_cli.core.engine import Bins, Loads, Points
from lwr_cli.core.families import FAMILIES
from lwr_cli.core.fitting.curve import LEVERAGE, Curve
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.newton import SURE
from lwr_cli.core.selection.scores import Score, deviance_of, mean_deviance, sample_size
from lwr_cli.settings import Settings

SAMPLED_ROWS = 600  # with three predictors or more, where scoring every row is quadratic
POOLED_FROM_ROWS = 50_000  # with one
CELLS = 1024  # in the extent of x, at first; enough for most of the bandwidths that are tried
FINER = 4  # each further pooling has so many times more cells
NODES = 4  # pseudo-rows a cell
# In a bandwidth. They need only put the scores in the right order, so these are few.
SMOOTH_CELLS = 2
KINKED_CELLS = 16
PROBED_ROWS = 128  # to find a span's least bandwidth
CANCELLED = 1e-6  # a deviance this small beside that of the mean is lost in the difference


class Trial(NamedTuple):
    curve: Curve
    score: Score


def scorer(data: Data, settings: Settings) -> Callable[[Settings], Trial]:
    """The quickest way to score curves that differ from the `settings` only in bandwidth."""
    if data.axes == 1 and len(data.y) >= POOLED_FROM_ROWS:
        return _Pooled(data, settings)
    if data.axes > 2 and len(data.y) > 2 * SAMPLED_ROWS:
        return _Sampled(data)
    return lambda tried: _on_every_row(data, tried)


def _on_every_row(data: Data, settings: Settings) -> Trial:
    curve = Curve(data, settings, LEVERAGE)
    return Trial(curve, Score.of(curve))


class _Sampled:
    """The curve is fitted to every row, and scored at a few."""

    def __init__(self, data: Data) -> None:
        self.data = data
        self.chosen = thinned(np.lexsort([data.y, *data.rows.x]), SAMPLED_ROWS)
        self.queries = data.rows.take(self.chosen)

    def __call__(self, settings: Settings) -> Trial:
        curve = Curve(self.data, settings)
        found = curve.estimate(self.queries, LEVERAGE)
        weights = self.data.precision[self.chosen]
        leverage = float(np.nanmean(weights * curve.influence(self.queries, found)))
        deviance = deviance_of(curve, self.data.y[self.chosen], found.value, weights)
        return Trial(curve, Score(len(self.data.y) * leverage, deviance))


class _Pooled:
    """Df and the deviance are sums of smooth functions over the rows, so pseudo-rows serve."""

    def __init__(self, data: Data, settings: Settings) -> None:
        self.data = data
        self.family = FAMILIES[settings.family]
        self.loads = data.loads(self.family, None, with_noise=self.family.is_rate)
        self.probes = Points(thinned(data.rows.x, PROBED_ROWS))
        self._pools: dict[int, Loads] = {}

    def __call__(self, settings: Settings) -> Trial:
        pooled = self._pool_for(Curve(self.data, settings))
        if not pooled:
            return _on_every_row(self.data, settings)
        curve = Curve(self.data, settings, pooled=pooled)
        found = curve.estimate(pooled.rows, LEVERAGE)
        df = known_sum(pooled.table()[0] * curve.influence(pooled.rows, found))
        gain = self._loss(pooled, np.full(1, self.data.mean)) - self._loss(pooled, found.value)
        deviance = self._deviance_of_mean - gain
        if not deviance > CANCELLED * self._deviance_of_mean:
            return Trial(curve, _on_every_row(self.data, settings).score)
        return Trial(curve, Score(df, deviance))

    def _pool_for(self, curve: Curve) -> Loads | None:
        """The coarsest pseudo-rows that resolve the bandwidth, unless they would be too many."""
        rows = self.data.rows
        bandwidth = curve.smoother.bandwidth(self.probes)
        stretch = 1 if bandwidth.stretch is None else bandwidth.stretch.min()
        narrowest = bandwidth.scale[0] * stretch
        cells = KINKED_CELLS if curve.smoother.kernel.kinks else SMOOTH_CELLS
        coarsest = rows.extent / CELLS
        level = math.ceil(math.log(max(coarsest[0] * cells / narrowest, 1), FINER))
        widths = coarsest / float(FINER) ** level
        if level and 2 * NODES * rows.occupied > widths * len(rows):
            return None
        if level not in self._pools:
            self._pools[level] = Bins(rows, widths, NODES).carry(self.loads)
        return self._pools[level]

    @cached_property
    def _deviance_of_mean(self) -> float:
        data = self.data
        return mean_deviance(
            self.family, data.y, np.broadcast_to(data.mean, len(data.y)), data.weights
        )

    def _loss(self, pooled: Loads, fit: Array) -> float:
        """The mean deviance, but for a constant. The loss needs only w and w·y, which pool."""
        linear = self.family.link(fit - self.data.centre(self.family))
        linear = np.nan_to_num(linear, nan=np.nan, posinf=SURE, neginf=-SURE)
        w, wy, *_ = pooled.table()
        return float(2 * self.family.loss(linear, w, wy).value.sum() / self._sample_size)

    @cached_property
    def _sample_size(self) -> float:
        return sample_size(self.family, self.data.precision)
