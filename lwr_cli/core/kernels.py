"""The kernels, as functions of u², and what the fast path needs to know of each."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lwr_cli.core.arrays import Array

HORIZON = 35.0
AT_HORIZON = np.exp(np.full(1, -(HORIZON**2) / 2))


@dataclass(frozen=True)
class Kernel:
    """Lengths are in bandwidths."""

    name: str
    weigh: Callable[[Array], Array]  # overwrites its argument
    kinks: tuple[float, ...]  # where it is not smooth
    reach: float = 1  # a query with no row this near has no fit
    cutoff: float = 1  # rows past this matter only where nearer rows are few
    horizon: float = 1  # rows past this have no weight
    bandwidths_in_radius: float = 1  # with span
    tree_cell: float = 0.5  # the widest cell that a tree may condense


def _gaussian(squared: Array) -> Array:
    np.minimum(squared, HORIZON**2, out=squared)  # subnormal numbers are slow
    squared *= -0.5
    np.exp(squared, out=squared)
    squared -= AT_HORIZON  # so that rows past it have no weight, however large their rate
    return squared


def _tricube(squared: Array) -> Array:
    np.clip(squared, 0, 1, out=squared)
    spare = np.sqrt(squared)
    spare *= squared
    np.subtract(1, spare, out=spare)
    np.square(spare, out=squared)
    squared *= spare
    return squared


def _epanechnikov(squared: Array) -> Array:
    edge = 1 - 1e-12  # so that rounding cannot give weight to a far row that sets the radius
    np.minimum(squared, edge, out=squared)
    np.subtract(edge, squared, out=squared)
    return squared


KERNELS = {
    "gaussian": Kernel(
        "gaussian",
        _gaussian,
        kinks=(),
        reach=8,
        cutoff=9,
        horizon=HORIZON,
        bandwidths_in_radius=2.5,
        tree_cell=1,
    ),
    "tricube": Kernel("tricube", _tricube, kinks=(-1, 0, 1)),
    "epanechnikov": Kernel("epanechnikov", _epanechnikov, kinks=(-1, 1)),
}
