"""Runs -> the scenes and layers that the figures draw."""

from collections.abc import Callable
from functools import partial
from itertools import zip_longest
from typing import BinaryIO

import numpy as np
from matplotlib.figure import Figure

from lwr_cli import limits
from lwr_cli.arrays import all_finite
from lwr_cli.core.model import Model
from lwr_cli.errors import InputError
from lwr_cli.figures import pages, style
from lwr_cli.figures.scene import Axis, Layer, Scene
from lwr_cli.jobs.fitting import Run
from lwr_cli.jobs.reading import Job
from lwr_cli.jobs.summary import bandwidths, chosen_bandwidths
from lwr_cli.jobs.sweeping import SweepRun
from lwr_cli.options import ResultOptions
from lwr_cli.text import listed, shortened


def check_panels(job: Job, asked: ResultOptions) -> None:
    if (panels := pages.count_panels(_scene(job, asked), len(job.training.groups))) > limits.PANELS:
        raise InputError(
            f"The plot needs {panels:,} panels, and the limit is {limits.PANELS}. "
            "Plot fewer groups at a time, or use lwr fit."
        )


def draw_run(run: Run, file: BinaryIO, kind: str) -> None:
    job = run.job
    settings = run.job.settings
    facts = [chosen_bandwidths(run)]
    facts += [f"{settings.kernel} kernel"] * bool(settings.kernel)
    facts += [f"degree {settings.degree}"] * (settings.degree != 1) + ["robust"] * bool(
        settings.robust
    )
    layers = [_layer(run, name) for name in run.models]
    title = f"{_subject(job)}: {', '.join(facts)}"
    _save(job, partial(pages.fit_page, _scene(job, run.asked), layers, title), file, kind)


def draw_sweeps(run: SweepRun, file: BinaryIO, kind: str) -> None:
    job = run.job
    scene = _scene(run.job, ResultOptions())
    names = list(run.sweeps)[: pages.layers_in_a_panel(scene)]
    sweeps = [run.sweeps[name] for name in names]
    samples = [*map(job.training.group, names)]
    choices = []
    for candidates in zip_longest(*sweeps):
        shown = [row for row in zip(names, samples, candidates, strict=True) if row[2]]
        name = bandwidths(job, [candidate.settings for *_, candidate in shown])
        if not job.is_grouped:
            name += f", df {candidates[0].df:,.1f}" + " (best)" * candidates[0].best
        choices.append((name, [Layer(n, Model(sample, c.settings)) for n, sample, c in shown]))
    is_dated = all(axis.epoch is not None for axis in scene.predictors)
    width = "span" if sweeps[0].best.span else "tau" + " in days" * is_dated
    scores = partial(
        pages.draw_scores, sweeps=sweeps, width_name=width, score_name=run.score_name(run.criterion)
    )
    title = _subject(job) + f" (the first {len(names)} of {len(run.sweeps):,})" * (
        len(names) < len(run.sweeps)
    )
    _save(job, partial(pages.sweep_page, scene, choices, scores, title), file, kind)


def _save(job: Job, draw: Callable[[], Figure], file: BinaryIO, kind: str) -> None:
    if not style.save(draw, file, kind):
        job.warn("The font lacks some characters of the names. An .svg file shows them all.")


def _subject(job: Job) -> str:
    training = job.training
    predictors = listed((shortened(about.name, 24) for about in training.predictors), 3)
    by = (
        ""
        if training.roles.by is None
        else f" by {shortened(training.table.names[training.roles.by], 24)}"
    )
    return f"{shortened(training.response.name, 30)} against {predictors}{by}"


def _scene(job: Job, asked: ResultOptions) -> Scene:
    response = job.training.response
    axes = [Axis(v.name, v.calendar.epoch if v.calendar else None) for v in job.training.predictors]
    classes = (response.classes or ("0", "1")) if job.settings.family == "binomial" else None
    return Scene(axes, response.name, classes, asked.band, asked.slope)


def _layer(run: Run, name: str) -> Layer:
    if not (run.asked.at or run.asked.outliers):
        return Layer(name, run.models[name])
    target = run.predictions.dataset
    columns = run.predictions.columns
    rows = target.groups.get(name, np.arange(0))
    rows = rows[all_finite(*target.sample.x[:, rows])]
    found = np.vstack([target.sample.x[:, rows], target.sample.y[rows], columns["fit"][rows]])
    flagged = found[:, columns["outlier"][rows] == 1] if run.asked.outliers else None
    return Layer(name, run.models[name], found if run.asked.at else None, flagged)
