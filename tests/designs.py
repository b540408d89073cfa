"""Layouts of x that break smoothers. Each spans about -3 to 3, before any shift."""

import numpy as np
from scipy.signal import lfilter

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


def make(design="uniform", rows=300, predictors=1, family="gaussian", seed=0):
    """Unsorted x (rows, predictors) and y."""
    random = np.random.default_rng(seed)
    x = DESIGNS[design](random, (rows, predictors))
    signal = np.sin(2 * x[:, 0]) + np.cos(x[:, 1:]).sum(axis=1)
    if family == "binomial":
        return x, (random.random(rows) < 1 / (1 + np.exp(-signal))).astype(float)
    if family == "poisson":
        return x, random.poisson(np.exp(signal)).astype(float)
    return x, signal + random.normal(0, 0.3, rows)


def serial(rows, correlation=0.8, seed=0):
    """A sine under AR(1) noise."""
    x = np.linspace(-3, 3, rows)
    shocks = np.random.default_rng(seed).normal(0, 0.3 * np.sqrt(1 - correlation**2), rows)
    return x, np.sin(x) + lfilter([1], [1, -correlation], shocks)
