"""Layouts of x that break smoothers. Each spans about -3 to 3, before any shift."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

DESIGNS = {
    "uniform": lambda random, shape: random.uniform(-3, 3, shape),
    "normal": lambda random, shape: random.normal(0, 1, shape),
    "clusters": lambda random, shape: (
        random.choice([-2.5, -0.4, 0, 2.8], shape)
        + random.normal(0, 1, shape) * random.choice([1e-3, 0.03, 0.2], shape)
    ),
    "gap": lambda random, shape: random.uniform(1, 3, shape) * random.choice([-1, 1], shape),
    "heavy tails": lambda random, shape: 0.5 * random.standard_t(1.5, shape),
    "ties": lambda random, shape: random.uniform(-3, 3, shape).round(1),
    "one far": lambda random, shape: np.vstack(
        [np.full(shape[1], 1e7), random.uniform(-3, 3, (shape[0] - 1, shape[1]))]
    ),
    "epoch": lambda random, shape: 1.7e9 + random.uniform(-3, 3, shape),
}


class Response(NamedTuple):
    family: str
    draw: Callable  # (random, signal) -> y


def _classes(steepness):
    def draw(random, signal):
        return random.random(len(signal)) < expit(steepness * signal)

    return Response("binomial", draw)


RESPONSES = {
    "gaussian": Response("gaussian", lambda random, s: s + random.normal(0, 0.3, len(s))),
    "skewed": Response("gaussian", lambda random, s: s + random.exponential(0.3, len(s))),
    "exact": Response("gaussian", lambda _, s: s),
    "binomial": _classes(1),
    "steep": _classes(20),
    "separated": Response("binomial", lambda _, s: s > 0),
    "poisson": Response("poisson", lambda random, s: random.poisson(np.exp(s))),
    "zeros": Response("poisson", lambda random, s: random.poisson(np.exp(s)) * (s > -0.5)),
}


def make(design="uniform", rows=300, predictors=1, family="gaussian", seed=0):
    """Unsorted x (rows, predictors) and y. `family` may be any of the RESPONSES."""
    random = np.random.default_rng(seed)
    x = DESIGNS[design](random, (rows, predictors))
    signal = np.sin(2 * x[:, 0]) + np.cos(x[:, 1:]).sum(axis=1)
    return x, RESPONSES[family].draw(random, signal).astype(float)


def named(x, y):
    """As the columns of a file."""
    return {f"x{axis + 1}": values for axis, values in enumerate(x.T)} | {"y": y}


def serial(rows, correlation=0.8, seed=0):
    """A sine under AR(1) noise."""
    x = np.linspace(-3, 3, rows)
    shocks = np.random.default_rng(seed).normal(0, 0.3 * np.sqrt(1 - correlation**2), rows)
    return x, np.sin(x) + lfilter([1], [1, -correlation], shocks)
