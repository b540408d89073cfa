"""A table read as histories: which rows are which series, and the order of their runs."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.changes.runs import Timeline, find_label
from lwr_cli.errors import InputError, Warn
from lwr_cli.tables import arrow
from lwr_cli.tables.columns.dates import has_date_type
from lwr_cli.tables.columns.kinds import PredictorReader
from lwr_cli.tables.columns.labels import LabelReader
from lwr_cli.tables.dataset import Dataset, read_datasets
from lwr_cli.tables.dialect import Dialect
from lwr_cli.tables.roles import Asked, Roles, choose_roles, like_x
from lwr_cli.tables.table import Table, held_table

HASH = re.compile(r"[0-9a-f]{7,}")  # a few of these read as numbers, such as 1234567 and 12e4567
VERSION = re.compile(r"\d{1,3}\.\d+\.\d")  # no date ends in a year of one digit
EXACT_INTEGERS = 2**53


@dataclass(frozen=True)
class History:
    responses: list[Dataset]
    timeline: Timeline
    labels: tuple[list[str], Array] | None  # those that are distinct, and each row's

    @property
    def first(self) -> Dataset:
        """It has all that the responses share."""
        return self.responses[0]

    @property
    def column(self) -> int | None:
        """The one that orders or labels the runs."""
        return next(iter(self.first.roles.x), self.first.roles.label)

    @property
    def run_name(self) -> str:
        return "run" if self.column is None else self.first.table.names[self.column] or "index"

    def names_of(self, rows: Array) -> list[str] | list[int] | list[float]:
        """The x or the label of each."""
        if self.labels:
            texts, codes = self.labels
            return [texts[code] for code in codes[rows]]
        table = self.first.table
        x = self.first.sample.x[0, rows]
        if not (calendar := self.first.predictors[0].calendar) or self.column is None:
            return list((x.astype(np.int64) if are_whole(x) else x).tolist())
        if has_date_type(table.types[self.column]):
            return list(map(str, calendar.spell(x)))
        distinct, places = np.unique(rows, return_inverse=True)
        cells = table.cells(distinct.tolist(), [self.column])
        return [cells[place][0].strip() for place in places]

    def since(self, text: str, dialect: Dialect, warn: Warn) -> History:
        if not self.labels:
            return replace(self, timeline=self.timeline.since(self._as_x(text, dialect, warn)))
        texts, codes = self.labels
        is_first = codes == find_label(texts, text.strip())
        return replace(self, timeline=self.timeline.since_rows(is_first))

    def _as_x(self, text: str, dialect: Dialect, warn: Warn) -> float:
        """Read as a cell of that column would be."""
        table = held_table("--since", ["x"], [arrow.from_texts([text])])
        reader = PredictorReader(table, 0, dialect, warn, self.first.predictors[0])
        with suppress(InputError):
            reader.add(next(table.batches([0])))
            if np.isfinite(value := reader.finish()[0][0]):
                return float(value)
        (example,) = self.names_of(np.nanargmax(self.timeline.times, keepdims=True))
        raise InputError(
            f"--since is {text!r}. Give a value of {self.run_name}, such as {example}."
        )


def read_history(table: Table, asked: Asked, dialect: Dialect, warn: Warn) -> History:
    roles = _roles(table, asked, dialect)
    readers = [LabelReader(table, at, dialect, warn) for at in [roles.label] if at is not None]
    responses = read_datasets(table, roles, dialect, warn, others=readers)
    for response in (one.response for one in responses if one.response.classes):
        raise InputError(f"The column {response.name} holds text. Choose numbers with -y.")
    first = responses[0]
    series = np.zeros(len(table), dtype=np.int32)
    for number, rows in enumerate(first.groups.values()):
        series[rows] = number
    if not (count := len(first.groups)):
        raise InputError(f"No row of {table.source} has a label in each --by column. Check --by.")
    labels = readers[0].labels() if readers else None
    is_placed = first.in_a_group
    if labels:
        texts, codes = labels
        is_placed &= np.array(list(map(bool, texts)))[codes]
        timeline = Timeline.of_labels(series, count, codes)
    else:
        timeline = Timeline(series, first.sample.x[0], count)
    return History(responses, timeline.of_rows(is_placed), labels)


def _roles(table: Table, asked: Asked, dialect: Dialect) -> Roles:
    """As for rows in order, but a column of numbers or dates sets that order."""
    roles = choose_roles(table, replace(asked, in_order=True))
    if roles.label in roles.by:
        raise InputError(
            "-x and --by name the same column. -x names the runs, and --by the series."
        )
    others = [at for at, name in enumerate(table.names) if name and at not in roles.columns]
    order = next(iter(like_x(table, others)), None) if roles.label is None else roles.label
    if order is None and others[1:] and not asked.y:
        remedy = "Choose with -x, -y and --by."
        raise InputError(
            f"Cannot tell which columns of {table.source} to use. {table.contents(remedy)}"
        )
    if order is None or asked.in_order or not holds_times(table, order, dialect):
        return replace(roles, label=order)
    return replace(roles, x=[order], label=None)


def holds_times(table: Table, at: int, dialect: Dialect) -> bool:
    if dialect.date_format:
        return True
    cells = [cell for cell in table.glimpse(at) if cell]
    are_hashes = all(map(HASH.fullmatch, cells)) and not all(map(str.isdigit, cells))
    return table.holds_data(at) and not are_hashes and not any(map(VERSION.fullmatch, cells))


def are_whole(values: Array) -> bool:
    return bool(((values == np.round(values)) & (np.abs(values) < EXACT_INTEGERS)).all())
