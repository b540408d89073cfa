"""The bandwidth at each query, and how tau and span set it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.kernels import Kernel

NO_RADIUS = 1e-100  # stands for a radius of zero: only rows at the query itself have weight
VANISHING = 1e-60  # the weight of rows on a span's radius: they decide only what the rest cannot
SPAN_ROUNDING = 1e-7  # so that 0.29 of 100 rows is 29
TRIMMED = 10  # one value in so many is cut from each end, as in R's loess


@dataclass(frozen=True)
class Bandwidth:
    """Along axis a, the bandwidth at query q is scale[a] * stretch[q]. Tau has no stretch.

    A `profile` gives the stretch, 1 or more, as a smooth function of the one predictor.
    """

    scale: Array
    stretch: Array | None = None
    profile: Callable[[Array], Array] | None = None

    @classmethod
    def of_radius(cls, radius: Array, scale: Array, kernel: Kernel) -> Bandwidth:
        """For a span, whose `radius` is the distance to the last of its rows, over `scale`."""
        stretch = radius / kernel.bandwidths_in_radius
        return cls(scale, np.maximum(stretch, NO_RADIUS, out=stretch))

    def at(self, queries: Array) -> Array:
        """Along each axis, at each of the queries that it is for."""
        stretch = self.profile(queries[0]) if self.profile else self.stretch
        return np.outer(self.scale, np.ones(queries.shape[1]) if stretch is None else stretch)


def rows_in_span(span: float, rows: int) -> int:
    return max(1, int(span * rows + SPAN_ROUNDING))


def span_kernel(kernel: Kernel) -> Kernel:
    """The rows on the radius belong to the span, though a compact kernel is 0 there."""
    return replace(kernel, edge_weight=VANISHING) if kernel.is_compact else kernel


def trimmed_sd(values: Array) -> float:
    """A span's scale for one of several predictors. It is the plain one where that is zero."""
    ordered = np.sort(values)
    trim = math.ceil(len(values) / TRIMMED)
    for part in (ordered[trim : len(ordered) - trim], ordered):
        width = part[-1] - part[0] if len(part) else 0
        if width > 0:
            return float(width * np.std((part - part[0]) / width, ddof=1))
    return 1.0
