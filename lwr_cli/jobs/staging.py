"""Jobs and options -> the scenes to draw, and the paper to draw them on."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lwr_cli import limits
from lwr_cli.arrays import Array
from lwr_cli.durations import DAYS
from lwr_cli.errors import InputError
from lwr_cli.figures import pages
from lwr_cli.figures.axis import Axis, Limits
from lwr_cli.figures.saving import DOTS_AN_INCH, Paper
from lwr_cli.figures.scene import Scene, Unit
from lwr_cli.jobs.reading import Job
from lwr_cli.options import PictureOptions, ResultOptions
from lwr_cli.tables.dataset import Dataset
from lwr_cli.text import shortened

LABELLED_ROWS = 6  # on an axis of rows in order
LABEL_LENGTH = 12
SLOPE_UNITS = {"year": "y", "month": "mo", "day": "d", "hour": "h", "minute": "min", "second": "s"}
UNITS_IN_A_SPAN = 2.5  # a slope is given per the longest unit of which the data has so many
INCHES = {"in": 1, "cm": 1 / 2.54, "mm": 1 / 25.4, "px": 1 / DOTS_AN_INCH}
SIZE = re.compile(r" *[x,] *".join([rf"(\d+\.?\d*) *({'|'.join(INCHES)})?"] * 2))
LEAST_TEXT = (20, 4)  # columns and lines
EPOCH = np.datetime64("1970-01-01T00:00:00", "us")
DAY = np.timedelta64(1, "D")


def paper(kind: str, framing: PictureOptions) -> Paper:
    if framing.size is None:
        return Paper(kind, None, framing.title)
    if not (found := SIZE.fullmatch(framing.size.strip().lower())):
        raise InputError(f"--size is {framing.size!r}. Give a width and a height, such as 8x5.")
    size = np.array([float(found[1]), float(found[3])])
    units = [found[2] or found[4], found[4] or found[2]]  # one serves for both
    if kind == "text":
        if any(units) or (size < LEAST_TEXT).any() or size.max() > limits.TEXT_COLUMNS:
            raise InputError(
                f"--size is {framing.size}, and text is measured in characters. Give from "
                f"{LEAST_TEXT[0]}x{LEAST_TEXT[1]} to {limits.TEXT_COLUMNS:,} a side."
            )
    else:  # nobody means 800 by 600 inches
        usual = "px" if size.max() > limits.PICTURE_INCHES else "in"
        size *= [INCHES[unit or usual] for unit in units]
        size += 1e-9  # or rounding could lose a pixel
        if size.min() < 1 or size.max() > limits.PICTURE_INCHES + 1:
            raise InputError(
                f"--size is {framing.size}. Give from 1 to {limits.PICTURE_INCHES} inches a side; "
                f"an inch has {DOTS_AN_INCH} pixels."
            )
    return Paper(kind, (size[0], size[1]), framing.title)


def scenes(
    jobs: list[Job], asked: ResultOptions, framing: PictureOptions, kind: str
) -> list[Scene]:
    groups = len(jobs[0].training.group_names)
    bare = bare_scenes(jobs, framing, kind)
    found = [_with_results(scene, job, asked) for scene, job in zip(bare, jobs, strict=True)]

    def panels() -> int:
        return sum(pages.count_panels(scene, groups) for scene in found)

    # What nobody asked for must not cost the plot.
    if panels() > limits.PANELS and not (asked.shares or framing.xlim or framing.ylim):
        found = [replace(scene, has_sections=False) for scene in found]
    if panels() > limits.PANELS and not asked.interval:
        found = [replace(scene, band=None) for scene in found]
    if panels() > limits.PANELS:
        raise InputError(
            f"The plot needs {panels():,} panels, and the limit is {limits.PANELS}. "
            "Plot fewer groups or responses at a time, or use lwr fit."
        )
    return found


def _with_results(scene: Scene, job: Job, asked: ResultOptions) -> Scene:
    has_band = job.settings.is_automatic and not asked.shares
    band = asked.band_or("confidence" if has_band else None)
    units = None
    if asked.slope:
        pairs = zip(scene.predictors, job.training.sample.x, strict=True)
        units = [_slope_unit(axis, values) for axis, values in pairs]
    return replace(scene, band=band, slope_units=units, shares=asked.shares)


def _slope_unit(axis: Axis, values: Array) -> Unit | None:
    if axis.epoch is None:
        return None
    span = axis.turn.length if axis.turn else np.ptp(values[np.isfinite(values)])
    units = [Unit(name, DAYS[symbol]) for name, symbol in SLOPE_UNITS.items()]
    return next((unit for unit in units if span >= UNITS_IN_A_SPAN * unit.days), units[-1])


def bare_scenes(jobs: list[Job], framing: PictureOptions, kind: str) -> list[Scene]:
    """With the fit alone."""
    found = []
    for place, job in enumerate(jobs):
        training = job.training
        shapes = job.settings.shapes
        predictors = _predictors(job)
        response = Axis(training.response.name, is_logged=shapes.logs_y)
        is_map = len(predictors) == 2 and kind != "text"
        upright = [predictors.pop()] if is_map else [response] * len(jobs)
        upright = _framed(upright, framing.ylabel, framing.ylim, "y")
        predictors = _framed(predictors, framing.xlabel, framing.xlim, "x")
        is_binomial = job.settings.family == "binomial"
        scene = Scene(
            predictors + upright * is_map,
            response if is_map else upright[place],
            classes=(training.response.classes or ("0", "1")) if is_binomial else None,
            seasons=shapes.seasons,
            is_map=is_map,
        )
        found.append(scene)
    return found


def _predictors(job: Job) -> list[Axis]:
    training = job.training
    shapes = job.settings.shapes
    has_cycle = shapes.period or shapes.seasons
    axes = [
        Axis(
            about.name + " (UTC)" * bool(has_cycle and about.calendar and about.calendar.zoned),
            about.calendar.epoch if about.calendar else None,
            is_logged=place in shapes.logged_axes,
        )
        for place, about in enumerate(training.predictors)
    ]
    if shapes.period:
        return [axes[0].folded(shapes.period, training.sample.x[0, training.sample.usable])]
    if training.roles.label is None or training.grouping:  # each group would have its own labels
        return axes
    return [_labelled(axes[0], training, training.roles.label)]


def _labelled(axis: Axis, training: Dataset, column: int) -> Axis:
    """Rows in order show their labels. It may read the file."""
    table = training.table
    rows = np.unique(axis.steps(np.array([1, len(table)]), LABELLED_ROWS).round()).astype(int)
    cells = table.cells((rows - 1).tolist(), [column])
    labels = (shortened(cell, LABEL_LENGTH) for (cell,) in cells)
    return replace(axis, name=table.names[column], ticks=dict(zip(rows, labels, strict=True)))


def _framed(
    axes: list[Axis], labels: list[str] | None, ends: list[str] | None, side: str
) -> list[Axis]:
    each_label = _each(labels, len(axes), f"--{side}label")
    each_ends = _each(ends, len(axes), f"--{side}lim")
    return [
        replace(
            axis,
            label=axis.label if label is None else label,
            limits=(None, None) if text is None else _limits(text, axis, f"--{side}lim"),
        )
        for axis, label, text in zip(axes, each_label, each_ends, strict=True)
    ]


def _each(given: list[str] | None, count: int, option: str) -> Sequence[str | None]:
    if not given:
        return [None] * count
    if len(given) not in (1, count):
        others = f", or once for each of the {count} axes" * (count > 1)
        raise InputError(f"{option} is given {len(given)} times. Give it once{others}.")
    return given * (count // len(given))


def _limits(text: str, axis: Axis, option: str) -> Limits:
    example = "2024-01-01,2024-06-30" if axis.shows_dates else "1,10"
    try:
        low, high = (_limit(end.strip(), axis) for end in text.split(","))
    except ValueError:
        raise InputError(
            f"{option} is {text!r}. Give LOW,HIGH, such as {example}. Either may be left empty."
        ) from None
    if low is not None and high is not None and low >= high:
        raise InputError(f"{option} is {text}. Give the lower end first.")
    if axis.is_logged and any(end is not None and end <= 0 for end in (low, high)):
        raise InputError(f"{option} is {text}, and a log axis has only values above 0.")
    return low, high


def _limit(text: str, axis: Axis) -> float | None:
    """As drawn."""
    if not text:
        return None
    value = float((np.datetime64(text) - EPOCH) / DAY if axis.shows_dates else text)
    if not math.isfinite(value):
        raise ValueError(text)
    return value
