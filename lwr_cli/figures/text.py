"""A figure's panels -> lines of text, for a terminal or a log."""

import shutil
import textwrap
from collections.abc import Iterator
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import plotille
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Ruler
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Transform

from lwr_cli.arrays import Array
from lwr_cli.figures.style import COLOURS, GREY, Sheet

DOTS = np.array([2, 4])  # across and up one character
DATA = "⠢"
BAND = "~"
CURVES = "*#@%&$=+"  # so that curves differ where there is no colour
# The terminal's own colours suit its background. Anything else is in the colour of its text.
SHADES = dict(zip(COLOURS, ["blue", "red", "green", "magenta", "yellow", "cyan"], strict=False))
BROKEN = "-"  # any dashed or dotted curve
MARKS = {"D": "◆", "^": "^", "v": "v", "+": "+", "x": "x", "o": "O", "s": "□", "*": "★"}
LEAST_SIDE = 4  # characters
LINES = (14, 24)  # the least and the most of a panel that suits the terminal
OTHER_LINES = 10  # of the terminal: the title, the labels, the summary and the prompt


class Stroke(NamedTuple):
    points: Array  # (n, 2), as shares of the panel
    glyph: str
    colour: str
    name: str


def as_text(figure: Figure, size: tuple[float, float] | None) -> str:
    """The size is the columns, and the lines of the first panel. The others keep in proportion."""
    columns, lines = map(int, size or _usual_size())
    glyphs = {to_hex(colour): glyph for colour, glyph in zip(COLOURS, cycle(CURVES))}
    margin = 1 + max(len(text) for axes in figure.axes for text in ["", *_ticks(axes.yaxis)[1]])
    width = max(LEAST_SIDE, columns - margin - 1)
    found = textwrap.wrap(figure.get_suptitle(), columns)
    sheets: list[Sheet] = [*figure.subfigs] or [figure]
    for sheet in sheets:
        keys: dict[str, str] = {}
        found += textwrap.wrap(sheet.get_suptitle(), columns) if figure.subfigs else []
        for axes in sheet.axes:
            share = axes.get_position().height / sheet.axes[0].get_position().height
            strokes = list(_strokes(axes, glyphs, width))
            found += _panel(axes, strokes, margin, width, max(LEAST_SIDE, round(lines * share)))
            keys |= {one.name: one.glyph for one in strokes if one.name[:1] not in ("", "_")}
        legend = "   ".join(
            f"{glyph} {name.strip()}".replace(" ", "\0") for name, glyph in keys.items()
        )
        found += [line.replace("\0", " ") for line in textwrap.wrap(legend, columns)]
    return "".join(line.rstrip() + "\n" for line in found)


def _usual_size() -> tuple[int, int]:
    """In a pipe, that of COLUMNS and LINES, or else 80 by 24."""
    columns, lines = shutil.get_terminal_size()
    return columns, int(np.clip(lines - OTHER_LINES, *LINES))


def _strokes(axes: Axes, glyphs: dict[str, str], width: int) -> Iterator[Stroke]:
    """From the back to the front."""

    def shares(points: Any, transform: Transform) -> Array:
        return np.asarray((transform - axes.transAxes).transform(points)).reshape(-1, 2)

    for image in axes.images:
        rows, columns = np.nonzero(np.asarray(image.get_array())[..., 3])
        left, right, bottom, top = image.get_extent()
        places = (np.column_stack([columns, rows]) + 0.5) / image.get_size()[::-1]
        points = places * [right - left, top - bottom] + [left, bottom]
        yield Stroke(shares(points, image.get_transform()), DATA, GREY, "")
    for shade in axes.collections:
        for path in shade.get_paths():
            yield Stroke(shares(path.vertices, axes.transData), BAND, GREY, "")
    for key in axes.patches:
        yield Stroke(np.empty((0, 2)), BAND, GREY, str(key.get_label()))
    for line in sorted(axes.lines, key=Line2D.get_zorder):
        points = shares(line.get_xydata(), line.get_transform())
        colour = to_hex(line.get_color())
        name = str(line.get_label())
        if line.get_linestyle() == "None" or (colour == to_hex(GREY) and line.get_marker() == "o"):
            is_data = line.get_markeredgewidth() == 0 or line.get_marker() == "|"
            yield Stroke(points, DATA if is_data else MARKS[str(line.get_marker())], colour, name)
        elif line.is_dashed():
            yield Stroke(_joined(points, width), BROKEN, colour, name)
        elif colour in glyphs:  # the others are guides
            yield Stroke(_joined(points, width), glyphs[colour], colour, name)


def _joined(points: Array, width: int) -> Array:
    """With more points between them, so that a steep line is whole."""
    if len(points) < 2:
        return points
    inside = points.clip(-1, 2)
    lengths = np.nan_to_num(np.abs(np.diff(inside, axis=0)).max(axis=1))
    counts = 1 + (lengths * width).astype(int)
    places = np.repeat(1 / counts, counts).cumsum()
    between = np.column_stack(
        [np.interp(places, np.arange(len(inside)), side) for side in inside.T]
    )
    return np.vstack([inside, between])


def _panel(axes: Axes, strokes: list[Stroke], margin: int, width: int, height: int) -> list[str]:
    size = DOTS * [width, height]
    canvas = plotille.Canvas(width, height, xmax=int(size[0]), ymax=int(size[1]))
    for points, glyph, colour, _ in strokes:
        inside = points[((points >= 0) & (points <= 1)).all(axis=1)]
        dots = np.minimum(inside * size, size - 1).astype(int)
        shade = SHADES.get(colour.upper())
        for across, up in np.unique(dots, axis=0).tolist():
            canvas.point(across, up, color=shade, marker=None if glyph == DATA else glyph)
    labels = {height - 1 - row: text for row, text in _placed(axes.yaxis, height)}
    rows = canvas.plot("\n").replace("⠀", " ").split("\n")
    body = [
        labels.get(place, "").rjust(margin - 1) + (" ┤" if place in labels else " │") + row
        for place, row in enumerate(rows)
    ]
    head = "   ".join(filter(None, [axes.get_title(), _name(axes.yaxis)]))
    foot = _foot(axes.xaxis, margin, width)
    return ["", *textwrap.wrap(head, margin + width), *body, *foot]


def _foot(ruler: Ruler, margin: int, width: int) -> list[str]:
    rule = ["─"] * width
    labels = ""
    for column, text in _placed(ruler, width):
        start = min(margin + 1 + column - len(text) // 2, margin + 1 + width - len(text))
        if start > len(labels):
            rule[column] = "┬"
            labels = labels.ljust(start) + text
    names = [" " * margin + line.center(width) for line in textwrap.wrap(_name(ruler), width)]
    return [" " * margin + "└" + "".join(rule), labels, *names]


def _ticks(ruler: Ruler) -> tuple[Array, list[str]]:
    """Those in view: their places as shares of the panel, and their labels."""
    values = ruler.get_majorticklocs()
    texts = ruler.get_major_formatter().format_ticks(list(values))
    scale = ruler.get_transform()
    low, high = scale.transform(ruler.get_view_interval())
    shares = (scale.transform(values) - low) / (high - low)
    kept = np.flatnonzero((shares >= 0) & (shares <= 1))
    return shares[kept], [texts[place].replace("\N{MINUS SIGN}", "-") for place in kept]


def _placed(ruler: Ruler, cells: int) -> list[tuple[int, str]]:
    shares, texts = _ticks(ruler)
    return list(zip(np.minimum(shares * cells, cells - 1).astype(int).tolist(), texts, strict=True))


def _name(ruler: Ruler) -> str:
    """With any factor or date that its ticks share."""
    shared = ruler.get_major_formatter().get_offset()
    return ruler.get_label_text() + f" ({shared})" * bool(shared)
