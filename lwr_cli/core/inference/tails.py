"""How far a new row strays to each side of the fit, where the noise is not normal."""

from dataclasses import dataclass, replace

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.engine import Lazy, Points
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.inference.quantiles import Quantiles
from lwr_cli.settings import Settings

# Of normal values: n times the variance of their skewness and of their kurtosis, and that kurtosis.
SKEWNESS_VARIANCE = 6
KURTOSIS_VARIANCE = 24
KURTOSIS = 3
PLAIN = 6  # Jarque and Bera's statistic, which one normal sample in twenty passes
LEAST_ROWS = 20  # fewer cannot tell one tail from the other


def departure_from_normal(values: Array) -> float:
    """From 0, where chance explains their shape, to 1."""
    if len(values) < LEAST_ROWS or not (sd := values.std()):
        return 0.0
    scores = (values - values.mean()) / sd
    squares = np.square(scores)
    skewness = np.mean(squares * scores)
    excess = np.mean(np.square(squares)) - KURTOSIS
    statistic = len(values) * (skewness**2 / SKEWNESS_VARIANCE + excess**2 / KURTOSIS_VARIANCE)
    return max(0.0, 1 - float(PLAIN / statistic) ** 2)


@dataclass(frozen=True, eq=False)
class Tails:
    quantiles: Quantiles  # of the residuals of a row of weight 1
    say: float  # that they have against the normal's

    @classmethod
    def of(cls, data: Data, residuals: Lazy, evened: Array) -> Tails | None:
        """`evened` are some of the residuals, over their local size."""
        if not (say := departure_from_normal(evened[np.isfinite(evened)])):
            return None
        every = replace(data, y=residuals.whole(), weights=None)
        known = every.where(np.isfinite(every.y))
        return cls(Quantiles(known, Settings.of(None, None)), say)

    def at(self, queries: Points, level: float) -> Array:
        """The lower end of that share of the noise, and the upper."""
        lower, upper = self.quantiles.at(queries, [(1 - level) / 2, (1 + level) / 2])
        return np.array([np.minimum(lower, 0), np.maximum(upper, 0)])  # the band holds the fit
