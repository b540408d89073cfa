"""Seeded data whose true curve is known, for `make quality`."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.families import FAMILIES
from lwr_cli.settings import FamilyName

QUERIES = 300
REPEATS = 4
NOISE = 0.4  # in standard deviations of the curve
SERIAL = 0.7  # the correlation between neighbours
GAP = (0.35, 0.6)

# Functions of u, which runs from 0 to 1.
CURVES: dict[str, Callable[[Array], Array]] = {
    "line": lambda u: u,
    "sine": lambda u: np.sin(2 * np.pi * u),
    "waves": lambda u: np.sin(8 * np.pi * u),
    "textbook": lambda u: np.log(0.5 + np.abs(9 * (2 * u - 1) ** 2 - 1)),
    "bump": lambda u: u + np.exp(-((16 * (u - 0.5)) ** 2)),
    "doppler": lambda u: np.sqrt(u - u**2) * np.sin(2.1 * np.pi / (0.15 + u)),
    "saturation": lambda u: -np.expm1(-8 * u),
    "ramp": lambda u: np.tanh(20 * (u - 0.5)),
}
SURFACES: dict[str, Callable[[Array], Array]] = {
    "plane": lambda u: u[0] - 2 * u[1],
    "saddle": lambda u: (u[0] - 0.4) * (u[1] - 0.6),
    "one axis": lambda u: np.sin(3 * np.pi * u[0]),
    "sum": lambda u: np.sin(2 * np.pi * u[0]) + np.exp(1.5 * u[1]),
    "ridge": lambda u: np.tanh(6 * (u[0] - u[1])),
    "hills": lambda u: _hill(u, 0.3, 0.3) + 0.7 * _hill(u, 0.7, 0.65),
}
DESIGNS = ["uniform", "normal x", "skewed x", "gap", "25 levels"]
NOISES = ["growing noise", "heavy noise", "serial noise", "doubled rows"]


class Case(NamedTuple):
    kind: str
    shape: str
    rows: int
    family: FamilyName
    x: Array  # (predictors, rows)
    y: Array
    at: Array
    truth: Array


class Suite(NamedTuple):
    family: FamilyName
    axes: int
    kinds: list[str]
    sizes: tuple[int, ...]

    def cases(self, seed: int) -> Iterator[Case]:
        rng = np.random.default_rng(seed)
        shapes = CURVES if self.axes == 1 else SURFACES
        for kind, name, rows, _ in product(self.kinds, shapes, self.sizes, range(REPEATS)):
            mean = _mean_function(shapes[name], self.family, self.axes)
            x, u = _places(kind, self.axes, rows, rng)
            if kind == "serial noise":
                x = u = np.linspace(0, 1, rows)[None]
            y = _observed(mean(u), u[0], kind, self.family, rng)
            if kind == "doubled rows":
                x = x[:, : rows // 2].repeat(2, axis=1)
                y = y[: rows // 2].repeat(2)
            at, u = _places(kind, self.axes, QUERIES, rng)
            inside = ((x.min(axis=1) <= at.T) & (x.max(axis=1) >= at.T)).all(axis=1)
            yield Case(kind, name, rows, self.family, x, y, at[:, inside], mean(u[:, inside]))


SUITES = {
    "curves": Suite("gaussian", 1, DESIGNS + NOISES, (60, 300, 2000)),
    "binomial": Suite("binomial", 1, DESIGNS, (200, 2000)),
    "poisson": Suite("poisson", 1, DESIGNS, (100, 1000)),
    "surfaces": Suite("gaussian", 2, ["uniform", "normal x", "gap", "doubled rows"], (200, 1500)),
}


def _hill(u: Array, across: float, up: float) -> Array:
    return np.asarray(np.exp(-20 * ((u[0] - across) ** 2 + (u[1] - up) ** 2)))


def _mean_function(
    shape: Callable[[Array], Array], family: FamilyName, axes: int
) -> Callable[[Array], Array]:
    """The shape, standardised, as the mean, the log odds or the log rate."""
    typical = shape(np.random.default_rng(0).random((axes, 10_000)))
    level, size = {"gaussian": (0, 1), "binomial": (-0.5, 1.2), "poisson": (1, 0.6)}[family]

    def mean(u: Array) -> Array:
        standard = (shape(u).ravel() - typical.mean()) / typical.std()
        return FAMILIES[family].mean(level + size * standard)

    return mean


def _places(kind: str, axes: int, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """x, and the u that the truth depends on."""
    normal = rng.normal(size=(axes, count))
    even = rng.random((axes, count))
    bell = np.clip(normal / 7 + 0.5, 0, 1)
    if kind == "normal x":
        return normal, bell
    if kind == "skewed x":
        return np.exp(1.2 * normal), bell
    if kind == "25 levels":
        even = np.floor(25 * even) / 24
    if kind == "gap":
        width = GAP[1] - GAP[0]
        even[0] *= 1 - width
        even[0] += width * (even[0] > GAP[0])
    return even, even


def _observed(
    mean: Array, u: Array, kind: str, family: FamilyName, rng: np.random.Generator
) -> Array:
    if family == "binomial":
        return rng.binomial(1, mean)
    if family == "poisson":
        return rng.poisson(mean)
    noise = rng.normal(size=len(mean))
    if kind == "heavy noise":
        noise = rng.standard_t(3, len(mean)) / np.sqrt(3)
    if kind == "growing noise":
        noise *= 0.2 + 1.5 * u
    if kind == "serial noise":
        for row in range(1, len(noise)):
            noise[row] = SERIAL * noise[row - 1] + np.sqrt(1 - SERIAL**2) * noise[row]
    return np.asarray(mean + NOISE * noise)
