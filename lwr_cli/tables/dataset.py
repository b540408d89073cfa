"""A table read for one response. Only the model's own columns are held."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.inputs import Sample
from lwr_cli.errors import InputError, RowError, Warn
from lwr_cli.settings import Settings
from lwr_cli.tables.columns.kinds import PredictorReader, ResponseReader
from lwr_cli.tables.columns.labels import Groups, LabelReader, read_groups
from lwr_cli.tables.columns.numbers import NumberReader
from lwr_cli.tables.columns.reader import ColumnReader
from lwr_cli.tables.dialect import Dialect
from lwr_cli.tables.roles import Roles
from lwr_cli.tables.table import Table
from lwr_cli.tables.writer import unused_name
from lwr_cli.variables import Variable

ROW_NUMBER = Variable("row")


@dataclass(frozen=True)
class Dataset:
    table: Table
    roles: Roles  # with this one response
    sample: Sample
    predictors: list[Variable]
    response: Variable
    weighting: Variable | None = None
    grouping: Groups | None = None

    @property
    def has_y(self) -> bool:
        return self.roles.y != [None]

    @property
    def group_names(self) -> list[str]:
        return list(self.grouping.rows) if self.grouping else [""]

    @cached_property
    def groups(self) -> dict[str, Array]:
        """The rows of each. Without --by, all of them are under ""."""
        if self.grouping:
            return self.grouping.rows
        return {"": np.arange(len(self.table), dtype=np.int32)}

    def group(self, name: str) -> Sample:
        """Its rows, which are none if it is not in this file."""
        if not self.grouping:
            return self.sample
        return self.sample.take(self.groups.get(name, np.arange(0)))

    def group_columns(self, groups: list[str], taken: list[str]) -> dict[str, list[Any]]:
        """The --by columns for rows of these groups, under names that are not `taken`."""
        labels = self.grouping.labels if self.grouping else {}
        columns: dict[str, list[Any]] = {}
        for place, at in enumerate(self.roles.by):
            name = unused_name(self.table.names[at], [*taken, *columns])
            columns[name] = [labels[group][place] for group in groups]
        return columns

    @property
    def in_a_group(self) -> Array:
        mask = np.full(len(self.table), not self.grouping)
        for rows in self.groups.values() if self.grouping else ():
            mask[rows] = True
        return mask

    @property
    def numbers(self) -> dict[int, tuple[Array, Variable]]:
        """The table's columns that were read as numbers."""
        roles = self.roles
        sample = self.sample
        found = [
            *zip(roles.x, sample.x, self.predictors, strict=False),
            (roles.y[0], sample.y, self.response),
            (roles.weights, sample.weights, self.weighting),
        ]
        return {
            at: (values, about)
            for at, values, about in found
            if at is not None and values is not None and about and about.holds_numbers
        }

    def require_y(self, option: str) -> None:
        if not self.has_y:
            raise InputError(
                f"{option} needs the column {self.response.name}, which {self.table.source} "
                "lacks. Add that column, or leave the option out."
            )

    def check(self, settings: Settings) -> None:
        """Refuse a value that the settings do not allow, by its place in the file."""
        try:
            self.sample.check(settings)
        except RowError as error:
            column = np.atleast_1d(getattr(self.roles, error.role))[error.axis]
            raise self.table.error(error.row, column, error.problem) from None


def read_datasets(
    table: Table,
    roles: Roles,
    dialect: Dialect,
    warn: Warn,
    positive: str | None = None,
    like: Sequence[Dataset] = (),
    others: Sequence[ColumnReader] = (),
) -> list[Dataset]:
    """One for each response, in one pass. `like` are those of the training file, whose date
    formats, marks and labels settle any doubt here. The `others` are fed in the same pass."""
    known_x: Sequence[Variable | None] = like[0].predictors if like else [None] * len(roles.x)
    known_y = [like[at].response if like else None for at in range(len(roles.y))]
    x = [
        PredictorReader(table, at, dialect, warn, known, len(roles.x) == 1)
        for at, known in zip(roles.x, known_x, strict=False)
    ]
    y = {
        at: ResponseReader(table, at, dialect, warn, known, len(roles.y) == 1, positive=positive)
        for at, known in zip(roles.y, known_y, strict=True)
        if at is not None
    }
    weights = [NumberReader(table, at, dialect, warn) for at in [roles.weights] if at is not None]
    by = [LabelReader(table, at, dialect, warn) for at in roles.by]
    for batch in table.scan([*roles.columns, *(reader.at for reader in others)], warn):
        for reader in (*x, *y.values(), *weights, *by, *others):
            reader.add(batch)

    grouping = read_groups(by) if by else None
    found = [reader.finish() for reader in x] or [(_row_numbers(table, grouping, like), ROW_NUMBER)]
    stacked = found[0][0][None] if len(found) == 1 else np.array([values for values, _ in found])
    predictors = [about for _, about in found]
    precision, weighting = weights[0].finish() if weights else (None, None)
    datasets = []
    for at, known in zip(roles.y, known_y, strict=True):
        values, response = (np.full(len(table), np.nan), known) if at is None else y[at].finish()
        sample = Sample(stacked, values, precision)
        own = replace(roles, y=[at])
        assert response  # only a file that is like another can lack it
        datasets.append(Dataset(table, own, sample, predictors, response, weighting, grouping))
    return datasets


def _row_numbers(table: Table, grouping: Groups | None, like: Sequence[Dataset]) -> Array:
    """From 1 in each group. The rows of another file follow those of the training file."""
    numbers = np.full(len(table), np.nan)
    groups = grouping.rows if grouping else {"": np.arange(len(table))}
    for name, rows in groups.items():
        before = len(like[0].groups.get(name, ())) if like else 0
        numbers[rows] = np.arange(len(rows)) + before + 1
    return numbers
