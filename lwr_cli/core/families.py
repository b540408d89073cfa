"""The response families: small records around the one solver."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array

AT_LIMIT = 1e-6  # a mean with less variance than this is as good as 0 or 1
SATURATED = 1e-10  # and with less than this, it is rounded to that
LEAST_MEAN = 1e-15  # stands for 0 in a logarithm, so that one sure miss has a finite cost
TINY = 1e-300  # stands for 0 in a logarithm that is then multiplied by 0
LARGEST_LOG = 300  # the square of its exponential still fits in a double
LARGEST_LOG_RATE = 680  # a far row can have a huge rate and next to no weight
ANSCOMBE = 3 / 8  # added to a count, it gives the square root the most even variance
NO_VALUE = np.zeros(())

type Transform = Callable[[Array], Array]


class Loss(NamedTuple):
    """Minus the log-likelihood of each row, as a function of its linear predictor."""

    value: Array  # 0 unless it is asked for
    descent: Array  # minus the first derivative: w (y - mean)
    curvature: Array  # the second derivative: w times the variance


@dataclass(frozen=True)
class Family:
    link: Transform  # mean -> linear predictor
    mean: Transform  # linear predictor -> mean
    variance: Transform  # of one row, given its mean; also d mean / d linear predictor
    loss: Callable[[Array, Array, Array, bool], Loss]  # of (linear predictor, w, w·y, with value)
    deviance: Callable[[Array, Array], Array]  # of (y, mean)
    stabilise: Transform  # gives y about the same noise at every mean
    unstabilise: Transform
    bounds: tuple[float, float] = (-np.inf, np.inf)
    out_of_bounds: str = ""  # what to say of a y that is
    is_linear: bool = False  # the fit is linear in y, so one Newton step is exact
    fixes_noise: bool = False  # the mean sets the variance, and weights count trials
    is_rate: bool = False  # the mean is an exponential, which can outgrow any kernel
    is_chance: bool = False  # a single new row is just 0 or 1

    def is_at_limit(self, mean: Array) -> Array:
        return self.variance(mean) < AT_LIMIT


def _identity(values: Array) -> Array:
    return values


def _entropy(y: Array, mean: Array) -> Array:
    """y log(y / mean)"""
    return np.asarray(y * np.log(np.maximum(y, TINY) / np.maximum(mean, LEAST_MEAN)))


def _squared_loss(linear: Array, w: Array, wy: Array, with_value: bool) -> Loss:
    return Loss((w * linear / 2 - wy) * linear, wy - w * linear, w * np.ones_like(linear))


def _binomial_loss(linear: Array, trials: Array, events: Array, with_value: bool) -> Loss:
    # Both tails keep their relative precision, so separated classes do not look converged.
    odds = linear.clip(-LARGEST_LOG, LARGEST_LOG)
    np.exp(odds, out=odds)
    against = odds + 1
    np.divide(1, against, out=against)
    descent = odds * (events - trials)
    descent += events
    descent *= against
    curvature = np.multiply(odds, trials, out=odds)
    curvature *= against
    curvature *= against
    value = NO_VALUE
    if with_value:
        value = trials * np.maximum(-np.log(against), linear) - events * linear
    return Loss(value, descent, curvature)


def _poisson_loss(linear: Array, w: Array, counts: Array, with_value: bool) -> Loss:
    expected = w * np.exp(linear.clip(-LARGEST_LOG, LARGEST_LOG_RATE))
    value = expected - counts * linear if with_value else NO_VALUE
    return Loss(value, counts - expected, expected)


LEAST_SQUARES = Family(
    link=_identity,
    mean=_identity,
    variance=lambda mean: np.broadcast_to(1.0, mean.shape),
    loss=_squared_loss,
    deviance=lambda y, mean: (y - mean) ** 2,
    stabilise=_identity,
    unstabilise=_identity,
    is_linear=True,
)
BINOMIAL = Family(
    link=lambda mean: np.log(mean / (1 - mean)),
    mean=lambda linear: 1 / (1 + np.exp(-linear)),
    variance=lambda mean: mean * (1 - mean),
    loss=_binomial_loss,
    deviance=lambda y, mean: 2 * (_entropy(y, mean) + _entropy(1 - y, 1 - mean)),
    stabilise=lambda y: 2 * np.arcsin(np.sqrt(y)),
    unstabilise=lambda angle: np.sin(np.clip(angle, 0, np.pi) / 2) ** 2,
    bounds=(0, 1),
    out_of_bounds="is outside [0, 1]. Binomial needs 0 and 1, proportions, or two labels.",
    fixes_noise=True,
    is_chance=True,
)
POISSON = Family(
    link=np.log,
    mean=np.exp,
    variance=_identity,
    loss=_poisson_loss,
    deviance=lambda y, mean: 2 * (_entropy(y, mean) - y + mean),
    stabilise=lambda y: 2 * np.sqrt(y + ANSCOMBE),
    unstabilise=lambda root: np.maximum(np.maximum(root / 2, 0) ** 2 - ANSCOMBE, 0),
    bounds=(0, np.inf),
    out_of_bounds="is a negative count. Poisson needs counts of 0 or more.",
    fixes_noise=True,
    is_rate=True,
)
FAMILIES = {"gaussian": LEAST_SQUARES, "binomial": BINOMIAL, "poisson": POISSON}
