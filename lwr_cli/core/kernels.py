"""The kernels, as functions of u², where u is a row's distance from the query in bandwidths."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from lwr_cli.arrays import Array

HORIZON = 35.0  # where the Gaussian is 1e-266: much less would not fit in a double
SINGLE_HORIZON = 12.0  # the same in single precision
NEAR_HORIZON = 7.0  # where it is 2e-11, which is far enough for a trial


@dataclass(frozen=True)
class Kernel:
    """Lengths are in bandwidths."""

    name: str
    weigh: Callable[[Array], Array]  # overwrites its argument, which spares a large copy
    kinks: tuple[float, ...]  # where it is not smooth
    reach: float = 1  # a query with no row this near has no fit
    horizon: float = 1  # rows past this have no weight
    bandwidths_in_radius: float = 1  # with span
    edge_weight: float = 0  # of a row exactly on the horizon

    @property
    def is_compact(self) -> bool:
        """Whether it falls to 0 at one bandwidth."""
        return self.horizon == 1

    @property
    def gaussian_tau(self) -> float:
        """The bandwidth that smooths as much as a Gaussian's 1 does."""
        return GAUSSIAN.bandwidths_in_radius / self.bandwidths_in_radius


@cache
def weight_at(kernel: Kernel, distance: float) -> float:
    return float(kernel.weigh(np.full(1, distance**2.0))[0])


def _gaussian(squared: Array, horizon: float = HORIZON, precision: type = np.float64) -> Array:
    """exp(-u² / 2)"""
    squared.clip(0, horizon**2, out=squared)  # subnormal numbers are slow
    squared *= -0.5
    np.exp(squared, out=squared, dtype=precision)
    squared -= _at(horizon, precision)  # rows past it have no weight, however large their rate
    return squared


@cache
def _at(horizon: float, precision: type) -> Array:
    """From an array, as the weights are, so that it is rounded as they are."""
    return np.asarray(np.exp(np.full(1, -(horizon**2) / 2), dtype=precision), dtype=float)


def _tricube(squared: Array) -> Array:
    """(1 - u³)³"""
    squared.clip(0, 1, out=squared)
    base = np.sqrt(squared)
    base *= squared
    np.subtract(1, base, out=base)
    np.square(base, out=squared)
    squared *= base
    return squared


def _epanechnikov(squared: Array) -> Array:
    """1 - u²"""
    squared.clip(0, 1, out=squared)
    np.subtract(1, squared, out=squared)
    return squared


GAUSSIAN = Kernel(
    "gaussian", _gaussian, kinks=(), reach=8, horizon=HORIZON, bandwidths_in_radius=2.5
)
# Its exponential has seven digits, and takes a third of the time.
SINGLE_GAUSSIAN = replace(
    GAUSSIAN,
    weigh=partial(_gaussian, horizon=SINGLE_HORIZON, precision=np.float32),
    horizon=SINGLE_HORIZON,
)
NEAR_GAUSSIAN = replace(
    GAUSSIAN,
    weigh=partial(_gaussian, horizon=NEAR_HORIZON, precision=np.float32),
    reach=NEAR_HORIZON - 1,
    horizon=NEAR_HORIZON,
)
TRICUBE = Kernel("tricube", _tricube, kinks=(-1, 0, 1))
EPANECHNIKOV = Kernel("epanechnikov", _epanechnikov, kinks=(-1, 1))
KERNELS = {kernel.name: kernel for kernel in (GAUSSIAN, TRICUBE, EPANECHNIKOV)}
