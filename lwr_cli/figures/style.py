"""The one look of every figure."""

import math
import re
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from lwr_cli.text import printable, shortened

type Sheet = Figure | SubFigure
type Canvas = Callable[[float, float], Sheet]  # gives a place to draw, so many inches wide and high
type Page = Callable[[Canvas], None]

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#777777"]
BLUE, RED, GREEN = COLOURS[:3]
INK = "#222222"
GREY = "#66707A"
LETTERS_AN_INCH = 9  # of a title

PLAIN_TEXT: dict[Any, Any] = {"text.parse_math": False}  # a name such as $x_$ is text
STYLE: dict[Any, Any] = PLAIN_TEXT | {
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
    "timezone": "UTC",
    "xtick.color": "#555555",
    "ytick.color": "#555555",
}


@contextmanager
def styled() -> Iterator[None]:
    """Whatever a user's own settings are."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        yield


def label(text: str, most: int = 50) -> str:
    return shortened(printable(text), most)


def grid_shape(panels: int) -> tuple[int, int]:
    columns = panels if panels <= 3 else math.ceil(math.sqrt(panels))
    return math.ceil(panels / columns), columns


def finish(figure: Sheet, title: str) -> None:
    """Add the title, and one legend below the panels, where it hides no data."""
    room = figure.bbox.width / figure.dpi
    if entries := legend_entries(figure.axes):
        widths = [0.7 + 0.075 * len(text) for text in entries]
        columns = len(entries) if sum(widths) < room else max(1, int(room / max(widths)))
        legend = figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)
        for key in legend.get_lines():  # however small or faint it is in the panel
            key.set(markersize=6, alpha=1, linewidth=max(key.get_linewidth(), 1.2))
    entitle(figure, title)


def legend_entries(panels: list[Axes]) -> dict[str, Any]:
    """Each name once."""
    entries: dict[str, Any] = {}
    for axes in panels:
        for handle, text in zip(*axes.get_legend_handles_labels(), strict=True):
            entries.setdefault(text, handle)
    return entries


def entitle(figure: Sheet, title: str) -> None:
    figure.suptitle(wrapped(title, LETTERS_AN_INCH * figure.bbox.width / figure.dpi), weight="bold")


def wrapped(title: str, letters: float) -> str:
    """Between phrases. matplotlib's own wrapping would read it as mathematics."""
    room = max(1, int(letters))
    phrases = re.split("(?<=[,:]) ", printable(title))
    text = " ".join(one if len(one) > room else one.replace(" ", "\0") for one in phrases)
    return textwrap.fill(text, room).replace("\0", " ")
