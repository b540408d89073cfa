"""From x as it is given to x as it is fitted: logged, moved to zero, and wrapped at a period."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lwr_cli.arrays import Array, middle, thinned
from lwr_cli.core.engine import Points
from lwr_cli.shape_settings import Shapes

FAR_OFF = 1000  # values this many times further from zero than from each other are moved to it
GRAIN = 2**10  # in last digits of x: phases that are closer differ only by rounding


@dataclass(frozen=True, eq=False)
class Coordinates:
    origin: Array
    logged_axes: tuple[int, ...] = ()
    period: float | None = None
    grain: float = 0.0  # phases are whole multiples of it

    @classmethod
    def of(cls, x: Array, shapes: Shapes) -> Coordinates:
        if shapes.period:
            return cls.wrapping(x, shapes.period)
        return cls(_origin(logged(thinned(x), shapes.logged_axes)), shapes.logged_axes)

    @classmethod
    def wrapping(cls, x: Array, period: float) -> Coordinates:
        """From the first row, so that the zero of x changes nothing."""
        grain = GRAIN * np.spacing(max(-x.min(), x.max(), period))
        return cls(x.min(axis=1), period=period, grain=grain)

    def points(self, x: Array) -> Points:
        x = logged(x, self.logged_axes)
        if self.origin.any():
            x = x - self.origin[:, None]
        if self.period:
            # A row that rounding puts just short of a whole turn belongs with those at its start.
            phases = (x + self.grain) % self.period - self.grain
            x = self.grain * np.round(phases / self.grain)
        return Points(x)


def logged(x: Array, axes: Sequence[int]) -> Array:
    if not axes:
        return x
    return np.array([np.log(values) if axis in axes else values for axis, values in enumerate(x)])


def _origin(x: Array) -> Array:
    """Moving far-off values such as timestamps to zero is exact, and frees their low digits."""
    centre = middle(x)
    spread = middle(np.abs(x - centre[:, None]))
    return np.where(spread < np.abs(centre) / FAR_OFF, centre, 0)
