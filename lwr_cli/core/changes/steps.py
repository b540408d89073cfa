"""Where histories step from one level to another.

At each run, one line is fitted to the runs before it and one to the runs from it on, each only as
far as the next known step. A step there is the gap between the two. It must explain the runs better
than noise would, and better than the slow drift that all the levels share.
"""

from typing import Any, NamedTuple

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core import lwr
from lwr_cli.core.changes.noise import total
from lwr_cli.core.changes.screening import LEVEL_RUNS, Screened

# Evidence is twice a log likelihood ratio, so it is about the square of a normal score. These were
# tuned on benchmarks/gate.py, for one false alarm in 150 checks of a steady series.
NEWEST_STEP = 9.05  # the evidence that a step at the newest run needs
PER_LOG_AGE = 0.2  # an older step needs more, as there are more places where it could be
OLD_STEP = 6.0  # and one that is not recent this much more, so that it cannot hide one that is
DRIFT = 8.0  # the evidence that a drift needs
BLURRED = 0.5  # a drift blurs a step, which then needs this much less, or too many would be missed
CHANCE_CORRELATION = 2.0  # in standard errors: less serial correlation is put down to chance
MOST_CORRELATION = 0.9  # more would excuse any step
SKEWED_TAIL = 0.44  # a skewness of 1 moves a 3-sigma quantile out by this share (Cornish-Fisher)
CANCELLED = 1e-13  # a sum of squares this small beside the one that it came from is rounding


class Side(NamedTuple):
    """The line through the runs on one side of each run: (series, run)."""

    weight: Array
    centre: Array  # the mean run, counted from the newest
    mean: Array
    spread: Array  # Σ w (run - centre)²
    slope: Array

    @classmethod
    def fit(cls, history: Screened, kernel: Array) -> Side:
        """`kernel` is (series, run, run): 1 where the last is on this side of the second."""
        runs = np.arange(1.0 - history.y.shape[1], 1)
        design = lwr.monomials(runs[None, None], lwr.polynomial([0], 1))
        frame = lwr.Frame(kernel.astype(float), design, design)
        line = lwr.solve(frame, history.weights, history.weights * history.y)
        weight = line.gram[0, 0]
        centre = line.gram[0, 1] / weight
        return cls(weight, centre, line.moments[0] / weight, line.pivots[1], line.coefficients[1])

    def at(self, runs: Array) -> Side:
        return Side(*(np.take_along_axis(values, runs, axis=1) for values in self))

    def at_newest(self, drift: Array) -> Array:
        """Its mean, carried by the drift to the newest run."""
        return np.asarray(self.mean - drift * self.centre)


class Scatter(NamedTuple):
    """Sums over all the runs, with each run x and each value y taken from its level's mean."""

    xx: Array
    xy: Array
    yy: Array

    @classmethod
    def of(cls, history: Screened, starts: Array, levels: Side) -> Scatter:
        """`levels` has the line through each run's whole level."""
        residuals = np.where(history.weights > 0, history.y - levels.mean, 0)
        spreads = levels.spread * starts
        squares = history.weights * residuals**2
        return cls(total(spreads), total(spreads * levels.slope), total(squares))

    def plus(self, weight: Array, x: Array, y: Array) -> Scatter:
        return Scatter(self.xx + weight * x * x, self.xy + weight * x * y, self.yy + weight * y * y)

    @property
    def drift(self) -> Array:
        return np.asarray(np.divide(self.xy, self.xx, np.zeros_like(self.xy), where=self.xx > 0))

    @property
    def explained(self) -> Array:
        """The part of yy that the drift accounts for."""
        return np.asarray(self.drift * self.xy)

    def unexplained(self, price: Array) -> Array:
        return np.asarray(self.yy - np.maximum(self.explained - price, 0))


class Comparison(NamedTuple):
    """What a step at each run would mean, given the steps that are known: (series, run)."""

    first: Array  # the first run of this run's level
    before: Side
    after: Side
    drift: Array  # a run
    noise: Array  # the standard deviation of a run
    surplus: Array  # of evidence, over what a step needs

    @property
    def present(self) -> Side:
        """The newest level: (series, 1)."""
        return self.after.at(self.first[:, -1:])

    @property
    def baseline(self) -> Array:
        """Where the newest run would be, but for the steps from this run on."""
        return self.before.at_newest(self.drift)

    @property
    def latest(self) -> Array:
        return self.present.at_newest(self.drift)

    @property
    def is_step(self) -> Array:
        return np.asarray((self.first == np.arange(self.first.shape[1])) & (self.surplus > 0))


def find(history: Screened, last: int) -> Comparison:
    """From the plain jumps, each round adds the best step of each series that still has one."""
    starts = history.jumps.copy()
    ages = np.arange(starts.shape[1], 0, -1)
    needed = NEWEST_STEP + PER_LOG_AGE * np.log(ages) + OLD_STEP * (ages > last)
    found = _compare(history, starts, needed)
    while True:
        surplus = np.where(_can_start(history, starts), found.surplus, 0)
        series = np.flatnonzero(surplus.max(axis=1) > 0)
        if not len(series):
            return found
        starts[series, surplus[series].argmax(axis=1)] = True
        _put(found, series, _compare(history.take(series), starts[series], needed))


def _put(whole: tuple[Any, ...], series: Array, part: tuple[Any, ...]) -> None:
    for target, values in zip(whole, part, strict=True):
        if isinstance(target, tuple):
            _put(target, series, values)
        else:
            target[series] = values


def _can_start(history: Screened, starts: Array) -> Array:
    """A new step must leave a whole level before it, and after it but at the newest end."""
    is_kept = history.weights > 0
    counts = np.cumsum(is_kept, axis=1)
    since_start: Array = counts - np.maximum.accumulate(counts * starts, axis=1)
    next_start = np.minimum.accumulate(np.where(starts, counts, np.inf)[:, ::-1], axis=1)[:, ::-1]
    return np.asarray(is_kept & (since_start >= LEVEL_RUNS) & (next_start - counts >= LEVEL_RUNS))


def _compare(history: Screened, starts: Array, needed: Array) -> Comparison:
    runs = np.arange(starts.shape[1])
    first = np.maximum.accumulate(runs * starts, axis=1)
    previous = np.roll(first, 1, axis=1)
    is_earlier = runs < runs[:, None]
    before = Side.fit(history, is_earlier & (first[:, None] == previous[:, :, None]))
    after = Side.fit(history, ~is_earlier & (first[:, None] == first[:, :, None]))

    # Joining two levels adds the scatter between their means, and parting them takes it away.
    known = Scatter.of(history, starts, after.at(first))
    weight = 1 / (1 / before.weight + 1 / after.weight)
    apart = after.centre - before.centre
    gap = after.mean - before.mean
    joined = known.plus(weight * starts, apart, gap)
    parted = joined.plus(-weight, apart, gap)

    # With a step or without, a drift counts only for what it explains past its price.
    df = np.maximum(total(history.weights > 0) - total(starts) - ~starts, 1)
    floor = np.maximum(history.least_noise**2, CANCELLED * joined.yy / df)
    about_drift = np.maximum((parted.yy - parted.explained) / (df - 1), floor)
    price = np.where(df > 2, about_drift * _ratio_for(DRIFT, df - 1), np.inf)
    drifts = parted.explained > price
    variance = np.where(drifts, about_drift, np.maximum(parted.yy / df, floor))
    gain = joined.unexplained(price) - parted.unexplained(price)

    # Serial noise makes both means less sure, and a long tail makes a gap on its side less rare.
    correlation = _serial_correlation(history, starts, known.drift, variance)
    doubt = _variance_of_mean(before, correlation) + _variance_of_mean(after, correlation)
    lean = np.maximum(history.skewness * np.sign(gap), 0) * np.sqrt(history.weights / after.weight)
    lean *= variance > floor
    doubt *= weight * variance * (1 + SKEWED_TAIL * lean) ** 2
    surplus = _evidence_of(gain / doubt, df - drifts) - needed + BLURRED * drifts
    return Comparison(first, before, after, parted.drift * drifts, np.sqrt(variance), surplus)


def _evidence_of(ratio: Array, df: Array) -> Array:
    """The squared normal score that is as rare as this squared t."""
    return np.asarray((df - 0.5) * np.log1p(np.maximum(ratio, 0) / df))


def _ratio_for(evidence: float, df: Array) -> Array:
    return np.asarray(df * np.expm1(evidence / (df - 0.5)))


def _serial_correlation(history: Screened, starts: Array, drift: Array, variance: Array) -> Array:
    """Durbin and Watson's: runs that are alike differ by less than their variance would have it."""
    weights = 1 / (1 / history.weights + 1 / np.roll(history.weights, 1, axis=1)) * ~starts
    weights[:, 0] = 0
    squares = weights * (history.y - np.roll(history.y, 1, axis=1) - drift) ** 2
    pairs = np.maximum(total(weights > 0) - (weights > 0), 1)
    seen = 1 - (total(squares) - squares) / pairs / variance
    is_plain = (seen > CHANCE_CORRELATION / np.sqrt(pairs)) & (variance > history.least_noise**2)
    return np.asarray(np.where(is_plain, np.minimum(seen, MOST_CORRELATION), 0))


def _variance_of_mean(side: Side, correlation: Array) -> Array:
    """Under AR(1) noise with a variance of 1."""
    count = np.maximum(side.weight, 1)
    ends = 2 * correlation * (1 - correlation**count) / (count * (1 - correlation) ** 2)
    return np.asarray(((1 + correlation) / (1 - correlation) - ends) / side.weight)
