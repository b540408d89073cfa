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
WEIGHT_POWER = 1  # of the spread; at 2, the centre can lose hold of a noisy stretch
LEAST_SHARE = 0.01  # of the mean size of a residual: no spread is less
EXACT = 1e-9  # nor less than this share of the scale of y
MOST_LEVERAGE = 0.5  # a residual is restored to the size that a new row's would have, up to here


@dataclass(frozen=True, eq=False)
class Spread:
    centre: Curve
    log_size: Curve
    scores: Array  # the rows' distances from the centre, in spreads

    @classmethod
    def of(cls, data: Data, settings: Settings) -> Spread:
        fit = _pilot(data, data.y, settings)
        # The first sizes hold the pilot's own misses, so they may not weigh the rows.
        for power in (0, WEIGHT_POWER):
            sizes = _sizes(data, data.y - fit)
            size = _pilot(data, sizes, settings)
            centre = _centre(data, settings, fit, size, power)
            fit = centre.at_rows().value
        residuals = (data.y - fit) / (1 - np.minimum(centre.leverages(), MOST_LEVERAGE))
        log_size = _log_size(data, settings, _sizes(data, residuals) / size, size)
        return cls(centre, log_size, residuals / np.exp(log_size.at_rows().value))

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


def _sizes(data: Data, residuals: Array) -> Array:
    sizes = np.abs(residuals)
    return np.asarray(np.maximum(sizes, max(LEAST_SHARE * sizes.mean(), EXACT * data.y_scale)))


def _centre(data: Data, settings: Settings, fit: Array, size: Array, power: float) -> Curve:
    """A Newton step for Huber's loss."""
    scores = (data.y - fit) / size
    clipped = scores.clip(-CENTRE_LIMIT, CENTRE_LIMIT)
    slope = max(0.5, float(np.mean(clipped == scores)))
    weights = data.precision * (size.min() / size) ** power
    return _smoothed(replace(data, y=fit + size * clipped / slope, weights=weights), settings)


def _log_size(data: Data, settings: Settings, ratios: Array, size: Array) -> Curve:
    """A Newton step in the log, so that the spread stays above 0."""
    ratios = np.minimum(ratios, SPREAD_LIMIT) ** SPREAD_POWER
    mean = np.average(ratios, weights=data.weights)
    logs = np.log(size) + (np.log(mean) + ratios / mean - 1) / SPREAD_POWER
    return _smoothed(replace(data, y=logs), settings)
