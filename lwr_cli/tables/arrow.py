"""Between Arrow and numpy, by routes that do not import pandas, which takes 0.3 s."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lwr_cli.arrays import Array
from lwr_cli.variables import DAY

type Column = Any  # a pyarrow array

TICKS_A_DAY = {"s": DAY / 1e6, "ms": DAY / 1e3, "us": DAY, "ns": DAY * 1e3}


def configure() -> None:
    pa.enable_signal_handlers(False)  # they need a thread, and abort the process if none can start
    if "jemalloc" in pa.supported_memory_backends():
        # The default pool's huge pages slow a run by a tenth, and the system's pool fragments.
        pa.set_memory_pool(pa.jemalloc_memory_pool())


def to_numpy(column: Column, kind: type[np.generic]) -> Array:
    """It may be read-only. Nulls become NaN, or else 0."""
    cast = column.cast(pa.from_numpy_dtype(kind), safe=False)
    if not len(cast):
        return np.empty(0, kind)
    values = np.frombuffer(cast.buffers()[1], kind, cast.offset + len(cast))[cast.offset :]
    if not cast.null_count:
        return values
    return np.where(flags(cast.is_null()), kind(np.nan if kind is np.float64 else 0), values)


def flags(column: Column) -> Array:
    """Nulls are False."""
    return to_numpy(column, np.uint8).view(bool)


def from_numpy(values: Array) -> Column:
    """Numbers as an Arrow array, with nulls for NaN."""
    if values.dtype == bool:
        return from_numpy(values.view(np.uint8)).cast(pa.bool_())
    known = values == values
    nulls = None if known.all() else pa.py_buffer(np.packbits(known, bitorder="little"))
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [nulls, data])


def from_texts(texts: Sequence[str]) -> Column:
    encoded = [text.encode(errors="backslashreplace") for text in texts]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(
        len(texts), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))
    )


def from_list(values: Sequence[Any]) -> Column:
    """Numbers, or text if any is text. None is null."""
    known = [value for value in values if value is not None]
    if any(isinstance(value, str) for value in known):
        column = from_texts(list(map(str, known)))
    else:
        column = from_numpy(np.array(known))
    is_known = np.array([value is not None for value in values])
    return column.take(from_numpy(np.where(is_known, is_known.cumsum() - 1, np.nan)).cast("int64"))


@lru_cache
def scalar(text: str) -> Any:
    return from_texts([text])[0]


def whole(column: Any) -> Column:
    """A table's column as one array."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def is_text(kind: Any) -> bool:
    return str(getattr(kind, "value_type", kind)).removeprefix("large_").startswith("string")


def is_number(kind: Any) -> bool:
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    return any(test(kind) for test in tests)


def common_type(kinds: list[Any]) -> Any:
    """One that holds the values of all. Text holds any."""
    if len(set(kinds)) == 1:
        return kinds[0]
    schemas = [pa.schema([("", kind)]) for kind in kinds]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return pa.string()


def as_type(column: Column, kind: Any) -> Column:
    if column.type == kind:
        return column
    if column.null_count == len(column):
        return pa.nulls(len(column), kind)
    return as_text(column) if kind == pa.string() else column.cast(kind, safe=False)


def as_text(column: Column) -> Column:
    """Any column as text, with empty cells for nulls."""
    try:
        text = without_ticks(column).cast(pa.string())
    except pa.ArrowException:  # lists, structs and bytes
        text = from_texts(["" if cell is None else as_json(cell) for cell in column.to_pylist()])
    return pc.coalesce(text, scalar("")) if text.null_count else text


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def without_ticks(column: Column) -> Column:
    """Durations in days, as dates are. Their own integers mean nothing without their unit."""
    if not pa.types.is_duration(column.type):
        return column
    return from_numpy(to_numpy(column.cast(pa.int64()), np.float64) / TICKS_A_DAY[column.type.unit])


def trimmed(column: Column) -> Column:
    text = as_text(column)
    codes = np.frombuffer(contents(text), np.int8)  # so that all past ASCII is negative
    return text if codes.min(initial=ord("!")) > ord(" ") else pc.utf8_trim_whitespace(text)


def cell(column: Column, row: int) -> str:
    return str(as_text(column.slice(row, 1))[0].as_py())


def sampled(column: Column, count: int) -> list[str]:
    """About so many of its cells, evenly spaced, as trimmed text."""
    rows = np.arange(0, len(column), max(1, len(column) // count))
    return list(trimmed(column.take(from_numpy(rows))).to_pylist())


def matches(text: Column, pattern: str) -> Array:
    return flags(pc.match_substring_regex(text, f"^(?:{pattern})$"))


def among(text: Column, choices: Sequence[str]) -> Array:
    """For a few `choices`. A search of the bytes rules out most, and is far quicker."""
    held = contents(text)
    found = np.zeros(len(text), dtype=bool)
    for choice in choices:
        if all(code in held for code in choice.encode(errors="backslashreplace")):
            found |= flags(pc.equal(text, scalar(choice)))
    return found


def blank(column: Column) -> Array:
    is_empty: Array = to_numpy(pc.binary_length(trimmed(column)), np.int32) == 0
    return is_empty


def contents(text: Column) -> bytes:
    """All its cells, end to end."""
    if not len(text):
        return b""
    _, ends, data = text.buffers()
    first, last = np.frombuffer(ends, np.int32)[[text.offset, text.offset + len(text)]]
    return data[int(first) : int(last)].to_pybytes() if data else b""


def encode(column: Column) -> tuple[list[Any], Array]:
    """The distinct values in order of appearance, and each cell's place among them."""
    coded = pc.dictionary_encode(column)
    return coded.dictionary.to_pylist(), to_numpy(coded.indices, np.int32)
