"""The one way to read a table. Every cell of a text file is read as text."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from lwr_cli import limits
from lwr_cli.errors import InputError
from lwr_cli.tables import arrow, cells, source
from lwr_cli.tables.layout import SAMPLE_LINES, Layout, find_layout
from lwr_cli.tables.records import ALIGNED, Record, records
from lwr_cli.tables.table import Dialect, Table
from lwr_cli.text import counted, shortened

LINE_END = re.compile(rb"\r\n|\r|\n")


def read_table(path: str, dialect: Dialect) -> Table:
    name = source.display_name(path)
    raw = source.read_bytes(path)
    try:
        if raw.startswith(b"PAR1") and b"\0" in raw:
            table = _read_parquet(name, raw)
        else:
            table = _read_text(name, source.as_utf8(name, raw, dialect.encoding), dialect.sep)
    except csv.Error as error:
        raise InputError(
            f"{name}, line {error.args[0]}: a quote is not closed, or a cell is over the limit of "
            f"{limits.LINE_BYTES >> 20} MiB ({error.args[1]}). Mend that line."
        ) from None
    if not table.columns or not len(table):
        raise InputError(f"{name} has a header but no rows of data. Add rows below it.")
    return table


def _read_parquet(name: str, raw: bytes) -> Table:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(raw))
        facts = file.metadata
        stored = sum(facts.row_group(at).total_byte_size for at in range(facts.num_row_groups))
        source.check_size(name, max(stored, 8 * facts.num_rows * facts.num_columns))
        table = file.read()
        table.validate(full=True)
        return Table(name, table.column_names, table.columns)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{name} is a damaged Parquet file ({error}). Write it again.") from None


def _read_text(name: str, text: bytes, separator: str | None) -> Table:
    top = _top_lines(name, text)
    layout = find_layout(name, top, separator)
    body = _Body(text, sum(map(len, top[: layout.first_line - 1])), layout.separator, layout)
    if layout.separator in ALIGNED or f'{layout.separator} "'.encode() in b"".join(top):
        body = body.tabbed()
    try:
        columns = body.parse()
    except pa.ArrowInvalid:
        raise _ragged(name, body.rows(strict=True), len(layout.names)) from None
    kept = [at for at, col in enumerate(columns) if layout.names[at] or not _blank(col).all()]
    return Table(
        name,
        [layout.names[at] for at in kept],
        [columns[at] for at in kept],
        layout.separator,
        _decimal_mark(layout.body),
        body.line_finder(len(columns[0]) if columns else 0),
    )


def _top_lines(name: str, text: bytes) -> list[bytes]:
    if not re.search(rb"\S", text):
        raise InputError(f"{name} is empty. Give a table with a header and rows of data.")
    limit = limits.LINE_BYTES
    for start in range(0, len(text) - limit, limit // 2):
        if not LINE_END.search(text, start, start + limit):
            raise InputError(
                f"{name}, line {len(text[: start + 1].splitlines())} is longer than the limit of "
                f"{limit >> 20} MiB. Save the table with one row a line."
            )
    ends = [end.end() for end in islice(LINE_END.finditer(text, 0, 4 * limit), SAMPLE_LINES)]
    is_whole = len(ends) < SAMPLE_LINES and len(text) <= 4 * limit
    return (text if is_whole else text[: ends[-1]]).splitlines(keepends=True)


@dataclass(frozen=True)
class _Body:
    """The rows of data, which run from `start` to the end of the text."""

    text: bytes
    start: int
    separator: str
    layout: Layout

    def _records(self, strict: bool = False) -> Iterator[Record]:
        return records(self.text[self.start :], self.separator, self.layout.first_line, strict)

    def rows(self, strict: bool = False) -> Iterator[Record]:
        return (row for row in self._records(strict) if not self._is_filler(row))

    def _is_filler(self, row: Record) -> bool:
        """Empty rows and comments. A whole row that starts with # is data, such as #12."""
        return not row.filled or (row.is_comment and len(row.cells) != len(self.layout.names))

    def tabbed(self) -> "_Body":
        """Arrow cannot skip the spaces before a cell, so the rows are rewritten, line for line."""
        text = io.StringIO()
        is_aligned = self.separator in ALIGNED
        rows = ([] if row.is_comment and is_aligned else row.cells for row in self._records())
        csv.writer(text, delimiter="\t").writerows(rows)
        return _Body(text.getvalue().encode(), 0, "\t", self.layout)

    def line_finder(self, count: int) -> Callable[[list[int]], list[int]]:
        """From rows, of `count` in all, to the lines of the file on which they start."""
        first = self.layout.first_line

        def by_counting(wanted: list[int]) -> list[int]:
            return [first + row for row in wanted]

        def by_reading(wanted: list[int]) -> list[int]:
            if self._has_a_row_a_line(count):
                return by_counting(wanted)
            lines = [row.line for row in islice(self.rows(), max(wanted, default=0) + 1)]
            return [lines[min(row, len(lines) - 1)] for row in wanted]

        is_worth_freeing = len(self.text) > 2**27
        return by_counting if is_worth_freeing and self._has_a_row_a_line(count) else by_reading

    def _has_a_row_a_line(self, count: int) -> bool:
        has_bare_return = b"\r" in self.text and self.text.count(b"\r") > self.text.count(b"\r\n")
        breaks = self.text.count(b"\n", self.start, len(self.text) - 1)
        return not has_bare_return and breaks == count - 1

    def parse(self) -> list[arrow.Column]:
        if not re.compile(rb"\S").search(self.text, self.start):
            return []
        is_quoted = self.text.find(b'"', self.start) >= 0
        names = [str(number) for number in range(len(self.layout.names))]
        table = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(self.text)[self.start :]),
            arrow_csv.ReadOptions(column_names=names, block_size=2 * limits.LINE_BYTES),
            arrow_csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=is_quoted,
                invalid_row_handler=self._on_odd_row,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
        if is_quoted and any(arrow.matches(column, "(?s).*[\r\n].*").any() for column in table):
            sum(1 for _ in self.rows(strict=True))  # a quote that is never closed swallows rows
        empty = np.ones(len(table), dtype=bool)
        for column in table.columns:
            if empty.any():
                empty &= _blank(column)
        return list((table.filter(arrow.from_numpy(~empty)) if empty.any() else table).columns)

    def _on_odd_row(self, row: Any) -> str:
        is_filler = all(map(self._is_filler, records(row.text.encode(), self.separator)))
        return "skip" if is_filler else "error"


def _blank(column: arrow.Column) -> Any:
    spaces = arrow.to_numpy(pc.utf8_is_space(column), np.uint8)
    return (spaces > 0) | (arrow.to_numpy(pc.binary_length(column), np.int32) == 0)


def _ragged(name: str, rows: Iterator[Record], width: int) -> InputError:
    for row in rows:
        if len(row.cells) != width:
            return InputError(
                f"{name}, line {row.line} has {counted(len(row.cells), 'cell')} where the header "
                f"has {width}: {shortened(' | '.join(row.cells))!r}. Mend or remove this ragged "
                "row, quote cells that hold the separator, or name the separator with --sep."
            )
    return InputError(f"{name} cannot be read as a table. Check its quotes, or give --sep.")


def _decimal_mark(rows: list[Record]) -> str | None:
    """The one mark, if any, that some column of numbers needs."""
    needed = set()
    for column in islice(zip(*(row.cells for row in rows[:50]), strict=True), 40):
        known = (cells.marks(cell) for cell in column if not cells.is_missing(cell))
        if len(possible := {".", ","}.intersection(*known)) == 1:
            needed |= possible
    return needed.pop() if len(needed) == 1 else None
