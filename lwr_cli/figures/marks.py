"""Points: a scatter that stays readable at any size, and marks on special rows."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from lwr_cli.arrays import Array, thinned
from lwr_cli.figures.style import GREEN, INK, RED

DENSE_FROM = 20_000  # points
PIXELS = (240, 400)
MOST_MARKS = 1_000
MARKS: dict[str, dict[str, Any]] = {
    "down-weighted": {"marker": "x", "markersize": 5, "color": "#B07800"},
    "outlier": {"marker": "o", "markersize": 10, "color": INK, "fillstyle": "none"},
    "validation": {
        "marker": "+",
        "markersize": 4,
        "color": RED,
        "markeredgewidth": 0.7,
        "zorder": 2,
    },
    "predicted": {
        "marker": "D",
        "markersize": 4.5,
        "color": GREEN,
        "markeredgecolor": "white",
        "markeredgewidth": 0.5,
    },
}


def dot_size(count: int) -> float:
    return float(np.clip(22 / max(count, 1) ** 0.28, 1.8, 6))


def cloud(axes: Axes, x: Array, y: Array, colour: str, name: str | None = None) -> None:
    """Dots, or a density image in which a lone row still shows."""
    is_dense = len(x) > DENSE_FROM
    if is_dense:
        x, y = _density(axes, x, y, colour)
    size = 1.8 if is_dense else dot_size(len(x))
    axes.plot(
        x,
        y,
        "o",
        color=colour,
        markersize=size,
        mew=0,
        alpha=0.55,
        label=name,
        rasterized=len(x) > 5000,
    )


def _density(axes: Axes, x: Array, y: Array, colour: str) -> tuple[Array, Array]:
    """Draw the crowded places, and return the points that are alone in theirs."""
    cells = np.zeros(len(x), dtype=np.intp)
    extent: Any = ()
    for values, count in zip((y, x), PIXELS, strict=True):
        low = values.min()
        high = values.max()
        # A flat cloud is a thin line on any axis.
        width = (high - low) or abs(low) * 1e-3 or 1e-3
        cells *= count
        cells += ((values - low) * (count * (1 - 1e-9) / width)).astype(np.intp)
        extent = (low, low + width, *extent)
    counts = np.bincount(cells, minlength=np.prod(PIXELS)).reshape(PIXELS)
    image = np.empty((*PIXELS, 4))
    image[..., :3] = to_rgb(colour)
    image[..., 3] = np.where(counts, 0.18 + 0.6 * np.sqrt(counts / counts.max()), 0)
    shown = axes.imshow(
        image,
        extent=extent,
        origin="lower",
        aspect="auto",
        interpolation="nearest",
        zorder=1,
    )
    shown.sticky_edges.x.clear()
    shown.sticky_edges.y.clear()
    axes.autoscale()
    coarse = counts.reshape(PIXELS[0] // 8, 8, -1, 8).sum(axis=(1, 3)).repeat(8, 0).repeat(8, 1)
    alone = np.flatnonzero((coarse <= 3).ravel()[cells])
    return x[alone], y[alone]


def mark(axes: Axes, x: Array, y: Array, kind: str) -> None:
    """One of MARKS. Where there are very many, an even sample of them."""
    if len(x):
        look: dict[str, Any] = {"zorder": 4} | MARKS[kind]
        axes.plot(thinned(x, MOST_MARKS), thinned(y, MOST_MARKS), ls="", label=kind, **look)
