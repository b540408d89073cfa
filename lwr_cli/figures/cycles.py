"""The parts of a fit with seasons: each cycle, and the residuals."""

import numpy as np
from matplotlib.axes import Axes

from lwr_cli.arrays import Array
from lwr_cli.core.shapes.seasons import PHASE_CELLS
from lwr_cli.figures.axis import Axis, Turn
from lwr_cli.figures.marks import cloud
from lwr_cli.figures.rulers import name_axes, set_scales
from lwr_cli.figures.scene import Layer, Scene
from lwr_cli.figures.section import Section
from lwr_cli.figures.style import COLOURS, GREY

MOST_TURNS = 60  # more run into a solid block, so each half of the series gets one mean turn


def is_folded(scene: Scene, layers: list[Layer], place: int) -> bool:
    length = scene.seasons[place].length
    return max(Section(scene, layer).turns(length) for layer in layers) > MOST_TURNS


def draw_cycle(axes: Axes, scene: Scene, layers: list[Layer], place: int) -> None:
    season = scene.seasons[place]
    (across,) = scene.predictors
    up = _part(axes, scene, f"season {season.name}")
    if is_folded(scene, layers, place):
        across = Axis(across.name, across.epoch).folded(season.length, layers[0].rows[0])
    for layer, colour in zip(layers, COLOURS, strict=False):
        section = Section(scene, layer)
        if not across.turn:
            axes.plot(section.drawn, _cycle(layer, section.steps, place), color=colour, lw=1.1)
            continue
        phases = _phases(across.turn, layer.rows[0][0])
        starts = np.linspace(section.steps[0], section.steps[-1] - season.length, MOST_TURNS)
        starts = starts.reshape(-1, 1)
        times = starts + (phases - starts) % season.length
        halves = _cycle(layer, times.ravel(), place).reshape(2, -1, len(phases)).mean(axis=1)
        for heights, style in zip(halves, ":-", strict=True):
            axes.plot(across.unfolded(phases), heights, style, color=colour, lw=1.3)
    if across.turn:
        colour = COLOURS[0] if len(layers) == 1 else GREY
        axes.plot([], [], ":", color=colour, label="cycle in the earlier half")
        axes.set_xlim(*across.unfolded(np.cumsum(across.turn)))
    name_axes(axes, across, up, room=24)


def _phases(turn: Turn, x: Array) -> Array:
    """The rows' own: daily rows say nothing of Thursday evening."""
    step = turn.length / PHASE_CELLS
    seen = np.unique(np.rint(turn.fold(x) / step)) * step
    return np.concatenate([seen[-1:] - turn.length, seen, seen[:1] + turn.length])


def _cycle(layer: Layer, steps: Array, place: int) -> Array:
    return layer.model.season(steps).reshape(len(steps), -1)[:, place]


def draw_residuals(axes: Axes, scene: Scene, layers: list[Layer]) -> None:
    (across,) = scene.predictors
    up = _part(axes, scene, "residual")
    for layer, colour in zip(layers, COLOURS, strict=False):
        (x,), y = layer.rows
        residuals = up.unscaled(up.scaled(y) - up.scaled(layer.fitted))
        is_shown = across.shows(x) & np.isfinite(residuals)
        cloud(axes, across.drawn(x[is_shown]), residuals[is_shown], colour if layers[1:] else GREY)
    name_axes(axes, across, up, room=24)


def _part(axes: Axes, scene: Scene, name: str) -> Axis:
    """Start the panel of something that is added to the trend, or that multiplies it."""
    is_ratio = scene.response.is_logged
    up = Axis(name + " (ratio)" * is_ratio, is_logged=is_ratio)
    set_scales(axes, scene.predictors[0], up)
    axes.axhline(is_ratio, color=GREY, lw=0.8)
    return up
