"""Gates for CI jobs. Each returns the lines that say what failed."""

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.jobs.fitting import Run
from lwr_cli.jobs.predictions import Predictions
from lwr_cli.text import counted

LISTED_ROWS = 20


def judge(run: Run, fail_on_outliers: bool, max_rmse: float | None) -> list[str]:
    failures = _outlier_gate(run.predictions, run.asked.outliers) if fail_on_outliers else []
    if max_rmse is not None:
        failures += _rmse_gate(run.predictions if run.asked.at else run.at_training, max_rmse)
    return [line if line.startswith(" ") else run.job.about(line) for line in failures]


def _outlier_gate(found: Predictions, threshold: float | None) -> list[str]:
    failures = _unjudged(found, "score", "--fail-on-outliers")
    if len(rows := np.flatnonzero(found.columns["outlier"] == 1)):
        failures.append(f"{counted(len(rows), 'outlier')} with |score| above {threshold:g}:")
        failures += _worst_rows(found, rows, "score", found.columns["score"], LISTED_ROWS)
    return failures


def _rmse_gate(found: Predictions, limit: float) -> list[str]:
    found.dataset.require_y("--max-rmse")
    failures = _unjudged(found, "fit", "--max-rmse")
    if (rmse := found.measures()["rmse"]) > limit:
        residuals = found.dataset.sample.y - found.columns["fit"]
        rows = np.flatnonzero(np.isfinite(residuals))
        failures.append(f"rmse {rmse:.6g} is above --max-rmse {limit:g}. The worst rows:")
        failures += _worst_rows(found, rows, "residual", residuals, 5)[:5]
    return failures


def _unjudged(found: Predictions, column: str, option: str) -> list[str]:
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
        f"({table.places(rows)}). Fill in what is missing, or use a larger tau or a span."
    ]


def _worst_rows(found: Predictions, rows: Array, label: str, values: Array, most: int) -> list[str]:
    table = found.dataset.table
    roles = found.dataset.roles
    shown = np.sort(rows[np.argsort(-np.abs(values[rows]), kind="stable")[:most]]).tolist()
    columns = [at for at in (*roles.by, roles.label, *roles.x, *roles.y) if at is not None]
    lines = [
        f"  {table.places([row])}: "
        + "".join(f"{table.names[at]} {cell}, " for at, cell in zip(columns, cells, strict=True))
        + f"{label} {values[row]:.3g}"
        for row, cells in zip(shown, table.cells(shown, columns), strict=True)
    ]
    return abridged(lines, len(rows))


def abridged(lines: list[str], count: int | None = None) -> list[str]:
    """The first of `count` lines, and a last one that counts the rest."""
    shown = lines[:LISTED_ROWS]
    more = (count or len(lines)) - len(shown)
    return shown + [f"  and {more:,} more"] * bool(more)
