"""The scale, ticks, limits and label of each side of a panel."""

from matplotlib.axes import Axes
from matplotlib.axis import Axis as Ruler
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import AutoLocator, FuncFormatter, LogLocator, NullLocator

from lwr_cli.figures.axis import Axis
from lwr_cli.figures.style import label

DATE_LIMITS = (-719_162, 2_932_896)  # in days: there are no dates outside the years 1 to 9999
# Where a log axis spans at least this ratio, it has these ticks in each power of ten.
LOG_TICKS = {2000: (1,), 100: (1, 3), 8: (1, 2, 5)}


def set_scales(axes: Axes, across: Axis, up: Axis) -> None:
    """Before anything is drawn."""
    if across.is_logged:
        axes.set_xscale("log")
    if up.is_logged:
        axes.set_yscale("log")


def name_axes(axes: Axes, across: Axis, up: Axis, *, room: int = 50) -> None:
    """After all is drawn. `room` is for the upright name, in characters."""
    _name_axis(axes, "x", across, label(across.name))
    _name_axis(axes, "y", up, label(up.name, room))


def _name_axis(axes: Axes, side: str, axis: Axis, name: str) -> None:
    ruler = axes.xaxis if side == "x" else axes.yaxis
    ruler.set_label_text(name if axis.label is None else label(axis.label, len(axis.label)))
    limits = _limits(axis, *getattr(axes, f"get_{side}lim")())
    if axis.ticks:
        ruler.set_ticks(list(axis.ticks), [label(text) for text in axis.ticks.values()])
    axes.set(**{f"{side}lim": limits})
    if axis.shows_dates:
        ruler.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=8))
        ruler.set_major_formatter(ConciseDateFormatter(locator))
    elif axis.is_logged and not axis.ticks:
        tick_logs(ruler)


def _limits(axis: Axis, least: float, most: float) -> tuple[float, float]:
    low, high = axis.limits
    if high is None:  # a lone limit may lie past all the data
        high = most if low is None or low < most else low + (most - least)
    if low is None:
        low = least if least < high else high / 2 if axis.is_logged else high - (most - least)
    if axis.shows_dates:
        return max(low, DATE_LIMITS[0]), min(high, DATE_LIMITS[1])
    return low, high


def tick_logs(ruler: Ruler) -> None:
    """With plain numbers, where matplotlib would write powers."""
    low, high = ruler.get_view_interval()
    steps = next((steps for ratio, steps in LOG_TICKS.items() if high > ratio * low), None)
    ruler.set_major_locator(LogLocator(subs=steps, numticks=9) if steps else AutoLocator())
    ruler.set_minor_locator(NullLocator())
    ruler.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.7g}"))
