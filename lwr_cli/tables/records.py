"""Text -> records that know their line. This is slow, so it reads only samples and odd files."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from lwr_cli import limits
from lwr_cli.tables import cells

ALIGNED = {" ": r"[ \t]+", "  ": r"[ \t]{2,}|\t"}  # separators that stand for runs of blanks
SAMPLE_CELLS = 40  # of a row


class Record(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip(" \t\xa0\x1a")) for cell in self.cells)  # DOS ends with 1A

    @property
    def is_comment(self) -> bool:
        first = self.cells[0].lstrip() if self.cells else ""
        return first.startswith("#") and not cells.is_missing(first)

    @property
    def share_of_data(self) -> float:
        """Of its cells that are not missing, the share that are numbers or dates."""
        shown = [cell for cell in self.cells[:SAMPLE_CELLS] if not cells.is_missing(cell)]
        return sum(map(cells.is_datum, shown)) / max(len(shown), 1)


def records(
    text: bytes, separator: str, first_line: int = 1, strict: bool = False
) -> Iterator[Record]:
    csv.field_size_limit(limits.LINE_BYTES)
    lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(text), "utf-8", "replace", newline="")
    if separator in ALIGNED:
        gaps = re.compile(f'("[^"]*")|{ALIGNED[separator]}')
        separator = "\t"
        lines = (gaps.sub(lambda found: found[1] or "\t", line.strip()) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = first_line
    try:
        for row in reader:
            yield Record(line, row)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise csv.Error(line, str(error)) from None


def usual_rows(rows: list[Record]) -> list[Record]:
    """The last rows that hold data and have the usual number of cells."""
    last = ([row for row in rows if not row.is_comment] or rows)[-30:]
    data = [row for row in last if row.share_of_data] or last
    width = Counter(len(row.cells) for row in reversed(data)).most_common(1)[0][0]
    return [row for row in data if len(row.cells) == width]
