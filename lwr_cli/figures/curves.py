"""Along one predictor: the data with its curve, band and quantiles, and the slope."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from lwr_cli.arrays import Array
from lwr_cli.figures.marks import cloud, mark, rug
from lwr_cli.figures.rulers import name_axes, set_scales
from lwr_cli.figures.scene import Layer, Scene
from lwr_cli.figures.section import Section
from lwr_cli.figures.style import COLOURS, GREY, RED, label
from lwr_cli.shape_settings import quantile_name
from lwr_cli.text import listed

SHADE: dict[str, Any] = {"alpha": 0.2, "lw": 0, "zorder": 2.5}
# The axes follow the data. A curve may swing further in a gap, and this share more of it shows.
SLACK = 0.05
BAND_SLACK = 0.3
NAMED_QUANTILES = 9  # more names would run into each other
HALO_FROM = 5_000  # rows, among which a curve would be lost without a white edge
FAINT_FROM = 100  # turns of a cycle, which then hide the rows


def draw_curves(axes: Axes, scene: Scene, layers: list[Layer], place: int = 0) -> None:
    sections = [Section(scene, layer, place) for layer in layers]
    is_alone = len(layers) == 1
    set_scales(axes, scene.predictors[place], scene.fit_axis)
    for section, colour in zip(sections, COLOURS, strict=False):
        _draw_rows(axes, section, GREY if is_alone else colour, is_alone)
    of_rows = axes.get_ylim() if sections[0].is_whole or _has_residuals(layers[0]) else None
    for section, colour in zip(sections, COLOURS, strict=False):
        name = "fit" if is_alone else " " + label(section.layer.name, 30)  # matplotlib hides _names
        _draw_fit(axes, section, colour, name, RED if is_alone else colour)
        if scene.shares:
            _draw_quantiles(axes, section, RED if is_alone else colour, is_alone)
    # One key for all the groups, after their names.
    if scene.band:
        axes.fill([], [], color=COLOURS[0] if is_alone else GREY, label=scene.band_name, **SHADE)
    if scene.shares:
        names = listed(map(quantile_name, scene.shares))
        axes.plot([], [], "--", color=RED if is_alone else GREY, label=f"quantiles {names}")
    if of_rows:
        _follow(axes, of_rows, BAND_SLACK if scene.band or scene.shares else SLACK)
    name_axes(axes, scene.predictors[place], scene.fit_axis)


def _has_residuals(layer: Layer) -> bool:
    """A class or a count, moved by a residual, would be neither."""
    return layer.model.family == "gaussian"


def _draw_rows(axes: Axes, section: Section, colour: str, is_alone: bool) -> None:
    layer = section.layer
    x, y = layer.rows
    across = section.axis
    if not (section.is_whole or _has_residuals(layer)):
        rug(axes, across.drawn(x[section.place]), colour, "data" if is_alone else None)
        return
    up = section.scene.response

    def placed(x: Array, y: Array) -> tuple[Array, Array]:
        is_shown = across.shows(x[section.place]) & up.shows(y)
        return across.drawn(x[section.place, is_shown]), y[is_shown]

    def moved(rows: Array, y: Array) -> tuple[Array, Array]:
        return placed(rows, y if section.is_whole else section.moved(rows, y, rows[-1]))

    name = "data"
    if not section.is_whole:
        y = section.moved(x, y, layer.fitted)
        name = "data, moved to the other predictors' medians"
    cloud(axes, *placed(x, y), colour, name if is_alone else None)
    mark(axes, *placed(x[:, layer.down_weighted], y[layer.down_weighted]), "down-weighted")
    if layer.outliers is not None:
        mark(axes, *moved(layer.outliers, layer.outliers[-2]), "outlier")
    if layer.asked is not None:
        mark(axes, *moved(layer.asked, layer.asked[-1]), "predicted")
        mark(axes, *moved(layer.asked, layer.asked[-2]), "true value")
    if layer.valid is not None:
        mark(axes, *placed(layer.valid, layer.valid[-1]), "validation")


def _draw_fit(axes: Axes, section: Section, colour: str, name: str, of_trend: str) -> None:
    scene = section.scene
    layer = section.layer
    if band := scene.interval(layer, section.x):
        axes.fill_between(section.drawn, band.lower, band.upper, color=colour, **SHADE)
    if not scene.seasons:
        axes.plot(section.drawn, section.fit, label=name, **_look(section, colour))
        return
    turns = section.turns(min(season.length for season in scene.seasons))
    thin: dict[str, Any] = {"lw": 1.1} if turns < FAINT_FROM else {"lw": 0.5, "alpha": 0.5}
    axes.plot(section.drawn, section.fit, color=colour, zorder=3, label=name, **thin)
    trend = layer.model.trend(section.steps)
    axes.plot(
        section.drawn, trend, label="trend" * (of_trend != colour), **_look(section, of_trend)
    )


def _look(section: Section, colour: str, thickness: float = 0) -> dict[str, Any]:
    thickness = thickness or section.thickness
    look: dict[str, Any] = {"color": colour, "lw": thickness, "zorder": 3}
    if len(section.layer.model.used) > HALO_FROM:
        look["path_effects"] = [withStroke(linewidth=thickness + 1.2, foreground="white")]
    return look


def _draw_quantiles(axes: Axes, section: Section, colour: str, is_alone: bool) -> None:
    shares = section.scene.shares
    curves = section.layer.model.quantiles(section.x.T, shares)
    axes.plot(section.drawn, curves, ls="--", **_look(section, colour, 1.3))
    if not (is_alone and section.is_whole and len(shares) <= NAMED_QUANTILES):
        return
    # Where they lie furthest apart, short of the sparse ends.
    end = len(curves) // 10
    places = np.arange(end, len(curves) - end)
    gaps = np.ptp(section.scene.response.scaled(curves[places]), axis=1)
    place = places[np.nan_to_num(gaps).argmax()]
    for share, height in zip(shares, curves[place], strict=True):
        axes.annotate(
            quantile_name(share),
            (section.drawn[place], height),
            color=colour,
            size="small",
            ha="center",
            va="center",
            bbox={"fc": "white", "lw": 0, "pad": 0.6},
            zorder=5,
        )


def _follow(axes: Axes, of_rows: tuple[float, float], slack: float) -> None:
    scale = axes.yaxis.get_transform()
    low, high = scale.transform(of_rows)
    room = slack * (high - low)
    least, most = scale.inverted().transform([low - room, high + room])
    bottom, top = axes.get_ylim()
    axes.set_ylim(max(bottom, least), min(top, most))


def draw_slopes(axes: Axes, scene: Scene, layers: list[Layer], place: int = 0) -> None:
    up, unit = scene.slope_axis(place)
    sections = [Section(scene, layer, place) for layer in layers]
    set_scales(axes, scene.predictors[place], up)
    axes.axhline(0, color=GREY, lw=0.8)
    for section, colour in zip(sections, COLOURS, strict=False):
        slopes = section.layer.model.slope(section.x.T).reshape(len(section.steps), -1)
        axes.plot(section.drawn, unit * slopes[:, place], color=colour, lw=section.thickness)
    followed = [*axes.get_ylim()]
    for section, colour in zip(sections, COLOURS, strict=False):
        if band := scene.slope_interval(section.layer, section.x, place):
            ends = unit * band.lower, unit * band.upper
            axes.fill_between(section.drawn, *ends, color=colour, **SHADE)
            followed += [*np.nan_to_num(np.median(ends, axis=1))]  # it may flare at the ends
    _follow(axes, (min(followed), max(followed)), BAND_SLACK)
    name_axes(axes, scene.predictors[place], up, room=24)
