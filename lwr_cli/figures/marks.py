"""Points: a scatter that stays readable at any size, and marks on special rows."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.image import AxesImage

from lwr_cli.arrays import Array, thinned
from lwr_cli.figures.style import GREEN, INK, RED

DENSE_FROM = 20_000  # points
BLOCK = 8  # pixels of a density image, each way
BLOCKS = (30, 50)  # up and across
FINEST_FROM = 1_000_000  # points
LONELY = 3  # points in a block, which are then dots
FAINTEST = 0.28  # a lone point's opacity
DARKEST_SHARE = 0.9  # of the rows lie in pixels that are short of the darkest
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
    "true value": {"marker": "s", "markersize": 4, "color": INK, "fillstyle": "none", "mew": 0.7},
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
    size = 2.4 if is_dense else dot_size(len(x))
    axes.plot(
        x,
        y,
        "o",
        color=colour,
        markersize=size,
        mew=0,
        alpha=FAINTEST if is_dense else 0.55,
        label=name,
        rasterized=len(x) > 5000,
    )


def _density(axes: Axes, x: Array, y: Array, colour: str) -> tuple[Array, Array]:
    """Draw the crowded places, and return the points that are alone in theirs."""
    points = np.column_stack([x, y])
    cells = np.zeros(len(x), dtype=np.intp)
    extent: Any = ()
    # Fewer rows get larger pixels, or chance would speckle them.
    pixels = BLOCK * (np.array(BLOCKS) * min(1, (len(x) / FINEST_FROM) ** 0.2)).astype(int)
    for values, count in zip(axes.transScale.transform(points).T[::-1], pixels, strict=True):
        low = values.min()
        high = values.max()
        # A flat cloud is a thin line on any axis.
        width = (high - low) or abs(low) * 1e-3 or 1e-3
        cells *= count
        cells += ((values - low) * (count * (1 - 1e-9) / width)).astype(np.intp)
        extent = (low, low + width, *extent)
    counts = np.bincount(cells, minlength=np.prod(pixels)).reshape(pixels)
    darkest = max(2, np.quantile(thinned(counts.ravel()[cells]), DARKEST_SHARE))
    darkness = np.log(counts.clip(1, darkest)) / np.log(darkest)
    colours = np.empty((*pixels, 4))
    colours[..., :3] = to_rgb(colour)
    colours[..., 3] = np.where(counts, FAINTEST + (1 - FAINTEST) * darkness, 0)
    image = AxesImage(axes, interpolation="nearest", origin="lower", extent=extent, zorder=1)
    image.set(data=colours, transform=axes.transLimits + axes.transAxes)  # past any log scale
    axes.add_image(image)
    axes.update_datalim([points.min(axis=0), points.max(axis=0)])
    coarse = counts.reshape(pixels[0] // BLOCK, BLOCK, -1, BLOCK).sum(axis=(1, 3))
    is_lonely = coarse.repeat(BLOCK, 0).repeat(BLOCK, 1) <= LONELY
    alone = np.flatnonzero(is_lonely.ravel()[cells])
    return x[alone], y[alone]


def rug(axes: Axes, x: Array, colour: str, name: str | None) -> None:
    """Where the rows are, along the foot of a panel."""
    x = thinned(x, MOST_MARKS)
    foot = axes.get_xaxis_transform()
    axes.plot(x, np.full(len(x), 0.02), "|", color=colour, alpha=0.4, label=name, transform=foot)


def mark(axes: Axes, x: Array, y: Array, kind: str) -> None:
    """One of MARKS. Where there are very many, an even sample of them."""
    if len(x):
        look: dict[str, Any] = {"zorder": 4} | MARKS[kind]
        axes.plot(thinned(x, MOST_MARKS), thinned(y, MOST_MARKS), ls="", label=kind, **look)
