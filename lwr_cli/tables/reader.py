"""The one way to read a table. Every cell of a text file is read as text."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lwr_cli import limits
from lwr_cli.errors import InputError
from lwr_cli.tables import arrow, cells, source
from lwr_cli.tables.layout import SAMPLE_LINES, Layout, Record, find_layout, records
from lwr_cli.tables.table import Dialect, Table


def read_table(path: str, dialect: Dialect) -> Table:
    name, raw = source.display_name(path), source.read_bytes(path)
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
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(raw))
        facts = file.metadata
        stored = sum(facts.row_group(at).total_byte_size for at in range(facts.num_row_groups))
        source.check_size(name, max(stored, 8 * facts.num_rows * facts.num_columns))
        table = file.read()
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{name} is a damaged Parquet file ({error}). Write it again.") from None
    return Table(name, table.column_names, table.columns)


def _read_text(name: str, text: bytes, separator: str | None) -> Table:
    top = _top_lines(name, text)
    layout = find_layout(name, top, separator)
    body, separator = (
        memoryview(text)[sum(map(len, top[: layout.first_line - 1])) :],
        layout.separator,
    )
    if separator == " " or f'{separator} "'.encode() in b"".join(top):
        body, separator = memoryview(_tabbed(bytes(body), layout)), "\t"

    def rows(strict: bool = False) -> Iterator[Record]:
        found = records(bytes(body), separator, layout.first_line, strict)
        return (row for row in found if not _is_filler(row, len(layout.names)))

    def find_lines(wanted: list[int]) -> list[int]:
        lines = [row.line for row in islice(rows(), max(wanted, default=0) + 1)]
        return [lines[min(row, len(lines) - 1)] for row in wanted]

    try:
        columns = (
            _parse(body, separator, len(layout.names), quoted=b'"' in text)
            if layout.body or bytes(body[:4096]).strip()
            else []
        )
    except pa.ArrowInvalid:
        raise _ragged(name, rows(strict=True), len(layout.names)) from None
    if b'"' in text and any(pc.any(pc.match_substring_regex(c, "[\r\n]")).as_py() for c in columns):
        sum(1 for _ in rows(strict=True))  # a quote that is never closed would swallow rows
    kept = [at for at, column in enumerate(columns) if layout.names[at] or not _blank(column).all()]
    names, columns = [layout.names[at] for at in kept], [columns[at] for at in kept]
    return Table(name, names, columns, layout.separator, _decimal_mark(layout.body), find_lines)


def _top_lines(name: str, text: bytes) -> list[bytes]:
    if not re.search(rb"\S", text):
        raise InputError(f"{name} is empty. Give a table with a header and rows of data.")
    limit = limits.LINE_BYTES
    for start in range(0, len(text) - limit, limit // 2):
        if not re.compile(rb"[\r\n]").search(text, start, start + limit):
            line = len(text[: start + 1].splitlines())
            raise InputError(
                f"{name}, line {line} is longer than the limit of {limit >> 20} MiB. "
                "Save the table with one row a line."
            )
    lines = (
        text[: 2 * limit].splitlines(keepends=True)
        if len(text) > 2**16 and len(text[: 2**16].splitlines()) <= SAMPLE_LINES
        else text[: 2**16].splitlines(keepends=True)
    )
    return lines[: min(SAMPLE_LINES, len(lines) - (sum(map(len, lines)) < len(text)))]


def _tabbed(body: bytes, layout: Layout) -> bytes:
    """Arrow cannot skip the spaces before a cell, so the rows are rewritten, line for line."""
    text = io.StringIO()
    found = records(body, layout.separator, layout.first_line)
    rows = ([] if row.is_comment and layout.separator == " " else row.cells for row in found)
    csv.writer(text, delimiter="\t").writerows(rows)
    return text.getvalue().encode()


def _is_filler(row: Record, width: int) -> bool:
    """Empty rows and comments. A whole row that starts with # is data, such as #12."""
    return not "".join(row.cells).strip() or (row.is_comment and len(row.cells) != width)


def _parse(body: memoryview, separator: str, width: int, quoted: bool) -> list[arrow.Column]:
    def on_odd_row(row: Any) -> str:
        filler = all(_is_filler(record, width) for record in records(row.text.encode(), separator))
        return "skip" if filler else "error"

    names = [str(number) for number in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(body),
        pyarrow.csv.ReadOptions(column_names=names, block_size=2 * limits.LINE_BYTES),
        pyarrow.csv.ParseOptions(
            separator, newlines_in_values=quoted, invalid_row_handler=on_odd_row
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    )
    empty = np.ones(len(table), dtype=bool)
    for column in table.columns:
        if len(table) and empty.any():
            empty &= _blank(column)
    return list(
        table.take(arrow.from_numpy(np.flatnonzero(~empty))).columns
        if empty.any()
        else table.columns
    )


def _blank(column: arrow.Column) -> Any:
    if not len(column):
        return np.ones(0, dtype=bool)
    spaces = arrow.to_numpy(pc.utf8_is_space(column), pa.uint8())
    return (spaces > 0) | (arrow.to_numpy(pc.binary_length(column), pa.int32()) == 0)


def _ragged(name: str, rows: Iterator[Record], width: int) -> InputError:
    for row in rows:
        if len(row.cells) != width:
            return InputError(
                f"{name}, line {row.line} has {len(row.cells)} cells where the header has {width} "
                f"columns: {' | '.join(row.cells)[:60]!r}. Mend or remove that row, quote cells "
                "that hold the separator, or name the separator with --sep."
            )
    return InputError(f"{name} cannot be read as a table. Check its quotes, or give --sep.")


def _decimal_mark(rows: list[Record]) -> str | None:
    """The one mark, if any, that some column of numbers needs."""
    needed = set()
    for column in islice(zip(*(row.cells for row in rows[:50]), strict=True), 40):
        possible = {".", ","}.intersection(
            *(cells.marks(c) for c in column if not cells.is_missing(c))
        )
        if len(possible) == 1:
            needed |= possible
    return needed.pop() if len(needed) == 1 else None
