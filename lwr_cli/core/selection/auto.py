"""Chooses the bandwidth: a scan from wide to narrow, then a refinement, on a log scale."""

import math
from dataclasses import replace

import numpy as np

from lwr_cli.arrays import Array, rounded
from lwr_cli.core.fitting.curve import Curve, Refits
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.fitting.serial import residual_correlation
from lwr_cli.core.selection.scores import aicc
from lwr_cli.core.selection.shortcuts import Trial, scorer
from lwr_cli.progress import tracked
from lwr_cli.settings import KernelName, Settings

DIGITS = 4  # of a bandwidth, so that the one that is reported is the one that is used
BETTER = 1e-9  # a narrower bandwidth must win by this much
GLOBAL_RANGES = 20  # at a tau of so many ranges of x, the fit is the global one
FIRST_EXTENTS = 3  # the scan starts from a tau that spans the bulk of x

# The scan. With fewer rows the score is bumpier, so it takes shorter strides and waits longer.
FEW_ROWS = 500
MANY_ROWS = 50_000
PATIENCE = ((FEW_ROWS, 8), (MANY_ROWS, 2), (math.inf, 1))  # up to so many rows, so many rises
MOST_RISES = 24  # even while the residuals still show a cycle
MOST_STRIDES = 100  # past the last digit of x
HOPELESS = 3  # above the best aicc: twenty times the error

# The refinement, in steps of log bandwidth.
STRIDE_SHARES = (1 / 2, 1 / 8)  # for one bandwidth, which the scan has nearly found
STEPS = (1.4, 0.7, 0.3, 0.1)  # for several, which the scan has moved only together
QUICK_STEPS = (0.7, 0.25)  # and where each trial is slow
QUICK_FROM_ROWS = 2000
MOST_MOVES = 12  # downhill along one axis
LEAST_GAIN = 0.1  # in aicc times the rows, where one df costs 2

# The robust pilot is narrow enough to follow any curve, and wide enough to outvote a spike.
PILOT_EXPONENT = 0.6  # its span has rows ** this
PILOT_ROWS_A_TERM = 8
PILOT_REFITS = 3


def choose_bandwidth(data: Data, settings: Settings) -> Settings:
    """The settings, with "auto" replaced by the bandwidth of least aicc."""
    if not settings.is_automatic:
        return settings
    search = _Search(without_outliers(data, settings), replace(settings, robust=0))
    steps = [share * search.stride for share in STRIDE_SHARES]
    if len(search.best) > 1:
        steps = list(STEPS if len(data.y) <= QUICK_FROM_ROWS else QUICK_STEPS)
    for step in tracked([None, *steps], 1 + len(steps)):
        if step is None:
            search.scan()
        else:
            search.refine(step)
    return replace(search.settings_at(search.best), robust=settings.robust)


def without_outliers(data: Data, settings: Settings) -> Data:
    """For a robust fit, the rows that a narrow robust pilot keeps. Only they are scored."""
    if not settings.robust:
        return data
    rows = len(data.y)
    nearest = max(rows**PILOT_EXPONENT, PILOT_ROWS_A_TERM * (1 + len(data.independent)))
    kernel: KernelName = "gaussian" if data.axes == 1 else "tricube"  # whichever is faster
    pilot = Settings(None, min(1.0, nearest / rows), kernel, robust=PILOT_REFITS)
    robustness = Refits.of(data, pilot).robustness
    return data if robustness is None else data.subset(robustness > 0)


class _Search:
    """A position is log tau, one a predictor, or log span."""

    def __init__(self, data: Data, settings: Settings) -> None:
        self.data = data
        self.settings = settings
        self.rows = len(data.y)
        self.stride = math.log(2) / (2 if self.rows <= FEW_ROWS else 1)
        self.patience = next(rises for rows, rises in PATIENCE if self.rows <= rows)
        self.try_out = scorer(data, settings)
        rows = data.rows
        self.ceiling = np.log(GLOBAL_RANGES * np.maximum(rows.high - rows.low, rows.extent))
        self.start = np.log(FIRST_EXTENTS * rows.extent)
        if settings.span:
            self.ceiling = self.start = np.zeros(1)
        self.best = self.ceiling
        self.least = math.inf
        self.scores: dict[Settings, float] = {}

    def settings_at(self, position: Array) -> Settings:
        values = tuple(rounded(value, DIGITS) for value in np.exp(position))
        if self.settings.span:
            return replace(self.settings, span=min(values[0], 1.0))
        return replace(self.settings, tau=values)

    def score(self, position: Array) -> float:
        settings = self.settings_at(np.minimum(position, self.ceiling))
        if settings not in self.scores:
            self._record(position)
        return self.scores[settings]

    def _record(self, position: Array) -> Trial:
        position = np.minimum(position, self.ceiling)
        trial = self.try_out(self.settings_at(position))
        score = self.scores[trial.curve.settings] = aicc(*trial)
        if score < self.least - BETTER:
            self.best = position
            self.least = score
        return trial

    def scan(self) -> None:
        """Narrow all the bandwidths together until nothing finer is left to find."""
        curve = self._record(self.ceiling).curve
        previous = self.score(self.ceiling)
        rises = 0
        for index in range(MOST_STRIDES):
            position = self.start - index * self.stride
            if not np.array_equal(position, self.ceiling):  # where a span's scan starts
                curve = self._record(position).curve
            score = self.score(position)
            rises = rises + 1 if score > previous - BETTER else 0
            if math.isinf(score) or score > self.least + HOPELESS or self._is_spent(curve, rises):
                return
            previous = score

    def _is_spent(self, curve: Curve, rises: int) -> bool:
        span = curve.settings.span
        if span and float(span) * self.rows < 2:
            return True
        if rises < self.patience:
            return False
        if self.data.axes > 1 or rises > MOST_RISES:
            return True
        # A short cycle hides behind a rising score, but shows in the residuals.
        correlation, pairs = residual_correlation(curve)
        return correlation < 2 / math.sqrt(pairs)

    def refine(self, step: float) -> None:
        """Along each axis, walk downhill, then try the lowest point of a parabola."""
        for move in step * np.eye(len(self.best)):
            for _ in range(MOST_MOVES):
                centre = self.best
                middle = self.least
                above = self.score(centre + move)
                below = self.score(centre - move)
                if self.least > middle - LEAST_GAIN / self.rows or len(move) == 1:
                    break
            bend = above + below - 2 * middle
            if math.isfinite(bend) and bend > 0:
                self.score(centre + move * np.clip((below - above) / (2 * bend), -2, 2))
