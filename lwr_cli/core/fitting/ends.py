"""Past the ends of the data, an adaptive curve goes on as a straight line on the link scale."""

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.engine import Estimates, Wanted
from lwr_cli.core.families import LARGEST_LOG, Family


def continued(
    at_ends: Estimates, past: Array, lengths: Array, family: Family, wanted: Wanted
) -> Estimates:
    """Carry the estimates `at_ends`, which have slopes, a distance `past` (axes, queries) further.
    The standard error grows by its own size in each of the `lengths`."""
    gain = family.variance(at_ends.value)
    moving = np.flatnonzero(past.any(axis=0) & (gain > 0))  # a fit at 0 or 1 stays there
    found = at_ends.take(moving)
    past = past[:, moving]
    linear = family.link(found.value) + (found.slopes * past).sum(axis=0) / gain[moving]
    mean = family.mean(linear if family.is_linear else np.minimum(linear, LARGEST_LOG))
    found.table[0] = mean
    found.table[1:] *= family.variance(mean) / gain[moving]
    growth = 1 + np.linalg.norm(past / lengths[:, moving], axis=0)
    found.table[wanted.factors] *= growth**2
    at_ends.fill(moving, found)
    fields = len(at_ends.table) if wanted.slope else wanted.factors.stop
    return Estimates(wanted, at_ends.table[:fields], at_ends.rank)
