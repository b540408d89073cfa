"""The one way to open a table, whatever the format of its files."""

import os

from lwr_cli.errors import InputError, Warn
from lwr_cli.tables import arrow
from lwr_cli.tables.decoding import as_utf8
from lwr_cli.tables.dialect import Dialect
from lwr_cli.tables.formats.delimited import open_text
from lwr_cli.tables.part import Part
from lwr_cli.tables.source import open_source
from lwr_cli.tables.table import KEPT_BYTES, Table
lazy from lwr_cli.tables.formats.json_records import open_json
lazy from lwr_cli.tables.formats.parquet import open_folder, open_parquet
lazy from lwr_cli.tables.formats.workbook import open_workbook


def open_table(paths: list[str], dialect: Dialect, warn: Warn) -> Table:
    arrow.configure()
    memory = max(1, KEPT_BYTES // len(paths))
    parts = []
    for path in paths:
        is_folder = path != "-" and os.path.isdir(path)
        parts += open_folder(path) if is_folder else [_open_file(path, memory, dialect, warn)]
    return Table(parts)


def _open_file(path: str, memory: int, dialect: Dialect, warn: Warn) -> Part:
    source = open_source(path, memory)
    if source.kind == "workbook":
        return open_workbook(source, dialect)
    if source.kind == "parquet":
        return open_parquet(source)
    source = as_utf8(source, dialect.encoding, warn)
    if not any(piece.strip() for piece in source.pieces()):
        raise InputError(f"{source.name} is empty. Give a table with a header and rows of data.")
    return open_json(source) if source.kind == "json" else open_text(source, dialect)
