"""What a new row is compared with.

Far from the data, a slope that may be chance would excuse any y. There the baseline is held at the
level of the nearest rows, unless the slope is plain and y follows it.
"""

from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.engine import Points
from lwr_cli.core.fitting.curve import Curve
from lwr_cli.core.inference.noise import SAMPLING, LocalMean
from lwr_cli.settings import Settings

FAR = 1  # past this doubt, the level of the nearest rows is tried too
HOPELESS = 25  # and past this, only a sure slope can judge a row
PLAIN_SLOPE = 3  # in standard errors: a lesser one may be chance
SURE_SLOPE = 10  # and this one places a row well enough, however far it is carried
ORDINARY = 3  # a score that needs no other explanation
HELD_NOISE = 2  # a level that is held may be off, so the noise counts as so many times its size
NEAREST_ROWS = 4  # the last has no weight, so three set that level
NEAR_SHARE = 0.4  # of the rows: these show how far the curve moves
BENT_DF = 1  # a curve with so many more than a straight one bends


class Expectation(NamedTuple):
    """One value a row."""

    carried: Array  # the curve, however far past the data that is
    doubt: Array  # its variance, over that of the row's noise
    noise: Array
    held: Array  # the curve at the nearest rows; NaN for a row that is among them
    # A curve that bends among the rows may bend again past them, and leave either by so much.
    off_carried: Array
    off_held: Array

    @classmethod
    def of(
        cls, curve: Curve, queries: Points, carried: Array, doubt: Array, noise: Array
    ) -> Expectation:
        held = np.full(len(queries), np.nan)
        off_carried = np.zeros(len(queries))
        off_held = np.zeros(len(queries))
        if len(far := np.flatnonzero((doubt > FAR) & np.isfinite(carried))):
            data = curve.data
            fit = curve.at_rows(SAMPLING).value - data.mean

            def near(values: Array, share: float) -> Array:
                window = Settings(None, min(1, max(share, NEAREST_ROWS / len(fit))), degree=0)
                return LocalMean(data, values, window).at(queries.take(far))

            bends = curve.df(SAMPLING) > 1 + len(data.independent) + BENT_DF
            variance = near(fit**2, NEAR_SHARE) - near(fit, NEAR_SHARE) ** 2
            held[far] = near(fit, 0) + data.mean
            off_carried[far] = bends * (carried - held)[far]
            off_held[far] = bends * np.sqrt(np.maximum(variance, 0))
        return cls(carried, doubt, noise, held, off_carried, off_held)

    def judge(self, y: Array) -> tuple[Array, Array]:
        """The scores, with NaN for a row that cannot be judged, and the baselines."""
        spread = np.hypot(self.noise * np.sqrt(1 + self.doubt), self.off_carried)
        on_curve = (y - self.carried) / spread
        on_level = (y - self.held) / np.hypot(self.noise * HELD_NOISE, self.off_held)
        slope = np.abs(self.carried - self.held) / (self.noise * np.sqrt(self.doubt))
        is_hopeless = (self.doubt > HOPELESS) & (slope < SURE_SLOPE)
        is_held = (slope < PLAIN_SLOPE) | (np.abs(on_level) < np.abs(on_curve))
        is_held |= is_hopeless & (np.abs(on_level) < ORDINARY)
        scores = np.where(is_held, on_level, np.where(is_hopeless, np.nan, on_curve))
        baselines = np.where(is_held, self.held, self.carried)
        return np.where(np.isfinite(scores), scores, np.nan), baselines
