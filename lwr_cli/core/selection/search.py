"""Searches for one bandwidth: a scan from wide to narrow, then a refinement, on a log scale."""

import math
from dataclasses import replace

import numpy as np

from lwr_cli.arrays import Array, rounded
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.selection.judge import SATURATED, Judge
from lwr_cli.progress import tracked
from lwr_cli.settings import Settings

DIGITS = 4  # of a bandwidth, so that the one that is reported is the one that is used
BETTER = 1e-6  # a narrower bandwidth must win by this much
GLOBAL_RANGES = 20  # at a tau of so many ranges of x, the fit is the global one
FIRST_EXTENTS = 3  # the scan starts from a tau that spans the bulk of x

# The scan. With one predictor it is cheap, so it goes on until the points are all but met: a
# short cycle hides behind a rising score. With several, it ends after so many rises.
STRIDE = math.log(2)
PATIENCE = ((500, 4), (50_000, 2), (math.inf, 1))  # up to so many points, so many rises
MOST_STRIDES = 100  # past the last digit of x

# The refinement, in steps of log bandwidth.
ONE_STEPS = (STRIDE / 2, STRIDE / 8)  # for one bandwidth, which the scan has nearly found
STEPS = (1.4, 0.7, 0.25)  # for several, which the scan has moved only together
QUICK_STEPS = (0.7, 0.25)  # and where each trial is slow
QUICK_FROM_POINTS = 2000
NEAR_STEPS = (0.35,)  # from the choice of a coarser pool
MOST_MOVES = 12  # downhill along one axis
LEAST_GAIN = 0.1  # in the score, where one df costs about 2


def search(judge: Judge, settings: Settings) -> Settings:
    """The settings, with the tau or span of least score. One that they hold is taken to be near."""
    found = _Search(judge, settings)
    widest = found.settings_at(found.ceiling)
    if settings.is_automatic and judge.parts_the_classes(replace(widest, is_adaptive=False)):
        return widest
    steps: tuple[float, ...] = ONE_STEPS
    if len(found.best) > 1:
        steps = STEPS if len(judge.pool) <= QUICK_FROM_POINTS else QUICK_STEPS
    if not settings.is_automatic:
        steps = NEAR_STEPS
    for step in tracked([None, *steps], 1 + len(steps)):
        if step is not None:
            found.refine(step)
        elif settings.is_automatic:
            found.scan()
        else:
            found.trial(np.log(np.array(settings.span or settings.tau, dtype=float, ndmin=1)))
    return found.settings_at(found.best)


def widest_taus(data: Data) -> Array:
    low, high = data.box
    return np.asarray(GLOBAL_RANGES * np.where(high > low, high - low, 1))


class _Search:
    """A position is log tau, one a predictor, or log span."""

    def __init__(self, judge: Judge, settings: Settings) -> None:
        self.judge = judge
        self.settings = settings
        self.ceiling = np.log(widest_taus(judge.data))
        self.start = np.log(FIRST_EXTENTS * judge.pool.points.extent)
        if settings.span:
            self.ceiling = self.start = np.zeros(1)
        self.is_scanned_alone = settings.is_automatic and len(self.start) == 1
        self.best = self.ceiling
        self.least = math.inf
        self.trials: dict[Settings, tuple[float, float]] = {}

    def settings_at(self, position: Array) -> Settings:
        values = tuple(np.exp(position).tolist())
        if not self.settings.is_adaptive:
            values = tuple(rounded(value, DIGITS) for value in values)
        if self.settings.span:
            return replace(self.settings, span=min(values[0], 1.0))
        return replace(self.settings, tau=values)

    def trial(self, position: Array) -> tuple[float, float]:
        """The score, and the mean leverage of a point."""
        position = np.minimum(position, self.ceiling)
        settings = self.settings_at(position)
        if settings not in self.trials:
            fit, leverages = self.judge.fit(replace(settings, is_adaptive=False))
            score = float(self.judge.verdict(fit, leverages).score)
            self.trials[settings] = score, float(np.nanmean(leverages))
            if score < self.least - BETTER:
                self.best = position
                self.least = score
        return self.trials[settings]

    def scan(self) -> None:
        """Narrow all the bandwidths together until nothing finer is left to find."""
        pool = self.judge.pool
        patience = next(rises for points, rises in PATIENCE if len(pool) <= points)
        previous, _ = self.trial(self.ceiling)
        rises = 0
        for index in range(MOST_STRIDES):
            position = self.start - index * STRIDE
            score, leverage = self.trial(position)
            rises = rises + 1 if score > previous - BETTER else 0
            previous = score
            if math.isinf(score) or not leverage < SATURATED:
                return
            if self.settings.span and math.exp(position[0]) * pool.counts.sum() < 2:
                return
            if rises >= patience and not pool.is_ordered:
                return

    def refine(self, step: float) -> None:
        """Along each axis, walk downhill, then try the lowest point of a parabola."""
        for move in step * np.eye(len(self.best)):
            for _ in range(MOST_MOVES):
                centre = self.best
                middle = self.least
                above, _ = self.trial(centre + move)
                below, _ = self.trial(centre - move)
                if self.least > middle - LEAST_GAIN or self.is_scanned_alone:
                    break
            bend = above + below - 2 * middle
            if math.isfinite(bend) and bend > 0:
                self.trial(centre + move * np.clip((below - above) / (2 * bend), -2, 2))
