"""What the readers of columns share: missing values, and rival readings of the same cells."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lwr_cli.arrays import Array
from lwr_cli.errors import InputError, Warn
from lwr_cli.tables import arrow
from lwr_cli.tables.dialect import Dialect
from lwr_cli.tables.part import Part
from lwr_cli.tables.table import Batch, Table
from lwr_cli.text import shortened

USUAL_MARKERS = ("", "NA")  # a column with no others needs no pattern matched


@dataclass
class ColumnReader(ABC):
    table: Table
    at: int
    dialect: Dialect
    warn: Warn

    @abstractmethod
    def add(self, batch: Batch) -> None:
        """Each of the table's batches, in order."""

    @property
    def name(self) -> str:
        return self.table.names[self.at] or "index"

    def text(self, batch: Batch, usual: Iterable[str] = USUAL_MARKERS) -> arrow.Column:
        """Trimmed, and null at the `usual` markers and the user's own, in any case."""
        text = arrow.trimmed(batch[self.at])
        is_marked = arrow.among(text, list(usual))
        if markers := [marker.lower() for marker in self.dialect.markers]:
            is_marked = is_marked | arrow.among(pc.utf8_lower(text), markers)
        return without(text, is_marked)

    def refuse(self, batch: Batch, row: int, problem: str) -> InputError:
        cell = shortened(arrow.cell(batch[self.at], row))
        return self.table.error(batch.start + row, self.at, f"{cell!r} {problem}")

    def refuse_row(self, row: int, problem: str) -> InputError:
        """Once the table is scanned."""
        return self.table.error(row, self.at, f"{self.table.quote(row, self.at)} {problem}")


def without(text: arrow.Column, is_dropped: Array) -> arrow.Column:
    if not is_dropped.any():
        return text
    return pc.if_else(arrow.from_numpy(is_dropped), pa.nulls(1, text.type)[0], text)


class Reading(NamedTuple):
    values: Array
    is_bad: Array | None = None  # the cells that do not fit

    @property
    def faults(self) -> int:
        return 0 if self.is_bad is None else int(np.count_nonzero(self.is_bad))


class Rivals:
    """The ways to read one column of one file that fit every cell so far. If several are left at
    the end and they disagree, the column is ambiguous."""

    def __init__(self, part: Part, start: int, ways: Iterable[str], kind: type) -> None:
        self.part = part
        self.start = start  # the table's rows before the file
        self.count = 0
        self._values: dict[str, Array] = {way: np.empty(part.most_rows, kind) for way in ways}

    @property
    def ways(self) -> list[str]:
        return list(self._values)

    def __getitem__(self, way: str) -> Array:
        return self._values[way][: self.count]

    def add(self, read: Callable[[str], Reading]) -> tuple[str, int] | None:
        """If no way is left: the one that came nearest, and its first bad row."""
        readings = {way: read(way) for way in self._values}
        nearest = min(readings, key=lambda way: readings[way].faults)
        if readings[nearest].faults:
            return nearest, int(np.argmax(np.asarray(readings[nearest].is_bad)))
        end = self.count + len(readings[nearest].values)
        for way, reading in readings.items():
            if reading.faults:
                del self._values[way]
            else:
                self._values[way][self.count : end] = reading.values
        self.count = end
        return None

    def first_difference(self, way: str, other: str) -> int | None:
        """As a row of the table."""
        differs = (self[way] != self[other]) & (self[way] == self[way])
        return self.start + int(differs.argmax()) if differs.any() else None


def joined(pieces: list[Array]) -> Array:
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
