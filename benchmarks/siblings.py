"""Awkward jobs beside ordinary ones: python benchmarks/siblings.py [WORD...]

Words choose the jobs whose names hold them. docs/performance.md gives the method.
"""

import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import peers
from scaling import least_run

from lwr_cli.core import fit

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import designs


class Job(NamedTuple):
    arguments: str = "fit"
    response: str = "gaussian"
    rows: int = 10**5
    predictors: int = 1
    design: str = "uniform"
    groups: int = 1

    def data(self):
        return designs.make(self.design, self.rows, self.predictors, self.response)

    def seconds(self, folder):
        if self.arguments == "interval":  # in Python
            x, y = self.data()
            return peers.timed(lambda: fit(x, y, tau=0.1).interval(), 5)[0]
        self.write(Path(folder, "in.csv"))
        output = "out.png" if self.arguments.startswith("plot") else "out.csv"
        return least_run([*self.arguments.split(), "in.csv"], output, folder)[0]

    def write(self, path):
        groups = {"group": np.arange(self.rows) % self.groups} if self.groups > 1 else {}
        pd.DataFrame(designs.named(*self.data()) | groups).to_csv(path, index=False)


CLASSES = Job(response="binomial")
GIVEN = CLASSES._replace(arguments="fit --tau 0.2")
COUNTS = Job("fit --family poisson", "poisson")
MANY = Job(rows=10**6)
SURFACE = Job(predictors=2)
PAIRS = [  # a name, the ordinary job, and how the awkward one differs
    ("Separated classes", CLASSES, {"response": "separated"}),
    ("Separated classes, tau 0.2", GIVEN, {"response": "separated"}),
    ("Nearly separated classes", CLASSES, {"response": "steep"}),
    ("Nearly separated classes, tau 0.2", GIVEN, {"response": "steep"}),
    ("Counts with stretches of zeros", COUNTS, {"response": "zeros"}),
    ("No noise", Job(), {"response": "exact"}),
    ("No noise, two predictors", SURFACE, {"response": "exact"}),
    (
        "Span auto, 1e6 rows",
        MANY._replace(arguments="fit --span 0.1"),
        {"arguments": "fit --span auto"},
    ),
    ("Outliers, 1e6 rows", MANY, {"arguments": "fit --outliers 5"}),
    ("A band on thin tails, in Python", Job("interval"), {"design": "normal"}),
    ("A band, two predictors", SURFACE, {"arguments": "fit --interval confidence"}),
    (
        "A plot of 100 groups",
        Job("plot", rows=10**4),
        {"arguments": "plot --by group", "groups": 100},
    ),
]


def main(words):
    print("| Job | Time | Its sibling | Ratio |\n" + "| --- " * 4 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name, ordinary, changes in PAIRS:
            if all(word in name for word in words):
                slow = ordinary._replace(**changes).seconds(folder)
                usual = ordinary.seconds(folder)
                print(
                    f"| {name} | {slow:.2f} s | {usual:.2f} s | {slow / usual:.1f}x |", flush=True
                )


if __name__ == "__main__":
    main(sys.argv[1:])
