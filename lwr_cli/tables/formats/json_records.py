"""JSON Lines, or an array of records -> batches of typed columns. Nested keys are named a.b."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
lazy from pyarrow import json as arrow_json

from lwr_cli import limits
from lwr_cli.arrays import Array
from lwr_cli.errors import InputError
from lwr_cli.parallel import streamed
from lwr_cli.tables import arrow
from lwr_cli.tables.part import Part, Rows
from lwr_cli.tables.source import Source, check_columns, most_rows

BETWEEN = b"[], \t\r\n"  # all that may stand between records
NESTED = re.compile(rb'"\s*:\s*[\[{]')  # a key whose value is a list or an object
QUOTE, NEWLINE, OPEN, CLOSE = b'"\n{}'


class _Stretch(NamedTuple):
    text: bytes
    starts: Array  # of its records
    ends: Array
    lines: Array


def open_json(source: Source) -> Part:
    count = most_rows(source)
    kinds: dict[str, set[Any]] = {}
    for columns, _ in _parsed(source):
        for name, column in columns.items():
            kinds.setdefault(name, set()).add(column.type)
        check_columns(source.name, len(kinds))
    if not kinds:
        raise _not_records(source.name)
    types = [arrow.common_type(list(found)) for found in kinds.values()]

    def read(_: Collection[int]) -> Iterator[Rows]:
        for columns, lines in _parsed(source):
            found = (columns.get(name, pa.nulls(len(lines))) for name in kinds)
            yield Rows(dict(enumerate(map(arrow.as_type, found, types, strict=False))), lines)

    return Part(source.name, list(kinds), types, count, read, source.check_unchanged, unit="line")


def _parsed(source: Source) -> Iterator[tuple[dict[str, arrow.Column], Array]]:
    def parse(stretch: _Stretch) -> tuple[dict[str, arrow.Column], Array]:
        return _by_arrow(stretch) or _one_by_one(source.name, stretch), stretch.lines

    return streamed(parse, _stretches(source))


def _stretches(source: Source) -> Iterator[_Stretch]:
    """Of whole records, with blanks in place of an array's brackets and commas."""
    rest = b""
    line = 1
    for piece in source.pieces():
        text = rest + piece
        starts, ends = _record_edges(text)
        if not len(ends):
            if len(rest := text) > 2 * limits.LINE_BYTES:
                raise _not_records(source.name, line)
            continue
        rest = text[ends[-1] :]
        codes = np.frombuffer(text, np.uint8, ends[-1]).copy()
        newlines = np.flatnonzero(codes == NEWLINE)
        lengths = np.diff(np.column_stack([starts, ends]).ravel(), prepend=0)
        outside = np.flatnonzero(np.repeat(np.tile([True, False], len(ends)), lengths))
        for stray in outside[~np.isin(codes[outside], list(BETWEEN))][:1]:
            raise _not_records(source.name, line + int(np.searchsorted(newlines, stray)))
        codes[outside] = NEWLINE
        lines = (line + np.searchsorted(newlines, starts)).astype(np.int32)
        if len(text) == source.size - source.start and len(text.strip()) == ends[0] - starts[0]:
            _refuse_wrapper(source.name, text)
        yield _Stretch(codes.tobytes(), starts, ends, lines)
        line += len(newlines)
    if unread := rest.lstrip(BETWEEN):
        raise _not_records(source.name, line + rest[: -len(unread)].count(b"\n"))


def _record_edges(text: bytes) -> tuple[Array, Array]:
    """Where each outermost pair of braces starts and ends."""
    if b"\\" in text:
        text = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    codes = np.frombuffer(text, np.uint8)
    marks = np.flatnonzero((codes == QUOTE) | (codes == OPEN) | (codes == CLOSE))
    is_quote = codes[marks] == QUOTE
    braces = marks[~is_quote & ~np.logical_xor.accumulate(is_quote)]
    opens = codes[braces] == OPEN
    depth = np.cumsum(np.where(opens, 1, -1))
    ends = braces[~opens & (depth == 0)] + 1
    return braces[opens & (depth == 1)][: len(ends)], ends


def _by_arrow(stretch: _Stretch) -> dict[str, arrow.Column] | None:
    """None for what Arrow refuses, such as NaN, or text among numbers."""

    def parse(schema: Any) -> Any:
        return arrow_json.read_json(
            pa.BufferReader(stretch.text),
            arrow_json.ReadOptions(use_threads=False, block_size=len(stretch.text) + 1),
            arrow_json.ParseOptions(explicit_schema=schema, newlines_in_values=True),
        )

    try:
        table = parse(None)
        if "timestamp" in str(table.schema):  # Arrow would drop the zones, and respell the dates
            table = parse(pa.schema(_without_dates(pa.struct(table.schema))))
    except pa.ArrowException:
        return None
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return dict(zip(table.column_names, map(arrow.whole, table.columns), strict=True))


def _without_dates(kind: Any) -> Any:
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _without_dates(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_without_dates(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _one_by_one(name: str, stretch: _Stretch) -> dict[str, arrow.Column]:
    rows = []
    for start, end, line in zip(stretch.starts, stretch.ends, stretch.lines, strict=True):
        try:
            rows.append(dict(_flattened(json.loads(stretch.text[start:end]))))
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is too large")
            line += getattr(error, "lineno", 1) - 1
            raise InputError(f"{name}, line {line} is not JSON ({cause}). Mend it.") from None
    keys = dict.fromkeys(key for row in rows for key in row)
    check_columns(name, len(keys))
    return {key: _as_column([row.get(key) for row in rows]) for key in keys}


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _as_column(values: list[Any]) -> arrow.Column:
    try:
        return pa.array(values)
    except pa.ArrowException, OverflowError, UnicodeError:
        spelled = (value if isinstance(value, str) else arrow.as_json(value) for value in values)
        return arrow.from_texts(["" if text == "null" else text for text in spelled])


def _refuse_wrapper(name: str, text: bytes) -> None:
    """One object that holds the whole table would be read as one row."""
    if NESTED.search(text):
        raise _not_records(name)


def _not_records(name: str, line: int = 1) -> InputError:
    return InputError(
        f"{name}, line {line}: this is not a whole JSON record of a table. Give one object a row, "
        "in an array or one a line. jq '.KEY' takes such an array out of a larger object."
    )
