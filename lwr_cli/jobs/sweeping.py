"""A job -> the scores of several bandwidths, for each group."""

import math
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from lwr_cli import limits
from lwr_cli.core.inputs import Sample
from lwr_cli.core.selection.comparison import Candidate, Sweep, compare
from lwr_cli.errors import InputError
from lwr_cli.jobs.reading import Job, parse_taus, read_other
from lwr_cli.jobs.wording import bandwidths
from lwr_cli.settings import Criterion, Settings
from lwr_cli.tables import arrow, writer
from lwr_cli.tables.dataset import Dataset
from lwr_cli.tables.output_format import TableFormat
from lwr_cli.text import listed, printable


def choices(
    jobs: list[Job], taus: str | None, spans: str | None, drawn: bool
) -> list[list[Settings]]:
    """For each job."""
    widths = None
    if taus is not None:
        widths = [parse_taus(text.split(":"), jobs[0].training) for text in taus.split(",")]
    shares = None if spans is None else spans.lower().split(",")
    found = [job.settings.each(widths, shares) for job in jobs]
    if drawn and (count := sum(map(len, found))) > limits.PANELS:
        raise InputError(
            f"{count:,} bandwidths need more than the limit of {limits.PANELS} panels. "
            "Give fewer, or add --no-plot."
        )
    return found


def sweep_jobs(
    jobs: list[Job], compared: list[list[Settings]], path: str | None, criterion: Criterion | None
) -> list["SweepRun"]:
    """`path` is the file of --valid."""
    valid = [None] * len(jobs) if path is None else read_other(jobs, path)
    return [_sweep_job(*each, criterion) for each in zip(jobs, compared, valid, strict=True)]


def _sweep_job(
    job: Job, compared: list[Settings], valid: Dataset | None, criterion: Criterion | None
) -> "SweepRun":
    if valid:
        valid.require_y("--valid")
        job.warn_of_missing(valid, valid.sample.usable, "left out of the score")

    def task(name: str, sample: Sample) -> Sweep:
        held_out = valid.group(name) if valid else None
        if valid and held_out and not held_out.usable.any():
            raise InputError(f"{valid.table.source} has no complete rows to score on.")
        return compare(sample, compared, held_out, criterion)

    return SweepRun(job, job.each_group(task, valid.group_names if valid else []), valid)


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

    def columns(self, spelled: bool) -> dict[str, list[Any]]:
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
        columns = {name: values for name, values in scores.items() if values[0] is not None}
        return self._keys([*scores, *["response"] * (not self.job.is_alone)]) | columns

    def _keys(self, taken: list[str]) -> dict[str, list[Any]]:
        """The columns that say whose sweep each row is."""
        training = self.job.training
        groups = [name for name, sweep in self.sweeps.items() for _ in sweep]
        keys: dict[str, list[Any]] = {}
        for place, at in enumerate(training.roles.by):
            labels = training.grouping.labels if training.grouping else {}
            name = writer.unused_name(training.table.names[at], [*taken, *keys])
            keys[name] = [labels[group][place] for group in groups]
        if not self.job.is_alone:
            keys["response"] = [training.response.name] * len(groups)
        return keys

    def _widths(self, rows: list[Candidate], spelled: bool) -> list[Any]:
        if rows[0].span:
            return [row.span for row in rows]
        taus = [tuple(np.atleast_1d(row.tau or ()).tolist()) for row in rows]
        if spelled:
            return [":".join(self.job.spell_taus(tau)) for tau in taus]
        if max(map(len, taus)) == 1:
            return [tau for (tau,) in taus]
        return [":".join(map(repr, tau)) for tau in taus]

    def show(self) -> None:
        from rich import box
        from rich.console import Console
        from rich.table import Table
        from rich.text import Text

        *columns, best, score = self.columns(spelled=True).items()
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
        return list(map(self.job.about, lines))


def write_sweeps(file: BinaryIO, form: TableFormat, runs: list[SweepRun]) -> None:
    """Responses of different families have different scores, and lack each other's."""
    tables = [run.columns(spelled=False) for run in runs]
    names = list(dict.fromkeys(name for table in tables for name in table))
    columns = []
    for name in names:
        lists = (table.get(name, [math.nan] * len(table["df"])) for table in tables)
        values = [value for found in lists for value in found]
        is_text = any(isinstance(value, str) for value in values)
        columns.append(
            arrow.from_texts([*map(str, values)]) if is_text else arrow.from_numpy(np.array(values))
        )
    if not (form.has_types or runs[0].job.training.table.is_csv):
        names = writer.inert_names(names)
        columns = list(map(writer.inert, columns))
    writer.write_columns(file, form, names, columns)


def _edge(sweep: Sweep) -> str | None:
    widths = [candidate.width for candidate in sweep]
    if len(set(widths)) < 2 or math.isinf(sweep.best.width) or sweep.best.span == 1:
        return None
    return {min(widths): "narrowest", max(widths): "widest"}.get(sweep.best.width)
