"""`check`, as Python users see it."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from lwr_cli.api.columns import is_text, one_column, read_column, read_predictor
from lwr_cli.arrays import Array
from lwr_cli.core.changes.runs import Runs, Timeline, find_label, numbered, require_places
from lwr_cli.core.changes.verdicts import judge
from lwr_cli.errors import InputError, RowError
from lwr_cli.settings import CheckSettings, Direction
lazy from lwr_cli.api.text_columns import holds_labels

MISSING_LABELS = ("None", "nan", "<NA>", "NaT")  # as Python and pandas print them


@dataclass(frozen=True)
class Check:
    """One series, as a row of `lwr check`."""

    verdict: str  # worse, better, ok or new
    baseline: float
    latest: float
    change: float
    since: Any  # the x of the first run that shows the change, or None
    runs: int
    noise: float


@overload
def check(
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    by: None = None,
    worse: Direction = ...,
    min_change: float | str = ...,
    last: int = ...,
    since: Any = None,
) -> Check: ...


@overload
def check(
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    by: ArrayLike,
    worse: Direction = ...,
    min_change: float | str = ...,
    last: int = ...,
    since: Any = None,
) -> dict[Hashable, Check]: ...


def check(
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    by: ArrayLike | None = None,
    worse: Direction = "higher",
    min_change: float | str = "1%",
    last: int = 10,
    since: Any = None,
) -> Check | dict[Hashable, Check]:
    """Whether a series has lately got worse: `check(y)`, or `check(x, y)`.

    x is numbers or dates, which order the rows, or labels. Rows that share an x are repeats of one
    run. With `by`, a label for each row, the result has a `Check` for each label.
    """
    settings = CheckSettings.of(worse, min_change, last)
    if y is None:
        y = () if x is None else x
        x = None
    values, response = read_column(y, "y")
    if response.classes:
        raise InputError(f"{response.name} holds text. Give numbers as y.")
    if not len(values):
        raise InputError("There are no runs to check. Give y, with the oldest run first.")
    count = len(values)
    names, series = ([None], np.zeros(count, dtype=int)) if by is None else _coded(by, "by", count)
    x = numbered(series) if x is None else x
    column, _ = one_column(x, "x", count)
    runs = Runs.of(_timeline(column, values, series, len(names), since), values)
    found = judge(runs, settings)
    firsts = np.full(len(names), None)
    starts = np.ravel(x)[found.first_rows(runs)]
    firsts[found.age > 0] = list(starts) if starts.dtype.kind == "M" else starts.tolist()
    columns = found.verdicts(settings), found.baseline, found.latest, found.change, firsts
    lists = (column.tolist() for column in (*columns, runs.counts, found.noise))
    checks = dict(zip(names, map(Check, *lists, strict=False), strict=True))
    return checks[None] if by is None else checks


def _timeline(x: Any, y: Array, series: Array, count: int, since: Any) -> Timeline:
    if is_text(x) and holds_labels(x):
        labels, codes = _coded(x, "x", len(y))
        timeline = Timeline.of_labels(series, count, codes)
        if since is None:
            return timeline
        return timeline.since_rows(codes == find_label(list(map(str, labels)), str(since)))
    times, about = read_predictor(x, "x")
    timeline = Timeline(series, times, count).of_rows(np.isfinite(times))
    require_places(timeline, y)
    if since is None:
        return timeline
    try:
        start, _ = read_predictor(one_column([since], "since", 1)[0], "since", about)
    except InputError:
        raise InputError(f"since is {since!r}. Give a value like those of x.") from None
    return timeline.since(start)


def _coded(labels: ArrayLike, name: str, rows: int) -> tuple[list[Any], Array]:
    """The distinct labels in order of appearance, and each row's place among them."""
    table = np.asarray(labels, dtype=object)
    if table.shape[:1] != (rows,):
        raise InputError(f"{name} has the shape {table.shape}. Give one label a row of y: {rows}.")
    places: dict[Any, int] = {}
    cells = table.tolist() if table.ndim == 1 else map(tuple, table)
    codes = np.array([places.setdefault(cell, len(places)) for cell in cells])
    for label, place in places.items():
        if not isinstance(label, str) and str(label) in MISSING_LABELS:
            raise RowError(name, int(np.argmax(codes == place)), "it is missing. Give it a label.")
    return list(places), codes
