"""What a solve yields: the fit, and on request its slopes and sampling factors."""

from typing import NamedTuple

import numpy as np

from lwr_cli.core.arrays import Array
from lwr_cli.core.families import SATURATED, Family

NO_FIT = 0  # as a rank: no row in reach
NOT_CONVERGED = -1


class Wanted(NamedTuple):
    """The optional fields. Each costs time."""

    influence: bool = False
    variance: bool = False
    slope: bool = False

    def __or__(self, other: "Wanted") -> "Wanted":
        return Wanted(*(mine or theirs for mine, theirs in zip(self, other, strict=True)))

    def fields(self, predictors: int) -> list[str]:
        return (
            ["value"]
            + ["influence"] * self.influence
            + ["variance", "norm"] * self.variance
            + ["slope"] * (self.slope * predictors)
        )


class Estimates(NamedTuple):
    """One column a query. With l the weights that the fit gives to the rows' y:

    value      the fit, on the scale of y
    influence  the leverage of a row of weight 1 at the query
    variance   Σ l² / w: the fit's variance over that of a row of weight 1
    norm       Σ l²
    slope      the fit's derivative, one field a predictor
    """

    fields: list[str]
    table: Array  # (fields, queries)
    rank: Array  # the number of terms determined, or NO_FIT or NOT_CONVERGED

    def get(self, field: str) -> Array:
        return np.asarray(self.table[self.fields.index(field)])


def tabulate(
    family: Family,
    linear: Array,
    influence: list[Array],
    variances: list[Array],
    slopes: list[Array],
) -> Array:
    """Carry link-scale results to the scale of y, where they stay bounded, in field order."""
    mean = family.mean(linear)
    gain = family.variance(mean)
    if family.derivatives:
        mean = np.where(gain < SATURATED, np.round(mean), mean)
    return np.array([mean, *(gain * field for field in [*influence, *variances, *slopes])])


def row_loads(
    y: Array, w: Array | None, robustness: Array | None, wanted: Wanted
) -> list[Array | None]:
    """What each row carries: its weight, weight · y, and what the variances sum, if they differ."""
    if w is None and robustness is None:
        return [None, y]
    weight = w if robustness is None else robustness if w is None else robustness * w
    assert weight is not None
    noise = (
        [weight if robustness is None else weight * robustness, weight**2]
        if wanted.variance
        else []
    )
    return [weight, weight * y, *noise]


def variance_loads(loads: Array) -> Array:
    """The loads whose sums give `variance` and `norm`."""
    return loads[2:] if len(loads) > 2 else loads[[0, 0]]
