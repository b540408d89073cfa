"""Finds the separator, the header and the first row, from the top of a text file."""

import re
from dataclasses import dataclass
from itertools import takewhile

from lwr_cli import limits
from lwr_cli.errors import InputError
from lwr_cli.tables import cells
from lwr_cli.tables.records import ALIGNED, SAMPLE_CELLS, Record, records, usual_rows

ONE_COLUMN = "\x1f"  # a separator that no file has
SEPARATORS = ["\t", ";", "|", ",", *ALIGNED, ONE_COLUMN]  # by preference
SAMPLE_LINES = 200


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    first_line: int  # of the data
    body: list[Record]  # its first rows


def find_layout(name: str, lines: list[bytes], separator: str | None) -> Layout:
    """`lines` are the first lines of the file."""
    if declared := re.match(rb'"?sep=([ -~\t])"?\W*$', lines[0], re.IGNORECASE):
        separator = separator or declared[1].decode()
        lines = [b"\n", *lines[1:]]
    # A quote in a comment must not swallow the lines below it.
    top = b"".join(line.replace(b'"', b"") if line.startswith(b"#") else line for line in lines)
    present = [mark for mark in SEPARATORS if mark.encode() in top or mark == ONE_COLUMN]
    readings = {
        mark: [record for record in records(top, mark) if record.filled]
        for mark in ([separator] if separator else present)
    }
    separator = max(readings, key=lambda mark: _plausibility(readings[mark], mark))
    if not (rows := readings[separator]):
        raise InputError(f"{name} has no data: every cell is empty.")
    if (columns := max(len(row.cells) for row in rows)) > limits.COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the limit is {limits.COLUMNS:,}. "
            "Keep the columns that the model needs."
        )
    names, first_line = _names_and_first_line(rows, separator)
    body = [row for row in rows if row.line >= first_line and len(row.cells) == len(names)]
    return Layout(separator, names, first_line, body)


def _plausibility(rows: list[Record], separator: str) -> float:
    """The right separator gives rows of one length, full of numbers, under a row of names."""
    usual = usual_rows(rows) if rows else []
    if not usual or ((width := len(usual[0].cells)) == 1) != (separator == ONE_COLUMN):
        return -1
    names = [row for row in rows[:30] if len(row.cells) == width and row.share_of_data < 0.5]
    is_unsplit = width == 1 and any(re.search(r"[\t;|,]|  ", row.cells[0]) for row in names)
    weight = 2 if names and not is_unsplit else 1
    weight_of_mark = 0.8 if separator in (*ALIGNED, ONE_COLUMN) else 1
    return weight * weight_of_mark * sum(row.share_of_data + 0.01 for row in usual)


def _names_and_first_line(rows: list[Record], separator: str) -> tuple[list[str], int]:
    usual = usual_rows(rows)
    width = len(usual[0].cells)
    numeric = [
        column
        for column in range(min(width, 10 * SAMPLE_CELLS))
        if 2 * sum(cells.is_datum(row.cells[column]) for row in usual) >= len(usual)
    ]

    def has_no_names(row: Record) -> bool:
        return len(row.cells) == width and not any(cells.is_word(row.cells[at]) for at in numeric)

    def is_above_data(row: Record) -> bool:
        is_numbering = width > 2 and row.cells == ["", *map(str, range(width - 1))]  # by pandas
        is_full = row.filled >= min(2, len(numeric)) and row.share_of_data > 0
        return is_numbering or not (has_no_names(row) and is_full)

    above = list(takewhile(is_above_data, rows))
    if header := _header_among(above, width, max(row.filled for row in usual)):
        names = _fit_names([cell.strip() for cell in header.cells], usual, separator)
        return names, header.line + 1 + sum(cell.count("\n") for cell in header.cells)
    data = (row for row in rows if not row.is_comment and (row.filled > 1 or has_no_names(row)))
    return [str(number + 1) for number in range(width)], next(data, rows[0]).line


def _header_among(above: list[Record], width: int, filled: int) -> Record | None:
    """The lowest line of names that is not a row of units. Higher ones are titles."""

    def fits(row: Record) -> bool:
        is_title = row.filled == 1 and filled > 1 and bool(row.cells[0].strip())
        return len(row.cells) >= width - 1 and not is_title and not row.is_comment

    def rank(row: Record) -> tuple[bool, bool]:
        return len(row.cells) == width, not row.share_of_data

    if not (plain := list(filter(fits, above))):
        return _commented_header(above[-1], width) if above else None
    best = max(map(rank, plain))
    lines = {row.line: row for row in plain if rank(row) == best}
    line = max(lines)
    while line - 1 in lines and not _is_title_of(lines[line - 1], lines[line]):
        line -= 1
    return lines[line]


def _commented_header(row: Record, width: int) -> Record | None:
    """numpy and gnuplot write the header as a comment."""
    names = [row.cells[0].lstrip("# "), *row.cells[1:]]
    names = names[1:] if not names[0] and len(names) > width else names
    is_header = row.is_comment and len(names) == width and not any(map(cells.is_datum, names))
    return Record(row.line, names) if is_header else None


def _is_title_of(upper: Record, lower: Record) -> bool:
    """Whether these are a title and a header, and not a header and its units."""
    names = [cell.strip().lower() for cell in lower.cells]
    could_be_units = all(len(name) <= 4 or re.search(r"^[(\[]|[/%°^]", name) for name in names)
    is_wordier = len(" ".join(upper.cells).split()) > len(" ".join(names).split())
    return {"x", "y"} <= set(names) or (
        not could_be_units and (is_wordier or upper.filled < lower.filled)
    )


def _fit_names(names: list[str], usual: list[Record], separator: str) -> list[str]:
    """Allow for a separator at the end of only the header or the rows, and for R's row names."""
    width = len(usual[0].cells)
    firsts = [row.cells[0] for row in usual]
    while len(names) > width and not names[-1]:
        names = names[:-1]
    if len(names) != width - 1:
        return names
    if not any(row.cells[-1].strip() for row in usual):
        return [*names, ""]
    # Between commas, an extra number may as well be the decimals of another.
    is_whole = separator != "," and all(map(str.isdecimal, firsts))
    counts = is_whole and len({int(first) - at for at, first in enumerate(firsts)}) == 1
    return ["", *names] if len(usual) > 1 and (counts or all(map(cells.is_word, firsts))) else names
