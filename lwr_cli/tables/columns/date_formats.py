"""The ways to write a date, and text in one of them -> microseconds since 1970 in UTC."""

import re
from contextlib import suppress
from datetime import date, datetime

import numpy as np
import pyarrow as pa
lazy import pandas as pd

from lwr_cli.arrays import Array
from lwr_cli.tables import arrow, cells
from lwr_cli.tables.columns.reader import without
from lwr_cli.variables import NEVER

ISO = "ISO8601"
PERIODS = "2025-W05 or 2024-Q3"
PERIOD = re.compile(r"(\d{4})[- /]?([WQM])(\d\d?)(?:-([1-7]))?", re.IGNORECASE)
EPOCHS = {"%s": 10**6, "%s3": 10**3, "%s6": 1, "%s9": 1e-3}  # microseconds a tick
LAST_SHORT_YEAR = 2049  # as in spreadsheets; strptime goes on to 2068
LAST_MOMENT = np.datetime64("9999-12-31T23:59:59", "us").astype(np.int64)
NUMERIC_ORDERS = "%d/%m/%Y|%m/%d/%Y|%Y/%m/%d|%d/%m/%y|%m/%d/%y|%y/%m/%d|%m/%Y|%Y/%m"
NAMED_ORDERS = (
    "%d %b %Y|%d-%b-%Y|%d-%b-%y|%d %b %y|%d/%b/%Y|%d%b%Y|%d. %b %Y|"
    "%b %d, %Y|%b %d %Y|%b. %d, %Y|%Y-%b-%d|%b %Y|%b-%Y|%b-%y|%Y %b|%Y-%b"
)
DAY_FORMATS = [
    *(order.replace("/", mark) for order in NUMERIC_ORDERS.split("|") for mark in "/-."),
    *(
        day + order.replace("%b", month)
        for order in NAMED_ORDERS.split("|")
        for month in ("%b", "%B")
        for day in ("", "%a, ", "%A, ", "%a ")
    ),
    "",
]
CLOCK = re.compile(
    r"(.*?)(,? |T|^)\d?\d:\d\d(:\d\d)?(\.\d+)?( ?[AP]M)?( ?)(Z|[+-]\d\d:?\d\d|UTC|GMT)?",
    re.IGNORECASE,
)


def fits(cell: str, form: str) -> bool:
    if form in EPOCHS:
        return "." in cells.marks(cell)
    try:
        return bool(datetime.strptime(cell, form))
    except ValueError, re.error:
        return False


def formats_of(cell: str) -> list[str]:
    """Those that could have written this cell."""
    if re.fullmatch(r"\d{4}-\d\d(-\d\d([T ][\d:.]+ ?(Z|[+-][\d:]+)?)?)?|\d{8}T.*", cell):
        return [ISO]
    if _first_day(cell):
        return [PERIODS]
    day = cell
    clock = ""
    if found := CLOCK.fullmatch(cell):
        day, gap, seconds, fraction, half, space, zone = found.groups(default="")
        clock = (
            gap + ("%I:%M" if half else "%H:%M") + ":%S" * bool(seconds) + ".%f" * bool(fraction)
        )
        clock += (
            half[:-2]
            + "%p" * bool(half)
            + space
            + (zone if zone[1:].isalpha() else "%z" * bool(zone))
        )
    return [form + clock for form in DAY_FORMATS if fits(day, form)] or [ISO]


def parse(text: arrow.Column, form: str) -> Array:
    """NEVER where a cell is null or does not fit."""
    if form in EPOCHS:
        return _from_ticks(text, EPOCHS[form])
    if form == PERIODS:
        spellings, places = arrow.encode(arrow.as_text(text))
        days = np.array([_first_day(cell) for cell in spellings], dtype="datetime64[us]")
        return days.view(np.int64)[places]
    for zone in (None, "UTC") if form == ISO else ():
        with suppress(pa.ArrowInvalid):  # the usual case needs no pandas
            text[:1].cast(pa.timestamp("us", zone))  # Arrow is slow to fail on many
            return moments_of(text.cast(pa.timestamp("us", zone)))
    return _by_pandas(text, form)


def moments_of(column: arrow.Column) -> Array:
    """Of a column with the type of dates."""
    zone = getattr(column.type, "tz", None)
    ticks = arrow.to_numpy(column.cast(pa.timestamp("us", zone), safe=False), np.int64)
    return np.where(arrow.flags(column.is_null()), NEVER, ticks)


def _by_pandas(text: arrow.Column, form: str) -> Array:
    # pandas takes "today" and "now" for the clock's time, whatever the format.
    series = without(text, ~arrow.matches(text, ".*[0-9].*")).to_pandas()
    try:
        moments = pd.to_datetime(series, format=form, errors="coerce", utc=True)
    except ValueError, re.error:  # the format itself is bad
        return np.full(len(text), NEVER)
    if "%y" in form:
        moments = moments.mask(
            moments.dt.year > LAST_SHORT_YEAR, moments - pd.DateOffset(years=100)
        )
    return np.asarray(moments.dt.tz_localize(None), dtype="datetime64[us]").astype(np.int64)


def _from_ticks(text: arrow.Column, microseconds: float) -> Array:
    is_number = arrow.matches(text, r"[+-]?[0-9]+(\.[0-9]*)?([eE][+-]?[0-9]+)?")
    moments = arrow.to_numpy(without(text, ~is_number), np.float64) * microseconds
    is_known = np.abs(moments) <= LAST_MOMENT
    return np.where(is_known, np.where(is_known, moments, 0).round().astype(np.int64), NEVER)


def _first_day(cell: str) -> date | None:
    """Of an ISO week, a quarter, or a month written as 2024M07."""
    found = PERIOD.fullmatch(re.sub(r"^([Qq]\d)[- /](\d{4})$", r"\2\1", cell))
    if not found:
        return None
    year = int(found[1])
    number = int(found[3])
    with suppress(ValueError):
        if found[2].upper() == "W":
            return date.fromisocalendar(year, number, int(found[4] or 1))
        return date(year, 3 * number - 2 if found[2].upper() == "Q" else number, 1)
    return None
