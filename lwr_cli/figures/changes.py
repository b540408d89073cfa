"""Histories of runs, each with its baseline and its newest change."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from lwr_cli.arrays import Array
from lwr_cli.figures.marks import dot_size
from lwr_cli.figures.style import BLUE, GREEN, GREY, INK, RED, Canvas, finish, grid_shape, label

NOISE_WIDTH = 2  # standard deviations on each side of the baseline
WILD = 2  # a run further out than so many times the range of the rest would flatten them
EDGE_SHARE = 0.05  # of the runs at each extreme may be that wild
LEVELS = {"worse": RED, "better": GREEN}


@dataclass(frozen=True)
class Series:
    """Places along x count back from the newest run, which is 0."""

    name: str
    outcome: str  # in words
    verdict: str
    response: str
    y: Array
    ticks: dict[int, str]
    baseline: float
    latest: float
    age: int
    baseline_age: int
    drift: float
    noise: float


def check_page(shown: list[Series], run_name: str, title: str, canvas: Canvas) -> None:
    rows, columns = grid_shape(len(shown))
    is_alone = len(shown) == 1
    figure = canvas(8, 4.6) if is_alone else canvas(4.6 * columns, 2.9 * rows + 0.8)
    for place, series in enumerate(shown, 1):
        axes = figure.add_subplot(rows, columns, place)
        _draw_series(axes, series)
        axes.set(xlabel=label(run_name), ylabel=label(series.response, 24))
        if not is_alone:
            words = f"{label(series.name, 44)}\n{label(series.outcome)}"
            axes.set_title(words, color=LEVELS.get(series.verdict, INK))
    finish(figure, f"{shown[0].name}: {shown[0].outcome}" if is_alone else title)


def _draw_series(axes: Axes, series: Series) -> None:
    places = np.arange(1 - len(series.y), 1)
    low, high = _limits(series)
    y = series.y.clip(low, high)
    size = dot_size(len(y)) * 0.7
    axes.plot(places, y, "o-", color=GREY, ms=size, mew=0, lw=0.4, label="runs")
    for marker, is_past in (("^", series.y > high), ("v", series.y < low)):
        if is_past.any():
            axes.plot(places[is_past], y[is_past], marker, color=INK, label="off the scale")
    axes.set_xticks(list(series.ticks), [label(text) for text in series.ticks.values()])
    axes.margins(0.04, 0.08)
    if np.isnan(series.baseline):
        return
    start = 1 - series.age
    ends = np.array([0.5 - series.baseline_age, 0.5])
    baseline = series.baseline + series.drift * ends
    axes.plot(ends, baseline, color=BLUE, lw=1.8, label="baseline", zorder=3)
    spread = NOISE_WIDTH * series.noise
    band = {"color": BLUE, "alpha": 0.12, "lw": 0, "label": "usual noise"}
    axes.fill_between(ends, baseline - spread, baseline + spread, **band)  # type: ignore[arg-type]
    if colour := LEVELS.get(series.verdict):
        ends = np.array([start - 0.5, 0.5])
        latest = series.latest + series.drift * ends
        axes.axvspan(*ends, color=colour, alpha=0.1, lw=0)
        axes.plot(ends, latest, color=colour, lw=1.8, label=series.verdict, zorder=3)
        axes.plot(places[start - 1 :], y[start - 1 :], "o", color=colour, ms=1.4 * size, mew=0)


def _limits(series: Series) -> tuple[float, float]:
    """Of the runs that are drawn where they are. An old spike must not hide the change."""
    if np.isnan(series.baseline):
        return -np.inf, np.inf
    usual = np.quantile(series.y, [EDGE_SHARE, 1 - EDGE_SHARE], method="nearest")
    shown = [*usual, series.baseline, series.latest, series.y[-1]]
    room = WILD * np.ptp(shown) or np.inf
    is_near = (series.y >= min(shown) - room) & (series.y <= max(shown) + room)
    edge = EDGE_SHARE * room
    return series.y[is_near].min() - edge, series.y[is_near].max() + edge
