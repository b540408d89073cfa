"""The small curves that a season is woven from. Each runs along time or along a cycle's phase, on
rows that are pooled in short cells, so that trying many bandwidths is cheap."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.engine import Estimates, Points, Wanted
from lwr_cli.core.fitting.coordinates import Coordinates
from lwr_cli.core.fitting.curve import DF_COST, LEVERAGE, Curve
from lwr_cli.core.fitting.data import Data
from lwr_cli.parallel import over_chunks
from lwr_cli.settings import LINE, Settings

RUNG = 1.6  # between the taus of a ladder
CUTOFF = 1.7  # in radians a tau: about the fastest wave that a strand follows
LEVEL = replace(LINE, degree=0)


class Noise(NamedTuple):
    """AR(1), of a row of weight 1."""

    variance: float
    correlation: float  # between rows that are a step apart
    step: float

    def power(self, wavelength: Array | float) -> Array:
        """The variance of white noise that would look the same at this length. Detail finer than
        a step is told from rows of different turns, which are independent."""
        angle = 2 * np.pi * self.step / np.asarray(wavelength)
        rho = np.where(np.less(wavelength, self.step), 0, self.correlation)
        return np.asarray(self.variance * (1 - rho**2) / (1 - 2 * rho * np.cos(angle) + rho**2))


@dataclass(frozen=True, eq=False)
class Cells:
    points: Points  # the mean of each cell's rows, in rising order
    places: Array  # the cell of each row
    coordinates: Coordinates

    @classmethod
    def of(cls, rows: Points, coordinates: Coordinates, most: int) -> Cells:
        (x,) = rows.x
        length = coordinates.period or float(rows.high[0] - rows.low[0])
        numbers = np.rint((x - rows.low[0]) * (most / length)).astype(np.intp)
        counts = np.bincount(numbers)
        is_filled = counts > 0
        means = np.bincount(numbers, x)[is_filled] / counts[is_filled]
        return cls(Points(means[None]), (np.cumsum(is_filled) - 1)[numbers], coordinates)

    @property
    def x(self) -> Array:
        return np.asarray(self.points.x[0])

    def sums(self, values: Array) -> Array:
        def in_chunk(part: slice) -> Array:
            return np.bincount(self.places[part], values[part], len(self.points))

        return np.asarray(sum(over_chunks(in_chunk, len(values))))

    def data(self, before: Array | float, weights: Array, pulls: Array) -> Data:
        """What the cells ask of a strand that is now at `before`. Each row has a weight, and
        pulls by that times its residual."""
        totals = self.sums(weights)
        moves = np.divide(self.sums(pulls), totals, out=np.zeros(len(totals)), where=totals > 0)
        return Data(self.points, before + moves, totals, self.coordinates)


@dataclass(frozen=True, eq=False)
class Strand:
    curve: Curve
    centre: float = 0.0  # is taken from the curve

    @classmethod
    def of(cls, data: Data, settings: Settings) -> Strand:
        return cls(Curve(data, settings, LEVERAGE))

    @classmethod
    def best(cls, data: Data, ladder: list[Settings], powers: Array) -> Strand:
        """By Mallows' Cp. The df that each rung adds cost that rung's power of the noise."""
        strands = [cls.of(data, settings) for settings in ladder]
        misfits = [np.square(data.y - strand.values) @ data.precision for strand in strands]
        added = np.diff([strand.df for strand in strands], prepend=0)
        return strands[int(np.argmin(misfits + DF_COST * np.cumsum(added * powers)))]

    @cached_property
    def values(self) -> Array:
        """At the cells."""
        return np.asarray(np.nan_to_num(self.curve.at_rows(LEVERAGE).value - self.centre))

    @cached_property
    def df(self) -> float:
        return self.curve.df()

    @property
    def is_level(self) -> bool:
        return self.curve.settings == LEVEL

    def at(self, queries: Points, wanted: Wanted) -> Estimates:
        """Past its ends, it stays where it ends."""
        found = self.curve.estimate(self.curve.inside(queries), wanted)
        return Estimates(
            wanted, np.vstack([found.value - self.centre, found.table[1:]]), found.rank
        )


def ladder(narrowest: float, widest: float, degree: int) -> list[Settings]:
    """From wide to narrow. They span gaps as the default curve does."""
    count = 1 + max(0, int(math.log(widest / narrowest, RUNG)))
    taus = narrowest * RUNG ** np.arange(count)[::-1]
    return [Settings((tau,), degree=degree, is_adaptive=True) for tau in taus.tolist()]


def wavelengths(rungs: list[Settings]) -> Array:
    """Of the finest detail that each adds."""
    return np.asarray(2 * np.pi / CUTOFF * np.ravel([settings.tau or () for settings in rungs]))
