"""How well --quantiles and the prediction band place new rows, beside quantreg's rq on splines."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.rscript import answers_of_r
from benchmarks.truths import CURVES
from lwr_cli.arrays import Array
from lwr_cli.core import fit

SHARES = np.array([0.1, 0.5, 0.9])
SIZES = (300, 3000)
PLACES = 300  # of new rows, evenly spaced in rank
DRAWS = 2000  # at each, evenly spaced in chance, so that chance adds nothing to a score
SHAPES = ["line", "sine", "bump", "saturation"]
DESIGNS: dict[str, Callable[[Array], Array]] = {
    "uniform": lambda u: u,
    "skewed": lambda u: -np.log1p(-0.99 * u),
}
SPLINES = (5, 8, 15)  # df
RQ = f"""
suppressMessages(library(quantreg))
answer <- function(case) lapply(c{SPLINES}, function(df) {{
  model <- rq(y ~ splines::bs(x, df), c{tuple(SHARES.tolist())}, case[c("x", "y")], method = "fn")
  t(suppressWarnings(predict(model, data.frame(x = case$at))))
}})
"""


def _normal(chance: Array) -> Array:
    from scipy.special import ndtri

    return np.asarray(ndtri(chance))


def _skewed(chance: Array, skew: Array) -> Array:
    """Lognormal, which is normal at a skew of 0."""
    return np.asarray(np.expm1(skew * _normal(chance)) / skew)


# The noise's quantile at each chance and at each u, which runs from 0 to 1.
NOISES: dict[str, Callable[[Array, Array], Array]] = {
    "normal": lambda p, u: _normal(p) + 0 * u,
    "growing": lambda p, u: _normal(p) * (0.2 + 1.6 * u),
    "swelling": lambda p, u: _normal(p) * (1 + 0.7 * np.sin(3 * np.pi * u)),
    "exponential": lambda p, u: -np.log1p(-p) * (0.4 + 1.2 * u),
    "long tail": lambda p, u: np.exp(1.2 * _normal(p)) * (0.2 + 0.5 * u),
    "turning skew": lambda p, u: _skewed(p, 1.6 * (u - 0.5) + 1e-9),
    "two modes": lambda p, u: 0.4 * _normal(p) + 3 * (p > 0.95 - 0.2 * u),
}


class Case(NamedTuple):
    kind: str
    shape: str
    x: Array
    y: Array
    at: Array


def _y(kind: str, shape: str, chance: Array, u: Array) -> Array:
    curve = CURVES[shape]
    return np.asarray(2 * curve(u) / curve(np.linspace(0, 1)).std() + NOISES[kind](chance, u))


def _evenly(count: int) -> Array:
    return (np.arange(count) + 0.5) / count


def cases(seed: int) -> Iterator[Case]:
    rng = np.random.default_rng(seed)
    for kind, shape, rows, design in product(NOISES, SHAPES, SIZES, DESIGNS.values()):
        u, chance = rng.random((2, rows))
        yield Case(kind, shape, design(u), _y(kind, shape, chance, u), design(_evenly(PLACES)))


def _below(new: Array, curves: Array) -> Array:
    """The share of the `new` rows under each curve, in each third of x."""
    return np.asarray((new <= curves[..., None]).reshape(len(curves), 3, -1).mean(axis=2))


def compared(case: Case, of_r: Array) -> dict[str, object]:
    new = _y(case.kind, case.shape, _evenly(DRAWS), _evenly(PLACES)[:, None])
    model = fit(case.x, case.y)
    record: dict[str, object] = {"kind": case.kind, "rows": len(case.y)}
    found = [model.quantiles(case.at, SHARES).T, *of_r, np.quantile(new, SHARES, axis=1)]
    for name, curves in zip(["lwr", *SPLINES, "truth"], found, strict=True):
        misses = new - curves[..., None]
        record[f"loss {name}"] = np.mean(misses * (SHARES[:, None, None] - (misses < 0)))
        off = np.abs(_below(new, curves) - SHARES[:, None])
        record[f"off {name}"] = 100 * off.mean()
        record[f"within {name}"] = np.mean(off <= 0.02)
    band = model.interval(case.at, "prediction")
    under = _below(new, np.array([band.lower, band.upper])).mean(axis=1)
    return record | {"below": 100 * under[0], "above": 100 * (1 - under[1])}


def table(seed: int) -> pd.DataFrame:
    drawn = list(cases(seed))
    records = pd.DataFrame(map(compared, drawn, answers_of_r(RQ, drawn), strict=True))
    cells = (
        records.groupby(["rows", "kind"], sort=False)
        .mean()
        .sort_index(level=0, sort_remaining=False)
    )
    best = cells[[f"loss {df}" for df in SPLINES]].min(axis=1)
    found = {
        "loss / best rq": cells["loss lwr"] / best,
        "excess / best rq": (cells["loss lwr"] - cells["loss truth"])
        / (best - cells["loss truth"]),
        "points off": cells["off lwr"],
        "rq's": cells[[f"off {df}" for df in SPLINES]].min(axis=1),
        "within 2": cells["within lwr"],
        "rq's ": cells[[f"within {df}" for df in SPLINES]].max(axis=1),
        "% below band": cells["below"],
        "% above": cells["above"],
    }
    return pd.DataFrame(found).round(3)
