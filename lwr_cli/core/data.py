"""The rows as they were given, and the complete rows that a model learns from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from lwr_cli import limits
from lwr_cli.core import basis
from lwr_cli.core.arrays import Array, all_finite, middle, sample, typical_size
from lwr_cli.core.families import FAMILIES
from lwr_cli.core.points import Points, argsort
from lwr_cli.errors import InputError, RowError
from lwr_cli.settings import Settings

STRIPED_ROWS = 2**15
OUT_OF_BOUNDS = {
    "binomial": "is outside [0, 1]. Binomial needs 0 and 1, proportions, or two labels.",
    "poisson": "is a negative count. Poisson needs counts of 0 or more.",
}


@dataclass
class Data:
    """Complete rows. `rows` holds x - origin."""

    rows: Points
    y: Array
    weights: Array | None
    origin: Array

    @cached_property
    def centred(self) -> tuple[float, Array]:
        """A central value of y, and y less that."""
        centre = float(middle(sample(self.y)))
        return centre, self.y - centre

    @cached_property
    def size(self) -> float:
        """The scale of y."""
        return typical_size(self.centred[1])

    @cached_property
    def counted(self) -> Array:
        """Which rows have weight."""
        return np.ones(len(self.y), dtype=bool) if self.weights is None else self.weights > 0

    @cached_property
    def independent(self) -> list[int]:
        x = self.rows.x
        return basis.independent_predictors(x if self.weights is None else x[:, self.counted])

    @cached_property
    def stripes(self) -> tuple[Array | slice, Points]:
        """Runs of neighbouring rows, evenly spaced along x, which spare a sort of all the rows."""
        if len(self.rows) > 4 * STRIPED_ROWS:
            phase = self.rows.x[0] * (16 / self.rows.extent[0])
            chosen = np.flatnonzero(phase - np.floor(phase) < STRIPED_ROWS / len(self.rows))
            if len(chosen) > STRIPED_ROWS / 4:
                return chosen, Points(self.rows.x[:, chosen])
        return slice(None), self.rows

    @property
    def precision(self) -> Array:
        return np.broadcast_to(1.0, self.y.shape) if self.weights is None else self.weights

    def shifted(self, x: Array) -> Points:
        return Points(x - self.origin[:, None] if self.origin.any() else x)

    def subset(self, kept: Array) -> "Data":
        weights = None if self.weights is None else self.weights[kept]
        return Data(Points(self.rows.x.compress(kept, axis=1)), self.y[kept], weights, self.origin)


@dataclass(frozen=True)
class Sample:
    """Rows as given. NaN and infinity are missing values."""

    x: Array  # (predictors, n)
    y: Array
    weights: Array | None = None
    names: tuple[str, ...] = ()  # of the predictors, if they came in a data frame

    def take(self, rows: Array) -> "Sample":
        weights = None if self.weights is None else self.weights[rows]
        return Sample(self.x.take(rows, axis=1), self.y[rows], weights, self.names)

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
        if self.weights is not None:
            _refuse(
                self.weights < 0, self.weights, "weights", "is negative. Weights are 0 or more."
            )
        if settings.family in OUT_OF_BOUNDS:
            low, high = FAMILIES[settings.family].bounds
            _refuse((self.y < low) | (self.y > high), self.y, "y", OUT_OF_BOUNDS[settings.family])
        if settings.robust and is_binary(self.y):
            raise InputError(
                "--robust would erase the rarer class of a 0/1 response. Use --family binomial."
            )

    def complete(self, settings: Settings) -> tuple[Data, Array | slice]:
        """The rows without a missing value, and their places in the sample."""
        places: Array | slice = slice(None) if self.usable.all() else np.flatnonzero(self.usable)
        if settings.span and len(self.x) == 1:  # the radii need a sort, which speeds all the rest
            order = argsort(self.x[0, places])
            places = order if isinstance(places, slice) else places[order]
        kept = self if isinstance(places, slice) else self.take(places)
        if not len(kept.y) or (kept.weights is not None and not kept.weights.any()):
            raise InputError("There are no rows to fit. A row needs x, y and a weight above 0.")
        # Moving far-off values such as timestamps to zero is exact, and frees their low digits.
        centre = middle(sample(kept.x))
        far_off = middle(np.abs(sample(kept.x) - centre[:, None])) < np.abs(centre) / 1000
        origin = np.where(far_off, centre, 0)
        rows = Points(kept.x - origin[:, None] if origin.any() else kept.x)
        return Data(rows, kept.y, kept.weights, origin), places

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


def as_column(values: ArrayLike, name: str, rows: int) -> Array:
    column = _as_numbers(values, name)
    if column.shape not in ((rows,), (rows, 1)):
        raise InputError(f"{name} has the shape {column.shape}. Give one value a row of x: {rows}.")
    return column.ravel()


def is_binary(y: Array) -> bool:
    for values in (sample(y), y):
        if not ((values == 0) | (values == 1) | ~np.isfinite(values)).all():
            return False
    return bool((y == 0).any() and (y == 1).any())


def _as_numbers(values: ArrayLike, name: str) -> Array:
    """A copy as floats. Dates become days since 1970, and durations days."""
    try:
        kind = getattr(getattr(values, "dtype", None), "kind", "") or np.asarray(values).dtype.kind
        if kind in "Mm":
            ticks = np.asarray(values, dtype=f"{kind}8[us]")
            return np.where(np.isnat(ticks), np.nan, ticks.astype(np.int64) / 86_400e6)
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
