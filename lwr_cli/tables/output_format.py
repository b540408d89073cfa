"""The format of a table that is written, from its file's name or from --to."""

from pathlib import PurePath
from typing import NamedTuple

from lwr_cli.errors import InputError

SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


class TableFormat(NamedTuple):
    name: str = "csv"
    is_packed: bool = False

    @classmethod
    def of(cls, path: str, asked: str | None) -> TableFormat:
        suffix = PurePath(path.lower().removesuffix(".gz")).suffix
        is_packed = path.lower().endswith(".gz")
        if suffix in WORKBOOKS:
            raise InputError(f"Cannot write the workbook {path}. Name it .csv, which opens as one.")
        name = SUFFIXES.get(suffix, asked or "csv")
        if asked and asked != name:
            raise InputError(f"--to {asked} does not agree with the name {path}. Leave --to out.")
        if is_packed and name == "parquet":
            raise InputError(f"Parquet is packed already. Take .gz off the name {path}.")
        return cls(name, is_packed)

    @property
    def has_types(self) -> bool:
        """The others are text, which a spreadsheet may open."""
        return self.name not in ("csv", "tsv")
