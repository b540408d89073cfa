"""One file of a table. Its rows come in batches, and can be read again, so none need be held."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from lwr_cli.arrays import Array
from lwr_cli.tables.arrow import Column

BATCH_ROWS = 2**15  # enough to hide the cost of a call, and small enough for the cache


class Rows(NamedTuple):
    columns: dict[int, Column]  # by number: those that were wanted, and perhaps more
    lines: range | Array  # on which the rows start
    skipped: Sequence[int] = ()  # lines that are not data, but that the user should hear of

    def first(self, count: int) -> Rows:
        columns = {at: column[:count] for at, column in self.columns.items()}
        return Rows(columns, self.lines[:count], self.skipped)


@dataclass(frozen=True, eq=False)
class Part:
    source: str
    names: list[str]
    types: list[Any]
    most_rows: int
    read: Callable[[Collection[int]], Iterator[Rows]]  # given the columns that are wanted
    check_unchanged: Callable[[], None] = lambda: None
    unit: str = "row"  # what the user would count to find one
    separator: str | None = None  # None if the cells have types
    mark: str | None = None  # the decimal mark that the file's numbers show, if they agree
    is_csv: bool = False  # then its cells can do no more in a spreadsheet than they did
    is_sheet: bool = False
    is_held: bool = False
    header_doubt: str = ""  # for an error that a wrong header could explain


def held(source: str, names: list[str], columns: list[Column]) -> Part:
    """Columns that are in memory."""
    count = len(columns[0])

    def read(_: Collection[int]) -> Iterator[Rows]:
        for start in range(0, count, BATCH_ROWS):
            batch = slice(start, start + BATCH_ROWS)
            cut = [column[batch] for column in columns]
            yield Rows(dict(enumerate(cut)), range(1, count + 1)[batch])

    return Part(source, names, [column.type for column in columns], count, read, is_held=True)
