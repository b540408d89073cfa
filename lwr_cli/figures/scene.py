"""What there is to draw."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.engine import Derived
from lwr_cli.core.inference.bands import Band
from lwr_cli.core.model import Model
from lwr_cli.errors import InputError
from lwr_cli.figures.axis import Axis
from lwr_cli.settings import BandSettings
from lwr_cli.shape_settings import Season


class Unit(NamedTuple):
    """Of time, for a slope."""

    name: str
    days: float


@dataclass(frozen=True)
class Layer:
    """One group."""

    name: str
    model: Model
    asked: Array | None = None  # (predictors + 2, rows): x, y and the fit of the --at rows
    outliers: Array | None = None  # the same, for the rows that are flagged
    valid: Array | None = None  # (predictors + 1, rows): x and y of the --valid rows

    @property
    def rows(self) -> tuple[Array, Array]:
        sample = self.model.sample
        used = self.model.used
        return (sample.x, sample.y) if used.all() else (sample.x[:, used], sample.y[used])

    @property
    def fitted(self) -> Array:
        """At `rows`."""
        return np.asarray(self.model.fitted[self.model.used])

    def remembered(self, kind: str, x: Array, find: Callable[[Array], Array]) -> Array:
        """For a table whose columns go to several panels. x is (predictors, n)."""
        return self._found.get(kind, x.tobytes(), lambda: find(x.T))

    @cached_property
    def _found(self) -> Derived:
        return Derived()

    @property
    def every_x(self) -> Array:
        """Of `rows`, and of those that were asked about."""
        x, _ = self.rows
        return x if self.asked is None else np.hstack([x, self.asked[:-2]])

    @property
    def down_weighted(self) -> Array:
        """Of `rows`, those that a robust fit gave less than half a vote."""
        if not self.model.settings.robust:
            return np.arange(0)
        return np.flatnonzero(self.model.robustness[self.model.used] < 0.5)


@dataclass(frozen=True)
class Scene:
    predictors: list[Axis]
    response: Axis
    classes: tuple[str, str] | None = None  # for binomial: the names of 0 and 1
    band: BandSettings | None = None
    slope_units: list[Unit | None] | None = None  # one a predictor, if slopes are drawn
    shares: tuple[float, ...] = ()  # of the quantiles
    seasons: tuple[Season, ...] = ()
    is_map: bool = False
    has_sections: bool = True  # a panel a predictor, where there are several and no map

    @property
    def fit_axis(self) -> Axis:
        if not self.classes:
            return self.response
        return replace(self.response, name=f"P({self.response.name} = {self.classes[1]})")

    @property
    def band_name(self) -> str:
        return f"{self.band.level * 100:g}% {self.band.interval} band" if self.band else ""

    def slope_axis(self, axis: int) -> tuple[Axis, float]:
        """And what a slope is multiplied by to suit it."""
        if unit := self.slope_units and self.slope_units[axis]:
            whose = f" of {self.predictors[axis].name}" * (len(self.predictors) > 1)
            return Axis(f"slope per {unit.name}{whose}"), unit.days
        return Axis(f"slope in {self.predictors[axis].name}"), 1.0

    def interval(self, layer: Layer, x: Array) -> Band | None:
        """x is (predictors, n). A prediction band is for a row of the mean weight."""
        if not self.band:
            return None
        model = layer.model
        weights = layer.model.sample.weights
        typical = None if weights is None else np.full(x.shape[1], weights[model.used].mean())
        try:
            return model.interval(x.T, **asdict(self.band), weights=typical)
        except InputError:  # a fit through every row; if the band was asked for, that was said
            return None

    def slope_interval(self, layer: Layer, x: Array, axis: int) -> Band | None:
        if not self.band:
            return None
        try:
            return layer.model.slope_interval(x.T, self.band.level, self.band.variance, axis)
        except InputError:
            return None
