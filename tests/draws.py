"""Seeded random problems: everyday designs that are hard on an engine, at its real thresholds."""

from typing import NamedTuple

import numpy as np


def _levels(random, rows):
    count = random.choice([2, 3, 5, 7, 10, 24, 90])
    return random.choice(count, rows, p=random.dirichlet(np.full(count, random.choice([1, 30]))))


def _clusters(random, rows):
    which = random.integers(0, random.integers(2, 7), rows)
    widths = 10 ** random.uniform(-4, -0.5, 6)
    return random.uniform(-3, 3, 6)[which] + widths[which] * random.normal(0, 1, rows)


COLUMNS = {
    "uniform": lambda random, rows: random.uniform(-3, 3, rows),
    "normal": lambda random, rows: random.normal(0, 1, rows),
    "whole numbers": _levels,
    "rounded": lambda random, rows: random.normal(0, 1, rows).round(random.integers(0, 3)),
    "counts": lambda random, rows: random.geometric(random.uniform(0.02, 0.5), rows),
    "half zeros": lambda random, rows: random.exponential(1, rows) * (random.random(rows) < 0.5),
    "clusters": _clusters,
    "skewed": lambda random, rows: random.lognormal(0, random.uniform(0.5, 2), rows),
    "heavy tails": lambda random, rows: random.standard_t(1.5, rows),
    "gap": lambda random, rows: random.uniform(1, 3, rows) * random.choice([-1, 1], rows),
}
# By predictors: the most rows, which are past every threshold of the engine that applies.
MOST_ROWS = {1: 60_000, 2: 5_000, 3: 500}


class Draw(NamedTuple):
    x: np.ndarray  # (rows, predictors)
    y: np.ndarray
    options: dict  # of `fit`
    queries: np.ndarray  # on the rows, in their gaps and past their ends
    about: str


def draw(seed, family="gaussian", most_rows=np.inf):
    random = np.random.default_rng(seed)
    predictors = random.choice([1, 2, 3], p=[0.75, 0.2, 0.05])
    rows = int(5 * (min(most_rows, MOST_ROWS[predictors]) / 5) ** random.random() ** 0.6)
    kinds = random.choice(list(COLUMNS), predictors)
    x = np.column_stack([COLUMNS[kind](random, rows) for kind in kinds]).astype(float)
    spread = np.subtract(*np.quantile(x, [0.95, 0.05], axis=0))
    spread[spread == 0] = 1
    signal = np.sin(6 * x / spread).sum(axis=1)
    if predictors == 1:
        x += random.choice([0, 0, 2000, 1.7e9])
    options = _options(random, rows, spread) | {"family": family}
    shown = {name: value for name, value in options.items() if name != "weights"}
    about = f"seed {seed}: {rows} rows of {', '.join(kinds)}, {shown}"
    return Draw(x, _response(random, signal, family), options, _queries(random, x, spread), about)


def _response(random, signal, family):
    if family == "binomial":
        return 1.0 * (random.logistic(size=len(signal)) < random.choice([1, 4]) * signal)
    if family == "poisson":
        return 1.0 * random.poisson(np.exp(signal + random.choice([-1, 1, 5])))
    return signal + random.normal(0, random.choice([0.001, 0.3, 3]), len(signal))


def _options(random, rows, spread):
    options = {
        "degree": int(random.choice(4, p=[0.1, 0.45, 0.3, 0.15])),
        "kernel": str(random.choice(["gaussian", "tricube", "epanechnikov"], p=[0.5, 0.35, 0.15])),
    }
    narrowest = -2.5 if len(spread) == 1 else -1.5
    if random.random() < 0.5:
        options["span"] = float(f"{10 ** random.uniform(narrowest, 0):.2g}")
    else:
        options["tau"] = [float(f"{t:.2g}") for t in spread * 10 ** random.uniform(narrowest, 0.5)]
    if random.random() < 0.3:
        weights = random.lognormal(0, random.choice([0.5, 3]), rows)
        if "tau" in options:  # with span, zeros can widen the neighbourhood
            weights[1:] *= random.random(rows - 1) < 0.7
        options["weights"] = weights
    return options


def _queries(random, x, spread):
    count = random.choice([30, 3000])
    low, high = np.quantile(x, random.choice([[0, 1], [0.02, 0.98]]), axis=0)
    margin = spread * random.choice([0, 0.1, 1])
    queries = random.uniform(low - margin, high + margin, (count, x.shape[1]))
    if x.shape[1] > 1 and random.random() < 0.3:  # a slice
        queries[:, 1] = x[0, 1]
    queries[: count // 10] = x[random.integers(0, len(x), count // 10)]
    return queries
