"""A table read for a model: its columns as a sample, and how to write them back."""

import re
from dataclasses import dataclass, replace

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.inputs import Sample
from lwr_cli.errors import InputError, RowError
from lwr_cli.settings import Settings
from lwr_cli.tables import arrow
from lwr_cli.tables.dates import Calendar, holds_dates, read_dates
from lwr_cli.tables.labels import Classes, holds_labels, read_classes, read_groups
from lwr_cli.tables.numbers import read_numbers
from lwr_cli.tables.roles import Roles
from lwr_cli.tables.table import Dialect, Table

TOTALS = re.compile(r"((grand|sub) ?)?totals?|sum(me)?|gesamt|mean|average|avg", re.IGNORECASE)


@dataclass(frozen=True)
class Variable:
    name: str
    mark: str | None = None
    calendar: Calendar | None = None
    classes: Classes | None = None


@dataclass(frozen=True)
class Dataset:
    table: Table
    roles: Roles
    sample: Sample
    predictors: list[Variable]
    response: Variable
    groups: dict[str, Array]  # the rows of each; without --by, all of them under ""

    def group(self, name: str) -> Sample:
        """Its rows, which are none if it is not in this file."""
        if self.roles.by is None:
            return self.sample
        return self.sample.take(self.groups.get(name, np.arange(0)))

    @property
    def in_a_group(self) -> Array:
        mask = np.full(len(self.table), self.roles.by is None)
        for rows in () if self.roles.by is None else self.groups.values():
            mask[rows] = True
        return mask

    def require_y(self, option: str) -> None:
        if self.roles.y is None:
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

    def output_columns(self, typed: bool) -> list[arrow.Column]:
        """The input's columns. If `typed`, those that the model read as numbers are numbers."""
        columns = list(self.table.columns)
        if typed and self.table.separator:
            roles = self.roles
            sample = self.sample
            numeric = [
                (at, x)
                for at, x, v in zip(roles.x, sample.x, self.predictors, strict=True)
                if not v.calendar
            ]
            for at, values in [
                *numeric,
                (None if self.response.classes else roles.y, sample.y),
                (roles.weights, sample.weights),
            ]:
                if at is not None and values is not None:
                    columns[at] = arrow.from_numpy(values)
        return columns


def read_dataset(
    table: Table,
    roles: Roles,
    dialect: Dialect,
    positive: str | None = None,
    like: Dataset | None = None,
) -> Dataset:
    """`like` is the training data, whose date formats, marks and labels settle any doubt here."""

    def numbers(at: int, known: Variable | None = None) -> tuple[Array, Variable]:
        found = read_numbers(table, at, dialect.decimal, known.mark if known else None)
        table.columns[at] = found.standard
        return found.values, Variable(table.names[at], found.mark)

    def predictor(at: int, known: Variable | None) -> tuple[Array, Variable]:
        if not (known.calendar if known else holds_dates(table, at, dialect)):
            return numbers(at, known)
        days, calendar = read_dates(
            table, at, dialect.date_format, known.calendar if known else None
        )
        return days, Variable(table.names[at], calendar=calendar)

    def response(at: int, known: Variable | None) -> tuple[Array, Variable]:
        if not (known.classes if known else positive is not None or holds_labels(table, at)):
            return numbers(at, known)
        values, classes = read_classes(table, at, positive, known.classes if known else None)
        return values, Variable(table.names[at], classes=classes)

    _refuse_totals(table, roles)
    table = replace(table, columns=list(table.columns))
    x = [predictor(at, like.predictors[n] if like else None) for n, at in enumerate(roles.x)]
    if roles.y is None:
        y = np.full(len(table), np.nan)
        about_y = like.response if like else Variable("")
    else:
        y, about_y = response(roles.y, like.response if like else None)
    weights = None if roles.weights is None else numbers(roles.weights)[0]
    stacked = x[0][0][None] if len(x) == 1 else np.array([values for values, _ in x])
    sample = Sample(stacked, y, weights)
    return Dataset(table, roles, sample, [about for _, about in x], about_y, _groups(table, roles))


def _groups(table: Table, roles: Roles) -> dict[str, Array]:
    if roles.by is None:
        return {"": np.arange(len(table), dtype=np.int32)}
    return read_groups(table, roles.by)


def _refuse_totals(table: Table, roles: Roles) -> None:
    """A last row that a label calls a total would pass for data, since its numbers are numbers."""
    last = len(table) - 1
    for at, column in enumerate(table.columns):
        label = str(column[last].as_py()).strip().rstrip(":")
        if at != roles.y and last > 1 and TOTALS.fullmatch(label):
            texts, codes = arrow.encode(arrow.trimmed(column))
            if np.count_nonzero(codes == codes[-1]) == 1:
                raise table.error(
                    last,
                    at,
                    f"{texts[codes[-1]]!r} marks a totals row, which is not data. Remove that row.",
                )


def grid_dataset(training: Dataset, steps: int) -> Dataset:
    """`steps` even steps across each predictor's range, for each of the groups."""
    usable = training.sample.usable
    parts = []
    groups = [name for name, rows in training.groups.items() if usable[rows].any()]
    if not groups:
        raise InputError("No group has a complete row. Check --by.")
    for name in groups:
        rows = training.groups[name]
        axes = [
            _steps(x[rows[usable[rows]]], steps, about)
            for x, about in zip(training.sample.x, training.predictors, strict=True)
        ]
        parts.append(np.stack(np.meshgrid(*axes, indexing="ij")).reshape(len(axes), -1))
    x = np.hstack(parts)
    size = parts[0].shape[1]
    names = [about.name for about in training.predictors]
    columns = [
        arrow.from_texts(about.calendar.spell(values))
        if about.calendar
        else arrow.from_numpy(values)
        for values, about in zip(x, training.predictors, strict=True)
    ]
    if training.roles.by is not None:
        names.append(training.table.names[training.roles.by])
        columns.append(
            arrow.from_texts(groups).take(arrow.from_numpy(np.arange(x.shape[1]) // size))
        )
    return replace(
        training,
        table=Table("the grid", names, columns),
        roles=Roles(list(range(len(x))), None, None, None if training.roles.by is None else len(x)),
        sample=Sample(x, np.full(x.shape[1], np.nan)),
        groups={name: np.arange(n * size, (n + 1) * size) for n, name in enumerate(groups)},
    )


def _steps(values: Array, steps: int, about: Variable) -> Array:
    even = np.linspace(values.min(), values.max(), steps)
    if about.calendar and np.ptp(values) > steps / 24:  # whole seconds read better
        even[1:-1] = np.round(even[1:-1] * 86_400) / 86_400
    return even
