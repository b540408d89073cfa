"""Whole figures: which panels there are, and where they go."""

from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from lwr_cli.core.selection.comparison import Candidate, Sweep
from lwr_cli.figures import curves, surfaces
from lwr_cli.figures.scene import Layer, Scene
from lwr_cli.figures.style import COLOURS, INK, Canvas, Sheet, finish, grid_shape, label

Panel = Callable[[Axes], None]


def layers_in_a_panel(scene: Scene) -> int:
    return len(COLOURS) if len(scene.predictors) == 1 else 1


def count_panels(scene: Scene, groups: int) -> int:
    return len(_views(scene)) * (1 if groups <= layers_in_a_panel(scene) else groups)


def fit_page(scene: Scene, layers: list[Layer], title: str, canvas: Canvas) -> None:
    """Groups are colours while there are enough colours, and then panels."""
    together = len(layers) <= layers_in_a_panel(scene)
    panels: list[tuple[str, Panel]] = [
        (shown[0].name * (not together), partial(view, scene=scene, layers=shown))
        for shown in ([layers] if together else [[layer] for layer in layers])
        for view in _views(scene)
    ]
    if together and len(scene.predictors) == 1:
        figure = canvas(8, 6.4 if scene.slope else 5)
        column = figure.subplots(
            len(panels), sharex=True, squeeze=False, height_ratios=[5, 2][: len(panels)]
        )
        for (_, draw), (axes,) in zip(panels, column, strict=True):
            draw(axes)
            axes.label_outer()
    else:
        figure = _tiled(panels, scene, canvas)
    finish(figure, title)


def sweep_page(
    scene: Scene, choices: list[tuple[str, list[Layer]]], scores: Panel, title: str, canvas: Canvas
) -> None:
    view = _views(scene)[0]
    panels: list[tuple[str, Panel]] = [
        (name, partial(view, scene=scene, layers=layers)) for name, layers in choices
    ]
    finish(_tiled([*panels, ("", scores)], scene, canvas), title)


def draw_scores(
    axes: Axes, sweeps: list[Sweep], defaults: list[Candidate], width_name: str, score_name: str
) -> None:
    """Each group's score against the bandwidth. An infinite tau and the default are level lines."""
    for sweep, default, colour in zip(sweeps, defaults, COLOURS, strict=False):
        if np.isfinite(level := default.judged_by(sweep.criterion)):
            axes.axhline(level, color=colour, ls=":", label="the default's score")
        widths, scores = np.array(
            sorted((row.width, row.judged_by(sweep.criterion)) for row in sweep)
        ).T
        finite = np.isfinite(widths)
        axes.plot(widths[finite], scores[finite], "o-", color=colour, markersize=4)
        for score in scores[~finite & np.isfinite(scores)]:
            axes.axhline(score, color=colour, ls="--", lw=1, label="tau inf")
        best = sweep.best.width, sweep.best.judged_by(sweep.criterion)
        axes.plot(*best, "*", color=INK, markersize=12, label="best")
    if any(
        np.isfinite([row.width, row.judged_by(sweep.criterion)]).all()
        for sweep in sweeps
        for row in sweep
    ):
        axes.set_xscale("log")
        low, high = axes.get_xlim()
        axes.xaxis.set_major_locator(
            LogLocator(subs=(1,) if high > 200 * low else (1, 3) if high > 20 * low else (1, 2, 5))
        )
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(0.08)
    axes.set(xlabel=width_name, ylabel=score_name, title="scores: lower is better")


def _views(scene: Scene) -> list[Callable[..., None]]:
    """Each takes axes, a scene and layers. The first shows the fit."""
    count = len(scene.predictors)
    if count == 1:
        return [curves.draw_curves, *[curves.draw_slopes] * scene.slope]
    views: list[Callable[..., None]] = [
        surfaces.draw_map if count == 2 else surfaces.draw_against_data
    ]
    views += [surfaces.draw_band_map] * (count == 2 and bool(scene.band))
    views += [partial(surfaces.draw_slope, axis=axis) for axis in range(count * scene.slope)]
    return [lambda axes, scene, layers, view=view: view(axes, scene, *layers) for view in views]


def _tiled(panels: list[tuple[str, Panel]], scene: Scene, canvas: Canvas) -> Sheet:
    rows, columns = grid_shape(len(panels))
    width = {1: 7.4, 2: 4.8, 3: 3.9}.get(columns, 3.1) * (1.1 if len(scene.predictors) == 2 else 1)
    figure = canvas(width * columns, width * 0.68 * rows + 0.8)
    for place, (name, draw) in enumerate(panels, 1):
        draw(axes := figure.add_subplot(rows, columns, place))
        if name:
            axes.set_title(label(name, 36))
    return figure
