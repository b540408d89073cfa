"""A column -> numbers, whatever its decimal mark, thousands marks and sign of unit."""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lwr_cli.arrays import Array
from lwr_cli.errors import InputError
from lwr_cli.tables import arrow, cells
from lwr_cli.tables.columns.codes import missing_codes
from lwr_cli.tables.columns.reader import ColumnReader, Reading, Rivals, joined, without
from lwr_cli.tables.part import Part
from lwr_cli.tables.table import Batch
from lwr_cli.variables import Variable

TRIAL_CELLS = 16  # Arrow is slow to fail, so a cast is tried on a few first
POINT_UNITS = ("$", "£")  # where these are written, so are decimal points


@dataclass
class NumberReader(ColumnReader):
    like: Variable | None = None  # the same column of the training file
    advice: str = "choose other columns with -x and -y"  # for a column of text
    _files: list[Rivals] = field(default_factory=list)
    _with_commas: set[Part] = field(default_factory=set)
    _unusual: set[Part] = field(default_factory=set)  # with numbers that are not written plainly
    _unit: str | None = None  # the column's, which may be "", once a cell shows it

    def add(self, batch: Batch) -> None:
        column = arrow.without_ticks(batch[self.at])
        is_typed = arrow.is_number(column.type) or pa.types.is_boolean(column.type)
        if not self._files or self._files[-1].part is not batch.part:
            marks = ["."] if is_typed else self._possible_marks(batch)
            self._files.append(Rivals(batch.part, batch.start, marks, float))
        if is_typed:
            self._files[-1].add(lambda _: Reading(arrow.to_numpy(column, np.float64)))
            return
        text = self.text(batch)
        if b"," in arrow.contents(text):
            self._with_commas.add(batch.part)
        if failure := self._files[-1].add(partial(self._read, batch.part, text)):
            raise self._not_a_number(batch, text, *failure)

    def finish(self) -> tuple[Array, Variable]:
        hint = self.like.mark if self.like else None
        pieces = []
        respelled: dict[Hashable, str] = {}
        for rivals in self._files:
            mark = self._mark(rivals, hint)
            pieces.append(rivals[mark])
            if rivals.part in self._with_commas | self._unusual:
                respelled[rivals.part] = mark
            if len(rivals.ways) == 1 or rivals.part.mark:
                hint = mark
        self._files.clear()
        values = joined(pieces)
        codes = self._drop_codes(values)
        in_days = pa.types.is_duration(self.table.types[self.at])
        return values, Variable(self.name, hint, in_days=in_days, codes=codes, respelled=respelled)

    def _possible_marks(self, batch: Batch) -> Sequence[str]:
        """A few cells rule most columns' other mark out, far sooner than a reading of all."""
        if self.dialect.decimal:
            return [self.dialect.decimal]
        shown = arrow.sampled(self.text(batch).drop_null(), TRIAL_CELLS)
        allowed = [marks for marks in map(cells.marks, shown) if marks]
        fitting = [mark for mark in cells.MARKS if all(mark in marks for marks in allowed)]
        return fitting or cells.MARKS

    def _read(self, part: Part, text: arrow.Column, mark: str) -> Reading:
        if not self._unit and (plain := _as_plain_numbers(text, mark)) is not None:
            if self._unit is None and plain[np.isfinite(plain)].any():
                self._unit = ""
            return Reading(plain)
        text = pc.replace_substring_regex(arrow.as_text(text), cells.MINUSES, "-")
        is_missing = arrow.matches(text, cells.MISSING)
        if self._unit is None:
            amounts = np.flatnonzero(arrow.matches(text, ".*[1-9].*") & ~is_missing)
            self._unit = cells.unit_of(arrow.cell(text, int(amounts[0]))) if len(amounts) else None
        unit = cells.UNIT if self._unit is None else re.escape(self._unit)
        pattern = f"{cells.number_pattern(mark, unit)}|[+-]?0(?:[{mark}]0*)?"  # 0 needs no unit
        is_bad = ~(arrow.matches(text, pattern) | is_missing)
        if is_bad.any():
            return Reading(np.empty(0), is_bad)
        self._unusual.add(part)
        bare = pc.replace_substring_regex(text, rf"{cells.UNIT}|[^-+0-9eE{mark}]", "")
        bare = pc.replace_substring(without(bare, is_missing), ",", ".")
        signs = np.where(arrow.flags(pc.match_substring(text, "(")), -1, 1)
        return Reading(signs * arrow.to_numpy(bare, np.float64))

    def _mark(self, rivals: Rivals, hint: str | None) -> str:
        """The one that the column needs, or else the one that the rest of the file uses."""
        part = rivals.part
        expected = part.mark or hint or ("." if self._unit in POINT_UNITS else None)
        if len(rivals.ways) == 1 or (row := rivals.first_difference(*cells.MARKS)) is None:
            return rivals.ways[0]
        has_only_points = part not in self._with_commas
        if has_only_points and (not part.separator or (part.separator != ";" and not expected)):
            return "."
        if expected and not (has_only_points and expected == part.separator):
            return expected
        raise self.refuse_row(
            row,
            "is ambiguous: its mark may show decimals or thousands. "
            "Give the decimal mark with --decimal , or --decimal .",
        )

    def _drop_codes(self, values: Array) -> tuple[float, ...]:
        """Make NaN of the numbers that mark a missing value, and return the codes of nines."""
        for marker in self.dialect.markers:
            with suppress(ValueError):
                values[values == float(marker)] = np.nan
        if not self.dialect.has_codes:
            return ()
        codes = tuple({*missing_codes(values), *(self.like.codes if self.like else ())})
        for code in sorted(codes):
            if len(rows := np.flatnonzero(values == code)):
                values[rows] = np.nan
                self.warn(
                    f"{self.table.source}: {self.table.quote(int(rows[0]), self.at)} in column "
                    f"{self.name} is read as a code for a missing value "
                    f"({self.table.places(rows)}). --na none reads it as a number."
                )
        return codes

    def _not_a_number(self, batch: Batch, text: arrow.Column, mark: str, row: int) -> InputError:
        cell = arrow.cell(text, row)
        unit = self._unit or ""
        remedy = "Correct it, or give it to --na if it marks a missing value."
        if cells.marks(cell) and cells.unit_of(cell) != unit:
            others = f"cells in {unit}" if unit else "cells with none"
            return self.refuse(batch, row, f"mixes units with {others}. Write them all one way.")
        if cells.marks(cell):
            remedy = f"The decimal mark here is '{mark}'. Correct the cell, or check --decimal."
        elif not self.table.holds_data(self.at):
            remedy = f"The column holds text. Remove any units, or {self.advice}."
        elif batch.part.separator and cell[:1].isalpha():
            remedy += " If this line holds the names, give its number to --header."
        return self.refuse(batch, row, f"is not a number. {remedy}")


def _as_plain_numbers(text: arrow.Column, mark: str) -> Array | None:
    """By Arrow alone, if the cells have only digits, signs and this mark."""
    if mark == ",":
        contents = arrow.contents(text)
        if b"." in contents:
            return None
        text = pc.replace_substring(text, ",", ".") if b"," in contents else text
    try:
        arrow.to_numpy(text[:TRIAL_CELLS], np.float64)
        return arrow.to_numpy(text, np.float64)
    except pa.ArrowInvalid:
        return None


def with_decimal_points(column: arrow.Column, mark: str) -> arrow.Column:
    """The cells of a column of numbers, with no thousands marks."""
    text = arrow.trimmed(column)
    groups = f"([0-9])[{cells.other_mark(mark)}{cells.SPACES}]([0-9])"
    if arrow.contents(text).translate(None, mark.encode() + b"0123456789+-eE"):
        text = pc.replace_substring_regex(text, cells.MINUSES, "-")
        text = pc.replace_substring_regex(text, groups, r"\1\2")
    return pc.replace_substring(text, ",", ".")
