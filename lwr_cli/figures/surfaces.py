"""Two predictors: a map. More: the fit against the data. Each draws one group."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.ticker import MaxNLocator

from lwr_cli.arrays import Array, scatter, thinned
from lwr_cli.core.engine import Points, nearest_distances
from lwr_cli.core.inputs import is_binary
from lwr_cli.figures.axis import Axis
from lwr_cli.figures.marks import MOST_MARKS, cloud, dot_size, mark
from lwr_cli.figures.rulers import name_axes, set_scales, tick_logs
from lwr_cli.figures.scene import Layer, Scene
from lwr_cli.figures.style import BLUE, GREY, INK, RED, label
from lwr_cli.shape_settings import quantile_name

type Field = Callable[[Array], Array]  # (predictors, n) -> (n,)

STEPS = 90  # along each side of a map
SHOWN_ROWS = 1_500  # more would hide the map
NEAR = 0.08  # of each side: a map is blank further than this from every row
VOUCHING_ROWS = 20_000  # more would not change its outline
DIVERGING = LinearSegmentedColormap.from_list("lwr", ["#7FB8D8", "#FFFFFF", "#EDAE7F"])
SIGNED = "RdBu_r"
CLASSES = [(BLUE, "o"), (RED, "^")]
SHADES = 12
JITTER = 0.25  # to each side of a class


def draw_map(axes: Axes, scene: Scene, layer: Layer, levels: Array | None = None) -> Any:
    """Maps that share their `levels` share a key too, which is left to the page."""
    x, _ = layer.rows
    mesh = _mesh(scene, layer)
    fit = _near_the_data(scene, layer, mesh, lambda x: layer.model.predict(x.T))
    own = fit_levels(scene, [layer]) if levels is None else levels
    colours = DIVERGING if scene.classes else "viridis"
    filled = _fill(axes, scene, mesh, fit, own, colours, scene.response.is_logged)
    if scene.classes and (fit < 0.5).any() and (fit > 0.5).any():
        axes.contour(*_squares(scene, mesh, fit), [0.5], colors=INK, linewidths=1.6, zorder=3.5)
        axes.plot([], [], color=INK, lw=1.6, label="decision boundary")
    _draw_rows(axes, scene, layer, filled)
    marked = {
        "down-weighted": x[:, layer.down_weighted],
        "outlier": layer.outliers,
        "validation": layer.valid,
    }
    if layer.asked is not None:
        has_y = np.isfinite(layer.asked[-2])
        marked["predicted"] = layer.asked[:, ~has_y]
        _draw_true_values(axes, scene, thinned(layer.asked[:, has_y], MOST_MARKS), filled)
    for kind, rows in marked.items():
        if rows is not None:
            across, up = _drawn(scene, rows[:2])
            mark(axes, across, up, kind)
    name_axes(axes, *scene.predictors)
    if levels is None:
        add_key(filled, [axes], scene.fit_axis)
    return filled


def fit_levels(scene: Scene, layers: list[Layer]) -> Array:
    if scene.classes:
        return np.linspace(0, 1, 11)
    fits = [layer.model.predict(thinned(layer.rows[0], SHOWN_ROWS // 3).T) for layer in layers]
    return _levels(np.concatenate(fits), scene.response.is_logged)


def _draw_rows(axes: Axes, scene: Scene, layer: Layer, filled: Any) -> None:
    """As two classes, or in the colours of the map."""
    x, y = layer.rows
    chosen = (
        slice(None)
        if len(y) <= 2 * SHOWN_ROWS
        else np.random.default_rng(0).choice(len(y), SHOWN_ROWS, False)
    )
    across, up = _drawn(scene, x[:, chosen])
    values = y[chosen]
    note = f" ({len(values):,} of {len(y):,} rows)" * (len(values) < len(y))
    dots: dict[str, Any] = {"s": dot_size(len(values)) ** 2 * 1.5, "linewidths": 0.3, "zorder": 3}
    if not (scene.classes and is_binary(y)):
        axes.scatter(across, up, c=values, cmap=filled.cmap, norm=filled.norm, ec=INK, **dots)
        axes.plot([], [], "o", color=INK, mew=0.5, fillstyle="none", label=f"data{note}")
        return
    for value, (colour, shape) in enumerate(CLASSES):
        name = f" {_class_name(scene, value)}{note * value}"
        own = values == value
        axes.scatter(across[own], up[own], c=colour, marker=shape, ec="white", label=name, **dots)


def _class_name(scene: Scene, value: int) -> str:
    return f"{label(scene.response.name, 20)} = {_class(scene, value)}"


def _class(scene: Scene, value: int) -> str:
    return label((scene.classes or "01")[value], 20)


def _draw_true_values(axes: Axes, scene: Scene, rows: Array, filled: Any) -> None:
    """The --at rows, in the colour of their y. The map around each shows its fit."""
    across, up = _drawn(scene, rows[:2])
    y = rows[-2]
    look: dict[str, Any] = {"s": 26, "marker": "D", "ec": INK, "linewidths": 0.6, "zorder": 4}
    if scene.classes and is_binary(y):
        for value, (colour, _) in enumerate(CLASSES):
            if (own := y == value).any():
                name = f"new, {_class_name(scene, value)}"
                axes.scatter(across[own], up[own], c=colour, label=name, **look)
    elif len(y):
        axes.scatter(across, up, c=y, cmap=filled.cmap, norm=filled.norm, **look)
        axes.plot([], [], "D", color=INK, mew=0.6, fillstyle="none", label="new, by true value")


def draw_band_map(axes: Axes, scene: Scene, layer: Layer) -> None:
    def widths(x: Array) -> Array:
        band = scene.interval(layer, x)
        return band.upper - band.lower if band else np.full(x.shape[1], np.nan)

    key = Axis(f"width of the {scene.band_name}", is_logged=scene.response.is_logged)
    _draw_field(axes, scene, layer, widths, key, "cividis")


def draw_quantile_map(axes: Axes, scene: Scene, layer: Layer, share: float) -> None:
    def quantile(x: Array) -> Array:
        every = partial(layer.model.quantiles, quantiles=scene.shares)
        return layer.remembered("quantiles", x, every)[:, scene.shares.index(share)]

    key = replace(scene.response, name=f"{quantile_name(share)} of {scene.response.name}")
    _draw_field(axes, scene, layer, quantile, key, "viridis")


def draw_slope_map(axes: Axes, scene: Scene, layer: Layer, place: int) -> None:
    key, unit = scene.slope_axis(place)

    def slopes(x: Array) -> Array:
        return unit * layer.remembered("slopes", x, layer.model.slope)[:, place]

    _draw_field(axes, scene, layer, slopes, key, SIGNED)


def _draw_field(
    axes: Axes, scene: Scene, layer: Layer, values_at: Field, key: Axis, colours: str
) -> None:
    mesh = _mesh(scene, layer)
    values = _near_the_data(scene, layer, mesh, values_at)
    levels = _levels(np.append(values, -values) if colours == SIGNED else values, key.is_logged)
    add_key(_fill(axes, scene, mesh, values, levels, colours, key.is_logged), [axes], key)
    name_axes(axes, *scene.predictors)


def draw_against_data(axes: Axes, scene: Scene, layer: Layer) -> None:
    x, y = layer.rows
    fit = layer.fitted
    is_logged = scene.response.is_logged
    across = Axis(f"observed {scene.response.name}", is_logged=is_logged)
    up = Axis(f"fitted {scene.fit_axis.name}", is_logged=is_logged)
    set_scales(axes, across, up)
    has_classes = scene.classes is not None and is_binary(y)

    def spread(y: Array) -> Array:
        """Or each class would be one solid line."""
        return y + has_classes * np.random.default_rng(0).uniform(-JITTER, JITTER, len(y))

    if has_classes:
        across = replace(across, ticks={value: _class(scene, value) for value in (0, 1)})
    else:
        ends = [y.min(), y.max()]
        axes.plot(ends, ends, color=GREY, lw=1, ls="--", label="a perfect fit", zorder=2.5)
    y = spread(y)
    cloud(axes, y[known := np.isfinite(fit)], fit[known], BLUE, "rows")
    if not has_classes and (band := scene.interval(layer, thinned(x, 200))):
        bars = thinned(y, 200), band.lower, band.upper
        axes.vlines(*bars, color=BLUE, alpha=0.25, lw=1, label=scene.band_name)
    mark(axes, y[layer.down_weighted], fit[layer.down_weighted], "down-weighted")
    for rows, kind in ((layer.outliers, "outlier"), (layer.asked, "predicted")):
        if rows is not None:
            mark(axes, spread(rows[-2]), rows[-1], kind)
    if layer.valid is not None:
        mark(axes, spread(layer.valid[-1]), layer.model.predict(layer.valid[:-1].T), "validation")
    name_axes(axes, across, up)


def _mesh(scene: Scene, layer: Layer) -> Array:
    sides = []
    for axis, values in zip(scene.predictors, layer.every_x, strict=True):
        low, high = axis.scaled(axis.steps(values, 2))
        margin = 0.02 * (high - low or max(abs(low), 1))
        sides.append(axis.unscaled(np.linspace(low - margin, high + margin, STEPS)))
    return np.array(np.meshgrid(*sides)).reshape(2, -1)


def _near_the_data(scene: Scene, layer: Layer, mesh: Array, values_at: Field) -> Array:
    """Values on the mesh, with NaN where no row is near enough to vouch for one."""
    x = _scaled(scene, thinned(layer.rows[0], VOUCHING_ROWS))
    places = _scaled(scene, mesh)
    share = max(NEAR, 1 / np.sqrt(x.shape[1]))
    reach = []
    for values, side in zip(x, places, strict=True):
        levels = np.unique(values)
        step = np.median(np.diff(levels)) if len(levels) > 1 else np.ptp(side)
        reach.append(max(share * np.ptp(values), step))  # a few levels leave no stripes
    is_near = nearest_distances(Points(x), Points(places), np.array(reach), 1) <= 1
    return scatter(values_at(mesh[:, is_near]), is_near, len(is_near))


def _scaled(scene: Scene, x: Array) -> Array:
    return np.array([axis.scaled(values) for axis, values in zip(scene.predictors, x, strict=True)])


def _drawn(scene: Scene, x: Array) -> Array:
    return np.array([axis.drawn(values) for axis, values in zip(scene.predictors, x, strict=True)])


def _squares(scene: Scene, mesh: Array, values: Array) -> Array:
    return np.vstack([_drawn(scene, mesh), values]).reshape(3, STEPS, STEPS)


def _levels(values: Array, is_logged: bool) -> Array:
    """Steps over the bulk of the values, so that a wild corner does not flatten the rest."""
    known = values[np.isfinite(values) & ((values > 0) | (not is_logged))]
    low, high = np.quantile(known, [0.005, 0.995]) if len(known) else (1, 2)
    if is_logged:
        return np.geomspace(low * (1 - 1e-6), high * (1 + 1e-6), SHADES + 1)
    least = 1e-6 * max(abs(low), abs(high)) or 1e-6
    return np.asarray(MaxNLocator(SHADES).tick_values(low - least, high + least))


def _fill(
    axes: Axes, scene: Scene, mesh: Array, values: Array, levels: Array, colours: Any, logs: bool
) -> Any:
    set_scales(axes, *scene.predictors)
    axes.grid(False)
    # Values past the levels take the end colours, and a probability of exactly 0 is not a hole.
    margins = 1e-6 * np.diff(levels)
    inside = np.clip(values, levels[0] + margins[0], levels[-1] - margins[-1])
    norm = LogNorm(levels[0], levels[-1]) if logs else None
    return axes.contourf(*_squares(scene, mesh, inside), levels, cmap=colours, norm=norm)


def add_key(filled: Any, beside: list[Axes], key: Axis) -> None:
    bar = beside[0].figure.colorbar(filled, ax=beside, label=label(key.name), aspect=30)
    bar.outline.set_visible(False)
    if key.is_logged:
        tick_logs(bar.ax.yaxis)
