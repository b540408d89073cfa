"""Runs -> the scenes and layers that the figures draw."""

import io
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import zip_longest

import numpy as np

from lwr_cli import limits
from lwr_cli.arrays import Array, all_finite
from lwr_cli.core.inputs import Sample
from lwr_cli.core.model import Model
from lwr_cli.core.selection.comparison import compare
from lwr_cli.errors import InputError
from lwr_cli.figures import pages, style
from lwr_cli.figures.scene import Axis, Layer, Scene
from lwr_cli.jobs import wording
from lwr_cli.jobs.fitting import Run
from lwr_cli.jobs.reading import Job
from lwr_cli.jobs.sweeping import SweepRun
from lwr_cli.options import ResultOptions
from lwr_cli.tables.dataset import Dataset
from lwr_cli.text import shortened

LABELLED_ROWS = 6  # on an axis of rows in order
LABEL_LENGTH = 12


def check_panels(jobs: list[Job], asked: ResultOptions) -> None:
    groups = len(jobs[0].training.group_names)
    panels = sum(pages.count_panels(_scene(job, asked), groups) for job in jobs)
    if panels > limits.PANELS:
        raise InputError(
            f"The plot needs {panels:,} panels, and the limit is {limits.PANELS}. "
            "Plot fewer groups or responses at a time, or use lwr fit."
        )


def draw_runs(runs: list[Run], kind: str) -> bytes:
    return picture(list(map(_fit_page, runs)), kind, runs[0].job.warn_of_file)


def draw_sweeps(runs: list[SweepRun], kind: str) -> bytes:
    return picture(list(map(_sweep_page, runs)), kind, runs[0].job.warn_of_file)


def _fit_page(run: Run) -> style.Page:
    job = run.job
    settings = job.settings
    models = list(run.models.values())
    facts = [wording.smoothness(job, models)]
    if run.is_scored and not job.is_grouped:
        facts.append(f"df {models[0].df:,.1f}")
    facts += [f"{settings.kernel} kernel"] * bool(settings.kernel)
    facts += ["robust"] * bool(settings.robust)
    layers = [_layer(run, name) for name in run.models]
    title = f"{wording.subject(job)}: {', '.join(facts)}"
    scene = _labelled(_scene(job, run.asked), job.training)
    return partial(pages.fit_page, scene, layers, title)


def _sweep_page(run: SweepRun) -> style.Page:
    job = run.job
    scene = _labelled(_scene(job, ResultOptions(interval="none")), job.training)
    names = list(run.sweeps)[: pages.layers_in_a_panel(scene)]
    sweeps = [run.sweeps[name] for name in names]
    samples = {name: job.training.group(name) for name in names}
    valid = {name: run.valid.group(name) if run.valid else None for name in names}

    def panel(name: str, models: dict[str, Model]) -> tuple[str, list[Layer]]:
        return name, [Layer(key, models[key], valid=_complete(valid[key])) for key in models]

    panels = []
    for candidates in zip_longest(*sweeps):
        shown = {name: one for name, one in zip(names, candidates, strict=True) if one}
        words = wording.bandwidths(job, list(shown.values()))
        if not job.is_grouped:
            words += f", df {candidates[0].df:,.1f}" + " (best)" * candidates[0].best
        panels.append(
            panel(words, {n: Model(samples[n], one.settings) for n, one in shown.items()})
        )
    models = {name: Model(samples[name], job.settings) for name in names}
    defaults = [
        compare(samples[n], [models[n].settings], valid[n], run.criterion).best for n in names
    ]
    panels.append(
        panel("the default" + f", df {defaults[0].df:,.1f}" * (not job.is_grouped), models)
    )

    is_dated = all(axis.epoch is not None for axis in scene.predictors)
    width = "span" if sweeps[0].best.span else "tau" + " in days" * is_dated
    scores = partial(
        pages.draw_scores,
        sweeps=sweeps,
        defaults=defaults,
        width_name=width,
        score_name=run.score_name(run.criterion),
    )
    title = wording.subject(job)
    if len(names) < len(run.sweeps):
        title += f" (the first {len(names)} of {len(run.sweeps):,})"
    return partial(pages.sweep_page, scene, panels, scores, title)


def _complete(sample: Sample | None) -> Array | None:
    """The x and y of its usable rows."""
    return None if sample is None else np.vstack([sample.x, sample.y])[:, sample.usable]


def picture(drawn: list[style.Page], kind: str, warn: Callable[[str], None]) -> bytes:
    file = io.BytesIO()
    if not style.save(drawn, file, kind):
        warn("The font lacks some characters of the names. An .svg file shows them all.")
    return file.getvalue()


def _labelled(scene: Scene, training: Dataset) -> Scene:
    """Rows in order show their labels, unless each group has its own. It may read the file."""
    table = training.table
    if (label := training.roles.label) is None or training.grouping:
        return scene
    rows = np.unique(np.linspace(0, len(table) - 1, LABELLED_ROWS).round()).astype(int).tolist()
    labels = (shortened(cell, LABEL_LENGTH) for (cell,) in table.cells(rows, [label]))
    ticks = {row + 1: text for row, text in zip(rows, labels, strict=True)}
    return replace(scene, predictors=[Axis(table.names[label], ticks=ticks)])


def _scene(job: Job, asked: ResultOptions) -> Scene:
    response = job.training.response
    axes = [Axis(v.name, v.calendar.epoch if v.calendar else None) for v in job.training.predictors]
    classes = (response.classes or ("0", "1")) if job.settings.family == "binomial" else None
    band = asked.band_or("confidence" if job.settings.is_automatic else None)
    scene = Scene(axes, response.name, classes, band, asked.slope)
    groups = len(job.training.group_names)
    if not asked.interval and pages.count_panels(scene, groups) > limits.PANELS:
        return replace(scene, band=None)  # a band that nobody asked for must not cost the plot
    return scene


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
