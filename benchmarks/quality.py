"""How near the truth the default curve and its band are, beside R's mgcv; and the same for
seasons and for quantiles.

Usage: python -m benchmarks.quality [SUITE ...] [--seed N].
It needs Rscript, mgcv, quantreg and jsonlite.
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks import quantiles, seasons
from benchmarks.rscript import answers_of_r
from benchmarks.truths import SUITES, Case
from lwr_cli.arrays import Array
from lwr_cli.core import fit

# 40 knots for a curve, and 8 by 8 for a surface, smoothed by REML. The band is formed on the link.
MGCV = """
suppressMessages(library(mgcv))
answer <- function(case) {
  rows <- data.frame(t(case$x), y = case$y)
  new <- data.frame(t(case$at))
  names(new) <- names(rows)[seq_along(new)] <- c("a", "b")[seq_along(new)]
  knots <- min(40, length(unique(rows$a)) - 1, nrow(rows) %/% 2)
  formula <- if (ncol(new) == 1) y ~ s(a, bs = "cr", k = knots) else y ~ te(a, b, k = 8)
  model <- gam(formula, family = case$family, data = rows, method = "REML")
  link <- predict(model, new, se.fit = TRUE)
  lapply(c(0, -1.96, 1.96), function(z) model$family$linkinv(c(link$fit + z * link$se.fit)))
}
"""
SHAPES = {"seasons": seasons.table, "quantiles": quantiles.table}
CELL = ["kind", "shape", "rows"]


def compared(case: Case, peer: Array) -> dict[str, object]:
    model = fit(case.x.T, case.y, family=case.family)
    band = model.interval(case.at.T)
    ours = np.array([model.predict(case.at.T), band.lower, band.upper])
    record: dict[str, object] = {name: getattr(case, name) for name in CELL}
    for name, (curve, lower, upper) in (("lwr", ours), ("mgcv", peer)):
        record[f"{name} error"] = np.mean((curve - case.truth) ** 2)
        record[f"{name} coverage"] = np.mean((lower <= case.truth) & (case.truth <= upper))
    return record | {"width": np.median((ours[2] - ours[1]) / (peer[2] - peer[1]))}


def figures(records: pd.DataFrame) -> dict[str, float]:
    """Errors are ratios to mgcv's in each cell, combined by their geometric mean."""
    cells = records.groupby(CELL).mean(skipna=False)
    logs = np.log(cells["lwr error"] / cells["mgcv error"])
    is_serial = cells.index.get_level_values("kind") == "serial noise"
    sizes = cells.index.get_level_values("rows")
    independent = cells[~is_serial]
    return {
        "Error": np.exp(logs.mean(skipna=False)),
        "Worst kind of data": np.exp(logs.groupby("kind").mean().max()),
        "Worst cell": np.exp(logs.max()),
        "Coverage of the 95% band": independent["lwr coverage"].mean(),
        "The least of any kind": independent["lwr coverage"].groupby("kind").mean().min(),
        "Under serial noise": cells["lwr coverage"][is_serial & (sizes > sizes.min())].mean(),
        "mgcv's coverage": independent["mgcv coverage"].mean(),
        "Width": independent["width"].median(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join([*SUITES, *SHAPES])}")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    table = {}
    names = arguments.suites or [*SUITES, *SHAPES]
    for name in (name for name in names if name not in SHAPES):
        cases = list(SUITES[name].cases(arguments.seed))
        table[name] = figures(
            pd.DataFrame(map(compared, cases, answers_of_r(MGCV, cases), strict=True))
        )
    if table:
        print(pd.DataFrame(table).round(2).to_string(na_rep=""))
    for name in (name for name in names if name in SHAPES):
        print(f"\n{name}\n{SHAPES[name](arguments.seed).to_string()}")


if __name__ == "__main__":
    main()
