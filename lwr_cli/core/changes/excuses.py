"""Steps that are plain to see, and still no change. The arrays are (series, run)."""

import math

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.changes.noise import total
from lwr_cli.core.changes.screening import (
    FEW_SPIKES,
    LEVEL_RUNS,
    MEDIAN_RUNS,
    Screened,
    running_median,
)
from lwr_cli.core.changes.steps import Comparison

GONE = 7.0  # the evidence that the newest run is back at the baseline
ALONE = 1e-9  # with a lesser share for the other runs, a level is its newest run
MOVED = 2  # in standard errors: runs that go against a drift must have moved so far
MEDIAN_VARIANCE = math.pi / 2 / MEDIAN_RUNS  # of a running median, beside that of a run
THIRD = 1 / 3  # of the change: a run so near either level is at that level


def is_gone(history: Screened, found: Comparison) -> Array:
    """The newest run is far likelier at the baseline than at the level of the runs before it."""
    newest = history.y[:, -1:]
    others = 1 - history.weights[:, -1:] / found.present.weight  # their share in that level
    from_level = np.where(others > ALONE, (newest - found.latest) ** 2 / others, 0)
    return np.asarray(from_level - (newest - found.baseline) ** 2 > GONE * found.noise**2)


def is_end_of_drift(history: Screened, found: Comparison) -> Array:
    """Runs that stop falling leave the baseline too, though they stay where they were."""
    direction = np.sign(found.latest - found.baseline)
    just_before = np.roll(running_median(history.y), LEVEL_RUNS, axis=1)
    moved = (found.present.mean - just_before) * direction
    error = found.noise * np.sqrt(1 / found.present.weight + MEDIAN_VARIANCE)
    return np.asarray((found.drift * direction < 0) & (moved < MOVED * error))


def is_habit(history: Screened, found: Comparison, start: Array) -> Array:
    """The series has often been to this level and come back, and has stayed there as long. That is
    a machine with two speeds, or a pool of two kinds of machine."""
    old = np.take_along_axis(found.before.mean, start, axis=1)
    way = (history.y - old) / (found.present.mean - old)
    is_past = np.arange(way.shape[1]) < start
    is_there = is_past & (np.abs(way - 1) < THIRD)
    is_back = is_past & (way < THIRD)
    so_far = np.cumsum(is_there, axis=1)
    # At each run that is back, the runs that were there since the last one.
    stays = np.diff(np.maximum.accumulate(so_far * is_back, axis=1), prepend=0)
    has_outstayed = total(~is_past) > stays.max(axis=1, keepdims=True)
    return np.asarray((total(stays > 0) > FEW_SPIKES) & ~has_outstayed)
