"""The cycles of a series, whose shapes may drift.

A cycle is a sum of a few waves. Each wave is a shape, which depends on the phase alone, times a
size, which depends on the time alone. The first is the usual shape and its slow swell, and any
others are the ways in which that shape changes.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array, median, thinned
from lwr_cli.core.engine import VALUE, Points, Wanted
from lwr_cli.core.fitting.coordinates import Coordinates
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.fitting.wrapping import widest_gap
from lwr_cli.core.shapes import strands
from lwr_cli.core.shapes.strands import LEVEL, Cells, Strand
from lwr_cli.errors import InputError
from lwr_cli.settings import Settings
from lwr_cli.shape_settings import Season

LEAST_TURNS = 1.95  # two, less what calendars round away
PHASE_CELLS = 2048  # a week of five-minute steps has fewer
FIRST_TIMES = 2 * PHASE_CELLS  # show all the phases of such a series
NARROWEST_SHAPE = 0.4  # of the step between phases: the shape then all but meets each one's mean
WIDEST_SHAPE = 0.2  # of the cycle: a wider tau would flatten a plain sine
ONE_PHASE = 0.9  # of the cycle: rows that leave a wider gap cannot show its shape
UNSEEN = 1 / 48  # of the cycle: a gap longer than this and than a step has no say in its mean


class Wave(NamedTuple):
    shape: Strand
    size: Strand

    @property
    def df(self) -> float:
        """The shape has no level of its own, and the two share one scale."""
        return max(self.shape.df + self.size.df - 2, 0)


@dataclass(frozen=True, eq=False)
class Phases:
    """Where the rows fall in one cycle."""

    length: float
    cells: Cells
    step: float  # between the phases that the rows can tell apart

    @classmethod
    def of(cls, data: Data, season: Season, step: float) -> Phases:
        turns = (float(np.ptp(data.box)) + step) / season.length
        if turns < LEAST_TURNS:
            raise InputError(
                f"--season {season.name} needs two whole cycles, and the rows span {turns:.2g}. "
                "Give a shorter one, or leave it out."
            )
        coordinates = Coordinates.wrapping(data.rows.x, season.length)
        cells = Cells.of(coordinates.points(data.rows.x), coordinates, PHASE_CELLS)
        gap = widest_gap(cells.points, season.length)
        if gap > ONE_PHASE * season.length:
            raise InputError(
                f"--season {season.name} has all its rows at one point of the cycle. Give a "
                "length of several steps of x."
            )
        return cls(season.length, cells, max(min(step, gap), season.length / PHASE_CELLS))

    @cached_property
    def ladder(self) -> list[Settings]:
        narrowest = NARROWEST_SHAPE * self.step
        return [LEVEL, *strands.ladder(narrowest, WIDEST_SHAPE * self.length, degree=2)]

    def centred(self, shape: Strand) -> Strand:
        """With a mean of 0 over the cycle, however unevenly the rows fall in it."""
        x = self.cells.x
        gaps = np.diff(x, append=x[0] + self.length).clip(0, max(self.step, UNSEEN * self.length))
        centre = np.average(shape.values, weights=gaps + np.roll(gaps, 1))
        return Strand(shape.curve, float(centre))


@dataclass(frozen=True, eq=False)
class Cycle:
    waves: list[Wave]  # none, if the rows show no such cycle
    coordinates: Coordinates
    noisiness: float  # the noise's power at this length, over its variance

    def at(self, times: Points, wanted: Wanted = VALUE) -> Array:
        """The fields that are `wanted`, as in the table of `Estimates`."""
        table = np.zeros((wanted.factors.stop, len(times)))
        phases, places = times.derived.get("phases", self, lambda: self._phases(times))
        for wave in self.waves:
            shape = wave.shape.at(phases, wanted).table.take(places, axis=1)
            needed = Points(times.x[:, :1]) if wave.size.is_level else times
            size = wave.size.at(needed, wanted).table
            table[0] += shape[0] * size[0]
            table[1:] += shape[1:] * size[0] ** 2
            if not wave.size.is_level:
                table[1:] += size[1:] * shape[0] ** 2
        table[1 + wanted.influence :] *= self.noisiness
        return table

    def _phases(self, times: Points) -> tuple[Points, Array]:
        """Evenly spaced times share a few. Each time has its place among them."""
        phases = self.coordinates.points(times.x)
        known = np.unique(phases.x[0, :FIRST_TIMES])
        places = np.searchsorted(known[:-1], phases.x[0])
        others = np.flatnonzero(known[places] != phases.x[0])
        places[others] = len(known) + np.arange(len(others))
        return Points(np.append(known, phases.x[0, others])[None]), places.astype(np.int32)

    @property
    def df(self) -> float:
        return math.fsum(wave.df for wave in self.waves)


def usual_step(data: Data) -> float:
    """Between neighbouring times. Only a few of the steps need be seen."""
    _, rows = data.stripes
    steps = np.diff(rows.distinct.x[0])
    return median(thinned(steps)) if len(steps) else 0.0
