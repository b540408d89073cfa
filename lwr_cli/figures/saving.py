"""Pages -> the bytes of a picture, or of its text."""

import logging
import math
import warnings
from typing import BinaryIO, NamedTuple

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from lwr_cli.figures.style import STYLE, Page, Sheet, entitle, styled
lazy from lwr_cli.figures.text import as_text

STACKED_PAGES = 3  # more go side by side as well
UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
DOTS_AN_INCH = STYLE["savefig.dpi"]


class Paper(NamedTuple):
    kind: str  # png, svg, pdf or text
    size: tuple[float, float] | None = None  # in inches, or for text in columns and lines
    title: str | None = None  # in place of a lone page's, or above several


def save(pages: list[Page], file: BinaryIO, paper: Paper) -> list[str]:
    """Return what is amiss in the picture."""
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    with styled(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = _together(pages, None if paper.kind == "text" else paper.size)
        if paper.title is not None:
            entitle(figure, paper.title)
        if paper.kind == "text":
            file.write(as_text(figure, paper.size).encode(errors="backslashreplace"))
        else:
            _lay_out(figure)
            figure.savefig(file, format=paper.kind, metadata=UNDATED.get(paper.kind))
    said = " ".join(str(warning.message) for warning in caught)
    troubles = []
    if "Glyph" in said and paper.kind != "svg":
        troubles.append("The font lacks some characters of the names. An .svg file shows them all.")
    if "collapsed to zero" in said:
        troubles.append("The panels and their labels do not fit. Give a larger --size.")
    return troubles


def _lay_out(figure: Figure) -> None:
    """Left to savefig, this would draw everything twice."""
    figure.set_dpi(DOTS_AN_INCH)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    with matplotlib.rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)


def _together(pages: list[Page], size: tuple[float, float] | None) -> Figure:
    """With no size, each has the room that the largest needs."""
    figure = Figure(size or (1, 1))
    columns = math.ceil(math.sqrt(len(pages) / STACKED_PAGES))
    rows = math.ceil(len(pages) / columns)
    places = iter(figure.subfigures(rows, columns, squeeze=False).flat if pages[1:] else [figure])

    def canvas(width: float, height: float) -> Sheet:
        needed = np.maximum(figure.get_size_inches(), [width * columns, height * rows])
        figure.set_size_inches(size or tuple(needed))
        return next(places)

    for page in pages:
        page(canvas)
    return figure
