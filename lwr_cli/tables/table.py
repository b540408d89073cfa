"""Files joined by the names of their columns, and where each row stands in its file."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice
from typing import NamedTuple

import pyarrow as pa

from lwr_cli import progress
from lwr_cli.arrays import Array
from lwr_cli.errors import InputError, Warn, unsaid
from lwr_cli.tables import arrow, cells, source
from lwr_cli.tables.arrow import Column
from lwr_cli.tables.part import Part, Rows, held
from lwr_cli.tables.totals import without_totals
from lwr_cli.text import counted, folded, listed, shortened

KEPT_BYTES = 2**26  # a table this small is kept, as parsing it again would be a fifth of the run
GLIMPSE_ROWS = 200  # that show what a column holds
GLIMPSE_BATCHES = 2  # as the first may be short
LISTED_LINES = 5


@dataclass(frozen=True)
class Batch:
    part: Part
    start: int  # the table's rows before it
    count: int
    columns: dict[int, Column]  # by the table's numbers

    @property
    def rows(self) -> slice:
        return slice(self.start, self.start + self.count)

    def __getitem__(self, at: int) -> Column:
        """A column that its file lacks is empty."""
        return self.columns[at] if at in self.columns else pa.nulls(self.count, pa.string())


class _Stretch(NamedTuple):
    start: int
    part: Part
    lines: range | Array


class Table:
    """`scan` goes through the rows once. After that they can be counted, placed and read again."""

    def __init__(self, parts: list[Part]) -> None:
        self.parts = parts
        self.source = listed((part.source for part in parts), 3)
        self.names, self._numbers = _joined_names(parts)
        source.check_columns(self.source, len(self.names))
        source.check_rows(self.source, sum(part.most_rows - 2 for part in parts))
        self.blank = {at for at, name in enumerate(self.names) if not name}  # so far as is known
        self._stretches: list[_Stretch] = []
        self._kept: list[Batch] | None = None

    def __len__(self) -> int:
        return self._stretches[-1].start + len(self._stretches[-1].lines) if self._stretches else 0

    @property
    def batch_count(self) -> int:
        return len(self._stretches)

    @property
    def is_csv(self) -> bool:
        return all(part.is_csv for part in self.parts)

    @cached_property
    def types(self) -> list[object]:
        found: list[list[object]] = [[] for _ in self.names]
        for part in self.parts:
            for at, kind in zip(self._numbers[part], part.types, strict=True):
                found[at].append(kind)
        return [arrow.common_type(kinds) for kinds in found]

    def scan(self, wanted: Collection[int], warn: Warn) -> Iterator[Batch]:
        texts = [at for at, kind in enumerate(self.types) if arrow.is_text(kind)]
        wanted = {*wanted, *self.blank, *texts[:1]}  # the first text may label a total
        most_rows = sum(part.most_rows for part in self.parts)
        kept: list[Batch] | None = []
        size = 0
        for part in self.parts:
            skipped: list[int] = []
            found = self._read(part, wanted)
            for rows in found if part.is_held else without_totals(found):
                skipped += rows.skipped
                if not len(rows.lines):
                    continue
                batch = self._batch(part, len(self), rows)
                self._stretches.append(_Stretch(batch.start, part, rows.lines))
                self.blank = {at for at in self.blank if arrow.blank(batch[at]).all()}
                size += sum(column.get_total_buffer_size() for column in rows.columns.values())
                is_whole = len(rows.columns) == len(part.names)
                if kept is not None:
                    kept = [*kept, batch] if is_whole and size < KEPT_BYTES else None
                yield batch
                progress.report(len(self) / most_rows)
            if skipped:
                lines = _spelled(part.unit, sorted(skipped)[:LISTED_LINES], len(skipped))
                warn(f"{part.source}: skipped {lines} as not data (units, totals or notes).")
        if not len(self):
            raise InputError(f"{self.source} has a header but no rows of data. Add rows below it.")
        self._kept = kept

    def batches(self, wanted: Collection[int]) -> Iterator[Batch]:
        """The rows that `scan` found."""
        if self._kept:
            yield from self._kept
            return
        for part, stretches in groupby(self._stretches, lambda stretch: stretch.part):
            own = list(stretches)
            start = own[0].start
            end = own[-1].start + len(own[-1].lines)
            part.check_unchanged()
            for rows in self._read(part, wanted):
                if count := min(len(rows.lines), end - start):
                    yield self._batch(part, start, rows.first(count))
                    start += count
            part.check_unchanged()

    def _read(self, part: Part, wanted: Collection[int]) -> Iterator[Rows]:
        return part.read([own for own, at in enumerate(self._numbers[part]) if at in wanted])

    def _batch(self, part: Part, start: int, rows: Rows) -> Batch:
        numbers = self._numbers[part]
        columns = {numbers[own]: column for own, column in rows.columns.items()}
        return Batch(part, start, len(rows.lines), columns)

    def holds_data(self, at: int) -> bool:
        """Numbers or dates."""
        return cells.are_mostly_data(self.glimpse(at))

    def holds_numbers(self, at: int) -> bool:
        return self.holds_data(at) and not any(map(cells.is_date, self.glimpse(at)))

    def glimpse(self, at: int) -> list[str]:
        """Some of its first cells."""
        return [cell for head in self._heads for cell in arrow.sampled(head[at], GLIMPSE_ROWS)]

    @cached_property
    def _heads(self) -> list[Batch]:
        """The first rows of each file that brings a new column."""
        heads: list[Batch] = []
        for part in self.parts:
            if not set(self._numbers[part]) <= {at for head in heads for at in head.columns}:
                filled = (rows for rows in part.read(range(len(part.names))) if len(rows.lines))
                heads += (self._batch(part, 0, rows) for rows in islice(filled, GLIMPSE_BATCHES))
        return heads

    def find(self, name: str) -> int | None:
        """By the exact name, or else whatever its case and spaces."""
        for key in (str, folded):
            found = [at for at, have in enumerate(self.names) if have and key(have) == key(name)]
            if len(found) > 1:
                raise InputError(
                    f"{self.source}: the name {name!r} is repeated, in columns "
                    f"{listed(str(at + 1) for at in found)} of the header line. Rename all but one."
                )
            if found:
                return found[0]
        return None

    def require(self, name: str, remedy: str) -> int:
        if (found := self.find(name)) is None:
            raise InputError(f"{self.source} has no column {name!r}. {self.contents(remedy)}")
        return found

    def contents(self, remedy: str) -> str:
        names = listed(filter(None, self.names), 20)
        return f"Its columns are {names}. {remedy} {self.parts[0].header_doubt}".strip()

    def _stretch(self, row: int) -> _Stretch:
        return self._stretches[bisect_right(self._stretches, row, key=lambda one: one.start) - 1]

    def _line(self, row: int) -> tuple[Part, int]:
        stretch = self._stretch(row)
        return stretch.part, int(stretch.lines[row - stretch.start])

    def places(self, rows: Sequence[int] | Array) -> str:
        """Such as "lines 3, 7 and 4 more", with the file's name if there are several."""
        part, _ = self._line(rows[0])
        lines = [line for other, line in map(self._line, rows[:LISTED_LINES]) if other is part]
        return f"{part.source}, " * (len(self.parts) > 1) + _spelled(part.unit, lines, len(rows))

    def error(self, row: int, column: int, problem: str) -> InputError:
        part, line = self._line(row)
        name = self.names[column] or column + 1
        return InputError(f"{part.source}, {part.unit} {line}, column {name}: {problem}")

    def cells(self, rows: Sequence[int], columns: Sequence[int]) -> list[list[str]]:
        """As text, for each of a few `rows`, which are in order."""
        found = []
        for batch in self.batches(columns):
            for row in (row - batch.start for row in rows if 0 <= row - batch.start < batch.count):
                found.append([shortened(arrow.cell(batch[at], row)) for at in columns])
            if len(found) == len(rows):
                break
        return found

    def quote(self, row: int, column: int) -> str:
        return repr(self.cells([row], [column])[0][0])


def held_table(name: str, names: list[str], columns: list[Column]) -> Table:
    """Of columns that are in memory, and already scanned."""
    table = Table([held(name, names, columns)])
    for _ in table.scan((), unsaid):
        pass
    return table


def _joined_names(parts: list[Part]) -> tuple[list[str], dict[Part, list[int]]]:
    """All the names, and where each part's columns stand among them."""
    names: list[str] = []
    places: dict[tuple[str, int], int] = {}
    numbers = {}
    # Names that one file tells apart by their case alone must stay apart.
    exact = {
        name
        for part in parts
        for name, count in Counter(map(folded, set(part.names))).items()
        if count > 1
    }
    for part in parts:
        seen: Counter[str] = Counter()
        own = []
        for name in part.names:
            key = name if folded(name) in exact else folded(name)
            seen[key] += 1
            own.append(places.setdefault((key, seen[key]), len(names)))
            names += [name] * (own[-1] == len(names))
        numbers[part] = own
    return names, numbers


def _spelled(unit: str, lines: list[int], count: int) -> str:
    more = f" and {count - len(lines):,} more" if count > len(lines) else ""
    return f"{counted(count, unit).split()[-1]} {', '.join(map(str, lines))}{more}"
