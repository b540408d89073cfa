"""Rows -> the runs of each series, in order, with the repeats of a run as one value."""

from dataclasses import dataclass, replace

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.errors import InputError, RowError
from lwr_cli.text import listed


@dataclass(frozen=True)
class Timeline:
    """Where each row belongs. Rows of one series with the same time are one run."""

    series: Array  # from 0
    times: Array  # NaN for a row that is left out
    count: int  # of series

    @classmethod
    def of_labels(cls, series: Array, count: int, labels: Array) -> Timeline:
        """`labels` are numbered from 0, and a run's time is the row where it first appears."""
        pairs = series.astype(np.int64) * (int(labels.max()) + 1) + labels
        _, first_rows, runs = np.unique(pairs, return_index=True, return_inverse=True)
        return cls(series, first_rows[runs].astype(float), count)

    def of_rows(self, is_kept: Array) -> Timeline:
        return replace(self, times=np.where(is_kept & np.isfinite(self.times), self.times, np.nan))

    def since(self, times: Array | float) -> Timeline:
        is_kept = self.times >= times
        if not is_kept.any():
            raise InputError("Every run is before --since, so none is left. Give an earlier one.")
        return self.of_rows(is_kept)

    def since_rows(self, is_first: Array) -> Timeline:
        """From the marked run, for a timeline of labels. A series that lacks it starts where
        another has it, unless that would leave none of its runs to check."""
        is_first = is_first & np.isfinite(self.times)
        first_row = is_first.argmax()
        starts = np.where(self.newest >= first_row, first_row, 0).astype(float)
        starts[self.series[is_first]] = self.times[is_first]
        return self.since(starts[self.series])

    @property
    def newest(self) -> Array:
        """The time of each series' newest run."""
        newest = np.full(self.count, -np.inf)
        np.fmax.at(newest, self.series, self.times)
        return newest


def numbered(series: Array) -> Array:
    """Each row's number in its series, from 1."""
    counts = np.bincount(series)
    numbers = np.empty(len(series), dtype=int)
    numbers[np.argsort(series, kind="stable")] = np.arange(1, len(series) + 1)
    return np.asarray(numbers - (np.cumsum(counts) - counts)[series])


def find_label(labels: list[str], wanted: str) -> int:
    """As with a commit, its first few characters are enough."""
    if wanted in labels:
        return labels.index(wanted)
    found = [label for label in labels if wanted and label.startswith(wanted)]
    if len(found) > 1:
        raise InputError(
            f"--since is {wanted!r}, which starts {listed(found, 2)}. Give more of it."
        )
    if not found:
        remedy = f"Give one such as {labels[-1]!r:.62}."
        raise InputError(f"--since is {wanted!r}, and no run has that label. {remedy}")
    return labels.index(found[0])


@dataclass(frozen=True)
class Runs:
    """Those that have a value: each series in turn, with its oldest run first."""

    y: Array  # the median of its repeats
    repeats: Array
    rows: Array  # the first of each
    counts: Array  # of each series

    @classmethod
    def of(cls, timeline: Timeline, y: Array) -> Runs:
        _require_newest(timeline, y)
        rows = np.flatnonzero(np.isfinite(timeline.times) & np.isfinite(y))
        rows = rows[np.argsort(timeline.series[rows], kind="stable")]
        series = timeline.series[rows]
        is_new_series = np.diff(series, prepend=-1) > 0
        is_new_run = is_new_series | (np.diff(timeline.times[rows], prepend=np.nan) > 0)
        if not is_new_run.all():  # the usual history is in order already
            rows = rows[np.lexsort((y[rows], timeline.times[rows], series))]
            is_new_run = is_new_series | (np.diff(timeline.times[rows], prepend=np.nan) > 0)
        starts = np.flatnonzero(is_new_run)
        repeats = np.diff(starts, append=len(rows))
        ordered: Array = y[rows]
        medians = ordered[starts + (repeats - 1) // 2] / 2 + ordered[starts + repeats // 2] / 2
        counts = np.bincount(series[starts], minlength=timeline.count)
        return cls(medians, repeats, np.minimum.reduceat(rows, starts), counts)

    @property
    def ends(self) -> Array:
        """Of each series, one past its newest run."""
        return np.cumsum(self.counts)


def require_places(timeline: Timeline, y: Array) -> None:
    """A value with no x, at either end of its series, may be that of the newest run."""
    is_timed = np.isfinite(timeline.times)
    if not len(untimed := np.flatnonzero(~is_timed & np.isfinite(y))):
        return
    rows = replace(timeline, times=np.where(is_timed, np.arange(len(y)), np.nan))
    last = rows.newest[timeline.series[untimed]]
    first = -replace(rows, times=-rows.times).newest[timeline.series[untimed]]
    for row in untimed[(untimed < first) | (untimed > last)][:1]:
        raise RowError("x", int(row), "this run has no x, and may be the newest. Give it one.")


def _require_newest(timeline: Timeline, y: Array) -> None:
    """A benchmark that failed to run must not pass as its run before."""
    is_newest = timeline.times == timeline.newest[timeline.series]
    has_value = np.zeros(timeline.count, dtype=bool)
    has_value[timeline.series[is_newest & np.isfinite(y)]] = True
    for row in np.flatnonzero(is_newest & ~has_value[timeline.series])[:1]:
        problem = "the newest run has no value, so it cannot be checked. Run it again."
        raise RowError("y", int(row), problem)
