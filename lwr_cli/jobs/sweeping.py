"""A job -> the scores of several bandwidths, for each group."""

import math
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from lwr_cli import limits
from lwr_cli.core.inputs import Sample
from lwr_cli.core.selection.comparison import Candidate, Sweep, compare
from lwr_cli.errors import InputError
from lwr_cli.jobs.reading import Job, read_other, warn_of_missing
from lwr_cli.jobs.wording import bandwidths
from lwr_cli.settings import Criterion, Settings
from lwr_cli.shape_settings import parse_taus
from lwr_cli.tables import display, writer
from lwr_cli.tables.dataset import Dataset
from lwr_cli.tables.output_format import TableFormat
from lwr_cli.text import listed


def choices(
    jobs: list[Job], taus: str | None, spans: str | None, drawn: bool
) -> list[list[Settings]]:
    """For each job."""
    predictors = jobs[0].training.predictors
    widths = None
    if taus is not None:
        widths = [parse_taus(text.split(":"), predictors) for text in taus.split(",")]
    shares = None if spans is None else spans.split(",")
    found = [job.settings.each(widths, shares) for job in jobs]
    if drawn and (count := sum(map(len, found))) > limits.PANELS:
        raise InputError(
            f"{count:,} bandwidths need more than the limit of {limits.PANELS} panels. "
            "Give fewer, or add --no-plot."
        )
    return found


def sweep_jobs(
    jobs: list[Job], compared: list[list[Settings]], path: str | None, criterion: Criterion | None
) -> list[SweepRun]:
    """`path` is the file of --valid."""
    valid = [None] * len(jobs) if path is None else read_other(jobs, path)
    return [_sweep_job(*each, criterion) for each in zip(jobs, compared, valid, strict=True)]


def _sweep_job(
    job: Job, compared: list[Settings], valid: Dataset | None, criterion: Criterion | None
) -> SweepRun:
    if valid:
        valid.require_y("--valid")
        warn_of_missing(valid, valid.sample.usable, "left out of the score", job.warn)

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
        keys = training.group_columns(groups, taken)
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
        columns = self.columns(spelled=True)
        best = columns.pop("best")
        texts = {
            name: [value if isinstance(value, str) else f"{value:.5g}" for value in values]
            for name, values in columns.items()
        }
        texts["best"] = ["✓" * is_best for is_best in best]
        display.show(texts, ("bold" * is_best for is_best in best))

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
    lists = {
        name: [value for table in tables for value in table.get(name, [None] * len(table["df"]))]
        for name in names
    }
    writer.write_lists(file, form, lists, runs[0].job.training.table.is_csv)


def _edge(sweep: Sweep) -> str | None:
    widths = [candidate.width for candidate in sweep]
    if len(set(widths)) < 2 or math.isinf(sweep.best.width) or sweep.best.span == 1:
        return None
    return {min(widths): "narrowest", max(widths): "widest"}.get(sweep.best.width)
