"""Two predictors: a map. More: the fit against the data. Each draws one group."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from lwr_cli.arrays import Array, scatter, thinned
from lwr_cli.core.engine import Points, nearest_distances
from lwr_cli.core.inputs import is_binary
from lwr_cli.figures.marks import cloud, dot_size, mark
from lwr_cli.figures.scene import Axis, Layer, Scene
from lwr_cli.figures.style import BLUE, GREY, INK, RED, label, name_axis

STEPS = 90  # along each side of a map
SHOWN_ROWS = 1_500  # more would hide the map
NEAR = 0.08  # of each side: a map is blank further than this from every row
VOUCHING_ROWS = 20_000  # more would not change its outline
DIVERGING = LinearSegmentedColormap.from_list("lwr", ["#7FB8D8", "#FFFFFF", "#EDAE7F"])


def draw_map(axes: Axes, scene: Scene, layer: Layer) -> None:
    (x, _) = layer.rows
    mesh = _mesh(layer)
    fit = _near_the_data(layer, mesh, lambda x: layer.model.predict(x.T))
    if scene.classes:
        filled = _fill(axes, scene, mesh, fit, np.linspace(0, 1, 11), DIVERGING, scene.fit_name)
        if (fit < 0.5).any() and (fit > 0.5).any():
            axes.contour(*_squares(scene, mesh, fit), [0.5], colors=INK, linewidths=1.6, zorder=3.5)
            axes.plot([], [], color=INK, lw=1.6, label="decision boundary")
    else:
        levels = _levels(layer.model.predict(thinned(x, SHOWN_ROWS // 3).T))
        filled = _fill(axes, scene, mesh, fit, levels, "viridis", scene.fit_name)
    _draw_rows(axes, scene, layer, filled)
    marked = {
        "down-weighted": x[:, layer.down_weighted],
        "outlier": layer.outliers,
        "predicted": layer.asked,
        "validation": layer.valid,
    }
    for kind, rows in marked.items():
        if rows is not None:
            across, up = _drawn(scene, rows[:2])
            mark(axes, across, up, kind)


def _draw_rows(axes: Axes, scene: Scene, layer: Layer, filled: Any) -> None:
    """As two classes, or in the colours of the map."""
    x, y = layer.rows
    chosen = (
        slice(None)
        if len(y) <= 2 * SHOWN_ROWS
        else np.random.default_rng(0).choice(len(y), SHOWN_ROWS, False)
    )
    (across, up) = _drawn(scene, x[:, chosen])
    values = y[chosen]
    note = f" ({len(values):,} of {len(y):,} rows)" * (len(values) < len(y))
    dots: dict[str, Any] = {"s": dot_size(len(values)) ** 2 * 1.5, "linewidths": 0.3, "zorder": 3}
    if not (scene.classes and is_binary(y)):
        axes.scatter(across, up, c=values, cmap=filled.cmap, norm=filled.norm, ec=INK, **dots)
        axes.plot([], [], "o", color=INK, mew=0.5, fillstyle="none", label=f"data{note}")
        return
    for value, (colour, shape) in enumerate([(BLUE, "o"), (RED, "^")]):
        name = f" {label(scene.response, 20)} = {label(scene.classes[value], 20)}{note * value}"
        own = values == value
        axes.scatter(across[own], up[own], c=colour, marker=shape, ec="white", label=name, **dots)


def draw_band_map(axes: Axes, scene: Scene, layer: Layer) -> None:
    def widths(x: Array) -> Array:
        band = scene.interval(layer, x)
        return band.upper - band.lower if band else np.full(x.shape[1], np.nan)

    mesh = _mesh(layer)
    width = _near_the_data(layer, mesh, widths)
    _fill(axes, scene, mesh, width, _levels(width), "cividis", f"width of the {scene.band_name}")


def draw_slope(axes: Axes, scene: Scene, layer: Layer, axis: int) -> None:
    """A map for two predictors, and the slope against its predictor for more."""
    if len(scene.predictors) == 2:
        mesh = _mesh(layer)
        slopes = _near_the_data(layer, mesh, lambda x: layer.model.slope(x.T)[:, axis])
        levels = _levels(np.append(slopes, -slopes))
        _fill(axes, scene, mesh, slopes, levels, "RdBu_r", scene.slope_name(axis))
        return
    x = layer.rows[0][axis]
    slopes = layer.model.slope()[layer.model.used, axis]
    cloud(axes, scene.predictors[axis].drawn(x[known := np.isfinite(slopes)]), slopes[known], BLUE)
    name_axis(axes, "x", scene.predictors[axis])
    axes.set_ylabel(label(scene.slope_name(axis), 30))


def draw_against_data(axes: Axes, scene: Scene, layer: Layer) -> None:
    (x, y) = layer.rows
    fit = layer.model.fitted[layer.model.used]
    cloud(axes, y[known := np.isfinite(fit)], fit[known], BLUE, "rows")
    axes.plot(ends := [y.min(), y.max()], ends, color=GREY, lw=1, ls="--", label="a perfect fit")
    if band := scene.interval(layer, thinned(x, 200)):
        bars = thinned(y, 200), band.lower, band.upper
        axes.vlines(*bars, color=BLUE, alpha=0.25, lw=1, label=scene.band_name)
    mark(axes, y[layer.down_weighted], fit[layer.down_weighted], "down-weighted")
    for rows, kind in ((layer.outliers, "outlier"), (layer.asked, "predicted")):
        if rows is not None:
            mark(axes, rows[-2], rows[-1], kind)
    if layer.valid is not None:
        mark(axes, layer.valid[-1], layer.model.predict(layer.valid[:-1].T), "validation")
    name_axis(axes, "x", Axis(f"observed {scene.response}"))
    name_axis(axes, "y", Axis(f"fitted {scene.fit_name}"))


def _mesh(layer: Layer) -> Array:
    x = layer.rows[0] if layer.asked is None else np.hstack([layer.rows[0], layer.asked[:2]])
    low = np.nanmin(x, axis=1)
    high = np.nanmax(x, axis=1)
    margin = 0.02 * np.where(high > low, high - low, np.maximum(np.abs(low), 1))
    sides = np.linspace(low - margin, high + margin, STEPS).T
    return np.array(np.meshgrid(*sides)).reshape(2, -1)


def _near_the_data(layer: Layer, mesh: Array, values_at: Callable[[Array], Array]) -> Array:
    """Values on the mesh, with NaN where no row is near enough to vouch for one."""
    x = thinned(layer.rows[0], VOUCHING_ROWS)
    share = max(NEAR, 1 / np.sqrt(x.shape[1]))
    reach = []
    for values, side in zip(x, mesh, strict=True):
        levels = np.unique(values)
        step = np.median(np.diff(levels)) if len(levels) > 1 else np.ptp(side)
        reach.append(max(share * np.ptp(values), step))  # a few levels leave no stripes
    is_near = nearest_distances(Points(x), Points(mesh), np.array(reach), 1) <= 1
    return scatter(values_at(mesh[:, is_near]), is_near, len(is_near))


def _drawn(scene: Scene, x: Array) -> Array:
    return np.array([axis.drawn(values) for axis, values in zip(scene.predictors, x, strict=True)])


def _squares(scene: Scene, mesh: Array, values: Array) -> Array:
    return np.vstack([_drawn(scene, mesh), values]).reshape(3, STEPS, STEPS)


def _levels(values: Array) -> Array:
    """Round steps over the bulk of the values, so that a wild corner does not flatten the rest."""
    known = values[np.isfinite(values)]
    low, high = np.quantile(known, [0.005, 0.995]) if len(known) else (0, 1)
    least = 1e-6 * max(abs(low), abs(high)) or 1e-6
    return np.asarray(MaxNLocator(12).tick_values(low - least, high + least))


def _fill(
    axes: Axes, scene: Scene, mesh: Array, values: Array, levels: Array, colours: Any, name: str
) -> Any:
    # Values past the levels take the end colours, and a probability of exactly 0 is not a hole.
    margin = 1e-6 * (levels[-1] - levels[0])
    inside = np.clip(values, levels[0] + margin, levels[-1] - margin)
    filled = axes.contourf(*_squares(scene, mesh, inside), levels, cmap=colours)
    axes.figure.colorbar(filled, ax=axes, label=label(name)).outline.set_visible(False)
    axes.grid(False)
    for side, axis in zip("xy", scene.predictors, strict=True):
        name_axis(axes, side, axis)
    return filled
