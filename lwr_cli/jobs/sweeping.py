"""A job -> the scores of several bandwidths, for each group."""

import math
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from lwr_cli import limits
from lwr_cli.core.inputs import Sample
from lwr_cli.core.selection.comparison import Candidate, Sweep, compare
from lwr_cli.errors import InputError
from lwr_cli.jobs.reading import Job, parse_taus
from lwr_cli.jobs.wording import bandwidths
from lwr_cli.settings import Criterion, Settings
from lwr_cli.tables import arrow, writer
from lwr_cli.tables.dataset import Dataset
from lwr_cli.text import listed, printable


def choices(job: Job, taus: str | None, spans: str | None, drawn: bool) -> list[Settings]:
    widths = None
    if taus is not None:
        widths = [parse_taus(text.split(":"), job.training) for text in taus.split(",")]
    found = job.settings.each(widths, None if spans is None else spans.lower().split(","))
    if drawn and len(found) > limits.PANELS:
        raise InputError(
            f"{len(found):,} bandwidths need more than the limit of {limits.PANELS} panels. "
            "Give fewer, or add --no-plot."
        )
    return found


def sweep_job(
    job: Job, compared: list[Settings], valid_path: str | None, criterion: Criterion | None
) -> "SweepRun":
    valid = None if valid_path is None else job.read_other(valid_path)
    if valid:
        valid.require_y("--valid")
        job.warn_of_missing(valid, valid.sample.usable, "left out of the score")

    def task(name: str, sample: Sample) -> Sweep:
        held_out = valid.group(name) if valid else None
        if valid and held_out and not held_out.usable.any():
            raise InputError(f"{valid.table.source} has no complete rows to score on.")
        return compare(sample, compared, held_out, criterion)

    return SweepRun(job, job.each_group(task, list(valid.groups) if valid else []), valid)


@dataclass(frozen=True)
class SweepRun:
    job: Job
    sweeps: dict[str, Sweep]
    valid: Dataset | None

    @property
    def criterion(self) -> Criterion:
        return next(iter(self.sweeps.values())).criterion

    def score_name(self, name: str) -> str:
        """The column for mse, or for a criterion."""
        error = "mse" if self.job.settings.family == "gaussian" else "deviance"
        return {"mse": error, "aicc": "aicc", "score": "score"}.get(name, f"{name}_{error}")

    def _columns(self, spelled: bool) -> list[tuple[str, list[Any]]]:
        rows = [candidate for sweep in self.sweeps.values() for candidate in sweep]
        scores: dict[str, list[Any]] = {
            "span" if rows[0].span else "tau": self._widths(rows, spelled),
            "df": [row.df for row in rows],
            self.score_name("mse"): [row.mse for row in rows],
            self.score_name("loo"): [row.loo_mse for row in rows],
            "aicc": [row.aicc for row in rows],
            self.score_name("valid"): [row.valid_mse for row in rows],
            "best": [int(row.best) for row in rows],
            "score": [row.score for row in rows],
        }
        columns = [(name, values) for name, values in scores.items() if values[0] is not None]
        if (by := self.job.training.roles.by) is not None:
            names = [name for name, sweep in self.sweeps.items() for _ in sweep]
            columns.insert(
                0, (writer.unused_name(self.job.training.table.names[by], [*scores]), names)
            )
        return columns

    def _widths(self, rows: list[Candidate], spelled: bool) -> list[Any]:
        if rows[0].span:
            return [row.span for row in rows]
        taus = [tuple(np.atleast_1d(row.tau or ()).tolist()) for row in rows]
        if spelled:
            return [":".join(self.job.spell_taus(tau)) for tau in taus]
        if max(map(len, taus)) == 1:
            return [tau for (tau,) in taus]
        return [":".join(map(repr, tau)) for tau in taus]

    def write(self, file: BinaryIO, path: str) -> None:
        names, lists = zip(*self._columns(spelled=False), strict=True)
        columns = [
            arrow.from_texts(values)
            if isinstance(values[0], str)
            else arrow.from_numpy(np.array(values))
            for values in lists
        ]
        writer.write_table(
            file, path, list(names), columns, bool(self.job.training.table.separator)
        )

    def show(self) -> None:
        from rich import box
        from rich.console import Console
        from rich.table import Table
        from rich.text import Text

        *columns, best, score = self._columns(spelled=True)
        columns += [score, best]
        table = Table(box=box.SIMPLE_HEAD)
        for name, _ in columns:
            table.add_column(Text(printable(name)), justify="right", overflow="fold")
        for *values, is_best in zip(*(values for _, values in columns), strict=True):
            cells = [printable(v) if isinstance(v, str) else f"{v:.5g}" for v in values]
            table.add_row(*map(Text, cells), "✓" * is_best, style="bold" * is_best)
        Console().print(table)

    def summary(self) -> list[str]:
        best = bandwidths(self.job, [sweep.best for sweep in self.sweeps.values()])
        lines = [f"Best by {self.score_name(self.criterion)}: {best}."]
        for edge, remedy in (("narrowest", "smaller"), ("widest", "larger")):
            if names := [name for name, sweep in self.sweeps.items() if _edge(sweep) == edge]:
                where = f" for {listed(names)}" * self.job.is_grouped
                lines.append(f"That is at the edge of the list{where}: try {remedy} values too.")
        return lines


def _edge(sweep: Sweep) -> str | None:
    widths = [candidate.width for candidate in sweep]
    if len(set(widths)) < 2 or math.isinf(sweep.best.width) or sweep.best.span == 1:
        return None
    return {min(widths): "narrowest", max(widths): "widest"}.get(sweep.best.width)
