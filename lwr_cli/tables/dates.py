"""A column of text -> days, with one format a column. The machine's zone plays no part."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pyarrow as pa

from lwr_cli.arrays import Array
from lwr_cli.errors import InputError
from lwr_cli.tables import arrow, cells
from lwr_cli.tables.table import Dialect, Table

DAY = 86_400_000_000  # microseconds
NEVER = np.iinfo(np.int64).min  # numpy's NaT
ISO = "ISO8601"
NUMERIC_ORDERS = "%d/%m/%Y|%m/%d/%Y|%Y/%m/%d|%d/%m/%y|%m/%d/%y|%y/%m/%d|%m/%Y|%Y/%m"
NAMED_ORDERS = (
    "%d %b %Y|%d-%b-%Y|%d-%b-%y|%d %b %y|%d/%b/%Y|%d%b%Y|%d. %b %Y|"
    "%b %d, %Y|%b %d %Y|%b. %d, %Y|%Y-%b-%d|%b %Y|%b-%Y|%b-%y"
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


@dataclass(frozen=True)
class Calendar:
    """Values count days from `origin`, near the data, so that a double keeps microseconds."""

    origin: int  # in microseconds since 1970
    format: str
    zoned: bool

    @property
    def epoch(self) -> float:
        """The value of 1970-01-01."""
        return -self.origin / DAY

    def moments(self, days: Array) -> Array:
        return (np.round(days * DAY).astype(np.int64) + self.origin).astype("datetime64[us]")

    def spell(self, days: Array) -> list[str]:
        """In ISO 8601, as briefly as loses nothing."""
        moments = self.moments(days)
        units = ("s", "ms", "us") if self.zoned else ("D", "s", "ms", "us")
        exact = (moments.astype(f"datetime64[{unit}]") for unit in units)
        briefest = next(rounded for rounded in exact if (rounded == moments).all())
        return list(np.datetime_as_string(briefest, timezone="UTC" if self.zoned else "naive"))


def holds_dates(table: Table, index: int, dialect: Dialect) -> bool:
    column = table.columns[index]
    step = max(1, len(column) // 40)
    # Slices, because Arrow's take would first copy the whole column.
    seen = (arrow.trimmed(column.slice(at, 1))[0].as_py() for at in range(0, len(column), step))
    shown = [cell for cell in seen if not cells.is_missing(cell)]
    if dialect.date_format and any(_parses(cell, dialect.date_format) for cell in shown):
        return True
    compact = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
    if (
        len(shown) > 2
        and not dialect.decimal
        and all(re.fullmatch(compact, cell) for cell in shown)
    ):
        raise table.error(
            0,
            index,
            f"{shown[0]!r} is ambiguous: a date or a number. Give --date-format %Y%m%d "
            "for dates, or --decimal . for numbers.",
        )
    return 2 * sum(not cells.marks(cell) and cells.is_datum(cell) for cell in shown) > len(shown)


def read_dates(
    table: Table, index: int, given: str | None, like: Calendar | None
) -> tuple[Array, Calendar]:
    """`like` is the calendar of the same column in the training file."""
    text = arrow.trimmed(table.columns[index])
    rows = np.flatnonzero(~arrow.matches(text, cells.MISSING))
    days = np.full(len(text), np.nan)
    if not len(rows):
        return days, like or Calendar(0, ISO, False)
    text = text.take(arrow.from_numpy(rows))
    first = text[0].as_py()
    formats = [given] if given and (not like or _parses(first, given)) else _formats(first)
    readings = {form: _parse(text, form) for form in formats}
    form = _choose(table, index, rows, readings, like)
    zoned = arrow.matches(text, r".*[0-9]:[0-9.:]+ ?(?i:[AP]M)? ?(Z|UTC|GMT|[+-][0-9:]{2,5})")
    for odd in np.flatnonzero(zoned != zoned[0])[:1]:
        problem = (
            "has a time zone where others have none"
            if zoned[odd]
            else "has no time zone where others do"
        )
        raise table.error(
            rows[odd],
            index,
            f"{table.quote(rows[odd], index)} {problem}. Write all the times one way.",
        )
    calendar = like or Calendar(int(readings[form].min()) // DAY * DAY, form, bool(zoned[0]))
    days[rows] = (readings[form] - calendar.origin) / DAY
    return days, calendar


def _parses(cell: str, form: str) -> bool:
    try:
        return bool(datetime.strptime(cell, form))
    except (ValueError, re.error):
        return False


def _formats(cell: str) -> list[str]:
    """The formats that could have written this cell."""
    if re.fullmatch(r"\d{4}-\d\d(-\d\d([T ][\d:.]+ ?(Z|[+-][\d:]+)?)?)?|\d{8}T.*", cell):
        return [ISO]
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
    return [form + clock for form in DAY_FORMATS if _parses(day, form)] or [ISO]


def _parse(text: arrow.Column, form: str) -> Array:
    """Microseconds since 1970 in UTC, or NEVER."""
    for zone in (None, "UTC") if form == ISO else ():
        with suppress(pa.ArrowInvalid):  # the usual case needs no pandas
            return arrow.to_numpy(text.cast(pa.timestamp("us", zone)), np.int64)
    import pandas as pd

    try:
        moments = pd.to_datetime(text.to_pandas(), format=form, errors="coerce", utc=True)
    except (ValueError, re.error):  # the format itself is bad
        return np.full(len(text), NEVER)
    return np.asarray(moments.dt.tz_localize(None), dtype="datetime64[us]").astype(np.int64)


def _choose(
    table: Table, index: int, rows: Array, readings: dict[str, Array], like: Calendar | None
) -> str:
    """The one format that reads every cell."""

    def refuse(at: np.intp, problem: str) -> InputError:
        return table.error(rows[at], index, f"{table.quote(rows[at], index)} {problem}")

    whole = [form for form, moments in readings.items() if (moments != NEVER).all()]
    if like and like.format in whole:
        return like.format
    if not whole:
        form = max(readings, key=lambda form: np.count_nonzero(readings[form] != NEVER))
        raise refuse(
            np.argmax(readings[form] == NEVER),
            f"is not a date in the format {form}. Correct the cell, remove the row if it holds "
            "units or totals, or give the format with --date-format.",
        )
    chosen = whole[0]
    moments = readings[whole[0]]
    for rival in whole[1:]:
        # A leading two-digit year is rare, so it is a rival only if it puts the rows in order.
        is_likely = not rival.startswith("%y") or _in_order(readings[rival]) > _in_order(moments)
        if is_likely and (differ := readings[rival] != moments).any():
            remedy = f"Give --date-format '{chosen}' or --date-format '{rival}'."
            raise refuse(differ.argmax(), f"is an ambiguous date. {remedy}")
    if "%y" in chosen and np.ptp(moments) > 90 * 365 * DAY:
        raise refuse(moments.argmax(), "is in an ambiguous century. Write years with four digits.")
    return chosen


def _in_order(moments: Array) -> bool:
    return bool((np.diff(moments) >= 0).all() or (np.diff(moments) <= 0).all())
