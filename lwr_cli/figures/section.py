"""The path that a curve is drawn along: one predictor, with any others at their medians."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lwr_cli.arrays import Array, thinned
from lwr_cli.figures.axis import Axis
from lwr_cli.figures.scene import Layer, Scene

STEPS = (1_000, 20_000)  # the least and the most along a curve
STEPS_AMONG_OTHERS = 60  # with several predictors, each is solved in full
STEPS_IN_A_WIGGLE = 4
STEPS_IN_A_CYCLE = 48
THIN_FROM = 300  # wiggles


@dataclass(frozen=True, eq=False)
class Section:
    scene: Scene
    layer: Layer
    place: int = 0  # of the predictor

    @property
    def axis(self) -> Axis:
        return self.scene.predictors[self.place]

    @property
    def is_whole(self) -> bool:
        """Whether there is no other predictor."""
        return len(self.scene.predictors) == 1

    @cached_property
    def steps(self) -> Array:
        """Several to a bandwidth, and some of the rows, so that a narrow cluster gets its share."""
        values = self.layer.every_x[self.place]
        count = STEPS_AMONG_OTHERS
        if self.is_whole:
            cycles = (STEPS_IN_A_CYCLE * self.turns(each.length) for each in self.scene.seasons)
            count = int(np.clip(max([STEPS_IN_A_WIGGLE * self._wiggles, *cycles]), *STEPS))
        rows = thinned(values[self.axis.shows(values)], count // 2)
        rows = self.axis.turn.fold(rows) if self.axis.turn else rows
        return np.union1d(self.axis.steps(values, count), rows)

    @cached_property
    def x(self) -> Array:
        """(predictors, steps)."""
        if self.is_whole:
            return self.steps[None]
        x = np.median(self.layer.rows[0], axis=1)[:, None].repeat(len(self.steps), axis=1)
        x[self.place] = self.steps
        return np.asarray(x)

    @cached_property
    def drawn(self) -> Array:
        return self.axis.unfolded(self.steps)

    @cached_property
    def fit(self) -> Array:
        return self.layer.model.predict(self.x.T)

    def turns(self, length: float) -> float:
        """How many cycles of this length are shown."""
        return float(np.ptp(self.axis.steps(self.layer.every_x[self.place], 2)) / length)

    @property
    def thickness(self) -> float:
        return 2 if self._wiggles < THIN_FROM else 1.2

    @property
    def _wiggles(self) -> float:
        """About how many bandwidths the data spans."""
        model = self.layer.model
        return 3 / model.span if model.span else float(np.max(model.ranges / (model.tau or 1)))

    def moved(self, x: Array, y: Array, fit: Array) -> Array:
        """The y of these rows if their other predictors were at the medians too: each keeps its
        distance from the fit."""
        response = self.scene.response
        along = np.interp(x[self.place], self.steps, response.scaled(self.fit))
        return response.unscaled(along + response.scaled(y) - response.scaled(fit))
