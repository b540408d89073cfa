"""Batches of columns -> CSV, TSV, JSON, JSON Lines or Parquet."""

import gzip
import re
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv
lazy from pyarrow import parquet

from lwr_cli.parallel import streamed
from lwr_cli.progress import tracked
from lwr_cli.tables import arrow
from lwr_cli.tables.arrow import Column
from lwr_cli.tables.output_format import TableFormat
from lwr_cli.tables.part import BATCH_ROWS
from lwr_cli.text import printable

FORMULA = r"^([=@\t\r]|[-+][^0-9.]|[-+].*[^-+0-9.eE])"
SEPARATORS = {"csv": ",", "tsv": "\t"}
ROW_GROUP_BYTES = 2**24
GZIP_LEVEL = 4  # higher levels take twice as long, to save a few percent
CONTROLS = re.compile(rb"[\0-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]")


def unused_name(name: str, taken: list[str]) -> str:
    folded = {have.casefold() for have in taken}
    options = (name if number == 1 else f"{name}_{number}" for number in range(1, len(taken) + 2))
    return next(option for option in options if option.casefold() not in folded)


def inert(column: Column) -> Column:
    """With an apostrophe before text that a spreadsheet would run as a formula."""
    if not (arrow.is_text(column.type) or "binary" in str(column.type)):
        return column
    return pc.replace_substring_regex(arrow.as_text(column), FORMULA, r"'\1")


def inert_names(names: list[str]) -> list[str]:
    return list(inert(arrow.from_texts(names)).to_pylist())


def write_lists(
    file: BinaryIO, form: TableFormat, lists: dict[str, list[Any]], is_from_csv: bool
) -> None:
    """Of text or of numbers, with None for an empty cell."""
    names = list(lists)
    columns = list(map(arrow.from_list, lists.values()))
    if not (form.has_types or is_from_csv):
        names = inert_names(names)
        columns = list(map(inert, columns))
    write_columns(file, form, names, columns)


def write_columns(
    file: BinaryIO, form: TableFormat, names: list[str], columns: list[Column]
) -> None:
    starts = range(0, len(columns[0]), BATCH_ROWS)
    batches = ([column.slice(start, BATCH_ROWS) for column in columns] for start in starts)
    write_batches(file, form, names, tracked(batches, len(starts)))


def write_batches(
    file: BinaryIO, form: TableFormat, names: list[str], batches: Iterable[list[Column]]
) -> None:
    if form.name == "parquet":
        _write_parquet(file, _distinct(names), iter(batches))
        return
    if separator := SEPARATORS.get(form.name):
        header = [arrow.from_texts([name]) for name in names]
        pieces = streamed(partial(_lines, separator=separator), chain([header], batches))
    else:
        pieces = _json_pieces(_distinct(names), batches, is_array=form.name == "json")
    if file.isatty():
        pieces = (
            CONTROLS.sub(lambda found: printable(found[0].decode()).encode(), bytes(piece))
            for piece in pieces
        )
    packer = gzip.GzipFile("", "wb", GZIP_LEVEL, file, mtime=0) if form.is_packed else None
    with packer or nullcontext(file) as stream:
        for piece in pieces:
            stream.write(piece)


def _distinct(names: list[str]) -> list[str]:
    distinct: list[str] = []
    for name in names:
        distinct.append(unused_name(name, distinct) if name in distinct else name)
    return distinct


def _write_parquet(file: BinaryIO, names: list[str], batches: Iterator[list[Column]]) -> None:
    group = [pa.RecordBatch.from_arrays(next(batches), names)]
    with parquet.ParquetWriter(file, group[0].schema) as writer:
        for columns in batches:
            if sum(batch.get_total_buffer_size() for batch in group) > ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group.clear()
            group.append(pa.RecordBatch.from_arrays(columns, names))
        writer.write_table(pa.Table.from_batches(group))


def _lines(columns: list[Column], separator: str) -> Any:
    """Arrow quotes all text or none, so where some needs it, the cells are joined here."""
    special = f'"{separator}\r\n'
    cells = [
        column if arrow.is_number(column.type) else arrow.as_text(column) for column in columns
    ]
    are_odd = [arrow.is_text(column.type) and _holds_any(column, special) for column in cells]
    if any(are_odd):
        pairs = zip(map(arrow.as_text, cells), are_odd, strict=True)
        texts = [_quoted(text, special) if is_odd else text for text, is_odd in pairs]
        return arrow.contents(_joined(_joined(*texts, between=separator), "\n"))
    sink = pa.BufferOutputStream()
    options = arrow_csv.WriteOptions(
        include_header=False, batch_size=4096, delimiter=separator, quoting_style="none"
    )
    arrow_csv.write_csv(pa.RecordBatch.from_arrays(cells, [""] * len(cells)), sink, options)
    return sink.getvalue()


def _quoted(text: Column, special: str) -> Column:
    quoted = _joined('"', pc.replace_substring(text, '"', '""'), '"')
    return pc.if_else(pc.match_substring_regex(text, f"[{special}]"), quoted, text)


def _json_pieces(
    names: list[str], batches: Iterable[list[Column]], is_array: bool
) -> Iterator[Any]:
    """One record a line, in either form."""
    keys = [f"{', ' if at else '{'}{arrow.as_json(name)}: " for at, name in enumerate(names)]

    def lines(columns: list[Column]) -> bytes:
        pairs = chain.from_iterable(zip(keys, map(_json_values, columns), strict=True))
        return arrow.contents(_joined(",\n" * is_array, *pairs, "}" if is_array else "}\n"))

    pieces = streamed(lines, batches)
    return chain([b"[", next(pieces)[1:]], pieces, [b"\n]\n"]) if is_array else pieces


def _json_values(column: Column) -> Column:
    kind = column.type
    text = arrow.as_text(column)
    is_known = arrow.flags(column.is_valid())
    if arrow.is_number(kind) or pa.types.is_duration(kind):
        numbers = arrow.to_numpy(arrow.without_ticks(column), np.float64)
        is_known = ~np.isnan(numbers)
        if np.isinf(numbers).any():  # JSON has no infinity, so it is text, as in a report
            text = pc.replace_substring_regex(text, "-?inf", r'"\0"')
    elif pa.types.is_boolean(kind) or pa.types.is_nested(kind):
        pass
    elif _holds_any(text, '"\\' + "".join(map(chr, range(ord(" "))))):
        text = arrow.from_texts([arrow.as_json(cell) for cell in text.to_pylist()])
    else:
        text = _joined('"', text, '"')
    return pc.if_else(arrow.from_numpy(is_known), text, arrow.scalar("null"))


def _holds_any(text: Column, characters: str) -> bool:
    contents = arrow.contents(text)
    return any(code in contents for code in characters.encode())


def _joined(*pieces: Column | str, between: str = "") -> Column:
    given = (
        arrow.scalar(piece) if isinstance(piece, str) else piece for piece in (*pieces, between)
    )
    return pc.binary_join_element_wise(*given)
