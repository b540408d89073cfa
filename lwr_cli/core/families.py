"""The response families: small records around the one solver."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lwr_cli.core.arrays import Array

AT_LIMIT = 1e-6  # a mean with less variance than this is as good as 0 or 1
SATURATED = 1e-10  # and with less than this, it is rounded to that

Transform = Callable[[Array], Array]


@dataclass(frozen=True)
class Family:
    link: Transform  # mean -> linear predictor
    mean: Transform  # linear predictor -> mean
    variance: Transform  # of one row, given its mean; also d mean / d link
    deviance: Callable[[Array, Array], Array]  # of (y, mean)
    stabilise: Transform  # gives y about the same noise at every mean
    unstabilise: Transform
    bounds: tuple[float, float]
    # (linear predictor, w, w·y) -> each row's loss, minus its derivative, and its second
    # derivative. None for least squares, where one Newton step is exact.
    derivatives: Callable[[Array, Array, Array], tuple[Array, Array, Array]] | None = None


def _identity(values: Array) -> Array:
    return values


def _entropy(y: Array, mean: Array) -> Array:
    """y log(y / mean), which is 0 at y = 0, and large but finite at mean = 0."""
    return y * np.log(np.maximum(y, 1e-300) / np.maximum(mean, 1e-15))


def _binomial(linear: Array, trials: Array, events: Array) -> tuple[Array, Array, Array]:
    # Both tails keep their relative precision, so separated classes do not look converged.
    odds = np.exp(linear.clip(-300, 300))
    against = 1 / (1 + odds)
    expected = trials * odds * against
    loss = trials * np.maximum(-np.log(against), linear) - events * linear
    residual = (events - (trials - events) * odds) * against
    return loss, residual, expected * against


def _poisson(linear: Array, weights: Array, counts: Array) -> tuple[Array, Array, Array]:
    expected = weights * np.exp(np.clip(linear, -300, 680))
    return expected - counts * linear, counts - expected, expected


FAMILIES = {
    "gaussian": Family(
        link=_identity,
        mean=_identity,
        variance=lambda mean: np.broadcast_to(1.0, mean.shape),
        deviance=lambda y, mean: (y - mean) ** 2,
        stabilise=_identity,
        unstabilise=_identity,
        bounds=(-np.inf, np.inf),
    ),
    "binomial": Family(
        link=lambda mean: np.log(mean / (1 - mean)),
        mean=lambda linear: 1 / (1 + np.exp(-linear)),
        variance=lambda mean: mean * (1 - mean),
        deviance=lambda y, mean: 2 * (_entropy(y, mean) + _entropy(1 - y, 1 - mean)),
        stabilise=lambda y: 2 * np.arcsin(np.sqrt(y)),
        unstabilise=lambda angle: np.sin(np.clip(angle, 0, np.pi) / 2) ** 2,
        bounds=(0, 1),
        derivatives=_binomial,
    ),
    "poisson": Family(
        link=np.log,
        mean=np.exp,
        variance=_identity,
        deviance=lambda y, mean: 2 * (_entropy(y, mean) - y + mean),
        stabilise=lambda y: 2 * np.sqrt(y + 3 / 8),
        unstabilise=lambda root: np.maximum(np.maximum(root / 2, 0) ** 2 - 3 / 8, 0),
        bounds=(0, np.inf),
        derivatives=_poisson,
    ),
}
