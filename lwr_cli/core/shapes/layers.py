"""The layers between the rows and their curve. Going in, y takes the curve's scale and then loses
its cycles. Coming out, an answer gets its cycles back, and then the units of y."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lwr_cli.arrays import Array, median
from lwr_cli.core.engine import Points, Wanted
from lwr_cli.core.families import FAMILIES
from lwr_cli.core.fitting.data import Data
from lwr_cli.settings import Settings
from lwr_cli.shape_settings import Shapes
lazy from lwr_cli.core.shapes.backfitting import find_cycles
lazy from lwr_cli.core.shapes.seasons import Cycle

MOST_ABSORBED = 0.75  # of the noise, by the cycles


@dataclass(frozen=True, eq=False)
class Layers:
    given: Data  # on the log scale already, if there is one
    shapes: Shapes
    cycles: list[Cycle]
    # A rate is fitted as the count in a typical row, so that the unit of exposure changes nothing.
    exposure: float = 1.0

    @classmethod
    def of(cls, data: Data, settings: Settings) -> Layers:
        seasons = settings.shapes.seasons
        cycles = find_cycles(data, seasons, bool(settings.robust)) if seasons else []
        is_exposed = FAMILIES[settings.family].is_rate and data.is_weighted
        exposure = median(data.precision[data.counted]) if is_exposed else 1.0
        return cls(data, settings.shapes, cycles, exposure)

    @cached_property
    def data(self) -> Data:
        """What the curve is fitted to."""
        return self.peeled(self.given)

    def peeled(self, rows: Data) -> Data:
        """As the curve sees its own."""
        if self.exposure != 1:
            return replace(rows, y=rows.y * self.exposure, weights=rows.precision / self.exposure)
        return replace(rows, y=rows.y - self.season(rows.rows)) if self.cycles else rows

    @property
    def df(self) -> float:
        return sum(cycle.df for cycle in self.cycles)

    def each_season(self, queries: Points) -> list[Array]:
        if queries is self.given.rows:
            return self._at_rows
        return [cycle.at(queries)[0] for cycle in self.cycles]

    @cached_property
    def _at_rows(self) -> list[Array]:
        return [cycle.at(self.given.rows)[0] for cycle in self.cycles]

    def season(self, queries: Points) -> Array:
        return _summed(self.each_season(queries), queries)

    def factor(self, queries: Points, wanted: Wanted) -> Array:
        """The cycles' influence or their variance, whichever is `wanted`."""
        return _summed([cycle.at(queries, wanted)[1] for cycle in self.cycles], queries)

    @property
    def is_plain(self) -> bool:
        """Whether the curve's answers are the model's."""
        return not (self.cycles or self.shapes.logs_y) and self.exposure == 1

    def scaled(self, y: Array) -> Array:
        return np.log(y) if self.shapes.logs_y else y * self.exposure

    def outward(self, values: Array, queries: Points) -> Array:
        return self.unscaled(values + self.season(queries) if self.cycles else values)

    def unscaled(self, values: Array) -> Array:
        if self.exposure != 1:
            return values / self.exposure
        return np.exp(values) if self.shapes.logs_y else values

    def rescaled_slope(self, slope: Array, trend: Array, queries: Points, axis: int) -> Array:
        """The chain rule, from a slope between logs to one in the units of x and y."""
        if self.shapes.logs_y:
            slope = slope * np.exp(trend)
        if axis in self.shapes.logged_axes:
            slope = slope / np.exp(queries.x[axis] + self.given.coordinates.origin[axis])
        return slope / self.exposure

    def least(self, queries: Points) -> Array | float:
        """On the curve's scale. An amount that is never negative, with its long tail upward, has 0
        as its floor."""
        if self.shapes.logs_y or self.given.y.min() < 0:
            return -np.inf
        return 0 - self.season(queries)  # a plain minus would write -0

    def new_row_doubt(self, queries: Points) -> Array:
        """How many times further a new row strays from the cycles than one that they have met."""
        absorbed = min(self.df / len(self.given.counted_rows), MOST_ABSORBED)
        variance = self.factor(queries, Wanted(variance=True)) * self.given.precision.mean()
        return np.asarray(np.sqrt((1 + variance) / (1 - absorbed)))


def _summed(parts: list[Array], queries: Points) -> Array:
    return sum(parts, np.broadcast_to(0.0, len(queries)))
