"""The steps of each series -> its newest change, and whether that is for the worse."""

from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.changes import excuses, steps
from lwr_cli.core.changes.runs import Runs
from lwr_cli.core.changes.screening import Screened, screen
from lwr_cli.parallel import computing, in_parallel
from lwr_cli.progress import tracked
from lwr_cli.settings import CheckSettings

LEAST_RUNS = 5  # with fewer, the noise is unknown
BASELINE_RUNS = 50  # before the recent ones; a drift is about straight for so long
BATCH_CELLS = 2**18  # series times runs², so that a batch's kernel stays in the cache
NO_NOISE = 1e-11  # as a share of the largest run: that is the floor against rounding
SAME_SIZE = 1e-9  # a change this near the least one is not smaller


class Findings(NamedTuple):
    """One value a series. Levels are those at the newest run, and ages count it as 1."""

    baseline: Array
    latest: Array
    age: Array  # of the first run that shows the change; 0 for none
    baseline_age: Array  # of the first run of the baseline
    drift: Array  # a run
    noise: Array  # the standard deviation of a run

    @property
    def change(self) -> Array:
        """As a fraction of the baseline's size, so that a rise is positive."""
        rise = self.latest - self.baseline
        with np.errstate(divide="ignore"):
            return np.asarray(np.divide(rise, np.abs(self.baseline), rise, where=rise != 0))

    def first_rows(self, runs: Runs) -> Array:
        """Where each change began, for the series that have one."""
        starts = (runs.ends - self.age)[self.age > 0]
        return np.asarray(runs.rows[starts])

    def verdicts(self, settings: CheckSettings) -> Array:
        has_risen = self.latest > self.baseline
        is_worse = (settings.worse == "either") | (has_risen == (settings.worse == "higher"))
        cases = [np.isnan(self.baseline), self.age == 0, is_worse]
        return np.select(cases, ["new", "ok", "worse"], "better")


@computing()
def judge(runs: Runs, settings: CheckSettings) -> Findings:
    count = len(runs.counts)
    ends = runs.ends
    unknown = np.full(count, np.nan)
    ages = np.zeros(count, dtype=int)
    found = Findings(*map(np.copy, (unknown, unknown, ages, ages, unknown, unknown)))
    found.latest[runs.counts > 0] = runs.y[ends[runs.counts > 0] - 1]
    lengths = np.minimum(runs.counts, settings.last + BASELINE_RUNS)

    def judge_batch(series: Array) -> Findings:
        recent = ends[series, None] + np.arange(-lengths[series[0]], 0)
        return _newest_changes(runs.y[recent], runs.repeats[recent], settings)

    batches = _batches(lengths)
    answers = tracked(in_parallel(judge_batch, batches), len(batches))
    for series, answer in zip(batches, answers, strict=True):
        for column, values in zip(found, answer, strict=True):
            column[series] = values
    return found


def _batches(lengths: Array) -> list[Array]:
    """Of series with equally many runs."""
    batches: list[Array] = []
    for length in np.flatnonzero(np.bincount(lengths[lengths >= LEAST_RUNS])):
        series = np.flatnonzero(lengths == length)
        size = max(1, BATCH_CELLS // int(length) ** 2)
        batches += np.split(series, range(size, len(series), size))
    return batches


def _newest_changes(y: Array, repeats: Array, settings: CheckSettings) -> Findings:
    _, exponents = np.frexp(np.abs(y).max(axis=1, keepdims=True))
    unit = np.ldexp(1.0, exponents - 1)  # keeps squares in range, and costs no digit
    history = screen(y / unit, repeats)
    found = steps.find(history, settings.last)
    length = y.shape[1]
    is_real = found.is_step & (np.arange(length, 0, -1) <= settings.last)
    is_real &= ~excuses.is_gone(history, found)
    is_real &= ~excuses.is_end_of_drift(history, found)
    least = settings.least_change * (np.abs(found.baseline) if settings.is_relative else 1 / unit)
    is_large = is_real & (np.abs(found.latest - found.baseline) >= least * (1 - SAME_SIZE))

    # The newest step that is large enough; else the newest that is not; else just the newest run.
    ranks = is_large + is_real.astype(int)
    start = length - 1 - ranks[:, ::-1].argmax(axis=1, keepdims=True)

    def at_start(values: Array) -> Array:
        return np.take_along_axis(values, start, axis=1)

    baseline = at_start(found.baseline)
    latest = np.where(at_start(is_real), at_start(found.latest), history.y[:, -1:])
    is_change = at_start(is_large) & ~excuses.is_habit(history, found, start)
    columns = Findings(
        baseline=baseline * unit,
        latest=latest * unit,
        age=is_change * (length - _first_to_show(history, start, baseline, latest - baseline)),
        baseline_age=length - at_start(np.roll(found.first, 1, axis=1)),
        drift=at_start(found.drift) * unit,
        noise=at_start(np.where(found.noise > NO_NOISE, found.noise, 0)) * unit,
    )
    return Findings(*map(np.ravel, columns))


def _first_to_show(history: Screened, start: Array, baseline: Array, change: Array) -> Array:
    """A change may open with an overshoot, which passed for a spike."""
    runs = np.arange(history.y.shape[1])
    shows = (history.weights == 0) & ((history.y - baseline) / change > 0.5)
    return np.asarray(np.max(runs * (~shows & (runs < start)), axis=1, keepdims=True) + 1)
