"""What the engine is given: a problem, which is all that depends on x, and the rows' loads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from lwr_cli.arrays import Array, rounded, thinned
from lwr_cli.core.bandwidth import Bandwidth
from lwr_cli.core.engine.estimates import Estimates, Wanted
from lwr_cli.core.engine.lazy import Lazy
from lwr_cli.core.engine.points import Derived, Points
from lwr_cli.core.families import Family
from lwr_cli.core.kernels import GAUSSIAN, NEAR_GAUSSIAN, Kernel
from lwr_cli.core.lwr import FARTHEST, Terms

ROUGH_SLACK = 1e4  # leaves three digits


@dataclass(frozen=True, eq=False)
class Problem:
    rows: Points
    queries: Points  # where the bandwidth varies, its stretch is a last coordinate
    scale: Array  # of the bandwidth, along each axis
    kernel: Kernel
    family: Family
    terms: Terms
    # These describe the problem as it was given, and its parts inherit them.
    extent: Array  # a typical length of the rows, along each axis
    narrowest: Array  # about the least bandwidth, along each axis
    is_repeated: bool  # it will be solved for many loads, so its plan keeps more
    is_rough: bool  # three digits will do
    profile: Callable[[Array], Array] | None  # gives the stretch, if the queries do not hold it
    is_left_over: bool = False  # a quicker plan has failed on these queries

    @classmethod
    def of(
        cls,
        rows: Points,
        queries: Points,
        bandwidth: Bandwidth,
        kernel: Kernel,
        family: Family,
        terms: Terms,
        is_repeated: bool = False,
        is_rough: bool = False,
    ) -> Problem:
        scale = bandwidth.scale
        narrowest = scale
        if bandwidth.stretch is not None:
            queries = Points(np.vstack([queries.x, bandwidth.stretch]), queries.groups)
            # Rounded, so that other queries can often use the same condensed rows.
            narrowest = scale * rounded(thinned(bandwidth.stretch).min(), 1)
        kernel = NEAR_GAUSSIAN if is_rough and kernel is GAUSSIAN else kernel
        extent = np.maximum(rows.extent, (rows.high - rows.low) / FARTHEST)
        inherited = extent, narrowest, is_repeated, is_rough
        return cls(rows, queries, scale, kernel, family, terms, *inherited, bandwidth.profile)

    def stretched(self) -> Problem:
        """With the profile's value at each query in its place."""
        assert self.profile
        x = self.queries.x
        return replace(self, queries=Points(np.vstack([x, self.profile(x[0])])), profile=None)

    def at(self, queries: Points) -> Problem:
        return replace(self, queries=queries)

    def rest(self, left: Array) -> Problem:
        """For the queries that one solve has `left`. With other loads it may leave others."""
        queries = self.queries if len(left) == len(self.queries) else self.queries.take(left)
        return replace(self, queries=queries, is_repeated=False, is_left_over=True)

    @property
    def axes(self) -> int:
        return len(self.scale)

    @property
    def degree(self) -> int:
        return len(self.terms[-1])

    @property
    def slack(self) -> float:
        """Times the usual tolerances."""
        return ROUGH_SLACK if self.is_rough else 1

    @property
    def is_stretched(self) -> bool:
        return len(self.queries.x) > self.axes

    @property
    def is_grouped(self) -> bool:
        return self.rows.groups is not None

    @property
    def x(self) -> Array:
        """Of the queries: (axes, queries)."""
        return self.queries.x[: self.axes]

    @cached_property
    def bandwidths(self) -> Array:
        """(axes, queries)"""
        stretch = self.queries.x[-1] if self.is_stretched else np.ones(len(self.queries))
        return np.outer(self.scale, stretch)

    def smooth_length(self, bandwidths: Array) -> Array:
        """The length that cells and panels are measured in: (axes, ...). It is the bandwidth,
        unless that is much wider than the rows."""
        return np.asarray(np.minimum(bandwidths.T, 2 * self.extent).T)

    def blank(self, wanted: Wanted) -> Estimates:
        return Estimates.blank(wanted, self.axes, len(self.queries))


@dataclass(frozen=True, eq=False)
class Loads:
    """What the rows carry. Fits need only weighted sums of these, so rows can be merged.

    With w a row's weight and r its robustness, the columns are wr and wr·y. For variances, wr² and
    (wr)² follow, unless every row has weight 1. None stands for a column of ones.
    """

    rows: Points
    columns: Sequence[Array | Lazy | None]
    y_scale: float  # errors are held to a share of this
    derived: Derived = field(default_factory=Derived)

    @classmethod
    def of(
        cls,
        rows: Points,
        y: Array | Lazy,
        y_scale: float,
        weights: Array | None = None,
        robustness: Array | None = None,
        with_noise: bool = False,
    ) -> Loads:
        weight = _product(weights, robustness)
        columns = [weight, y if weight is None else weight * y[:]]
        if with_noise and weight is not None:
            columns += [_product(weight, robustness), weight**2]
        return cls(rows, columns, y_scale)

    def moved(self, rows: Points, columns: Sequence[Array | Lazy | None]) -> Loads:
        return Loads(rows, columns, self.y_scale)

    def take(self, chosen: Array) -> Loads:
        columns = [None if column is None else column[chosen] for column in self.columns]
        return self.moved(self.rows.take(chosen), columns)

    def table(self) -> list[Array]:
        return [np.ones(len(self.rows)) if column is None else column[:] for column in self.columns]

    @cached_property
    def total_weight(self) -> float:
        weight = self.columns[0]
        return float(len(self.rows) if weight is None else weight[:].sum())

    @cached_property
    def heaviest(self) -> float:
        return float(self.table()[0].max())

    @cached_property
    def strongest(self) -> float:
        """The greatest w·|y|, in standard deviations of y."""
        w, wy, *_ = self.table()
        spread = np.sqrt(np.nansum(np.square(wy) / w) / self.total_weight)
        return max(self.heaviest, float(np.abs(wy).max() / (spread or 1)))


def noise_columns(table: Array) -> Array:
    """Of a table of loads, those whose sums give `variance` and `norm`. One may serve for both."""
    return table[2:] if len(table) > 2 else table[:1]


def _product(first: Array | None, second: Array | None) -> Array | None:
    if first is None or second is None:
        return second if first is None else first
    return np.asarray(first * second)


class Plan(Protocol):
    """A way to solve one problem. It marks as DOUBTFUL the queries that it cannot vouch for."""

    def solve(self, loads: Loads, wanted: Wanted) -> Estimates: ...
