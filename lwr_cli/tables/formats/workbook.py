"""A sheet of a workbook -> text, so that its titles, units and totals are read as a CSV's are."""

import csv
import datetime
import io
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import pyarrow.compute as pc
lazy import python_calamine as calamine

from lwr_cli.errors import InputError
from lwr_cli.tables.dialect import Dialect
from lwr_cli.tables.formats.delimited import open_text
from lwr_cli.tables.part import BATCH_ROWS, Part, Rows
from lwr_cli.tables.source import Source, spooled
from lwr_cli.text import folded, listed

BREAK = "\v"  # stands for a line break in a cell, so that each row is one line


def open_workbook(source: Source, dialect: Dialect) -> Part:
    with source.open() as file:
        try:
            book = calamine.CalamineWorkbook.from_filelike(file)
            chosen = _sheet_name(source, book.sheet_names, dialect.sheet)
            sheet = book.get_sheet_by_name(chosen, load_merged_cells=False)
        except calamine.CalamineError as error:
            raise InputError(
                f"{source.name} is a zip archive, or a damaged or locked workbook ({error}). "
                "Unpack it, or save it again."
            ) from None
    name = source.name + f" (sheet {sheet.name})" * (len(book.sheet_names) > 1)
    if not sheet.height:
        raise InputError(f"{name} is empty. Choose from {listed(book.sheet_names)} with --sheet.")
    part = open_text(spooled(name, _as_csv(sheet), source.memory), replace(dialect, sep=","))

    def read(wanted: Collection[int]) -> Iterator[Rows]:
        for rows in part.read(wanted):
            restored = (pc.replace_substring(cells, BREAK, "\n") for cells in rows.columns.values())
            yield rows._replace(columns=dict(enumerate(restored)))

    names = [name.replace(BREAK, " ") for name in part.names]
    doubt = part.header_doubt.replace("line", "row").replace("--sep", "--sheet")
    return replace(
        part, names=names, read=read, unit="row", is_csv=False, is_sheet=True, header_doubt=doubt
    )


def _sheet_name(source: Source, names: list[str], asked: str | None) -> str:
    """By its name, or else by its number from 1."""
    choices = {str(number): name for number, name in enumerate(names, 1)}
    if asked is not None:
        choices |= {folded(name): name for name in names}
    found = choices.get("1" if asked is None else folded(asked))
    if found is None:
        raise InputError(
            f"{source.name} has no sheet {asked!r}. Give --sheet one of {listed(names)}."
        )
    return found


def _as_csv(sheet: Any) -> Iterator[bytes]:
    text = io.StringIO()
    writer = csv.writer(text)
    for number, row in enumerate(sheet.iter_rows(), 1):
        writer.writerow(map(_spelled, row))
        if number % BATCH_ROWS == 0:
            yield text.getvalue().encode()
            text.seek(0)
            text.truncate()
    yield text.getvalue().encode()


def _spelled(value: object) -> str:
    if isinstance(value, datetime.timedelta):
        value /= datetime.timedelta(days=1)
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return BREAK.join(str(value).splitlines())
