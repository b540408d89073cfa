"""Running means along ordered points, each of which has a mass."""

import numpy as np

from lwr_cli.arrays import Array


def running_mean(values: Array, masses: Array, width: float) -> Array:
    """Along the last axis, under a triangle that reaches `width` of mass to each side."""
    edges = np.append(0, np.cumsum(masses))
    centres = edges[1:] - masses / 2
    bounds = np.clip([centres - width / 2, centres + width / 2], 0, edges[-1])
    holders = np.searchsorted(edges[1:-1], bounds)
    inside = bounds - edges[holders]
    for _ in range(2):  # a box, twice
        amounts = values * masses
        before = np.cumsum(amounts, axis=-1) - amounts
        totals = before[..., holders] + inside * values[..., holders]
        values = (totals[..., 1, :] - totals[..., 0, :]) / (bounds[1] - bounds[0])
    return values
