"""A fit's picture in a pyplot figure, or in a user's own axes."""

import matplotlib
from matplotlib.axes import Axes
lazy from matplotlib import pyplot

from lwr_cli.figures import pages
from lwr_cli.figures.scene import Layer, Scene
from lwr_cli.figures.style import PLAIN_TEXT, Sheet, legend_entries, styled, wrapped

LETTERS_AN_INCH = 13  # of a panel's title


def draw_page(scene: Scene, layers: list[Layer], title: str) -> Axes:
    """Every panel, of which it returns the first."""
    figure = pyplot.figure(facecolor="white")  # first, as the style would undo a backend's set-up

    def canvas(width: float, height: float) -> Sheet:
        figure.set_size_inches(width, height)
        return figure

    with styled():
        figure.set_layout_engine("constrained")
        pages.fit_page(scene, layers, title, canvas)
    return figure.axes[0]


def draw_in(axes: Axes, scene: Scene, layers: list[Layer], title: str) -> Axes:
    """The main panel, in the style of its own figure."""
    axes.set_autoscale_on(True)  # so that both this and what they hold already are in view
    for text in (axes.title, axes.xaxis.label, axes.yaxis.label):  # made before the style is set
        text.set_parse_math(False)
    with matplotlib.rc_context(PLAIN_TEXT):
        pages.main_view(scene).draw(axes, scene, layers)
        letters = LETTERS_AN_INCH * axes.bbox.width / axes.figure.dpi
        axes.set_title(wrapped(title, letters), size="medium")
        entries = legend_entries([axes])
        axes.legend(entries.values(), entries, fontsize="small")
    return axes
