"""Signs that a history was read by the wrong columns, which would let any slowdown pass."""

import numpy as np

from lwr_cli.errors import InputError, Warn
from lwr_cli.tables.cells import are_mostly_data
from lwr_cli.tables.history import History, are_whole
from lwr_cli.tables.roles import Asked, like_x

LEAST_ROWS = 5  # a label, for it to be that of a series
APART = 1.5  # times the spread within them: that between labels which name different things
FIRST_ROWS = 2000  # more would be read again for a mere hint
SEEN_ROWS = 200
SEEN_COLUMNS = 8


def raise_doubts(history: History, asked: Asked, warn: Warn) -> None:
    if not asked.y:
        _refuse_counter(history)
    if not asked.x:
        _refuse_doubtful_order(history)
    _warn_of_mixed_series(history, warn)


def _refuse_counter(history: History) -> None:
    """Where the measures are text, such as 12 ms, the only numbers may be those of the runs."""
    first = history.first
    (column,) = first.roles.y
    y = first.sample.y
    is_first = (column or 0) < (first.roles.label or 0)
    if is_first and first.response.name != "y" and are_whole(y) and (np.diff(y) == 1).all():
        raise InputError(
            f"The column {first.response.name} only counts the rows, and {history.run_name} does "
            "not hold numbers. Remove any units from it, or choose the measure with -y."
        )


def _refuse_doubtful_order(history: History) -> None:
    """A column that nobody named may be another measure, or the names of the series."""
    first = history.first
    if history.column is None or first.predictors[0].calendar or like_x(first.table, first.roles.x):
        return
    timeline = history.timeline
    rows = np.argsort(timeline.series, kind="stable")
    rises = np.diff(timeline.times[rows])[np.diff(timeline.series[rows]) == 0]
    if not ((rises < 0).any() and (rises > 0).any()):
        return
    name = history.run_name
    times = np.unique(timeline.times[np.isfinite(timeline.times)])
    # Reruns of a few old commits are usual, and so are run numbers out of order.
    if history.labels and np.count_nonzero(rises) > 2 * len(times):
        raise InputError(
            f"The labels of {name} keep coming back, so they could be series or runs. "
            f"Give --by {name} for series, or -x {name} for runs that are repeated."
        )
    if not history.labels and not (are_whole(times) and np.ptp(times) < 2 * len(times)):
        raise InputError(
            f"The rows are not in the order of {name}, so it may be a measure. Give -x {name} "
            "if it orders the runs, or --in-order to take the rows as they stand."
        )


def _warn_of_mixed_series(history: History, warn: Warn) -> None:
    """An unused column of labels that sets the values of y apart."""
    first = history.first
    table = first.table
    unused = sorted(set(range(len(table.names))) - {*first.roles.columns, first.roles.label})
    if first.grouping or not unused:
        return
    # At random, as even steps could all land on one series.
    rows = np.flatnonzero(first.sample.usable[:FIRST_ROWS])
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:SEEN_ROWS])
    y = first.sample.y[rows]
    columns = unused[:SEEN_COLUMNS]
    for at, texts in zip(
        columns, zip(*table.cells(rows.tolist(), columns), strict=True), strict=False
    ):
        labels, places = np.unique(texts, return_inverse=True)
        if 1 < len(labels) <= len(rows) / LEAST_ROWS and not are_mostly_data(list(labels)):
            means = (np.bincount(places, y) / np.bincount(places))[places]
            if np.abs(means - means.mean()).mean() > APART * np.abs(y - means).mean():
                name = table.names[at]
                warn(f"The labels of {name} look like different series. If so, give --by {name}.")
                return
