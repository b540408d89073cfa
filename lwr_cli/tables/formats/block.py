"""The block of data in a sample of a text file, and how other lines compare with it."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from lwr_cli.tables import cells
from lwr_cli.tables.formats.records import SAMPLE_CELLS, Record

SEEN_ROWS = 30  # the last of the sample, as notes above the data can be long
SEEN_COLUMNS = 400
YEAR = re.compile(r"(1[89]|20)\d\d")


@dataclass(frozen=True)
class Block:
    rows: list[Record]  # of the commonest length among those that hold data
    share_of_data: float  # of the cells of all the lines that were seen

    @classmethod
    def of(cls, rows: list[Record]) -> Block:
        plain = [row for row in rows if not re.match(r"\s*#(\W|$)", row.cells[0])]
        seen = (plain or rows)[-SEEN_ROWS:]
        # Lines such as "#1 ..." are rows only where they have the shape of the others.
        data = [row for row in seen if row.share_of_data] or seen
        voters = [row for row in data if not row.has_hash] or data
        width = Counter(len(row.cells) for row in reversed(voters)).most_common(1)[0][0]
        usual = [row for row in data if len(row.cells) == width]
        return cls(usual, sum(row.share_of_data for row in usual) / len(seen))

    @property
    def width(self) -> int:
        return len(self.rows[0].cells)

    def column(self, at: int) -> list[str]:
        return [row.cells[at].strip() for row in self.rows]

    @cached_property
    def numeric(self) -> list[int]:
        """The columns of numbers or dates."""
        seen = range(min(self.width, SEEN_COLUMNS))
        return [at for at in seen if cells.are_mostly_data(self.column(at))]

    @cached_property
    def decimal_mark(self) -> str | None:
        """The one mark, if any, that some column of numbers needs."""
        needed: set[str] = set()
        for at in self.numeric[:SAMPLE_CELLS]:
            known = (cells.marks(cell) for cell in self.column(at) if cells.is_datum(cell))
            if len(possible := set(cells.MARKS).intersection(*known)) == 1:
                needed |= possible
        return needed.pop() if len(needed) == 1 else None

    def over_numbers(self, row: list[str]) -> list[str]:
        """Those of its cells that stand in the numeric columns."""
        return [row[at].strip() for at in self.numeric if at < len(row)]

    def is_comment(self, row: Record) -> bool:
        """A whole row that starts with # is data if the first column holds labels, such as #12."""
        if not row.has_hash:
            return False
        is_label = 0 not in self.numeric and row.cells[0].strip("# ")
        return not (is_label and len(row.cells) == self.width and self.holds_data(row))

    def holds_data(self, row: Record) -> bool:
        """A number where numbers stand, even if the rest of the row is wrong."""
        found = self.over_numbers(row.cells)
        return any(cells.is_datum(cell) or cells.is_stand_in(cell) for cell in found)

    def is_row(self, row: Record) -> bool:
        """Plainly one of the data: it is whole, and has numbers and no words over the numbers."""
        if len(row.cells) != self.width or self.is_comment(row):
            return False
        found = self.over_numbers(row.cells)
        is_full = 2 * sum(map(bool, found)) > len(found)
        is_numeric = self.holds_data(row) and not any(map(cells.is_word, found))
        return is_full and is_numeric and not self.is_numbered(row.cells)

    def is_numbered(self, names: list[str]) -> bool:
        """Whether numbers name the columns: pandas's 0, 1, 2, or years over what are not years."""
        if self.width > 2 and names == ["", *map(str, range(self.width - 1))]:
            return True
        years = [at for at in self.numeric if at < len(names) and YEAR.fullmatch(names[at].strip())]
        steps = [int(names[at]) for at in years]
        if len(set(steps)) < 2 or steps not in (sorted(steps), sorted(steps, reverse=True)):
            return False
        if len(years) < sum(map(cells.is_datum, self.over_numbers(names))):
            return False
        below = (row.cells[at] for row in self.rows if row.cells != names for at in years)
        likenesses = [bool(YEAR.fullmatch(cell.strip())) for cell in below]
        return bool(likenesses) and not any(likenesses[: len(years)]) and not all(likenesses)
