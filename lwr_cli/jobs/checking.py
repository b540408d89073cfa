"""Histories -> a verdict for each series, as rows and in words."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lwr_cli.core.changes.runs import Runs, require_places
from lwr_cli.core.changes.verdicts import LEAST_RUNS, Findings, judge
from lwr_cli.errors import RowError, Warn
from lwr_cli.jobs.gating import abridged
from lwr_cli.jobs.reading import open_data, warn_of_missing
from lwr_cli.jobs.wording import by_groups, spell_change, spell_level, spell_run
from lwr_cli.options import FormatOptions
from lwr_cli.settings import CheckSettings
from lwr_cli.tables.dataset import Dataset
from lwr_cli.tables.history import History, read_history
from lwr_cli.tables.history_doubts import raise_doubts
from lwr_cli.tables.roles import Asked
from lwr_cli.text import counted, listed, shortened

VERDICTS = ("worse", "better", "ok", "new")
SPELLINGS: dict[str, Callable[[Any], str]] = {
    "baseline": spell_level,
    "latest": spell_level,
    "change": spell_change,
    "since": spell_run,
}


class Row(NamedTuple):
    """One series. The fields from `response` to `runs` are the table's columns."""

    group: str
    response: str
    verdict: str
    baseline: float
    latest: float
    change: float
    since: str | float | None
    runs: int
    noise: float


COLUMNS = Row._fields[1:-1]


class Judged(NamedTuple):
    """All the series of one response."""

    dataset: Dataset
    runs: Runs
    found: Findings


@dataclass(frozen=True)
class CheckRun:
    history: History
    settings: CheckSettings
    responses: list[Judged]

    @cached_property
    def rows(self) -> list[Row]:
        """Each group in turn, with its responses."""
        return [row for rows in zip(*map(self._rows, self.responses), strict=True) for row in rows]

    def _rows(self, judged: Judged) -> list[Row]:
        dataset, runs, found = judged
        since = np.full(len(runs.counts), None)
        since[found.age > 0] = self.history.names_of(found.first_rows(runs))
        levels = (found.baseline, found.latest, found.change)
        columns = (found.verdicts(self.settings), *levels, since, runs.counts, found.noise)
        cells = zip(dataset.group_names, *(column.tolist() for column in columns), strict=True)
        return [Row(group, dataset.response.name, *others) for group, *others in cells]

    def columns(self, names: tuple[str, ...] = COLUMNS) -> dict[str, list[Any]]:
        keys = self.history.first.group_columns([row.group for row in self.rows], list(names))
        return keys | {name: [getattr(row, name) for row in self.rows] for name in names}

    def spelled_columns(self) -> dict[str, list[str]]:
        """Rounded, for people to read."""
        return {
            name: ["" if _is_empty(cell) else SPELLINGS.get(name, str)(cell) for cell in cells]
            for name, cells in self.columns().items()
        }

    def name_of(self, row: Row) -> str:
        return ", ".join(map(shortened, filter(None, (row.group, row.response))))

    def summary(self) -> list[str]:
        history = self.history
        subject = listed((shortened(one.response.name, 30) for one in history.responses), 3)
        subject += by_groups(history.first)
        runs = self.responses[0].runs
        size = counted(len(runs.y), "run")
        if (rows := int(runs.repeats.sum())) > len(runs.y):
            size += f" from {rows:,} rows"
        order = shortened(history.run_name, 24) if history.first.roles.x else "the file"
        has_new = any(row.verdict == "new" for row in self.rows)
        hint = f" A series is new until it has {LEAST_RUNS} runs." * has_new
        return [f"Checked {subject}, {size} in the order of {order}: {self.tally()}.{hint}"]

    def tally(self) -> str:
        counts = Counter(row.verdict for row in self.rows)
        return ", ".join(f"{counts[name]:,} {name}" for name in VERDICTS if counts[name])

    def failures(self) -> list[str]:
        worse = [row for row in self.rows if row.verdict == "worse"]
        if not worse:
            return []
        lines = [
            f"  {self.name_of(row)}: {spell_level(row.baseline)} to {spell_level(row.latest)} "
            f"({spell_change(row.change)}) since {self.history.run_name} {spell_run(row.since)}"
            for row in sorted(worse, key=lambda row: -abs(row.change))
        ]
        return [f"{len(worse):,} of {len(self.rows):,} series got worse:", *abridged(lines)]


def check_files(
    paths: list[str],
    asked: Asked,
    form: FormatOptions,
    settings: CheckSettings,
    since: str | None,
    warn: Warn,
) -> CheckRun:
    table, dialect = open_data(paths, asked, form, warn)
    whole = read_history(table, asked, dialect, warn)
    raise_doubts(whole, asked, warn)
    history = whole if since is None else whole.since(since, dialect, warn)
    responses = []
    for dataset in history.responses:
        y = np.where(dataset.in_a_group, dataset.sample.y, np.nan)
        try:
            require_places(whole.timeline, y)
            runs = Runs.of(history.timeline, y)
        except RowError as error:
            column = dataset.roles.y[0] if error.role == "y" else history.column
            series = dataset.group_names[history.timeline.series[error.row]]
            problem = f"in {shortened(series)}, " * bool(series) + error.problem
            raise table.error(error.row, column or 0, problem) from None
        is_known = np.isfinite(y) & np.isfinite(whole.timeline.times)
        outcome = f"left out of {dataset.response.name}" if history.responses[1:] else "left out"
        warn_of_missing(dataset, is_known, outcome, warn)
        responses.append(Judged(dataset, runs, judge(runs, settings)))
    return CheckRun(history, settings, responses)


def _is_empty(cell: object) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell))
