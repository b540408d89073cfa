"""The steps of each series -> its newest change, and whether that is for the worse."""

import math
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.changes import steps
from lwr_cli.core.changes.runs import Runs
from lwr_cli.core.changes.screening import LEVEL_RUNS, MEDIAN_RUNS, Screened, running_median, screen
from lwr_cli.parallel import computing, in_parallel
from lwr_cli.progress import tracked
from lwr_cli.settings import CheckSettings

LEAST_RUNS = 5  # with fewer, the noise is unknown
BASELINE_RUNS = 50  # before the recent ones; a drift is about straight for so long
BATCH_CELLS = 2**18  # series times runs², so that a batch's kernel stays in the cache
GONE = 7.0  # the evidence that the newest run is back at the baseline
MOVED = 2  # in standard errors: runs that go against a drift must have moved so far
MEDIAN_VARIANCE = math.pi / 2 / MEDIAN_RUNS  # of a running median, beside that of a run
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
        return np.asarray(runs.rows[(runs.ends - self.age)[self.age > 0]])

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
    ages = np.arange(length, 0, -1)
    present = found.after.at(found.first[:, -1:])
    baseline = found.before.level(found.drift)
    latest = present.level(found.drift)
    change = latest - baseline

    is_real = found.is_step & (ages <= settings.last)
    is_real &= ~_is_gone(history, present, baseline, latest, found.noise)
    is_real &= ~_is_end_of_drift(history, present, change, found)
    least = settings.least_change * (np.abs(baseline) if settings.is_relative else 1 / unit)
    counts = is_real & (np.abs(change) >= least * (1 - SAME_SIZE))

    # With no change to show, the newest run is shown beside those before it.
    latest = np.where(is_real, latest, history.y[:, -1:])
    shown = length - 1 - (counts + is_real.astype(int))[:, ::-1].argmax(axis=1)[:, None]

    def at_shown(values: Array) -> Array:
        return np.take_along_axis(values, shown, axis=1)

    first = _first_to_show(history, shown, at_shown(baseline), at_shown(change))
    columns = (
        at_shown(baseline) * unit,
        at_shown(latest) * unit,
        (length - first) * at_shown(counts),
        length - at_shown(np.roll(found.first, 1, axis=1)),
        at_shown(found.drift) * unit,
        at_shown(found.noise) * unit,
    )
    return Findings(*(column.ravel() for column in columns))


def _is_gone(
    history: Screened, present: steps.Side, baseline: Array, latest: Array, noise: Array
) -> Array:
    """Whether the newest run is far likelier at the baseline than at the level of the others."""
    newest = history.y[:, -1:]
    others = 1 - history.weights[:, -1:] / present.weight  # their share in that level
    from_level = np.where(others > SAME_SIZE, (newest - latest) ** 2 / others, 0)
    return np.asarray(from_level - (newest - baseline) ** 2 > GONE * noise**2)


def _is_end_of_drift(
    history: Screened, present: steps.Side, change: Array, found: steps.Comparison
) -> Array:
    """Runs that stop falling leave the baseline too, though they stay where they were."""
    just_before = np.roll(running_median(history.y), LEVEL_RUNS, axis=1)
    moved = (present.mean - just_before) * np.sign(change)
    error = found.noise * np.sqrt(1 / present.weight + MEDIAN_VARIANCE)
    return np.asarray((found.drift * change < 0) & (moved < MOVED * error))


def _first_to_show(history: Screened, start: Array, baseline: Array, change: Array) -> Array:
    """A change may open with an overshoot, which passed for a spike."""
    runs = np.arange(history.y.shape[1])
    shows = (history.weights == 0) & ((history.y - baseline) / change > 0.5)
    return np.asarray(np.max(runs * (~shows & (runs < start)), axis=1, keepdims=True) + 1)
