"""The quantiles of y at each x.

A curve is the p-quantile where the share p of the rows near it lie below it. Newton's method finds
it, and each step is a weighted least-squares fit.

With an automatic bandwidth, the quantiles first share a centre and a spread, which all the rows
tell. Each then departs from those only as far as its own rows show.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array, thinned
from lwr_cli.core.engine import Points
from lwr_cli.core.families import BINOMIAL
from lwr_cli.core.fitting.curve import DF_COST, LEVERAGE, Curve
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.inference.spread import Spread
from lwr_cli.core.selection.auto import choose_bandwidth
from lwr_cli.core.selection.judge import PART_COST
from lwr_cli.settings import Settings

RANKED_ROWS = 2**16  # place a quantile of all the rows well enough to start from
LEANING = 0.03  # in spreads: a long upper tail draws the mean so far above the centre
TAIL_ROWS = 8  # at each end, which tell how fast that tail thins
LEAST_BEYOND = 10  # rows past a quantile; with fewer, it keeps to the shared centre and spread

# A row near the curve counts as partly below it, so that Newton's method has a slope to follow.
BLUR = 1.2  # times the rows beyond the quantile to the next power: the share of them that is near
BLUR_POWER = -0.2
MOST_BLUR = 0.5
LEAST_WIDTH = 1e-9  # of the spread, where the rows near the quantile are tied
STEADYING = 0.25  # of the mean slope is added to each row's, so that no row has none
STEADIER = 3  # times as much, after a step that overshoots
SLACK = 1e-3  # a step may raise the loss by this share, as each local fit has a loss of its own
SETTLED = 0.02  # of the width of the blur
MOST_STEPS = 30


class _Quantile(NamedTuple):
    """In units of the spread, from the centre."""

    level: float
    departure: Curve | None


class Quantiles:
    def __init__(self, data: Data, settings: Settings) -> None:
        self.data = data.where(data.counted)
        self.settings = replace(settings, family="gaussian", robust=0)
        self.spread = Spread.of(self.data, self.settings)
        self.scores = self.spread.scores
        self._found: dict[float, _Quantile] = {}
        self._direct: dict[float, Curve] = {}

    @cached_property
    def leans_up(self) -> bool:
        """Whether the noise is skewed towards high values."""
        return bool(np.mean(self.scores) > LEANING)

    def at(self, queries: Points, shares: Sequence[float]) -> Array:
        """(shares, queries). Curves that would cross change places."""
        if self.settings.is_automatic:
            centre, size = self.spread.at(queries)
            table = np.array([centre + size * self._score_at(queries, p) for p in shares])
        else:
            table = np.array([self._curve(share).estimate(queries).value for share in shares])
        return np.asarray(np.sort(table, axis=0)[np.argsort(np.argsort(shares))])

    def _score_at(self, queries: Points, share: float) -> Array | float:
        if share not in self._found:
            level = quantiles_of(self.scores, self.data.weights, [share])[0]
            self._found[share] = _Quantile(level, self._departure(share, level))
        level, departure = self._found[share]
        return level + departure.estimate(departure.inside(queries)).value if departure else level

    def _departure(self, share: float, level: float) -> Curve | None:
        """From the same score at every x, if the rows show one."""
        data = replace(self.data, y=self.scores - level)
        if min(share, 1 - share) * len(data.y) < LEAST_BEYOND:
            return None
        step = _Step.of(data, share, np.zeros(len(data.y)), 1.0)
        evened = replace(data, y=step.excess / np.sqrt(share * (1 - share)))
        settings = choose_bandwidth(evened, self.settings)
        trial = Curve(evened, settings, LEVERAGE)
        fit = np.nan_to_num(trial.at_rows().value)
        gain = (fit * (2 * evened.y - fit)) @ data.precision / _typical_weight(data)
        if gain < DF_COST * (trial.df() - 1) + PART_COST / 2:
            return None
        return _settled(data, settings, share, np.zeros(len(data.y)), 1.0)

    def _curve(self, share: float) -> Curve:
        """At a given bandwidth, each quantile stands alone."""
        if share not in self._direct:
            centre, size = self.spread.at(self.data.rows)
            start = centre + size * quantiles_of(self.scores, self.data.weights, [share])[0]
            self._direct[share] = _settled(self.data, self.settings, share, start, size)
        return self._direct[share]


def quantiles_of(values: Array, weights: Array | None, shares: Sequence[float]) -> Array:
    """Placed so that a new value falls below each as often as its share says."""
    order = np.argsort(values)
    masses = np.ones(len(values)) if weights is None else weights[order] / weights.mean()
    places = (np.cumsum(masses) + (1 - masses) / 2) / (len(values) + 1)
    odds = BINOMIAL.link(places)
    wanted = BINOMIAL.link(np.array(shares))
    ordered = values[order]
    # Past the last value, a tail goes on as its last few do.
    inner = min(TAIL_ROWS, len(values) - 1)
    below = (ordered[inner] - ordered[0]) / (odds[inner] - odds[0] or 1)
    above = (ordered[-1] - ordered[-1 - inner]) / (odds[-1] - odds[-1 - inner] or 1)
    past = below * np.minimum(wanted - odds[0], 0) + above * np.maximum(wanted - odds[-1], 0)
    return np.asarray(np.interp(wanted, odds, ordered) + past)


class _Step(NamedTuple):
    """Of Newton's method, in units of the spread."""

    excess: Array  # the share, less how far each row counts as below the curve
    slopes: Array  # of that, as the curve rises
    mean_slope: float
    width: float  # of the blur, to each side

    @classmethod
    def of(cls, data: Data, share: float, curve: Array, size: Array | float) -> _Step:
        scores = (data.y - curve) / size
        beyond = min(share, 1 - share)
        near = beyond * min(MOST_BLUR, BLUR * (beyond * len(scores)) ** BLUR_POWER)
        weights = None if data.weights is None else thinned(data.weights, RANKED_ROWS)
        low, high = quantiles_of(
            thinned(scores, RANKED_ROWS), weights, [share - near, share + near]
        )
        width = max((high - low) / 2, LEAST_WIDTH)
        below = np.clip(0.5 - scores / (2 * width), 0, 1)
        return cls(share - below, (np.abs(scores) < width) / (2 * width), near / width, width)


def _settled(
    data: Data, settings: Settings, share: float, start: Array, size: Array | float
) -> Curve:
    plan = Curve(data, settings).smoother.plan(data.rows, data.rows, is_repeated=True)
    best = Curve(replace(data, y=start), settings)
    fit = best.at_rows(plan=plan).value
    least = _pinball_loss(data, share, fit)
    steadying = STEADYING
    for _ in range(MOST_STEPS):
        step = _Step.of(data, share, fit, size)
        slope = step.slopes + steadying * step.mean_slope
        wanted = fit + size * step.excess / slope
        curve = Curve(replace(data, y=wanted, weights=data.precision * slope / size), settings)
        moved = curve.at_rows(plan=plan).value
        is_settled = np.mean(np.abs(moved - fit) / size) < SETTLED * step.width
        if (loss := _pinball_loss(data, share, moved)) < least * (1 + SLACK):
            best = curve
            least = min(least, loss)
            fit = moved
        else:  # it overshot, as it can where the rows have two modes
            steadying *= STEADIER
        if is_settled:
            break
    return best


def _pinball_loss(data: Data, share: float, curve: Array) -> float:
    """Which the true quantile makes least."""
    misses = data.y - curve
    return float((misses * (share - (misses < 0))) @ data.precision)


def _typical_weight(data: Data) -> float:
    return float(np.average(data.precision, weights=data.weights))
