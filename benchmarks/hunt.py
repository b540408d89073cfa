"""Looks for slow corners: python benchmarks/hunt.py [CASES [SEED]]

It times the command on random options, sizes and designs, and prints the slowest for their rows.
Each line ends with the SEED that repeats it.
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scaling import COMMAND

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import designs

PATIENCE = 10  # seconds, after which a case is stopped
NOTICED = 1.5  # seconds; nobody minds less
SHOWN = 40

# A choice that is listed twice is twice as likely.
ROWS = (1_000, 10_000, 10_000, 100_000)
PREDICTORS = (1, 1, 1, 1, 2, 2, 3, 5)
GROUPS = (1, 1, 1, 1, 1, 1, 10, 100)
BANDWIDTHS = ("", "", "", "--tau 0.1", "--tau 0.5", "--tau auto", "--span 0.3", "--span auto")
MODELS = ("", "", "", "", "--degree 0", "--degree 2", "--kernel tricube", "--kernel epanechnikov")
RESULTS = ("", "", "", "--slope", "--interval confidence")
OF_MEASUREMENTS = ("--robust 3", "--outliers 5", "--interval prediction", "--quantiles 0.1,0.9")


class Case(NamedTuple):
    seed: int
    arguments: str
    response: str
    design: str
    rows: int
    predictors: int
    groups: int

    @classmethod
    def drawn(cls, seed):
        pick = random.Random(seed).choice
        response = pick(("gaussian",) * 4 + tuple(designs.RESPONSES))
        family = designs.RESPONSES[response].family
        results = RESULTS + OF_MEASUREMENTS * (family == "gaussian")
        groups = pick(GROUPS)
        command = pick(("fit", "fit", "fit", "fit", "plot"))
        words = [command, pick(BANDWIDTHS), pick(MODELS), pick(results)]
        words += [f"--family {family}"] * (family == "poisson") + ["--by group"] * (groups > 1)
        sizes = pick(ROWS), pick(PREDICTORS), groups
        return cls(seed, " ".join(filter(None, words)), response, pick([*designs.DESIGNS]), *sizes)

    def write(self, path):
        x, y = designs.make(self.design, self.rows, self.predictors, self.response, self.seed)
        groups = np.arange(self.rows) % self.groups
        pd.DataFrame(designs.named(x, y) | {"group": groups}).to_csv(path, index=False)

    def run(self, folder):
        """The seconds, and a word on how it ended."""
        self.write(Path(folder, "in.csv"))
        output = "out.png" if self.arguments.startswith("plot") else "out.csv"
        command = [COMMAND, *self.arguments.split(), "in.csv", "-o", output]
        start = time.perf_counter()
        try:
            done = subprocess.run(command, cwd=folder, capture_output=True, timeout=PATIENCE)
        except subprocess.TimeoutExpired:
            return PATIENCE, "stopped"
        ending = {0: "", 2: "refused"}.get(done.returncode, "FAILED")
        return time.perf_counter() - start, ending


def main(count=200, first=0):
    with tempfile.TemporaryDirectory() as folder:
        cases = map(Case.drawn, range(first, first + count))
        found = [(*case.run(folder), case) for case in cases]
    times = [seconds for seconds, _, _ in found]
    half, most = np.quantile(times, [0.5, 0.9])
    stopped = times.count(PATIENCE)
    print(f"{count} cases: half in {half:.1f} s, nine tenths in {most:.1f} s, {stopped} stopped.\n")
    names = "ms a row", "Seconds", "lwr", "y", "x", "Rows", "Predictors", "Groups", "Seed"
    print(f"| {' | '.join(names)} |\n" + "| --- " * len(names) + "|")
    slow = [each for each in found if each[0] > NOTICED or each[1] == "FAILED" or count == 1]
    slow.sort(key=lambda each: (each[1] != "FAILED", -each[0] / each[2].rows))
    for seconds, ending, case in slow[:SHOWN]:
        cells = f"{1e3 * seconds / case.rows:.2f}", f"{seconds:.1f} {ending}", *case[1:], case.seed
        print(f"| {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
