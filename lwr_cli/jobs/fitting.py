"""A job -> a model a group, and its predictions."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lwr_cli import limits
from lwr_cli.arrays import Array, all_finite
from lwr_cli.core.engine import Wanted
from lwr_cli.core.inputs import Sample
from lwr_cli.core.model import Model
from lwr_cli.errors import InputError
from lwr_cli.jobs.choosing import searches
from lwr_cli.jobs.predictions import Predictions, answers
from lwr_cli.jobs.reading import Job, read_other, warn_of_missing
from lwr_cli.options import ResultOptions
from lwr_cli.progress import tracked
from lwr_cli.settings import check_count
from lwr_cli.tables.dataset import Dataset
from lwr_cli.tables.grid import grid_datasets
from lwr_cli.text import counted, listed

SCORED_ROWS = 20_000  # past this, with several predictors, rows are not fitted just for a summary


@dataclass(frozen=True)
class Run:
    job: Job
    asked: ResultOptions
    models: dict[str, Model]
    predictions: Predictions

    @cached_property
    def at_training(self) -> Predictions:
        training = self.job.training
        if self.predictions.dataset is training:
            return self.predictions
        fits = {name: {"fit": model.fitted} for name, model in self.models.items()}
        return Predictions.join(training, fits, self.models)

    @cached_property
    def rows_used(self) -> int:
        return sum(int(model.used.sum()) for model in self.models.values())

    @property
    def is_scored(self) -> bool:
        """Whether the fits at the training rows are at hand, or cheap."""
        job = self.job
        if self.predictions.dataset is job.training or job.settings.is_global:
            return True
        return len(job.training.predictors) == 1 or self.rows_used <= SCORED_ROWS

    def loo_rmse(self, group: str | None = None) -> float:
        models = self.models.values() if group is None else [self.models[group]]
        squares = [model.loo_rmse**2 for model in models]
        return math.sqrt(np.average(squares, weights=[model.sample.weight for model in models]))


def fit_jobs(jobs: list[Job], asked: ResultOptions, steps: int | None) -> list[Run]:
    """Predict at the --at file, at a grid of `steps`, or else at the training rows."""
    pairs = tracked(zip(jobs, _targets(jobs, asked, steps), strict=True), len(jobs))
    return [_fit_job(job, asked, target) for job, target in pairs]


def _fit_job(job: Job, asked: ResultOptions, target: Dataset) -> Run:
    elsewhere = target is not job.training
    wanted = Wanted(influence=True, variance=bool(asked.band), slope=asked.slope and not elsewhere)

    def task(name: str, sample: Sample) -> tuple[Model, dict[str, Array]]:
        model = Model(sample, job.settings, wanted, choice_of(name))
        return model, answers(model, target.group(name) if elsewhere else None, asked, target)

    with searches(job) as choice_of:
        results = job.each_group(task, target.group_names)
    models = {name: model for name, (model, _) in results.items()}
    found = {name: columns for name, (_, columns) in results.items()}
    run = Run(job, asked, models, Predictions.join(target, found, models))
    _warn_of_models(run)
    _warn_of_gaps(run)
    _warn_of_far_rows(run)
    return run


def _targets(jobs: list[Job], asked: ResultOptions, steps: int | None) -> list[Dataset]:
    trainings = [job.training for job in jobs]
    training = trainings[0]
    if steps is not None:
        if asked.at is not None or asked.outliers:
            other = "--outliers" if asked.at is None else "--at"
            raise InputError(f"--grid makes its own rows, with no y. Give it or {other}, not both.")
        check_count("--grid", steps, 2, limits.GRID_POINTS)
        if (
            points := steps ** len(training.predictors) * len(training.group_names)
        ) > limits.GRID_POINTS:
            raise InputError(
                f"--grid {steps} makes {points:,} points over all predictors and groups, and the "
                f"limit is {limits.GRID_POINTS:,}. Use fewer steps."
            )
        return grid_datasets(trainings, steps, jobs[0].settings.shapes.logged_axes)
    if asked.at is None:
        return trainings
    targets = read_other(jobs, asked.at)
    for job, target in zip(jobs, targets, strict=True):
        if asked.outliers:
            target.require_y("--outliers")
        warn_of_missing(target, all_finite(*target.sample.x), "left without a fit", job.warn)
    return targets


def _warn_of_models(run: Run) -> None:
    job = run.job
    troubles: dict[str, list[str]] = {}
    for name, model in run.models.items():
        for trouble in _troubles(model, run):
            troubles.setdefault(trouble, []).append(name)
    for trouble, names in troubles.items():
        job.warn(f"In {listed(names)}: {trouble}" if job.is_grouped else trouble)


def _troubles(model: Model, run: Run) -> list[str]:
    training = run.job.training
    settings = run.job.settings
    troubles = []
    if model.dropped and model.settings.degree:
        names = listed(training.predictors[axis].name for axis in model.dropped)
        troubles.append(
            f"Dropped {names} from the polynomial: constant, or collinear with earlier predictors."
        )
    if model.separated:
        what = "classes" if model.settings.family == "binomial" else "zero counts"
        troubles.append(
            f"The {what} are separated, so no finite coefficients exist. The fits are their limits."
        )
    if model.unconverged:
        troubles.append(
            "Newton's method did not converge at some rows, whose polynomial has a lower degree. "
            "Use a larger bandwidth or a lower degree."
        )
    if absent := model.absent_seasons:
        in_days = " A plain number counts days; a year is 1y." * training.predictors[0].in_days
        troubles.append(f"The rows show no cycle of {listed(absent)}. Check --season.{in_days}")
    is_given = not (settings.is_automatic or settings.is_global)
    if is_given and run.is_scored and model.loses_to_a_line:
        name = "span" if settings.span else "tau"
        troubles.append(
            f"This {name} predicts rows left out worse than a straight line does. "
            f"Try another, or leave out --{name}."
        )
    return troubles


def _warn_of_far_rows(run: Run) -> None:
    target = run.predictions.dataset
    is_within = target is run.job.training and run.rows_used == len(target.table)
    if not run.job.settings.is_adaptive or (is_within and target.sample.weights is None):
        return
    is_far = np.zeros(len(target.table), dtype=bool)
    for name in run.models.keys() & target.groups.keys():
        rows = target.groups[name]
        if target is run.job.training and target.sample.weights is None:
            rows = rows[~target.sample.usable[rows]]  # the others are the data
        is_far[rows] = run.models[name].is_far_outside(target.sample.x[:, rows].T)
    if len(rows := np.flatnonzero(is_far)):
        what = "trend" if run.job.settings.shapes.seasons else "curve"
        run.job.warn(
            f"{target.table.source}: {counted(len(rows), 'row')} more than a tau outside the data "
            f"({target.table.places(rows)}). There the {what} just goes on as a straight line."
        )


def _warn_of_gaps(run: Run) -> None:
    target = run.predictions.dataset
    missing = np.isnan(run.predictions.columns["fit"])
    if not missing.any():
        return
    missing &= all_finite(*target.sample.x)
    gaps = []
    taus = []
    for name, model in run.models.items():
        rows = target.groups.get(name, np.arange(0))
        if len(rows := rows[missing[rows]]) and (
            tau := model.covering_tau(target.sample.x[:, rows].T)
        ):
            gaps.append(rows)
            taus.append(tau)
    if gaps:
        rows = np.sort(np.concatenate(gaps))
        widest = tuple(np.max(taus, axis=0))
        run.job.warn(
            f"{target.table.source}: {counted(len(rows), 'row')} with no data nearby left without "
            f"a fit ({target.table.places(rows)}). --tau {','.join(run.job.spell_taus(widest))} "
            "would cover them."
        )
