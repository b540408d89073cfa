"""Runs -> their layers and titles, and the picture of them."""

import io
from functools import partial
from itertools import zip_longest

import numpy as np

from lwr_cli.arrays import Array, all_finite
from lwr_cli.core.inputs import Sample
from lwr_cli.core.model import Model
from lwr_cli.core.selection.comparison import compare
from lwr_cli.errors import Warn
from lwr_cli.figures import pages, style
from lwr_cli.figures.saving import Paper, save
from lwr_cli.figures.scene import Layer, Scene
from lwr_cli.jobs import staging, wording
from lwr_cli.jobs.fitting import Run
from lwr_cli.jobs.sweeping import SweepRun
from lwr_cli.options import PictureOptions


def draw_runs(runs: list[Run], scenes: list[Scene], paper: Paper) -> bytes:
    contents = map(content, runs, scenes, strict=True)
    drawn: list[style.Page] = [partial(pages.fit_page, *each) for each in contents]
    return picture(drawn, paper, runs[0].job.warn_of_file)


def draw_sweeps(runs: list[SweepRun], framing: PictureOptions, paper: Paper) -> bytes:
    scenes = staging.bare_scenes([run.job for run in runs], framing, paper.kind)
    drawn = list(map(_sweep_page, runs, scenes, strict=True))
    return picture(drawn, paper, runs[0].job.warn_of_file)


def content(run: Run, scene: Scene) -> tuple[Scene, list[Layer], str]:
    """What there is to draw of a run, and its title."""
    job = run.job
    settings = job.settings
    models = list(run.models.values())
    facts = [*wording.cycles(job), wording.smoothness(job, models)]
    if run.is_scored and not job.is_grouped:
        facts.append(f"df {models[0].df:,.1f}")
    facts += [f"{settings.kernel} kernel"] * bool(settings.kernel)
    facts += ["robust"] * bool(settings.robust)
    layers = [_layer(run, name) for name in run.models]
    title = f"{wording.subject(job)}: {', '.join(facts)}"
    return scene, layers, title


def _sweep_page(run: SweepRun, scene: Scene) -> style.Page:
    job = run.job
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


def picture(drawn: list[style.Page], paper: Paper, warn: Warn) -> bytes:
    file = io.BytesIO()
    for trouble in save(drawn, file, paper):
        warn(trouble)
    return file.getvalue()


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
