"""Between Arrow and numpy, by routes that do not import pandas, which takes 0.3 s."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lwr_cli.arrays import Array
from lwr_cli.parallel import in_parallel

Column = Any  # a pyarrow array, chunked or not


def to_numpy(column: Column, kind: type[np.generic]) -> Array:
    """Cast chunk by chunk, so that Arrow never holds a whole copy. Nulls become NaN."""
    chunks = getattr(column, "chunks", [column])
    values = np.empty(len(column), dtype=kind)
    places = np.split(values, np.cumsum([len(chunk) for chunk in chunks], dtype=int)[:-1])

    def convert(at: int) -> None:
        cast = chunks[at].cast(pa.from_numpy_dtype(kind), safe=False)
        places[at][:] = cast.to_numpy(False) if cast.null_count else np.from_dlpack(cast)

    list(in_parallel(convert, range(len(chunks))))
    return values


def from_numpy(values: Array) -> Column:
    """Numbers as an Arrow array, with nulls for NaN."""
    if values.dtype == bool:
        return from_numpy(values.view(np.uint8)).cast(pa.bool_())
    known = values == values
    nulls = None if known.all() else pa.py_buffer(np.packbits(known, bitorder="little"))
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [nulls, data])


def from_texts(texts: list[str]) -> Column:
    encoded = [text.encode() for text in texts]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(
        len(texts), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))
    )


def matches(column: Column, pattern: str) -> Array:
    return to_numpy(pc.match_substring_regex(column, f"^(?:{pattern})$"), np.uint8).view(bool)


def as_text(column: Column) -> Column:
    """Any column as text, with empty cells for nulls."""
    try:
        text = column.cast(pa.string())
    except pa.ArrowException:  # lists, structs and bytes
        text = pa.array(
            [None if cell is None else str(cell) for cell in column.to_pylist()], pa.string()
        )
    return text.fill_null("") if text.null_count else text


def trimmed(column: Column) -> Column:
    return pc.utf8_trim_whitespace(as_text(column))


def encode(column: Column) -> tuple[list[str], Array]:
    """The distinct texts in order of appearance, and each cell's place among them."""
    distinct = pc.unique(column)
    return distinct.to_pylist(), to_numpy(pc.index_in(column, value_set=distinct), np.int64)
