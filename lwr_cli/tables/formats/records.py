"""Text -> records that know their line. This is slow, so it reads only samples and odd rows."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from lwr_cli import limits
from lwr_cli.tables import cells
from lwr_cli.tables.formats.blanks import ALIGNED, squeezed

SAMPLE_CELLS = 40  # of a row
RULE = re.compile(r"[-=_+|:~ ─━═┼]*[-=_~─━═]{2}[-=_+|:~ ─━═┼]*")


class Record(NamedTuple):
    line: int
    cells: list[str]
    text: str = ""  # as typed, if it runs over several lines
    is_open: bool = False  # whether the text ends inside its quotes

    @property
    def trimmed(self) -> tuple[str, ...]:
        """Files that were joined keep their byte order marks, and DOS ends a file with 1A."""
        return tuple(cell.strip(' \t\xa0\x1a\ufeff"') for cell in self.cells)

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip(" \t\xa0\x1a")) for cell in self.cells)

    @property
    def has_hash(self) -> bool:
        first = self.cells[0].lstrip() if self.cells else ""
        return first.startswith("#") and not (cells.is_missing(first) or cells.is_stand_in(first))

    @property
    def is_rule(self) -> bool:
        return bool(RULE.fullmatch("".join(self.cells))) and "-" not in self.trimmed

    @property
    def share_of_data(self) -> float:
        """Of its cells that are not missing, the share that are numbers or dates."""
        shown = [cell for cell in self.cells[:SAMPLE_CELLS] if not cells.is_missing(cell)]
        return sum(map(cells.is_datum, shown)) / max(len(shown), 1)


def records(
    text: bytes, separator: str, first_line: int = 1, is_padded: bool = True
) -> list[Record]:
    if separator in ALIGNED:
        text = squeezed(text, separator)
        separator = "\t"
    lines = io.StringIO(text.decode(errors="replace"), newline="").readlines()
    found = []
    done = 0

    def fed() -> Iterator[str]:
        for number, line in enumerate(lines):
            is_comment = number == done and line.startswith("#") and line.count('"') % 2
            yield line.replace('"', "'") if is_comment else line  # or it swallows the next lines
        yield "\n"  # a quote that is still open takes this too

    csv.field_size_limit(max(len(text), limits.LINE_BYTES) + 1)
    reader = csv.reader(fed(), delimiter=separator, skipinitialspace=is_padded)
    for row in reader:
        if done < len(lines):
            typed = "".join(lines[done : reader.line_num]) if reader.line_num > done + 1 else ""
            found.append(Record(first_line + done, row, typed, reader.line_num > len(lines)))
        done = reader.line_num
    return found
