"""What there is to draw."""

from dataclasses import asdict, dataclass

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.inference.bands import Band
from lwr_cli.core.model import Model
from lwr_cli.errors import InputError
from lwr_cli.settings import BandSettings


@dataclass(frozen=True)
class Axis:
    name: str
    epoch: float | None = None  # for dates, the value of 1970-01-01
    ticks: dict[int, str] | None = None  # for rows in order, the labels of a few

    def drawn(self, values: Array) -> Array:
        """matplotlib counts days from 1970."""
        return values - self.epoch if self.epoch else values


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
    def down_weighted(self) -> Array:
        """Of `rows`, those that a robust fit gave less than half a vote."""
        if not self.model.settings.robust:
            return np.arange(0)
        return np.flatnonzero(self.model.robustness[self.model.used] < 0.5)


@dataclass(frozen=True)
class Scene:
    predictors: list[Axis]
    response: str
    classes: tuple[str, str] | None = None  # for binomial: the names of 0 and 1
    band: BandSettings | None = None
    slope: bool = False

    @property
    def fit_name(self) -> str:
        return f"P({self.response} = {self.classes[1]})" if self.classes else self.response

    @property
    def band_name(self) -> str:
        return f"{self.band.level * 100:g}% {self.band.interval} band" if self.band else ""

    def slope_name(self, axis: int) -> str:
        predictor = self.predictors[axis]
        return "slope per day" if predictor.epoch is not None else f"slope in {predictor.name}"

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
