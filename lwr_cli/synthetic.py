"""Example data."""

import math

import numpy as np

from lwr_cli import limits
from lwr_cli.arrays import Array
from lwr_cli.errors import InputError
from lwr_cli.settings import Shape, check_count

JITTER = 0.05


def generate(
    n: int = 1000, seed: int = 0, shape: Shape = "log", noise: float = 0
) -> dict[str, Array]:
    check_count("--n", n, 1, limits.GENERATED_ROWS)
    check_count("--seed", seed, 0, 2**64)
    if not 0 <= noise < math.inf:
        raise InputError(f"--noise is {noise:g}. Give a standard deviation of 0 or more.")
    random = np.random.default_rng(seed)
    if shape in ("log", "sine"):
        x = np.linspace(-3, 3, n) + random.normal(0, JITTER, n)
        y = np.log(np.abs(x**2 - 1) + 0.5) if shape == "log" else np.sin(2 * x)
        return {"x": x, "y": y + random.normal(0, noise, n)}
    x1, x2 = random.uniform(-3, 3, (2, n))
    if shape == "surface":
        return {"x1": x1, "x2": x2, "y": np.sin(x1) * np.cos(x2) + random.normal(0, noise, n)}
    # The classes overlap along a wavy boundary, and noise widens the overlap.
    margin = x2 - 0.4 * x1 - np.sin(1.5 * x1) + random.logistic(0, 0.35, n)
    return {"x1": x1, "x2": x2, "y": (margin + random.normal(0, noise, n) > 0).astype(np.int64)}
