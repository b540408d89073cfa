"""How near a simulated trend and season --season comes, beside R's stl and statsmodels' STL."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from statsmodels.tsa.seasonal import MSTL, STL

from benchmarks.rscript import answers_of_r
from benchmarks.truths import CURVES, SERIAL
from lwr_cli.arrays import Array
from lwr_cli.core import fit

KINDS = ["fixed", "swelling", "shifting", "wandering", "two cycles", "outliers", "serial noise"]
SERIES = [(4, 80), (7, 700), (12, 144), (24, 1440), (52, 312)]  # steps in a cycle, and rows
PAIRS = [((24, 168), 1680), ((7, 364), 1456), ((12, 60), 720)]
NOISES = (0.2, 0.8)  # in standard deviations of a cycle
TRENDS = ["line", "sine", "bump", "saturation"]
SHAPES: dict[str, Callable[[Array], Array]] = {  # of the phase, in turns
    "sine": lambda phase: np.sin(2 * np.pi * phase),
    "peak": lambda phase: np.exp(3 * np.cos(2 * np.pi * phase)),
    "step": lambda phase: np.tanh(8 * (np.sin(2 * np.pi * phase) + 0.5)),
}
SPIKES = 0.03  # of the rows, by ten times the noise or more
# R's stl takes one period, so it is given the longest.
STL_IN_R = """
answer <- function(case) lapply(list("periodic", 7, 13), function(window) {
  parts <- stl(ts(case$y, frequency = max(case$lengths)), window, robust = case$is_robust)
  t(parts$time.series[, c("trend", "seasonal")])
})
"""
PEERS = ["stl periodic", "stl 7", "stl 13", "STL", "MSTL"]


class Case(NamedTuple):
    kind: str
    noise: float
    lengths: tuple[int, ...]
    is_robust: bool
    y: Array
    truth: Array  # the trend and the season


def cases(seed: int) -> Iterator[Case]:
    rng = np.random.default_rng(seed)
    for kind, noise, shape in product(KINDS, NOISES, SHAPES.values()):
        for lengths, rows in PAIRS if kind == "two cycles" else SERIES:
            lengths = tuple(np.atleast_1d(lengths).tolist())
            trend = CURVES[rng.choice(TRENDS)](np.linspace(0, 1, rows))
            trend *= 2 / trend.std()
            season = sum(_cycle(kind, shape, length, rows, rng) for length in lengths)
            y = trend + season + noise * _noise(kind, rows, rng)
            yield Case(kind, noise, lengths, kind == "outliers", y, np.array([trend, season]))


def _cycle(
    kind: str, shape: Callable[[Array], Array], length: int, rows: int, rng: np.random.Generator
) -> Array:
    """One turn of it has a mean of 0 at every time."""
    u = np.linspace(0, 1, rows)
    shift = rng.random() + 0.15 * u * (kind == "shifting")
    turns = shape(np.arange(length)[:, None] / length + shift)  # (phase, time)
    turns = (turns - turns.mean(axis=0)) / turns.std()
    if kind == "swelling":
        turns *= 0.5 + u + 0.2 * np.sin(2 * np.pi * (u + rng.random()))
    if kind == "wandering":  # each phase takes a random walk of its own
        walks = 0.4 * rng.normal(size=turns.shape).cumsum(axis=1) / np.sqrt(rows)
        turns += walks - walks.mean(axis=0)
    return np.asarray(turns[np.arange(rows) % length, np.arange(rows)])


def _noise(kind: str, rows: int, rng: np.random.Generator) -> Array:
    noise = rng.normal(size=rows)
    if kind == "serial noise":
        noise = lfilter([np.sqrt(1 - SERIAL**2)], [1, -SERIAL], noise)
    if kind == "outliers":
        noise += (rng.random(rows) < SPIKES) * rng.choice([-1, 1], rows) * rng.uniform(10, 30, rows)
    return noise


def compared(case: Case, of_r: Array) -> dict[object, object]:
    model = fit(np.arange(len(case.y)), case.y, season=case.lengths, robust=3 * case.is_robust)
    single = STL(case.y, max(case.lengths), robust=case.is_robust).fit()
    several = MSTL(case.y, periods=case.lengths, stl_kwargs={"robust": case.is_robust}).fit()
    found = [
        [model.trend(), model.fitted - model.trend()],
        *of_r,
        *([one.trend, case.y - one.trend - one.resid] for one in (single, several)),
    ]
    errors = np.square(np.array(found) - case.truth).mean(axis=2)
    band = model.interval()
    truth = case.truth.sum(axis=0)
    record: dict[object, object] = {"kind": case.kind, "noise": case.noise, "rows": len(case.y)}
    record["coverage"] = np.mean((band.lower <= truth) & (truth <= band.upper))
    return record | {
        (part, name): error
        for name, pair in zip(["lwr", *PEERS], errors, strict=True)
        for part, error in zip(("trend", "season"), pair, strict=True)
    }


def table(seed: int) -> pd.DataFrame:
    """Our error over each peer's, and over that of the best peer in each cell."""
    drawn = list(cases(seed))
    records = pd.DataFrame(map(compared, drawn, answers_of_r(STL_IN_R, drawn), strict=True))
    cells = records.groupby(["kind", "noise", "rows"], sort=False).mean()
    logs = {}
    for part in ("trend", "season"):
        theirs = pd.DataFrame({name: cells[part, name] for name in PEERS})
        for name, errors in (*theirs.items(), ("best", theirs.min(axis=1))):
            logs[part, name] = np.log(cells[part, "lwr"] / errors)
    found = np.exp(pd.DataFrame(logs).groupby("kind", sort=False).mean())
    found["band", "coverage"] = cells["coverage"].groupby("kind").mean()
    return found.round(2)
