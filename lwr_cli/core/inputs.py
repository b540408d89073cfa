"""The rows as a user gives them: read into arrays, and checked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from lwr_cli import limits
from lwr_cli.arrays import Array, all_finite, thinned
from lwr_cli.core.families import FAMILIES
from lwr_cli.errors import InputError, RowError
from lwr_cli.settings import FamilyName, Settings
from lwr_cli.shape_settings import Column, Shapes

MICROSECONDS_A_DAY = 86_400e6


@dataclass(frozen=True)
class Sample:
    """Rows as given. NaN and infinity are missing values."""

    x: Array  # (predictors, n)
    y: Array
    weights: Array | None = None
    names: tuple[str, ...] = ()  # of the predictors, if they came in a data frame

    def take(self, rows: Array) -> Sample:
        """`rows` are indices or a mask."""
        x = self.x.compress(rows, axis=1) if rows.dtype == bool else self.x.take(rows, axis=1)
        weights = None if self.weights is None else self.weights[rows]
        return Sample(x, self.y[rows], weights, self.names)

    @cached_property
    def usable(self) -> Array:
        return all_finite(*self.x, self.y, *([] if self.weights is None else [self.weights]))

    def residuals(self, fit: Array) -> Array:
        residuals = self.y - fit
        residuals[np.isinf(residuals)] = np.nan
        return np.asarray(residuals)

    def check(self, settings: Settings) -> None:
        """Refuse the first value that the settings do not allow."""
        settings.check_predictors(len(self.x))
        for role, values in (("x", self.x), ("y", self.y[None])):
            most = limits.MAGNITUDES[role]
            for axis, column in enumerate(values):
                if not -most <= column.min(initial=0) <= column.max(initial=0) <= most:
                    problem = f"is past the limit of {most:g}. Use larger units."
                    _refuse(np.abs(column) > most, column, role, problem, axis)
        check_logs(self.x, self.y, settings.shapes)
        if self.weights is not None:
            problem = "is negative. Weights are 0 or more."
            _refuse(self.weights < 0, self.weights, "weights", problem)
        family = FAMILIES[settings.family]
        if family.out_of_bounds:
            low, high = family.bounds
            _refuse((self.y < low) | (self.y > high), self.y, "y", family.out_of_bounds)
        if settings.robust and is_binary(self.y):
            raise InputError(
                "--robust would erase the rarer class of a 0/1 response. Leave it out: "
                "--family binomial, which is then the default, needs none."
            )

    def like_x(self, x: ArrayLike) -> Array:
        """New rows in the layout of `x`. A data frame's columns are matched by name."""
        if self.names and set(self.names) <= set(getattr(x, "columns", ())):
            x = x[list(self.names)]  # type: ignore[index, call-overload]
        return _as_predictors(x, len(self.x))


def as_sample(x: ArrayLike, y: ArrayLike, weights: ArrayLike | None) -> Sample:
    predictors = _as_predictors(x)
    rows = predictors.shape[1]
    precision = None if weights is None else as_column(weights, "weights", rows)
    return Sample(predictors, as_column(y, "y", rows), precision, tuple(getattr(x, "columns", ())))


def as_shapes(
    x: ArrayLike, y: ArrayLike, axes: int, log: object, period: object, season: object
) -> Shapes:
    """A data frame or a series gives its columns names, by which `log` may choose them."""
    if log is None and period is None and season is None:
        return Shapes()
    names = getattr(x, "columns", [getattr(x, "name", None) or ""] * axes)
    kind = _kind(x)
    predictors = [Column(str(name), kind in "Mm", kind == "M") for name in names]
    return Shapes.of(log, period, season, predictors, [str(getattr(y, "name", None) or "")])


def check_logs(x: Array, y: Array | None, shapes: Shapes) -> None:
    problem = "has no log. Leave out the rows of 0 or less, or do not log this column."
    for axis in shapes.logged_axes:
        _refuse(x[axis] <= 0, x[axis], "x", problem, axis)
    if shapes.logs_y and y is not None:
        _refuse(y <= 0, y, "y", problem)


def as_column(values: ArrayLike, name: str, rows: int | None = None) -> Array:
    column = _as_numbers(values, name)
    rows = len(np.atleast_1d(column)) if rows is None else rows
    if column.shape not in ((rows,), (rows, 1)):
        raise InputError(f"{name} has the shape {column.shape}. Give one value a row: {rows}.")
    return column.ravel()


def is_binary(y: Array) -> bool:
    for values in (thinned(y), y):  # a few values usually settle it
        if not ((values == 0) | (values == 1) | ~np.isfinite(values)).all():
            return False
    return bool((y == 0).any() and (y == 1).any())


def usual_family(y: Array, robust: int) -> FamilyName:
    """With robust refits, `Sample.check` says why a 0/1 response cannot have them."""
    return "binomial" if not robust and is_binary(y) else "gaussian"


def _kind(values: ArrayLike) -> str:
    return getattr(getattr(values, "dtype", None), "kind", "") or np.asarray(values).dtype.kind


def _as_numbers(values: ArrayLike, name: str) -> Array:
    """A copy as floats. Dates become days since 1970, and durations days."""
    try:
        if (kind := _kind(values)) in "Mm":
            ticks = np.asarray(values, dtype=f"{kind}8[us]")
            return np.where(np.isnat(ticks), np.nan, ticks.astype(np.int64) / MICROSECONDS_A_DAY)
        if np.ma.isMaskedArray(values):
            values = np.ma.filled(np.ma.asarray(values, dtype=float), np.nan)
        return np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold only numbers ({error}).") from None


def _as_predictors(x: ArrayLike, count: int | None = None) -> Array:
    values = _as_numbers(x, "x")
    if values.ndim < 2:
        values = values.reshape((1, -1) if values.size == count else (-1, 1))
    if values.ndim > 2 or not values.shape[1] or count not in (None, values.shape[1]):
        raise InputError(f"x has the shape {values.shape}. Give (rows, {count or 'predictors'}).")
    return np.ascontiguousarray(values.T)


def _refuse(bad: Array, values: Array, role: str, problem: str, axis: int = 0) -> None:
    for row in np.flatnonzero(bad & np.isfinite(values))[:1]:
        raise RowError(role, int(row), f"{values[row]:g} {problem}", axis)
