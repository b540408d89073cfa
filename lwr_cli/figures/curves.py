"""One predictor: the data with its curve, and the slope."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lwr_cli.arrays import Array, thinned
from lwr_cli.figures.marks import cloud, mark
from lwr_cli.figures.scene import Layer, Scene
from lwr_cli.figures.style import COLOURS, GREY, label, name_axis

STEPS = (1_000, 20_000)  # the least and the most along a curve
SHADE: dict[str, Any] = {"alpha": 0.2, "lw": 0, "zorder": 2.5}


def draw_curves(axes: Axes, scene: Scene, layers: list[Layer]) -> None:
    (axis,) = scene.predictors
    is_alone = len(layers) == 1
    for layer, colour in zip(layers, COLOURS, strict=False):
        (x,), y = layer.rows
        cloud(axes, axis.drawn(x), y, GREY if is_alone else colour, "data" if is_alone else None)
        mark(axes, axis.drawn(x[layer.down_weighted]), y[layer.down_weighted], "down-weighted")
        if layer.outliers is not None:
            mark(axes, axis.drawn(layer.outliers[0]), layer.outliers[-2], "outlier")
        if layer.asked is not None:
            mark(axes, axis.drawn(layer.asked[0]), layer.asked[-1], "predicted")
        if layer.valid is not None:
            mark(axes, axis.drawn(layer.valid[0]), layer.valid[1], "validation")
    # The axes follow the data. A curve may swing further in a gap, and little of that shows.
    low, high = axes.get_ylim()
    for layer, colour in zip(layers, COLOURS, strict=False):
        steps = _steps(layer)
        name = "fit" if is_alone else " " + label(layer.name, 30)  # matplotlib hides _names
        axes.plot(
            axis.drawn(steps),
            layer.model.predict(steps),
            color=colour,
            lw=_thickness(layer),
            zorder=3,
            label=name,
        )
        if band := scene.interval(layer, steps[None]):
            axes.fill_between(axis.drawn(steps), band.lower, band.upper, color=colour, **SHADE)
    if scene.band:  # one key for all the bands, after the names of the groups
        axes.fill([], [], color=COLOURS[0] if is_alone else GREY, label=scene.band_name, **SHADE)
    slack = (high - low) * (0.3 if scene.band else 0.05)
    (bottom, top) = axes.get_ylim()
    axes.set_ylim(max(bottom, low - slack), min(top, high + slack))
    name_axis(axes, "x", axis)
    axes.set_ylabel(label(scene.fit_name))


def draw_slopes(axes: Axes, scene: Scene, layers: list[Layer]) -> None:
    (axis,) = scene.predictors
    axes.axhline(0, color=GREY, lw=0.8)
    for layer, colour in zip(layers, COLOURS, strict=False):
        steps = _steps(layer)
        axes.plot(axis.drawn(steps), layer.model.slope(steps), color=colour, lw=_thickness(layer))
    name_axis(axes, "x", axis)
    axes.set_ylabel(label(scene.slope_name(0), 24))


def _wiggles(layer: Layer) -> float:
    """About how many bandwidths the data spans."""
    model = layer.model
    return 3 / model.span if model.span else float(np.ptp(layer.rows[0]) / np.min(model.tau or 1))


def _thickness(layer: Layer) -> float:
    return 2 if _wiggles(layer) < 300 else 1.2


def _steps(layer: Layer) -> Array:
    """Several to a bandwidth, and some of the rows, so that a narrow cluster gets its share."""
    (x,), _ = layer.rows
    ends = x if layer.asked is None else np.append(x, layer.asked[0])
    count = int(np.clip(4 * _wiggles(layer), *STEPS))
    return np.union1d(np.linspace(np.nanmin(ends), np.nanmax(ends), count), thinned(x, count // 2))
