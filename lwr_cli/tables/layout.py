"""Finds the separator, the header and the first row, from the top of a text file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from lwr_cli import limits
from lwr_cli.errors import InputError
from lwr_cli.tables import cells

ONE_COLUMN = "\x1f"  # a separator that no file has
SEPARATORS = ["\t", ";", "|", ",", " ", ONE_COLUMN]  # by preference
SAMPLE_LINES = 200
SAMPLE_CELLS = 40  # of a row


class Record(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def is_comment(self) -> bool:
        return (
            bool(self.cells)
            and self.cells[0].lstrip().startswith("#")
            and not cells.is_missing(self.cells[0])
        )


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    first_line: int  # of the data
    body: list[Record]  # its first rows


def records(
    text: bytes, separator: str, first_line: int = 1, strict: bool = False
) -> Iterator[Record]:
    """Each record with the line that it starts on. A space stands for any run of blanks."""
    csv.field_size_limit(limits.LINE_BYTES)
    lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(text), "utf-8", "replace", newline="")
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = first_line
    try:
        for row in reader:
            yield Record(line, row)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise csv.Error(line, str(error)) from None


def find_layout(name: str, lines: list[bytes], separator: str | None) -> Layout:
    """`lines` are the first lines of the file."""
    if declared := re.match(rb'"?sep=([^\r\n])"?\W*$', lines[0], re.IGNORECASE):
        separator, lines = separator or declared[1].decode("latin-1"), [b"\n", *lines[1:]]
    # A quote in a comment must not swallow the lines below it.
    top = b"".join(line.replace(b'"', b"") if line.startswith(b"#") else line for line in lines)
    readings = {
        mark: [record for record in records(top, mark) if record.filled]
        for mark in ([separator] if separator else SEPARATORS)
        if separator or mark == ONE_COLUMN or mark.encode() in top
    }
    separator = max(readings, key=lambda mark: _plausibility(readings[mark], mark))
    rows = readings[separator]
    if not rows:
        raise InputError(f"{name} has no data: every cell is empty.")
    if (columns := max(len(row.cells) for row in rows)) > limits.COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the limit is {limits.COLUMNS:,}. "
            "Keep the columns that the model needs."
        )
    return _with_header(rows, separator)


def _share_of_data(record: Record) -> float:
    shown = [cell for cell in record.cells[:SAMPLE_CELLS] if not cells.is_missing(cell)]
    return sum(map(cells.is_datum, shown)) / max(len(shown), 1)


def _usual_rows(rows: list[Record]) -> list[Record]:
    """The last rows that hold data and have the usual number of cells."""
    rows = [row for row in rows if not row.is_comment] or rows
    data = [row for row in rows[-30:] if _share_of_data(row)] or rows[-30:]
    width = Counter(len(row.cells) for row in reversed(data)).most_common(1)[0][0]
    return [row for row in data if len(row.cells) == width]


def _plausibility(rows: list[Record], separator: str) -> float:
    """The right separator gives rows of one length, full of numbers, under a row of names."""
    usual = _usual_rows(rows) if rows else []
    if not usual or (len(usual[0].cells) == 1) != (separator == ONE_COLUMN):
        return -1
    width = len(usual[0].cells)
    headed = any(len(row.cells) == width and _share_of_data(row) < 0.5 for row in islice(rows, 30))
    if separator == ONE_COLUMN and any(
        set(row.cells[0]) & set("\t;|,") for row in rows if not _share_of_data(row)
    ):
        headed = False
    weight = (2 if headed else 1) * (0.8 if separator in (" ", ONE_COLUMN) else 1)
    return weight * sum(_share_of_data(row) + 0.01 for row in usual)


def _with_header(rows: list[Record], separator: str) -> Layout:
    usual = _usual_rows(rows)
    width = len(usual[0].cells)
    numeric = [
        column
        for column in range(min(width, 10 * SAMPLE_CELLS))
        if 2 * sum(cells.is_datum(row.cells[column]) for row in usual) >= len(usual)
    ]

    def names_numbers(row: Record) -> bool:
        return any(cells.is_word(row.cells[at]) for at in numeric if at < len(row.cells))

    def is_data(row: Record) -> bool:
        whole = len(row.cells) == width and row.filled >= min(2, len(numeric))
        return (
            whole and not names_numbers(row) and _share_of_data(row) > 0 and not _is_numbering(row)
        )

    above = rows[: next((at for at, row in enumerate(rows) if is_data(row)), len(rows))]
    header = _header_among(above, width, max(row.filled for row in usual))
    if header is None:
        start = next(
            (
                row
                for row in rows
                if not row.is_comment
                and (
                    row.filled > 1
                    or is_data(row)
                    or (len(row.cells) == width and not names_numbers(row))
                )
            ),
            rows[0],
        )
        names, first_line = [str(number + 1) for number in range(width)], start.line
    else:
        body = [row for row in rows if row.line > header.line]
        names = _fit_names([cell.strip() for cell in header.cells], usual)
        first_line = header.line + 1 + sum(cell.count("\n") for cell in header.cells)
        if not body:
            return Layout(separator, names, first_line, [])
    return Layout(
        separator,
        names,
        first_line,
        [row for row in rows if row.line >= first_line and len(row.cells) == len(names)],
    )


def _is_numbering(row: Record) -> bool:
    """The header that pandas writes for an unnamed frame with its index."""
    return len(row.cells) > 2 and row.cells == ["", *map(str, range(len(row.cells) - 1))]


def _header_among(above: list[Record], width: int, filled: int) -> Record | None:
    """The first line of the last run of lines that look like names. Others are titles."""

    def fits(row: Record) -> bool:
        is_title = row.filled == 1 and filled > 1 and bool(row.cells[0].strip())
        return len(row.cells) >= width - 1 and not is_title

    plain = [row for row in above if not row.is_comment and fits(row)]
    if not plain:  # numpy and gnuplot write the header as a comment
        for row in above[-1:]:
            names = [row.cells[0].lstrip("# "), *row.cells[1:]]
            names = names[1:] if not names[0] and len(names) > width else names
            if row.is_comment and len(names) == width and not any(map(cells.is_datum, names)):
                return Record(row.line, names)
        return None

    def rank(row: Record) -> tuple[bool, bool]:
        return len(row.cells) == width, not _share_of_data(row)

    best = max(map(rank, plain))
    lines = {row.line: row for row in plain if rank(row) == best}
    line = max(lines)
    while line - 1 in lines:
        line -= 1
    return lines[line]


def _fit_names(names: list[str], usual: list[Record]) -> list[str]:
    """Allow for a separator at the end of only the header or the rows, and for R's row names."""
    width = len(usual[0].cells)
    while len(names) > width and not names[-1]:
        names = names[:-1]
    if len(names) == width - 1:
        if not any(row.cells[-1].strip() for row in usual):
            return [*names, ""]
        firsts = [row.cells[0] for row in usual]
        counting = all(map(str.isdigit, firsts)) and [
            int(first) - int(firsts[0]) for first in firsts
        ] == list(range(len(firsts)))
        if len(usual) > 1 and (counting or all(map(cells.is_word, firsts))):
            return ["", *names]
    return names
