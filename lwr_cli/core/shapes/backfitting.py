"""Finds the cycles of a series. Each strand in turn is smoothed on what the others leave, and a
wave is added for as long as one gains more than it costs.

A trend is fitted too, but only to clear the way. The model fits its own, once the cycles are out.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core import robust
from lwr_cli.core.fitting.curve import DF_COST
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.fitting.serial import serial_correlations
from lwr_cli.core.shapes import strands
from lwr_cli.core.shapes.seasons import Cycle, Phases, Wave, usual_step
from lwr_cli.core.shapes.strands import LEVEL, Cells, Noise, Strand
from lwr_cli.settings import LINE, Settings
from lwr_cli.shape_settings import Season

TIME_CELLS = 1024
NARROWEST_TREND = 0.5  # of the longest cycle, of which it then follows a twenty-fifth
NARROWEST_SIZE = 1.3  # in cycles, as STL's least seasonal window is
WIDEST = 0.4  # of the length of the series; the next rung is the global fit
MOST_WAVES = 5  # in a cycle; each further one gains far less than the last
DRIFT_COST = 7  # in variances of the noise: a size that varies at all costs so much more
MOST_CORRELATION = 0.98  # keeps the noise's power finite
MOST_DF = 0.9  # of the rows, where the noise is estimated
EXACT = 1e-6  # of the scale of y: less noise is rounding

STEADY = 0.01  # of the noise: passes end when none moves the fit further
MOST_PASSES = 20
SOFT_REFITS = 3  # first, as a spike draws its whole phase away, and a hard limit would reject that
HARD_REFITS = 2

# The table that suggests a new wave.
BLOCKS = 128  # of time, at most
SECTORS = 24  # of phase
SLOW_FIRST = 6  # a change that is e times as fast must gain so many more variances


def find_cycles(data: Data, seasons: Sequence[Season], is_robust: bool) -> list[Cycle]:
    fit = _Backfit(data.where(data.counted), seasons)
    if is_robust:
        fit.resist_outliers()
    fit.improve()
    cycles = zip(fit.phases, fit.waves, strict=True)
    found = {phases.length: fit.cycle(phases, waves) for phases, waves in cycles}
    return [found[season.length] for season in seasons]


class _Backfit:
    def __init__(self, data: Data, seasons: Sequence[Season]) -> None:
        self.data = data
        self.step = usual_step(data)
        # Shortest first, so that a daily cycle is not taken for part of a weekly one.
        self.phases = [Phases.of(data, season, self.step) for season in sorted(seasons)]
        self.times = Cells.of(data.rows, data.coordinates, TIME_CELLS)
        self.weights = data.precision
        self.residuals = data.y - data.mean
        self.trend: Strand | None = None
        self.trend_ladder = self._time_ladder(NARROWEST_TREND * self.phases[-1].length, degree=2)
        self._fit_trend(self.trend_ladder[-1])
        ones = Strand.of(self.times.data(1.0, self.weights, 0 * self.weights), LEVEL)
        self.waves = [[self._added(phases, ones, phases.ladder[-1])] for phases in self.phases]
        self._pass()

    def improve(self) -> None:
        """Choose the bandwidths and the waves, and let the strands settle."""
        self._pass(self._noise())
        self._pass()
        for phases, waves in zip(self.phases, self.waves, strict=True):
            while len(waves) < MOST_WAVES and (wave := self._new_wave(phases)):
                waves.append(wave)
                self._pass()
        noise = self._noise()
        self._pass(noise)
        for _ in range(MOST_PASSES):
            before = self.residuals.copy()
            self._pass()
            if self._squares(before - self.residuals) < STEADY**2 * noise.variance * len(before):
                break

    def resist_outliers(self) -> None:
        def sizes() -> robust.Residuals | None:
            found = np.abs(self.residuals)
            scale = robust.median_scale(found, EXACT * self.data.y_scale)
            return robust.Residuals(found, scale) if scale else None

        def refit(robustness: Array | None) -> robust.Residuals | None:
            if robustness is not None:
                self.weights = self.data.precision * robustness
            self.improve()
            return sizes()

        for _ in range(SOFT_REFITS):
            if found := sizes():
                self.weights = self.data.precision * robust.huber(found.values, 2 * found.scale)
                self._pass()
        robustness = robust.reweigh(refit, [robust.LOWESS_LIMIT] * HARD_REFITS)
        self.weights = self.data.precision * (1 if robustness is None else robustness)

    def cycle(self, phases: Phases, waves: list[Wave]) -> Cycle:
        noise = self._noise()
        noisiness = max(1, float(noise.power(phases.length)) / noise.variance)
        shown = [wave for wave in waves if not wave.shape.is_level]
        return Cycle(shown, phases.cells.coordinates, noisiness)

    def _pass(self, noise: Noise | None = None) -> None:
        """Smooth each strand again. Given the `noise`, choose its bandwidth again too."""
        self._fit_trend(noise)
        for phases, waves in zip(self.phases, self.waves, strict=True):
            waves[:] = [self._with_new_shape(phases, wave, noise) for wave in waves]
        for phases, waves in zip(self.phases, self.waves, strict=True):
            waves[:] = [self._with_new_size(phases, wave, noise) for wave in waves]

    def _fit_trend(self, choice: Settings | Noise | None) -> None:
        before = self.trend.values if self.trend else 0.0
        data = self.times.data(before, self.weights, self.weights * self.residuals)
        if isinstance(choice, Noise):  # slow noise is best taken out with the trend
            self.trend = Strand.best(data, self.trend_ladder, np.array(choice.variance))
        else:
            self.trend = Strand.of(data, choice or self._present_trend.curve.settings)
        self.residuals -= np.interp(self.data.rows.x[0], self.times.x, self.trend.values - before)

    @property
    def _present_trend(self) -> Strand:
        assert self.trend
        return self.trend

    def _added(self, phases: Phases, size: Strand, choice: Settings | Noise) -> Wave:
        return Wave(self._shape(phases, 0.0, size, choice), size)

    def _with_new_shape(self, phases: Phases, wave: Wave, noise: Noise | None) -> Wave:
        choice = noise or wave.shape.curve.settings
        return Wave(self._shape(phases, wave.shape.values, wave.size, choice), wave.size)

    def _shape(
        self, phases: Phases, before: Array | float, size: Strand, choice: Settings | Noise
    ) -> Strand:
        sizes = size.values[self.times.places]
        data = self._asked_of(phases.cells, before, sizes)
        if isinstance(choice, Noise):
            lengths = strands.wavelengths(phases.ladder).clip(2 * phases.step, phases.length)
            shape = Strand.best(data, phases.ladder, choice.power(lengths))
        else:
            shape = Strand.of(data, choice)
        shape = phases.centred(shape)
        self.residuals -= (shape.values - before)[phases.cells.places] * sizes
        return shape

    def _with_new_size(self, phases: Phases, wave: Wave, noise: Noise | None) -> Wave:
        if wave.shape.is_level or (wave.size.is_level and not noise):
            return wave
        shapes = wave.shape.values[phases.cells.places]
        data = self._asked_of(self.times, wave.size.values, shapes)
        if noise:
            rungs = [LEVEL, *self._time_ladder(NARROWEST_SIZE * phases.length, degree=1)]
            powers = np.full(len(rungs), self._power(phases, noise))
            powers[1] *= 1 + DRIFT_COST / DF_COST
            size = Strand.best(data, rungs, powers)
        else:
            size = Strand.of(data, wave.size.curve.settings)
        self.residuals -= (size.values - wave.size.values)[self.times.places] * shapes
        return Wave(wave.shape, size)

    def _asked_of(self, cells: Cells, before: Array | float, partner: Array) -> Data:
        """Least squares for a strand that its `partner` multiplies."""
        weighted = self.weights * partner
        return cells.data(before, weighted * partner, weighted * self.residuals)

    def _new_wave(self, phases: Phases) -> Wave | None:
        noise = self._noise()
        before = self.residuals.copy()
        wave = self._added(phases, self._first_guess(phases, noise), noise)
        if not wave.shape.is_level:
            wave = self._with_new_size(phases, wave, noise)
            wave = self._with_new_shape(phases, wave, noise)
        gain = self._squares(before) - self._squares(self.residuals)
        if gain > self._power(phases, noise) * (DF_COST * (wave.df + 1) + DRIFT_COST):
            return wave
        self.residuals = before
        return None

    def _first_guess(self, phases: Phases, noise: Noise) -> Strand:
        """A new wave's size: the cosine of time along which the residuals' shape changes most."""
        times = self.times
        shares = (times.x - times.x[0]) / np.ptp(times.x)
        count = int(np.clip(np.ptp(times.x) / phases.length, 2, BLOCKS))
        blocks = np.minimum(shares * count, count - 1).astype(np.intp)
        sectors = np.rint(phases.cells.x * (SECTORS / phases.length)).astype(np.intp) % SECTORS
        keys = (SECTORS * blocks)[times.places] + sectors[phases.cells.places]
        weights, pulls = (
            np.bincount(keys, values, count * SECTORS).reshape(count, SECTORS)
            for values in (self.weights, self.weights * self.residuals)
        )
        speeds = np.arange(1, max(2, count // 2))
        cosines = np.cos(np.pi * np.outer(speeds, (np.arange(count) + 0.5) / count))
        gains = np.nansum((cosines @ pulls) ** 2 / (cosines**2 @ weights), axis=1)
        speed = speeds[np.argmax(gains / self._power(phases, noise) - SLOW_FIRST * np.log(speeds))]
        guess = replace(self._present_trend.curve.data, y=np.cos(np.pi * speed * shares))
        return Strand.of(guess, self._time_ladder(phases.length, degree=1)[-1])

    def _time_ladder(self, narrowest: float, degree: int) -> list[Settings]:
        length = float(np.ptp(self.times.x))
        narrowest = max(narrowest, self.step, length / TIME_CELLS)
        whole = replace(LINE, is_adaptive=True)
        return [whole, *strands.ladder(narrowest, WIDEST * length, degree)]

    def _power(self, phases: Phases, noise: Noise) -> float:
        return max(float(noise.power(phases.length)), noise.variance)

    def _noise(self) -> Noise:
        rows = np.count_nonzero(self.weights)
        df = self._present_trend.df + sum(wave.df for waves in self.waves for wave in waves)
        variance = self._squares(self.residuals) / (rows - min(df, MOST_DF * rows))
        least = (EXACT * self.data.y_scale) ** 2 * float(self.weights.mean())
        chosen, stripes = self.data.stripes
        evened = self.residuals[chosen] * np.sqrt(self.weights[chosen])
        correlations, _ = serial_correlations(stripes, evened, lags=1)
        correlation = float(np.clip(correlations[0], 0, MOST_CORRELATION))
        return Noise(max(variance, least), correlation, self.step)

    def _squares(self, values: Array) -> float:
        return float(np.square(values) @ self.weights)
