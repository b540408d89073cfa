"""The whole command beside an Rscript, from CSV to CSV: python benchmarks/commands.py [WORD...]

Words choose the jobs whose names hold them. docs/performance.md gives the method.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import peers
from scaling import COMMAND

from lwr_cli import synthetic

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import designs

SCRIPT = Path(__file__).with_suffix(".R")
ROUNDS = 5  # lwr and the peer take turns, so that a noisy spell hits both
HOURS = 24


class Job(NamedTuple):
    name: str
    options: str
    columns: Callable[[], dict]
    script: str  # in commands.R
    peer: str
    package: str
    goal: int


def curve(rows, response="gaussian"):
    x, y = designs.make("uniform", rows, 1, response)
    return {"x": x[:, 0], "y": y}


def groups(count, rows):
    return curve(count * rows) | {"group": np.arange(count).repeat(rows)}


def surface(rows):
    return designs.named(*designs.make("uniform", rows, 2))


def series(rows):
    hours = np.arange(rows)
    trend = np.sin(12 * hours / rows)
    noise = np.random.default_rng(0).normal(0, 0.3, rows)
    return {"x": hours, "y": trend + np.sin(2 * np.pi * hours / HOURS) + noise}


classes = partial(synthetic.generate, 10**4, shape="classes")
JOBS = [
    Job(
        "1,000 groups of 100 rows",
        "--by group",
        partial(groups, 1000, 100),
        "splines",
        "smooth.spline",
        "stats",
        1,
    ),
    Job("1e5 rows, 2 predictors", "", partial(surface, 10**5), "surface", "bam", "mgcv", 2),
    Job("1e4 rows, 2 predictors, classes", "", classes, "classes", "bam", "mgcv", 2),
    Job("1e4 rows, 2 predictors, classes", "--tau 0.7", classes, "locfit", "locfit", "locfit", 1),
    Job("1e6 rows, hourly", f"--season {HOURS}", partial(series, 10**6), "stl", "stl", "stats", 2),
    Job(
        "1e5 rows, skewed",
        "--quantiles 0.1,0.5,0.9",
        partial(curve, 10**5, "skewed"),
        "quantiles",
        "rq.fit",
        "quantreg",
        2,
    ),
    Job("1e6 rows", "--tau 0.1", partial(curve, 10**6), "locpoly", "locpoly", "KernSmooth", 2),
]


def seconds(command, folder):
    Path(folder, "out.csv").unlink(missing_ok=True)
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def measure(job, folder):
    peers.need_r("data.table", job.package)
    pd.DataFrame(job.columns()).to_csv(Path(folder, "in.csv"), index=False)
    ours = [COMMAND, "fit", "in.csv", *job.options.split(), "-o", "out.csv"]
    theirs = ["Rscript", SCRIPT, job.script]
    rounds = [[seconds(ours, folder), seconds(theirs, folder)] for _ in range(ROUNDS)]
    us, them = np.min(rounds, axis=0)
    return f"{us:.2f} s | {job.peer} | {them:.2f} s | {them / us:.2f}x | {job.goal}x"


def main(words):
    print("| Data | Options | lwr | Peer | Time | Ratio | Goal |\n" + "| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for job in JOBS:
            if all(word in f"{job.name} {job.options}" for word in words):
                try:
                    found = measure(job, folder)
                except ModuleNotFoundError as absent:
                    found = f"skipped: {absent.name} is not installed"
                options = f"`{job.options}`" * bool(job.options)
                print(f"| {job.name} | {options} | {found} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
