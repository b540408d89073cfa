"""Gates for CI jobs. Each returns the lines that say what failed."""

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.jobs.fitting import Run
from lwr_cli.jobs.predictions import Predictions
from lwr_cli.text import counted

LISTED_ROWS = 20
WORST_ROWS = 5  # of a fit that is poor overall
DIGITS = {"baseline": 5, "score": 3, "residual": 3}


def judge(run: Run, fail_on_outliers: bool, max_rmse: float | None) -> list[str]:
    failures = _outlier_gate(run.predictions, run.asked.outliers) if fail_on_outliers else []
    if max_rmse is not None:
        failures += _rmse_gate(run.predictions if run.asked.at else run.at_training, max_rmse)
    return [line if line.startswith(" ") else run.job.about(line) for line in failures]


def _outlier_gate(found: Predictions, threshold: float | None) -> list[str]:
    remedy = "A score needs x, and at least four other rows that are near enough to predict it."
    failures = _unjudged(found, "score", "--fail-on-outliers", remedy)
    if len(rows := np.flatnonzero(found.columns["outlier"] == 1)):
        shown = {name: found.columns[name] for name in ("baseline", "score")}
        failures.append(f"{counted(len(rows), 'outlier')} with |score| above {threshold:g}:")
        failures += abridged(_worst_rows(found, rows, shown, LISTED_ROWS), len(rows))
    return failures


def _rmse_gate(found: Predictions, limit: float) -> list[str]:
    found.dataset.require_y("--max-rmse")
    remedy = "Fill in what is missing, or use a larger tau or a span."
    failures = _unjudged(found, "fit", "--max-rmse", remedy)
    if (rmse := found.measures()["rmse"]) > limit:
        residuals = found.dataset.sample.y - found.columns["fit"]
        rows = np.flatnonzero(np.isfinite(residuals))
        failures.append(f"rmse {rmse:.6g} is above --max-rmse {limit:g}. The worst rows:")
        failures += _worst_rows(found, rows, {"residual": residuals}, WORST_ROWS)
    return failures


def _unjudged(found: Predictions, column: str, option: str, remedy: str) -> list[str]:
    """A gate must not pass for want of predictions."""
    sample = found.dataset.sample
    table = found.dataset.table
    due = np.isfinite(sample.y) & (True if sample.weights is None else sample.weights != 0)
    if not due.any():
        return [f"{option} has nothing to judge: no row of {table.source} has a y."]
    rows = np.flatnonzero(due & np.isnan(found.columns[column]))
    if not len(rows):
        return []
    return [
        f"{option} cannot judge {counted(len(rows), 'row')} of {table.source} with no {column} "
        f"({table.places(rows)}). {remedy}"
    ]


def _worst_rows(found: Predictions, rows: Array, results: dict[str, Array], most: int) -> list[str]:
    """By the size of the last of the `results`."""
    *_, values = results.values()
    table = found.dataset.table
    roles = found.dataset.roles
    sizes = np.abs(values[rows])
    order = np.argsort(-sizes, kind="stable")
    shown = sorted(rows[order[:most]].tolist())
    columns = [at for at in (*roles.by, roles.label, *roles.x, *roles.y) if at is not None]
    return [
        f"  {table.places([row])}: "
        + "".join(f"{table.names[at]} {cell}, " for at, cell in zip(columns, cells, strict=True))
        + ", ".join(f"{name} {column[row]:.{DIGITS[name]}g}" for name, column in results.items())
        for row, cells in zip(shown, table.cells(shown, columns), strict=True)
    ]


def abridged(lines: list[str], count: int | None = None) -> list[str]:
    """The first of `count` lines, and a last one that counts the rest."""
    shown = lines[:LISTED_ROWS]
    more = (count or len(lines)) - len(shown)
    return shown + [f"  and {more:,} more"] * bool(more)
