"""A column of text -> numbers, whatever its decimal and thousands marks."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lwr_cli.arrays import Array
from lwr_cli.errors import InputError
from lwr_cli.tables import arrow, cells
from lwr_cli.tables.table import Table


class Numbers(NamedTuple):
    values: Array  # not finite where a value is missing
    standard: arrow.Column  # the cells with decimal points and no thousands marks
    mark: str | None = None  # the decimal mark, if the column shows one


def read_numbers(table: Table, index: int, decimal: str | None, hint: str | None = None) -> Numbers:
    """`decimal` is the user's word. `hint` is the mark in the same column of another file."""
    column = table.columns[index]
    expected = decimal or table.mark or hint
    if not table.separator or expected == "." or (expected is None and table.separator != ";"):
        with suppress(pa.ArrowException):
            return Numbers(arrow.to_numpy(column, np.float64), column, table.mark)
    text = pc.replace_substring_regex(arrow.trimmed(column), cells.MINUSES, "-")
    missing = arrow.matches(text, cells.MISSING)
    fits = {mark: missing | arrow.matches(text, pattern) for mark, pattern in cells.NUMBER.items()}
    mark = decimal or _mark(table, index, text, fits, missing, expected)
    for row in np.flatnonzero(~fits[mark])[:1]:
        raise _not_a_number(table, index, row, mark, fits)
    plain = pc.replace_substring_regex(text, f"[{cells.SPACES}{',' if mark == '.' else '.'}]", "")
    plain = pc.replace_substring(plain, ",", ".")
    is_missing = arrow.from_numpy(missing)
    nan = arrow.from_texts(["nan"])[0]
    values = arrow.to_numpy(pc.if_else(is_missing, nan, plain), np.float64)
    return Numbers(values, pc.if_else(is_missing, text, plain) if table.separator else column, mark)


def _mark(
    table: Table,
    index: int,
    text: arrow.Column,
    fits: dict[str, Array],
    missing: Array,
    expected: str | None,
) -> str:
    """The mark that most of the column needs, or else the one that the rest of the file uses."""
    points = np.count_nonzero(fits["."])
    commas = np.count_nonzero(fits[","])
    if points != commas or not fits["."].all():
        return "." if points >= commas else ","
    marked = np.flatnonzero(arrow.matches(text, ".*[.,].*") & ~missing)
    if not len(marked):
        return expected or "."
    only_points = not arrow.matches(text, ".*,.*").any()
    if only_points and table.separator != ";" and expected is None:
        return "."
    if expected and not (only_points and expected == table.separator):
        return expected
    raise table.error(
        marked[0],
        index,
        f"{table.quote(marked[0], index)} is ambiguous: its mark may show decimals or thousands. "
        "Give the decimal mark with --decimal , or --decimal .",
    )


def _not_a_number(
    table: Table, index: int, row: int, mark: str, fits: dict[str, Array]
) -> InputError:
    remedy = "Correct it, or leave the cell empty."
    if any(fit[row] for fit in fits.values()):
        remedy = f"The decimal mark here is '{mark}'. Correct the cell, or check --decimal."
    elif not (
        fits[mark] & ~arrow.matches(arrow.trimmed(table.columns[index]), cells.MISSING)
    ).any():
        remedy = "The column holds text. Remove any units, or choose others with -x and -y."
    elif row == 0:
        remedy = "If this row gives units or a second header, remove it; else correct the cell."
    elif row >= len(table) - 2:
        remedy = "If this is a totals row or a note, remove it; else correct the cell."
    return table.error(row, index, f"{table.quote(row, index)} is not a number. {remedy}")
