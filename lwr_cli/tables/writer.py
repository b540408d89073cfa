"""Named columns -> standard CSV, gzipped CSV or Parquet."""

import csv
import gzip
import io
from contextlib import nullcontext
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from lwr_cli.parallel import in_parallel, workers
from lwr_cli.progress import tracked
from lwr_cli.tables import arrow

BATCH_ROWS = 2**15
FORMULA = r"^([=@\t\r]|[-+][^0-9.]|[-+].*[^-+0-9.eE])"


def is_parquet(path: str | None) -> bool:
    return (path or "").lower().endswith(".parquet")


def unused_name(name: str, taken: list[str]) -> str:
    folded = {have.casefold() for have in taken}
    options = (name if number == 1 else f"{name}_{number}" for number in range(1, len(taken) + 2))
    return next(option for option in options if option.casefold() not in folded)


def write_table(
    file: BinaryIO,
    path: str | None,
    names: list[str],
    columns: list[arrow.Column],
    from_csv: bool = True,
) -> None:
    """The format follows the `path`. Text that is not `from_csv` is made safe for spreadsheets."""
    if is_parquet(path):
        from pyarrow import parquet

        distinct: list[str] = []
        for name in names:
            distinct.append(unused_name(name, distinct) if name in distinct else name)
        parquet.write_table(pa.table(columns, names=distinct), file)
        return
    if not from_csv:
        names = _inert(arrow.from_texts(names)).to_pylist()
        columns = [_inert(c) for c in columns]
    table = pa.table(columns, names=names)
    packed = (path or "").lower().endswith(".gz")
    header = io.StringIO()
    csv.writer(header).writerow(names)
    with gzip.GzipFile("", "wb", 4, file, mtime=0) if packed else nullcontext(file) as stream:
        stream.write(header.getvalue()[:-2].encode() + b"\n")
        # A few batches at a time, so that a slow reader does not make them pile up.
        rounds = range(0, len(table), stride := 8 * workers() * BATCH_ROWS)
        for start in tracked(rounds, len(rounds)):
            for lines in in_parallel(_lines, table.slice(start, stride).to_batches(BATCH_ROWS)):
                stream.write(lines)


def _inert(column: arrow.Column) -> arrow.Column:
    """An apostrophe before text that a spreadsheet would run as a formula."""
    kind = getattr(column.type, "value_type", column.type)
    if not any(word in str(kind) for word in ("string", "binary")):
        return column
    return pc.replace_substring_regex(arrow.as_text(column), FORMULA, r"'\1")


def _lines(batch: Any) -> Any:
    try:
        sink = pa.BufferOutputStream()
        options = arrow_csv.WriteOptions(
            include_header=False, batch_size=4096, quoting_style="none"
        )
        arrow_csv.write_csv(batch, sink, options)
        return sink.getvalue()
    except pa.ArrowException:  # Arrow quotes all text or none, so here cells are quoted one by one
        doubled = (
            pc.replace_substring(arrow.as_text(column), '"', '""') for column in batch.columns
        )
        quoted = (
            pc.replace_substring_regex(text, '(?s)^.*[,"\r\n].*$', r'"\0"') for text in doubled
        )
        return ("\n".join(pc.binary_join_element_wise(*quoted, ",").to_pylist()) + "\n").encode()
