"""The rows and the options as a user gives them, and their checks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lwr_cli import limits
from lwr_cli.arrays import Array, all_finite, thinned
from lwr_cli.core.families import FAMILIES
from lwr_cli.errors import InputError, RowError
from lwr_cli.settings import FamilyName, Settings
from lwr_cli.shape_settings import Shapes, parse_taus
from lwr_cli.text import listed
from lwr_cli.variables import Variable


@dataclass(frozen=True)
class Sample:
    """Rows as given. NaN and infinity are missing values."""

    x: Array  # (predictors, n)
    y: Array
    weights: Array | None = None

    def take(self, rows: Array) -> Sample:
        """`rows` are indices or a mask."""
        x = self.x.compress(rows, axis=1) if rows.dtype == bool else self.x.take(rows, axis=1)
        weights = None if self.weights is None else self.weights[rows]
        return Sample(x, self.y[rows], weights)

    @cached_property
    def usable(self) -> Array:
        return all_finite(*self.x, self.y, *([] if self.weights is None else [self.weights]))

    @property
    def weight(self) -> float:
        """Of all the usable rows."""
        if self.weights is None:
            return float(np.count_nonzero(self.usable))
        return float(self.weights[self.usable].sum())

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


def as_settings(
    sample: Sample,
    predictors: Sequence[Variable],
    responses: Sequence[Variable],
    *,
    tau: Any,
    span: Any,
    robust: int,
    family: FamilyName | None,
    log: Any,
    period: Any,
    season: Any,
    **method: Any,
) -> Settings:
    """From the command's options or Python's arguments, for the first of the `responses`."""
    labels = responses[0].classes
    if labels and family not in (None, "binomial"):
        raise InputError(
            f"The column {responses[0].name} holds the labels {listed(labels)}, and "
            f"--family {family} needs numbers. Use --family binomial."
        )
    if family is None:  # with refits, `Sample.check` says why a 0/1 response cannot have them
        family = "binomial" if labels or (not robust and is_binary(sample.y)) else "gaussian"
    taus = None if tau is None else parse_taus(tau, predictors)
    shapes = Shapes.of(log, period, season, predictors, [about.name for about in responses])
    return Settings.of(taus, span, robust=robust, family=family, shapes=shapes, **method)


def check_logs(x: Array, y: Array | None, shapes: Shapes) -> None:
    problem = "has no log. Leave out the rows of 0 or less, or do not log this column."
    for axis in shapes.logged_axes:
        _refuse(x[axis] <= 0, x[axis], "x", problem, axis)
    if shapes.logs_y and y is not None:
        _refuse(y <= 0, y, "y", problem)


def is_binary(y: Array) -> bool:
    for values in (thinned(y), y):  # a few values usually settle it
        if not ((values == 0) | (values == 1) | ~np.isfinite(values)).all():
            return False
    return bool((y == 0).any() and (y == 1).any())


def _refuse(bad: Array, values: Array, role: str, problem: str, axis: int = 0) -> None:
    for row in np.flatnonzero(bad & np.isfinite(values))[:1]:
        raise RowError(role, int(row), f"{values[row]:g} {problem}", axis)
