"""The complete rows that a model learns from."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lwr_cli import limits
from lwr_cli.arrays import Array, middle, thinned, typical_deviation
from lwr_cli.core import lwr
from lwr_cli.core.engine import Lazy, Loads, Points
from lwr_cli.core.families import TINY, Family
from lwr_cli.core.fitting.coordinates import Coordinates
from lwr_cli.core.inputs import Sample
from lwr_cli.errors import InputError
from lwr_cli.parallel import over_chunks
from lwr_cli.settings import Settings

COLLINEAR = 1e-7  # as in R's lm
LEAST_WORTH = 1e-9  # of a row, where there is no event at all
STRIPED_ROWS = 2**15  # enough to tell a correlation within 0.01
STRIPES = 16  # in each extent of x
STRIPES_SAVE = 4  # they are used only where they leave one row in so many, or fewer


@dataclass(frozen=True, eq=False)
class Data:
    rows: Points
    y: Array
    weights: Array | None
    coordinates: Coordinates  # of the rows

    @classmethod
    def of(cls, sample: Sample, settings: Settings) -> tuple[Data, Array | slice]:
        """The rows without a missing value, and their places in the sample: all of it, a mask or
        an order."""
        places: Array | slice = slice(None) if sample.usable.all() else sample.usable
        if settings.span and len(sample.x) == 1:  # the radii need a sort, which speeds the rest
            order = np.argsort(sample.x[0, places])
            places = order if isinstance(places, slice) else np.flatnonzero(places)[order]
        kept = sample if isinstance(places, slice) else sample.take(places)
        if not len(kept.y) or (kept.weights is not None and not kept.weights.any()):
            raise InputError("There are no rows to fit. A row needs x, y and a weight above zero.")
        coordinates = Coordinates.of(kept.x, settings.shapes)
        y = np.log(kept.y) if settings.shapes.logs_y else kept.y
        return cls(coordinates.points(kept.x), y, kept.weights, coordinates), places

    def shifted(self, x: Array) -> Points:
        return self.coordinates.points(x)

    def subset(self, kept: Array) -> Data:
        """`kept` are indices."""
        weights = None if self.weights is None else self.weights[kept]
        return Data(self.rows.take(kept), self.y[kept], weights, self.coordinates)

    def where(self, is_kept: Array) -> Data:
        return self if is_kept.all() else self.subset(np.flatnonzero(is_kept))

    @property
    def period(self) -> float | None:
        return self.coordinates.period

    @property
    def axes(self) -> int:
        return len(self.rows.x)

    @cached_property
    def y_scale(self) -> float:
        return typical_deviation(self.y, self._y_centre)

    def centre(self, family: Family) -> float:
        """What is taken from y to keep its digits. Only a linear fit allows that."""
        return self._y_centre if family.is_linear else 0.0

    def loads(self, family: Family, robustness: Array | None, with_noise: bool) -> Loads:
        if family.is_linear and robustness is None and not with_noise:
            return self._plain_loads
        y = self._centred_y if family.is_linear else self.y
        return Loads.of(self.rows, y, self.y_scale, self.weights, robustness, with_noise)

    @cached_property
    def _y_centre(self) -> float:
        return float(middle(thinned(self.y)))

    @property
    def _centred_y(self) -> Lazy:
        y = self.y
        centre = self._y_centre
        return Lazy(lambda rows: y[rows] - centre, len(y))

    @cached_property
    def _plain_loads(self) -> Loads:
        """One object for all curves, so that a search condenses them once."""
        return Loads.of(self.rows, self._centred_y, self.y_scale, self.weights)

    @property
    def is_weighted(self) -> bool:
        return self.weights is not None

    @property
    def precision(self) -> Array:
        """The weights, which are 1 if none were given."""
        return np.broadcast_to(1.0, self.y.shape) if self.weights is None else self.weights

    @cached_property
    def counted(self) -> Array:
        """Which rows have weight."""
        return np.ones(len(self.y), dtype=bool) if self.weights is None else self.weights > 0

    @cached_property
    def mean(self) -> float:
        return float(np.average(self.y, weights=self.weights))

    @cached_property
    def counted_rows(self) -> Points:
        return self.where(self.counted).rows

    @property
    def box(self) -> Array:
        """The least and the greatest x of the rows that have weight: (2, axes)."""
        return np.array([self.counted_rows.low, self.counted_rows.high])

    def row_worth(self, family: Family) -> float:
        """What a typical row tells, up to 1 for a measurement. A rare event's rows tell little."""
        if family.is_linear:
            return 1.0
        trials = self.precision.sum() / len(self.counted_rows)
        return float(np.clip(2 * trials * family.variance(np.array(self.mean)), LEAST_WORTH, 1))

    @cached_property
    def independent(self) -> list[int]:
        """The predictors that are neither constant nor a linear function of earlier ones."""
        x = self.counted_rows.x
        found = _independent(thinned(x))
        return found if len(found) == len(x) else _independent(x)

    def terms(self, degree: int) -> lwr.Terms:
        count = math.comb(len(self.independent) + degree, degree)
        if count > limits.TERMS:
            raise InputError(
                f"Degree {degree} in {len(self.independent)} predictors has {count:,} terms, and "
                f"the limit is {limits.TERMS}. Use a lower degree or fewer predictors."
            )
        return lwr.polynomial(self.independent, degree)

    @cached_property
    def stripes(self) -> tuple[Array | slice, Points]:
        """Runs of neighbouring rows, evenly spaced along x, which spare a sort of all the rows."""
        if len(self.rows) > STRIPES_SAVE * STRIPED_ROWS:
            chosen = np.concatenate(over_chunks(self._in_stripes, len(self.rows)))
            if STRIPES_SAVE * len(chosen) > STRIPED_ROWS:  # tied rows can miss every stripe
                return chosen, self.rows.take(chosen)
        return slice(None), self.rows

    def _in_stripes(self, part: slice) -> Array:
        phase = self.rows.x[0, part] * (STRIPES / self.rows.extent[0])
        is_inside = phase - np.floor(phase) < STRIPED_ROWS / len(self.rows)
        return np.asarray(part.start + np.flatnonzero(is_inside))


def _independent(x: Array) -> list[int]:
    if len(x) == 1:
        return [0] if np.ptp(x) else []
    offsets = x - middle(x)[:, None]
    design = np.vstack([np.ones(x.shape[1]), *(row / typical_deviation(row) for row in offsets)])
    design /= np.abs(design).max(axis=0)  # so that one far row cannot hide the rest
    triangle = np.linalg.qr(design.T, mode="r")
    triangle /= np.maximum(np.linalg.norm(triangle, axis=0), TINY)
    kept = [0]
    for column in range(1, len(design)):
        if np.linalg.matrix_rank(triangle[:, [*kept, column]], tol=COLLINEAR) > len(kept):
            kept.append(column)
    return [column - 1 for column in kept[1:]]
