"""The centre of y at each x, and its spread about that. A long tail draws neither far."""

from dataclasses import dataclass, replace

import numpy as np

from lwr_cli.arrays import Array, thinned
from lwr_cli.core.engine import Points
from lwr_cli.core.fitting.curve import LEVERAGE, Curve
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.selection.auto import choose_bandwidth
from lwr_cli.settings import Settings

RANKS = np.linspace(0.005, 0.995, 34)  # a pilot is smoothed on the scale of these quantiles
CENTRE_LIMIT = 1.5  # in spreads: a row that is further off pulls the centre no harder
SPREAD_LIMIT = 3  # and so for the spread
SPREAD_POWER = 0.7  # of a residual's size, which makes its noise less skewed
ROUNDS = 2  # the centre is weighted by the spread, and the spread is measured from the centre
LEAST_SHARE = 0.01  # of the mean size of a residual: no spread is less
EXACT = 1e-9  # nor less than this share of the scale of y
MOST_LEVERAGE = 0.5  # a residual is restored to the size that a new row's would have, up to here


@dataclass(frozen=True, eq=False)
class Spread:
    centre: Curve
    log_size: Curve
    scores: Array  # the rows' distances from the centre, in spreads

    @classmethod
    def of(cls, data: Data, settings: Settings) -> "Spread":
        fit = _pilot(data, data.y, settings)
        residuals = data.y - fit
        size = np.maximum(_pilot(data, np.abs(residuals), settings), _least(data, residuals))
        for _ in range(ROUNDS):
            centre = _centre(data, settings, fit, size)
            fit = centre.at_rows().value
            residuals = (data.y - fit) / (1 - np.minimum(centre.leverages(), MOST_LEVERAGE))
            log_size = _log_size(data, settings, residuals, size)
            size = np.exp(log_size.at_rows().value)
        return cls(centre, log_size, residuals / size)

    def at(self, queries: Points) -> tuple[Array, Array]:
        """The centre and the spread. Past the ends of the data, the spread stays as it is."""
        log_size = self.log_size.estimate(self.log_size.inside(queries))
        return self.centre.estimate(queries).value, np.exp(log_size.value)


def _smoothed(data: Data, settings: Settings) -> Curve:
    return Curve(data, choose_bandwidth(data, settings), LEVERAGE)


def _pilot(data: Data, values: Array, settings: Settings) -> Array:
    """A typical value near each row. It is smoothed as a rank, which no tail can swamp."""
    levels, ranks = np.unique(np.quantile(thinned(values), RANKS), return_index=True)
    ranked = replace(data, y=np.interp(values, levels, ranks))
    return np.asarray(np.interp(_smoothed(ranked, settings).at_rows().value, ranks, levels))


def _least(data: Data, residuals: Array) -> float:
    return max(LEAST_SHARE * float(np.abs(residuals).mean()), EXACT * data.y_scale)


def _centre(data: Data, settings: Settings, fit: Array, size: Array) -> Curve:
    """A Newton step for Huber's loss."""
    scores = (data.y - fit) / size
    clipped = scores.clip(-CENTRE_LIMIT, CENTRE_LIMIT)
    slope = max(0.5, float(np.mean(clipped == scores)))
    weights = data.precision * np.square(size.min() / size)
    return _smoothed(replace(data, y=fit + size * clipped / slope, weights=weights), settings)


def _log_size(data: Data, settings: Settings, residuals: Array, size: Array) -> Curve:
    """A Newton step in the log, so that the spread stays above 0."""
    sizes = np.maximum(np.abs(residuals), _least(data, residuals))
    ratios = np.minimum(sizes / size, SPREAD_LIMIT) ** SPREAD_POWER
    mean = np.average(ratios, weights=data.weights)
    logs = np.log(size) + (np.log(mean) + ratios / mean - 1) / SPREAD_POWER
    return _smoothed(replace(data, y=logs), settings)
