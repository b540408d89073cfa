"""A Parquet file, or a folder of them -> batches of typed columns."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
lazy import pandas as pd
lazy from pyarrow import parquet

from lwr_cli.errors import InputError
from lwr_cli.tables import arrow
from lwr_cli.tables.part import BATCH_ROWS, Part, Rows
from lwr_cli.tables.source import PIECE, Source, check_rows, display_name, open_source

BATCH_BYTES = 2**22
PROBE_ROWS = 16  # that show how large a row is once it is unpacked
NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def open_parquet(source: Source) -> Part:
    with _opened(source) as file:
        count = file.metadata.num_rows
        fields = list(file.schema_arrow)
        notes = json.loads((file.schema_arrow.metadata or {}).get(b"pandas", b"{}"))
    check_rows(source.name, count)
    indexes = notes.get("index_columns", [])
    # pandas stores its index last, or only describes it if it counts evenly.
    counters = [index for index in indexes if isinstance(index, dict) and index.get("name")]
    order = sorted(range(len(fields)), key=lambda at: fields[at].name not in indexes)

    def read(wanted: Collection[int]) -> Iterator[Rows]:
        stored = {at: own for at, own in enumerate(order, len(counters)) if at in wanted}
        start = 0
        for batch in _batches(source, [fields[own] for own in stored.values()], fields):
            steps = np.arange(start, start + len(batch))
            columns = {
                at: arrow.from_numpy(index["start"] + index["step"] * steps)
                for at, index in enumerate(counters)
            }
            for at, own in stored.items():
                place = own if batch.num_columns == len(fields) else fields[own].name
                columns[at] = _with_dates(batch.column(place), fields[own])
            yield Rows(columns, range(start + 1, start + 1 + len(batch)))
            start += len(batch)

    names = [str(index["name"]) for index in counters] + [fields[own].name for own in order]
    types = [pa.timestamp("us") if _period(fields[own]) else fields[own].type for own in order]
    types = [pa.int64()] * len(counters) + types
    return Part(source.name, names, types, count, read, source.check_unchanged)


def open_folder(path: str) -> list[Part]:
    """In the order of the files' names. Folders named key=value each add a column."""
    files = [
        file.relative_to(path)
        for file in Path(path).rglob("*")
        if file.is_file() and not any(step[0] in "._" for step in file.relative_to(path).parts)
    ]
    parts = []
    for file in sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file))):
        source = open_source(str(path / file), PIECE)
        if not source.read(0, PIECE).startswith(b"PAR1"):
            raise InputError(
                f"{display_name(path)} is a folder, and {display_name(str(file))} in it is not "
                "Parquet. Name the files to read, as in FOLDER/*.csv."
            )
        keys = [unquote(step).split("=", 1) for step in file.parent.parts if "=" in step]
        parts.append(_with_constants(open_parquet(source), dict(keys)))
    if not parts:
        raise InputError(f"{display_name(path)} is an empty folder. Give a file.")
    return parts


def _with_constants(part: Part, constants: dict[str, str]) -> Part:
    added = {key: value for key, value in constants.items() if key not in part.names}

    def read(wanted: Collection[int]) -> Iterator[Rows]:
        for rows in part.read(wanted):
            for at, value in enumerate(added.values(), len(part.names)):
                text = arrow.scalar("" if value == NO_PARTITION else value)
                rows.columns[at] = pa.repeat(text, len(rows.lines))
            yield rows

    types = part.types + [pa.string()] * len(added)
    return replace(part, names=[*part.names, *added], types=types, read=read)


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    with source.open() as file:
        try:
            yield parquet.ParquetFile(file, buffer_size=PIECE, pre_buffer=False)
        except MemoryError:
            raise
        except (pa.ArrowException, OSError, ValueError) as error:
            raise InputError(
                f"{source.name} is a damaged Parquet file ({error}). Write it again."
            ) from None


def _batches(source: Source, wanted: list[Any], fields: list[Any]) -> Iterator[Any]:
    """Packed text can be any size, so the first rows of each group set the length of a batch."""
    names = [field.name for field in fields]
    is_picked = len(set(names)) == len(names) > len(wanted)
    columns = [field.name for field in wanted] if is_picked else None
    with _opened(source) as file:
        for group in range(file.num_row_groups):
            facts = file.metadata.row_group(group)
            length = BATCH_ROWS
            if facts.num_rows > PROBE_ROWS:
                probe = next(file.iter_batches(PROBE_ROWS, [group], columns, use_threads=False))
                row_bytes = max(probe.nbytes / PROBE_ROWS, facts.total_byte_size / facts.num_rows)
                length = int(np.clip(BATCH_BYTES / max(row_bytes, 1), 1, BATCH_ROWS))
            for batch in file.iter_batches(length, [group], columns, use_threads=False):
                batch.validate(full=True)
                yield batch


def _period(field: Any) -> str | None:
    """The length of pandas's periods, if the field holds them. Its type shows that only once
    pandas has registered it."""
    notes = field.metadata or {}
    if notes.get(b"ARROW:extension:name") == b"pandas.period":
        return str(json.loads(notes[b"ARROW:extension:metadata"])["freq"])
    return getattr(field.type, "freq", None)


def _with_dates(column: arrow.Column, field: Any) -> arrow.Column:
    """A period stands for its first moment."""
    if not (length := _period(field)):
        return column
    ordinals = column.storage if isinstance(column, pa.ExtensionArray) else column
    ordinals = ordinals.fill_null(pd.NaT.value)
    starts = pd.PeriodIndex.from_ordinals(ordinals.to_numpy(), freq=length).to_timestamp()
    return pa.array(starts.as_unit("us"))
