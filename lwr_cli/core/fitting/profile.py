"""A tau that varies smoothly along one predictor."""

from dataclasses import dataclass

import numpy as np

from lwr_cli.arrays import Array

DEGREE = 3  # a cubic spline: neither tau nor the curve then has a visible corner
KNOTS_A_TAU = 1  # so that tau changes no faster than the fit itself can
LEAST_PIECES = 8


def taus_passed(x: Array, taus: Array) -> Array:
    """How far each of the rising x is from the first, in taus."""
    between: Array = (taus[1:] + taus[:-1]) / 2
    return np.append(0, np.cumsum(np.diff(x) / between))


@dataclass(frozen=True, eq=False)
class Profile:
    """A B-spline, which never leaves the range of its `controls`. It is level past its ends."""

    knots: Array
    controls: Array  # in units of the least of them

    @classmethod
    def through(cls, x: Array, taus: Array) -> tuple[float, Profile]:
        """The least tau, and the multiple of it that follows `taus` at the rising `x`."""
        passed = taus_passed(x, taus)
        pieces = max(LEAST_PIECES, int(KNOTS_A_TAU * passed[-1]))
        inner = np.interp(np.linspace(0, passed[-1], pieces + 1), passed, x)
        knots = np.pad(inner, DEGREE, mode="edge")
        # A control acts at the mean of its knots.
        places = np.convolve(knots[1:-1], np.full(DEGREE, 1 / DEGREE), mode="valid")
        controls = np.interp(places, x, taus)
        return float(controls.min()), cls(knots, controls / controls.min())

    def clipped(self, low: float, high: float) -> tuple[float, Profile]:
        """Its least factor once it is held between these, and the multiple of that."""
        controls = self.controls.clip(low, high)
        return float(controls.min()), Profile(self.knots, controls / controls.min())

    def __call__(self, x: Array) -> Array:
        """De Boor's rule: blend neighbouring controls, and then the blends."""
        x = x.clip(self.knots[0], self.knots[-1])
        piece = np.searchsorted(self.knots[DEGREE + 1 : -DEGREE - 1], x)
        blends = [self.controls[piece + place] for place in range(DEGREE + 1)]
        for step in range(1, DEGREE + 1):
            for place in range(DEGREE + 1 - step):
                start = self.knots[piece + place + step]
                length = self.knots[piece + place + DEGREE + 1] - start
                share = np.where(length > 0, (x - start) / length, 0)
                blends[place] += share * (blends[place + 1] - blends[place])
        return np.asarray(blends[0])
