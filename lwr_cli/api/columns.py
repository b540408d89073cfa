"""The columns that a user gives -> numbers, and new rows read in the same way."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import pandas as pd

from lwr_cli.api.frames import NUMBERS, Frame, columns_like
from lwr_cli.arrays import Array
from lwr_cli.core.inputs import Sample
from lwr_cli.errors import InputError
from lwr_cli.variables import Calendar, Variable
lazy from lwr_cli.api.text_columns import read_text

# What pandas finds in a column of objects.
OBJECT_NUMBERS = ("floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty")
OBJECT_DURATIONS = ("timedelta", "timedelta64")


@dataclass(frozen=True)
class Columns:
    """Those that a model has learned from."""

    predictors: list[Variable]
    response: Variable
    labels: list[Hashable]  # of the predictors, as the user's frame has them

    def like_x(self, x: Any) -> Array:
        """(predictors, n)"""
        pairs = zip(columns_like(x, self.labels), self.predictors, strict=True)
        return _stacked([read_predictor(column, like.name, like)[0] for column, like in pairs])


def read_sample(x: Any, y: Any, weights: Any, positive: object = None) -> tuple[Sample, Columns]:
    frame = Frame.of(x, "x")
    if not frame.columns:
        raise InputError("x has no columns. Give (rows,) or (rows, predictors).")
    found = list(map(read_predictor, frame.columns, frame.names("x"), strict=True))
    rows = frame.shape[0]
    values, response = read_column(y, "y", rows, positive=positive)
    precision = None if weights is None else read_column(weights, "weights", rows)[0]
    sample = Sample(_stacked([column for column, _ in found]), values, precision)
    return sample, Columns([about for _, about in found], response, frame.labels)


def read_predictor(column: Any, name: str, like: Variable | None = None) -> tuple[Array, Variable]:
    """Where the model has dates, a plain number counts days from 1970."""
    column = with_own_type(column)
    if is_text(column):
        return read_text(column, name, "x", like)
    values, found = _read_typed(column, name, like)
    if like and not found.in_days:
        values += like.epoch
        return values, like
    if like and _kind(found) != _kind(like):
        raise InputError(
            f"{name} holds {_kind(found)}, and the model was fitted on {_kind(like)}. "
            f"Give {_kind(like)}."
        )
    return values, found


def read_column(
    values: Any,
    role: str,
    rows: int | None = None,
    like: Variable | None = None,
    positive: object = None,
) -> tuple[Array, Variable]:
    """A response or weights. Dates count days from 1970."""
    column, name = one_column(values, role, rows)
    if is_text(column) or positive is not None or (like and like.classes):
        return read_text(pd.Series(column), name, role, like, positive)
    numbers, found = _read_typed(column, name, None)
    return numbers - found.epoch if found.calendar else numbers, Variable(name)


def one_column(values: Any, role: str, rows: int | None) -> tuple[Any, str]:
    frame = Frame.of(values, role)
    rows = frame.shape[0] if rows is None else rows
    if frame.shape not in ((rows,), (rows, 1)):
        raise InputError(f"{role} has the shape {frame.shape}. Give one value a row: {rows}.")
    return with_own_type(frame.columns[0]), frame.names(role)[0]


def with_own_type(column: Any) -> Any:
    """Categories and objects hide whether they are numbers, dates or durations."""
    if column.dtype.kind != "O":
        return column
    if isinstance(column.dtype, pd.CategoricalDtype):
        values = column.cat.categories.array.take(column.cat.codes.to_numpy(), allow_fill=True)
        return with_own_type(pd.Series(values))
    held = pd.api.types.infer_dtype(column.dropna())
    if held in OBJECT_NUMBERS:
        return column.astype(object).where(column.notna(), np.nan).astype(float)
    if held in OBJECT_DURATIONS:
        return pd.to_timedelta(column)
    if held == "period":
        return pd.Series(pd.PeriodIndex(column).to_timestamp())  # its first moment
    return column


def is_text(column: Any) -> bool:
    """Or any other objects, such as `datetime.date`, which are read as they print."""
    return column.dtype.kind not in NUMBERS + "mM"


def _read_typed(column: Any, name: str, like: Variable | None) -> tuple[Array, Variable]:
    """Always a copy."""
    if isinstance(column, np.ndarray):
        return column.astype(float), Variable(name)
    if column.dtype.kind == "m":
        days = pd.TimedeltaIndex(column) / pd.Timedelta(days=1)
        return np.array(days), Variable(name, in_days=True)
    if column.dtype.kind == "M":
        times = pd.DatetimeIndex(column).as_unit("us")
        calendar = like and like.calendar
        calendar = calendar or Calendar.of(times.asi8, form="", zoned=times.tz is not None)
        return calendar.days(times.asi8), Variable(name, calendar=calendar, in_days=True)
    return column.to_numpy(float, copy=True, na_value=np.nan), Variable(name)


def _kind(about: Variable) -> str:
    return "dates" if about.calendar else "durations" if about.in_days else "numbers"


def _stacked(columns: list[Array]) -> Array:
    return columns[0][None] if len(columns) == 1 else np.array(columns)
