"""A column -> days, with one format a file. The machine's zone and clock play no part."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa

from lwr_cli.arrays import Array
from lwr_cli.tables import arrow, cells
from lwr_cli.tables.columns import date_formats
from lwr_cli.tables.columns.date_formats import EPOCHS, ISO
from lwr_cli.tables.columns.reader import ColumnReader, Reading, Rivals, joined, without
from lwr_cli.tables.table import Batch
from lwr_cli.variables import DAY, NEVER, Calendar, Variable

ZONED = r".*([0-9]:[0-9.:]+|T[0-9.]+) ?(?i:[AP]M)? ?(?i:Z|UTC|GMT|[+-][0-9:]{2,5})"
CENTURY_DAYS = 90 * 365  # two-digit years that lie so far apart have wrapped around
DOUBTFUL_YEARS = (np.datetime64("1969"), np.datetime64("2035"))  # outside these, say which century


def has_date_type(kind: object) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))


@dataclass
class DateReader(ColumnReader):
    like: Calendar | None = None  # of the same column of the training file
    _files: list[Rivals] = field(default_factory=list)
    _zoned: bool | None = None  # whether the first date has a zone

    def add(self, batch: Batch) -> None:
        column = batch[self.at]
        if has_date_type(column.type):
            self._check_zones(batch, np.arange(1), np.array([bool(getattr(column.type, "tz", 0))]))
            self._rivals(batch, [ISO]).add(lambda _: Reading(date_formats.moments_of(column)))
            return
        text = self.text(batch)
        text = without(text, arrow.matches(text, cells.MISSING))
        is_known = arrow.flags(text.is_valid())
        if not len(known := np.flatnonzero(is_known)):
            return
        rivals = self._rivals(batch, self._formats(arrow.cell(text, int(known[0]))))
        if failure := rivals.add(partial(_read, text, is_known)):
            form, row = failure
            raise self.refuse(
                batch,
                row,
                f"is not a date in the format {form}. Correct the cell, give it to --na if it "
                "marks a missing value, or give the format with --date-format.",
            )
        is_zoned = arrow.matches(text, ZONED)[known] | (rivals.ways[0] in EPOCHS)
        self._check_zones(batch, known, is_zoned)

    def finish(self) -> tuple[Array, Variable]:
        form = self.like.format if self.like else None
        moments = []
        end = 0
        for rivals in self._files:
            form = form if form in rivals.ways else self._choose(rivals)
            moments += [np.full(rivals.start - end, NEVER)] * (rivals.start > end)
            moments.append(rivals[form])
            end = rivals.start + rivals.count
        moments += [np.full(len(self.table) - end, NEVER)] * (len(self.table) > end)
        self._files.clear()
        return self._in_days(joined(moments), form or ISO)

    def _in_days(self, moments: Array, form: str) -> tuple[Array, Variable]:
        calendar = self.like or Calendar.of(moments, form, bool(self._zoned))
        if "%y" in form and (is_known := moments != NEVER).any():
            self._check_century(int(moments[is_known].min()), moments)
        return calendar.days(moments), Variable(self.name, calendar=calendar, in_days=True)

    def _rivals(self, batch: Batch, formats: list[str]) -> Rivals:
        """Batches with no date at all are filled in."""
        if not self._files or self._files[-1].part is not batch.part:
            self._files.append(Rivals(batch.part, batch.start, formats, np.int64))
        rivals = self._files[-1]
        rivals.add(lambda _: Reading(np.full(batch.start - rivals.start - rivals.count, NEVER)))
        return rivals

    def _formats(self, first: str) -> list[str]:
        given = self.dialect.date_format
        is_first_file = not (self.like or self._files)
        if given and (is_first_file or date_formats.fits(first, given)):
            return [given]
        return date_formats.formats_of(first)

    def _check_zones(self, batch: Batch, rows: Array, is_zoned: Array) -> None:
        if self._zoned is None:
            self._zoned = bool(is_zoned[0])
        for odd in rows[is_zoned != self._zoned][:1]:
            has = (
                "no time zone where others do"
                if self._zoned
                else "a time zone where others have none"
            )
            raise self.refuse(batch, odd, f"has {has}. Write all the times one way.")

    def _choose(self, rivals: Rivals) -> str:
        chosen, *others = rivals.ways
        for rival in others:
            # A leading two-digit year is rare, so it is a rival only if it puts the rows in order.
            is_likely = not rival.startswith("%y") or _in_order(rivals[rival]) > _in_order(
                rivals[chosen]
            )
            if is_likely and (row := rivals.first_difference(chosen, rival)) is not None:
                remedy = f"Give --date-format '{chosen}' or --date-format '{rival}'."
                raise self.refuse_row(row, f"is an ambiguous date. {remedy}")
        return chosen

    def _check_century(self, first: int, moments: Array) -> None:
        if moments.max() - first > CENTURY_DAYS * DAY:
            problem = "is in an ambiguous century. Write years with four digits."
            raise self.refuse_row(int(moments.argmax()), problem)
        years = np.array([first, moments.max()], "datetime64[us]").astype("datetime64[Y]")
        if years[0] < DOUBTFUL_YEARS[0] or years[1] > DOUBTFUL_YEARS[1]:
            self.warn(
                f"{self.table.source}: the two-digit years of {self.name} are read as "
                f"{years[0]} to {years[1]}."
            )


def _read(text: arrow.Column, is_known: Array, form: str) -> Reading:
    moments = date_formats.parse(text, form)
    return Reading(moments, is_known & (moments == NEVER))


def _in_order(moments: Array) -> bool:
    steps = np.diff(moments[moments != NEVER])
    return bool((steps >= 0).all() or (steps <= 0).all())
