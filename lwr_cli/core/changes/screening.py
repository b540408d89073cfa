"""A first look at histories, by medians: their spikes, and the jumps that are plain to see."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lwr_cli.arrays import Array
from lwr_cli.core.changes import noise

LEVEL_RUNS = 3  # fewer runs in a row are a spike, and no level
MEDIAN_RUNS = 2 * LEVEL_RUNS - 1  # so that a running median keeps each level and drops each spike
SETTLED = np.s_[:, : 1 - LEVEL_RUNS]  # the runs that can no longer turn out to start a level
SPIKE = 4.5  # in standard deviations
DOUBT = 12  # the limit grows by so many over the number of runs, as few runs may look too quiet
FEW_SPIKES = 3  # any history may have so many
SPIKE_SHARE = 0.08  # and a long one this share; more are the noise of that machine
STANDS_OUT = 1.5  # a spike is so many times the size of the largest run that is noise


class Screened(NamedTuple):
    """Many histories of one length, as (series, run), with the newest run last."""

    y: Array
    weights: Array  # the precision of each run, beside that of the newest level; 0 for a spike
    jumps: Array  # whether a run plainly starts a new level
    least_noise: Array  # (series, 1): a floor under the standard deviation
    skewness: Array  # (series, 1)

    def take(self, series: Array) -> Screened:
        return Screened(*(values[series] for values in self))


def screen(y: Array, repeats: Array) -> Screened:
    """`repeats` is the number of rows behind each run."""
    drift = noise.middle(np.diff(y)) * np.arange(y.shape[1])
    flat = y - drift
    level = running_median(flat)
    shape = noise.shape_of(flat, level + drift)
    shape *= np.sqrt(np.maximum(noise.middle(repeats) / repeats, 1))
    rises = noise.rise_sizes(flat, shape)
    excursions = flat - level
    rounding = noise.of_rounding(y, excursions[SETTLED])
    least_noise = np.maximum(rounding, noise.lately_risen(rises))

    deviations = (excursions / shape)[SETTLED]
    usual_limit = (SPIKE + DOUBT / y.shape[1]) * np.maximum(noise.deviation(rises), least_noise)
    limit = shape * np.maximum(usual_limit, STANDS_OUT * _largest_noise(np.abs(deviations)))
    is_spike = np.abs(excursions) > limit
    skewness = noise.plain_skewness(deviations, ~is_spike[SETTLED])

    # A spike has ordinary runs on both sides. At the newest end it is a level until they come,
    # and at the oldest end if it is more than one run, which may just be a cold start.
    for end, least_runs in ((np.s_[:, ::-1], 1), (np.s_[:, :], 2)):
        outermost = flat[end][:, :1]
        is_alike = is_spike[end] & (np.abs(flat[end] - outermost) <= limit[end])
        is_level = np.logical_and.accumulate(is_alike, axis=1)
        is_level &= is_level[:, least_runs - 1, None]
        np.copyto(is_spike[end], False, where=is_level)
        np.copyto(level[end], outermost, where=is_level)
    jumps = _at_kept_runs(np.abs(np.diff(level, prepend=np.inf)) > limit, ~is_spike)
    return Screened(y, ~is_spike / shape**2, jumps, least_noise, skewness)


def running_median(y: Array) -> Array:
    """The runs at each end take the nearest whole window."""
    middle = MEDIAN_RUNS // 2
    medians = np.sort(sliding_window_view(y, MEDIAN_RUNS, axis=1))[..., middle]
    return np.pad(medians, [(0, 0), (middle, middle)], mode="edge")


def _largest_noise(sizes: Array) -> Array:
    """The largest size that is left when as many as can be spikes are set aside."""
    most_spikes = max(FEW_SPIKES, int(SPIKE_SHARE * sizes.shape[1]))
    return np.asarray(np.sort(sizes)[:, :-most_spikes].max(axis=1, initial=0, keepdims=True))


def _at_kept_runs(jumps: Array, is_kept: Array) -> Array:
    """Each jump, moved on to the next run that is no spike."""
    levels = np.cumsum(jumps, axis=1)
    last_kept = np.maximum.accumulate(levels * is_kept, axis=1)
    return np.asarray(np.diff(last_kept, prepend=0) > 0)
