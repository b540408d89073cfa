"""Whole figures: which panels there are, and where they go."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from lwr_cli.core.selection.comparison import Candidate, Sweep
from lwr_cli.figures import curves, cycles, surfaces
from lwr_cli.figures.rulers import tick_logs
from lwr_cli.figures.scene import Layer, Scene
from lwr_cli.figures.style import COLOURS, INK, Canvas, Sheet, finish, grid_shape, label

type Panel = Callable[[Axes], object]

HEIGHTS = (5, 2)  # of a column's first panel, and of each below it
LOWER_PANEL = 1.4  # inches
CROWDED = 12  # panels, past which they share the names of their axes


class View(NamedTuple):
    draw: Callable[..., object]  # takes axes, a scene and layers
    shares_y: bool = False  # with the first view, of the same groups
    cycle: int | None = None  # which season it shows


def layers_in_a_panel(scene: Scene) -> int:
    return len(COLOURS) if len(scene.predictors) == 1 else 1


def count_panels(scene: Scene, groups: int) -> int:
    return len(_views(scene)) * (1 if groups <= layers_in_a_panel(scene) else groups)


def fit_page(scene: Scene, layers: list[Layer], title: str, canvas: Canvas) -> None:
    """Groups are colours while there are enough colours, and then panels."""
    together = len(layers) <= layers_in_a_panel(scene)
    views = _views(scene)
    if together and len(scene.predictors) == 1:
        finish(_stacked(views, scene, layers, canvas), title)
        return
    panels: list[tuple[str, Panel]] = [
        (layer.name * (not together), partial(view.draw, scene=scene, layers=[layer]))
        for layer in layers
        for view in views
    ]
    figure, tiles, _ = _tiled(panels, scene, canvas)
    for first in range(0, len(tiles), len(views)):
        _even_y([axes for axes, view in zip(tiles[first:], views, strict=False) if view.shares_y])
    finish(figure, title)


def sweep_page(
    scene: Scene, choices: list[tuple[str, list[Layer]]], scores: Panel, title: str, canvas: Canvas
) -> None:
    view: Callable[..., object] = curves.draw_curves
    if scene.is_map:
        levels = surfaces.fit_levels(scene, [layers[0] for _, layers in choices])
        view = partial(_of_one(surfaces.draw_map), levels=levels)
    elif len(scene.predictors) > 1:
        view = _of_one(surfaces.draw_against_data)
    panels: list[tuple[str, Panel]] = [
        (name, partial(view, scene=scene, layers=layers)) for name, layers in choices
    ]
    figure, tiles, drawn = _tiled([*panels, ("", scores)], scene, canvas)
    if scene.is_map:
        surfaces.add_key(drawn[0], tiles, scene.fit_axis)
    finish(figure, title)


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
        tick_logs(axes.xaxis)
    axes.margins(0.08)
    axes.set(xlabel=width_name, ylabel=score_name, title="scores: lower is better")


def main_view(scene: Scene) -> View:
    """The one that shows the fit, where there is room for only one."""
    if scene.is_map or len(scene.predictors) == 1:
        return _views(scene)[0]
    return View(_of_one(surfaces.draw_against_data))


def _views(scene: Scene) -> list[View]:
    places = range(len(scene.predictors))
    sloped = places if scene.slope_units else range(0)
    if scene.is_map:
        maps: list[Callable[..., object]] = [surfaces.draw_map]
        maps += [surfaces.draw_band_map] * bool(scene.band)
        maps += [partial(surfaces.draw_quantile_map, share=share) for share in scene.shares]
        maps += [partial(surfaces.draw_slope_map, place=place) for place in sloped]
        return [View(_of_one(draw)) for draw in maps]
    views = [View(partial(curves.draw_curves, place=place), shares_y=True) for place in places]
    if len(places) > 1:
        views = [*views * scene.has_sections, View(_of_one(surfaces.draw_against_data))]
    views += [View(partial(curves.draw_slopes, place=place)) for place in sloped]
    for place in range(len(scene.seasons)):
        views.append(View(partial(cycles.draw_cycle, place=place), cycle=place))
    return views + [View(cycles.draw_residuals)] * bool(scene.seasons)


def _of_one(draw: Callable[..., object]) -> Callable[..., object]:
    return lambda axes, scene, layers, **more: draw(axes, scene, *layers, **more)


def _stacked(views: list[View], scene: Scene, layers: list[Layer], canvas: Canvas) -> Sheet:
    """Panels along x line up, and neighbours share their labels."""
    figure = canvas(8, 5 + LOWER_PANEL * (len(views) - 1))
    heights = [HEIGHTS[place > 0] for place in range(len(views))]
    column = figure.subplots(len(views), squeeze=False, height_ratios=heights)[:, 0]
    above = None
    for view, axes in zip(views, column, strict=True):
        view.draw(axes, scene, layers)
        if view.cycle is not None and cycles.is_folded(scene, layers, view.cycle):
            above = None
            continue
        axes.set_xlim(column[0].get_xlim())
        if above:
            above.set_xlabel("")
            above.tick_params(labelbottom=False)
            above.xaxis.get_offset_text().set_visible(False)
        above = axes
    figure.align_ylabels(column)
    return figure


def _tiled(
    panels: list[tuple[str, Panel]], scene: Scene, canvas: Canvas
) -> tuple[Sheet, list[Axes], list[object]]:
    """The sheet, the axes of each panel, and what its drawing returned."""
    rows, columns = grid_shape(len(panels))
    width = {1: 7.4, 2: 4.8, 3: 3.9}.get(columns, 3.1) * (1.1 if scene.is_map else 1)
    figure = canvas(width * columns, width * 0.68 * rows + 0.8)
    tiles = [figure.add_subplot(rows, columns, place + 1) for place in range(len(panels))]
    drawn = []
    for axes, (name, draw) in zip(tiles, panels, strict=True):
        drawn.append(draw(axes))
        if name:
            axes.set_title(label(name, 36), y=1)  # to find its own height takes long
    if len(panels) > CROWDED:
        _name_outer_axes(tiles, columns)
    return figure, tiles, drawn


def _name_outer_axes(tiles: list[Axes], columns: int) -> None:
    """A name goes where the next panel outwards does not repeat it."""
    for above, below in zip(tiles, tiles[columns:], strict=False):
        above.xaxis.label.set_visible(above.get_xlabel() != below.get_xlabel())
    for place, (left, right) in enumerate(pairwise(tiles), 1):
        right.yaxis.label.set_visible(
            not place % columns or right.get_ylabel() != left.get_ylabel()
        )
    for ruler in (ruler for axes in tiles for ruler in (axes.xaxis, axes.yaxis)):
        if not ruler.label.get_visible():
            ruler.set_label_coords(0.5, 0.5)  # or matplotlib would still look for a place for it


def _even_y(tiles: list[Axes]) -> None:
    """So that the eye can compare the predictors' effects."""
    ends = np.array([axes.get_ylim() for axes in tiles])
    for axes in tiles:
        axes.set_ylim(ends.min(), ends.max())
        if axes.get_yscale() == "log":
            tick_logs(axes.yaxis)
