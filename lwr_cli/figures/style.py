"""The one look of every figure, and how a figure is saved."""

import logging
import math
import textwrap
import warnings
from collections.abc import Callable
from typing import Any, BinaryIO

import matplotlib
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure, SubFigure

from lwr_cli.figures.scene import Axis
from lwr_cli.text import printable, shortened

Sheet = Figure | SubFigure
Canvas = Callable[[float, float], Sheet]  # gives a place to draw, so many inches wide and high
Page = Callable[[Canvas], None]

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#777777"]
BLUE, RED, GREEN = COLOURS[:3]
INK = "#222222"
GREY = "#66707A"

STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#AAAAAA",
    "axes.formatter.limits": (-4, 7),
    "axes.formatter.offset_threshold": 6,
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "axes.xmargin": 0.02,
    "date.epoch": "1970-01-01T00:00:00",  # rcdefaults leaves this and the zone as a user set them
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "grid.color": "#EDEDED",
    "legend.frameon": False,
    "savefig.dpi": 150,
    "svg.fonttype": "none",
    "svg.hashsalt": "lwr",  # the same bytes from the same input
    "text.parse_math": False,  # a name such as $x_$ is text
    "timezone": "UTC",
    "xtick.color": "#555555",
    "ytick.color": "#555555",
}
DATE_LIMITS = (-719_162, 2_932_896)  # in days: there are no dates outside the years 1 to 9999
STACKED_PAGES = 3  # more go side by side as well
UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}

logging.getLogger("matplotlib").setLevel(logging.ERROR)  # such as news of its font cache


def save(pages: list[Page], file: BinaryIO, kind: str) -> bool:
    """Return whether the font had every character."""
    with matplotlib.rc_context(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        _together(pages).savefig(file, format=kind, metadata=UNDATED.get(kind))
    return kind == "svg" or not any("Glyph" in str(warning.message) for warning in caught)


def _together(pages: list[Page]) -> Figure:
    """Each has the room that the largest needs."""
    figure = Figure((1, 1))
    columns = math.ceil(math.sqrt(len(pages) / STACKED_PAGES))
    rows = math.ceil(len(pages) / columns)
    places = iter(figure.subfigures(rows, columns, squeeze=False).flat if pages[1:] else [figure])

    def canvas(width: float, height: float) -> Sheet:
        figure.set_size_inches(
            max(figure.get_figwidth(), width * columns), max(figure.get_figheight(), height * rows)
        )
        return next(places)

    for page in pages:
        page(canvas)
    return figure


def label(text: str, most: int = 50) -> str:
    return shortened(printable(text), most)


def name_axis(axes: Axes, side: str, axis: Axis) -> None:
    ruler = axes.xaxis if side == "x" else axes.yaxis
    ruler.set_label_text(label(axis.name))
    if axis.ticks:
        ruler.set_ticks(list(axis.ticks), [label(text) for text in axis.ticks.values()])
    if axis.epoch is not None:
        low, high = ruler.get_view_interval()
        if low < DATE_LIMITS[0] or high > DATE_LIMITS[1]:
            axes.set(**{f"{side}lim": (max(low, DATE_LIMITS[0]), min(high, DATE_LIMITS[1]))})
        ruler.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=8))
        ruler.set_major_formatter(ConciseDateFormatter(locator))


def grid_shape(panels: int) -> tuple[int, int]:
    columns = panels if panels <= 3 else math.ceil(math.sqrt(panels))
    return math.ceil(panels / columns), columns


def finish(figure: Sheet, title: str) -> None:
    """Add the title, and one legend below the panels, where it hides no data."""
    room = figure.bbox.width / figure.dpi
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        for handle, text in zip(*axes.get_legend_handles_labels(), strict=True):
            entries.setdefault(text, handle)
    if entries:
        widths = [0.7 + 0.075 * len(text) for text in entries]
        columns = len(entries) if sum(widths) < room else max(1, int(room / max(widths)))
        legend = figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)
        for handle in filter(None, legend.legend_handles):
            if hasattr(handle, "set_markersize"):
                handle.set_markersize(6)
    # matplotlib's own wrapping would read the title as mathematics.
    figure.suptitle(textwrap.fill(printable(title), int(9 * room)), weight="bold")
