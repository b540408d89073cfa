"""Runs -> the scenes and layers that the figures draw."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import BinaryIO

import numpy as np
from matplotlib.figure import Figure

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


def check_panels(job: Job, asked: ResultOptions) -> None:
    if (panels := pages.count_panels(_scene(job, asked), len(job.training.groups))) > limits.PANELS:
        raise InputError(
            f"The plot needs {panels:,} panels, and the limit is {limits.PANELS}. "
            "Plot fewer groups at a time, or use lwr fit."
        )


def draw_run(run: Run, file: BinaryIO, kind: str) -> None:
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
    _save(job, partial(pages.fit_page, _scene(job, run.asked), layers, title), file, kind)


def draw_sweeps(run: SweepRun, file: BinaryIO, kind: str) -> None:
    job = run.job
    scene = _scene(job, ResultOptions(interval="none"))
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
    _save(job, partial(pages.sweep_page, scene, panels, scores, title), file, kind)


def _complete(sample: Sample | None) -> Array | None:
    """The x and y of its usable rows."""
    return None if sample is None else np.vstack([sample.x, sample.y])[:, sample.usable]


def _save(job: Job, draw: Callable[[], Figure], file: BinaryIO, kind: str) -> None:
    if not style.save(draw, file, kind):
        job.warn("The font lacks some characters of the names. An .svg file shows them all.")


def _scene(job: Job, asked: ResultOptions) -> Scene:
    response = job.training.response
    axes = [Axis(v.name, v.calendar.epoch if v.calendar else None) for v in job.training.predictors]
    classes = (response.classes or ("0", "1")) if job.settings.family == "binomial" else None
    band = asked.band_or("confidence" if job.settings.is_automatic else None)
    scene = Scene(axes, response.name, classes, band, asked.slope)
    if not asked.interval and pages.count_panels(scene, len(job.training.groups)) > limits.PANELS:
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
