"""Chooses the bandwidth: a scan from wide to narrow, then a refinement, on a log scale."""

import math
from dataclasses import replace

import numpy as np

from lwr_cli.core.arrays import Array
from lwr_cli.core.curve import Curve
from lwr_cli.core.data import Data
from lwr_cli.core.noise import residual_correlation
from lwr_cli.core.scores import aicc
from lwr_cli.core.shortcuts import shortcut_for
from lwr_cli.core.work import tracked
from lwr_cli.settings import KernelName, Settings

BETTER = 1e-9  # a narrower bandwidth must win by this much


def choose_bandwidth(data: Data, settings: Settings) -> Settings:
    """The settings, with "auto" replaced by the bandwidth of least aicc."""
    if not settings.is_automatic:
        return settings
    search = _Search(without_outliers(data, settings), replace(settings, robust=0))
    steps: tuple[float, ...] = (search.stride / 2, search.stride / 8)
    if len(search.best) > 1:
        steps = (1.4, 0.7, 0.3, 0.1) if len(data.y) <= 2000 else (0.7, 0.25)
    for step in tracked((0, *steps), 1 + len(steps)):
        search.refine(step) if step else search.scan()
    return replace(search.settings_at(search.best), robust=settings.robust)


def without_outliers(data: Data, settings: Settings) -> Data:
    """For a robust fit, the rows that a narrow robust pilot keeps. Only they are scored."""
    if not settings.robust:
        return data
    rows = len(data.y)
    span = min(1.0, max(rows**0.6, 8 * (1 + len(data.independent))) / rows)
    kernel: KernelName = "gaussian" if len(data.rows.x) == 1 else "tricube"  # whichever is faster
    kept = Curve(data, Settings(None, span, kernel, robust=3)).robustness
    return data if kept is None else data.subset(kept > 0)


class _Search:
    """A position is log tau, one a predictor, or log span."""

    def __init__(self, data: Data, settings: Settings) -> None:
        self.data, self.settings, self.rows = data, settings, len(data.y)
        self.stride = math.log(2) / (2 if self.rows <= 500 else 1)
        self.shortcut = shortcut_for(data)
        low, high = data.rows.bounds
        # Past `ceiling` the fit is the global one.
        self.ceiling = np.log(20 * np.maximum(high - low, data.rows.extent))
        self.start = np.log(3 * data.rows.extent)
        if settings.span:
            self.ceiling = self.start = np.zeros(1)
        self.best, self.least = self.ceiling, math.inf
        self.scores: dict[Settings, float] = {}

    def settings_at(self, position: Array) -> Settings:
        # Four digits, so that the bandwidth that is reported is the one that is used.
        values = tuple(float(f"{value:.4g}") for value in np.exp(position))
        if self.settings.span:
            return replace(self.settings, span=min(values[0], 1.0))
        return replace(self.settings, tau=values)

    def score(self, position: Array) -> float:
        position = np.minimum(position, self.ceiling)
        settings = self.settings_at(position)
        if settings not in self.scores:
            self.curve = Curve(self.data, settings)
            self.scores[settings] = aicc(self.curve, self.shortcut(self.curve))
            if self.scores[settings] < self.least - BETTER:
                self.best, self.least = position, self.scores[settings]
        return self.scores[settings]

    def scan(self) -> None:
        """Narrow all the bandwidths together until nothing finer is left to find."""
        previous, rises = self.score(self.ceiling), 0
        for index in range(100):
            position = self.start - index * self.stride
            score = self.score(position)
            rises = rises + 1 if score > previous - BETTER else 0
            if math.isinf(score) or score > self.least + 3 or self._exhausted(rises, position):
                return
            previous = score

    def _exhausted(self, rises: int, position: Array) -> bool:
        if self.settings.span and math.exp(position[0]) * self.rows < 2:
            return True
        if rises < (8 if self.rows <= 500 else 2 if self.rows <= 50_000 else 1):
            return False
        if len(self.data.rows.x) > 1 or rises > 24:
            return True
        # A short cycle hides behind a rising score, but shows in the residuals.
        correlation, pairs = residual_correlation(self.curve)
        return correlation < 2 / math.sqrt(pairs)

    def refine(self, step: float) -> None:
        """Along each axis, walk downhill, then try the lowest point of a parabola."""
        for move in step * np.eye(len(self.best)):
            for _ in range(12):
                centre, middle = self.best, self.least
                above, below = self.score(centre + move), self.score(centre - move)
                if self.least > middle - 0.1 / self.rows or len(move) == 1:
                    break
            bend = above + below - 2 * middle
            if math.isfinite(bend) and bend > 0:
                self.score(centre + move * np.clip((below - above) / (2 * bend), -2, 2))
