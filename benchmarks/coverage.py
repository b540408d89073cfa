"""How often the 95% bands hold the truth: python benchmarks/coverage.py [REPEATS]"""

import sys

import numpy as np
from scipy.signal import lfilter

from lwr_cli.core import fit

ROWS, TAU = 600, 0.08
X = np.linspace(0, 1, ROWS)
LINE = 1 + 2 * X


def correlated(random, rho=0.8):
    shocks = random.normal(0, 0.3 * np.sqrt(1 - rho**2), ROWS + 100)
    return lfilter([1], [1, -rho], shocks)[100:]


NOISES = {
    "even": lambda random: random.normal(0, 0.3, ROWS),
    "growing": lambda random: random.normal(0, 0.05 + 0.6 * X),
    "AR(1) 0.8": correlated,
}


def coverage(noise, interval, variance, repeats):
    """The share of hits in each third of x: of the line, or for a prediction of new rows."""
    random, hits = np.random.default_rng(0), np.zeros(ROWS)
    for _ in range(repeats):
        model = fit(X, LINE + NOISES[noise](random), tau=TAU)
        band = model.interval(interval=interval, variance=variance)
        truth = LINE + NOISES[noise](random) * (interval == "prediction")
        hits += (band.lower <= truth) & (truth <= band.upper)
    return hits.reshape(3, -1).mean(axis=1) / repeats


def main(repeats=1000):
    print("| Noise | Interval | `local` | `constant` |\n| --- | --- | --- | --- |")
    for interval in ("confidence", "prediction"):
        for noise in NOISES:
            found = (
                coverage(noise, interval, kind, int(repeats)) for kind in ("local", "constant")
            )
            cells = (", ".join(f"{share:.1%}" for share in thirds) for thirds in found)
            print(f"| {noise} | {interval} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
