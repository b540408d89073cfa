"""Finds the separator, the header and the first row, from the top of a text file."""

import re
from dataclasses import dataclass
from itertools import dropwhile, pairwise, takewhile

from lwr_cli.errors import InputError
from lwr_cli.tables import cells, source
from lwr_cli.tables.dialect import Dialect
from lwr_cli.tables.formats import header as headers
from lwr_cli.tables.formats.blanks import ALIGNED
from lwr_cli.tables.formats.block import Block
from lwr_cli.tables.formats.header import Header
from lwr_cli.tables.formats.records import Record, records
from lwr_cli.text import folded

ONE_COLUMN = "\x1f"  # a separator that no file has
SEPARATORS = ["\t", ";", "|", ",", *ALIGNED, ONE_COLUMN]  # by preference
ORDERED_ROWS = 10  # so many whole parts would not rise in turn by chance


@dataclass(frozen=True)
class Layout:
    """The top of a file, as one separator splits it."""

    separator: str
    block: Block
    header: Header | None
    heading: list[Record]  # all the lines above the data
    body: list[Record]  # the first rows, of which there may be none

    @property
    def names(self) -> list[str]:
        if self.header:
            return self.header.names
        return [str(at + 1) if any(self.block.column(at)) else "" for at in range(self.block.width)]

    @property
    def skipped(self) -> list[int]:
        """The lines of the heading that could be taken for data: units, and any with numbers."""
        below = self.header.row.line if self.header else 0

        def could_be_data(row: Record) -> bool:
            is_whole = len(row.cells) == self.block.width
            if row.has_hash:
                return is_whole and row.share_of_data >= 0.5 and self.block.width > 1
            if not self.header:  # then only its digits tell a broken first row from a title
                return bool(re.search(r"\d", "".join(row.cells)))
            return below < row.line or (row.filled > 1 and row.share_of_data >= 0.5)

        return [row.line for row in self.heading if row.line != below and could_be_data(row)]


def find_layout(name: str, top: bytes, dialect: Dialect) -> Layout:
    """The right separator gives a header that fits, and then the most numbers and dates."""
    separator = dialect.sep
    if declared := re.match(rb'"?sep=([ -~\t])"?[^\w\r\n]*(?=[\r\n])', top, re.IGNORECASE):
        separator = separator or declared[1].decode()
        top = top[declared.end() :]
    present = [mark for mark in SEPARATORS if mark.encode() in top or mark == ONE_COLUMN]
    found = (_split(name, top, mark, dialect) for mark in ([separator] if separator else present))
    layouts = {layout.separator: layout for layout in found if layout}
    if not layouts:
        raise InputError(
            f"{name} has no rows of data below line {dialect.header}. Check --header."
            if dialect.header
            else f"{name} has no data: every cell is empty."
        )
    best = max(layouts.values(), key=_rank)
    if not separator and best.block.width <= 2:
        best = _one_column_or_two(name, best, layouts, dialect)
    source.check_columns(name, max(best.block.width, len(best.names)))
    return best


def _rank(layout: Layout) -> tuple[bool, bool, bool, float]:
    block = layout.block
    is_split = block.width > 1 or layout.separator == ONE_COLUMN
    names = layout.header.names if layout.header else []
    # Blanks, and no separator at all, are what is left when the names hold no other.
    is_last_resort = layout.separator in (*ALIGNED, ONE_COLUMN)
    holds_separator = is_last_resort and re.search(r"[\t;|,]", "".join(names))
    holds_gap = len(names) == 1 and "  " in names[0]
    is_named = len(names) == block.width and not (holds_separator or holds_gap)
    may_hide_data = any(row.is_open for row in layout.body)
    has_data = block.share_of_data > 0 or may_hide_data
    return is_split, has_data, is_named, block.share_of_data


def _split(name: str, top: bytes, separator: str, dialect: Dialect) -> Layout | None:
    rows = [_unmarked(row, dialect) for row in records(top, separator) if row.filled]
    below = [row for row in rows if row.line > (dialect.header or 0)]
    if not below:
        return None
    block = Block.of([row for row in below if not row.is_open] or below)
    above = list(takewhile(lambda row: not block.is_row(row) and not row.is_open, rows))
    asked = set(map(folded, dialect.names))
    header = None
    if dialect.header:
        header = _given_header(name, rows, dialect.header, block, separator)
    elif dialect.header is None:
        candidates = above if block.numeric else [row for row in above if not row.has_hash][:1]
        header = headers.find_header(candidates, block, separator, asked)
        header = header or _unfitting_header(above, block, separator, asked)
    if header:
        rest = [row for row in rows if row.line > header.row.line]
        body = list(dropwhile(lambda row: _is_under_names(row, block), rest))
    else:
        is_data = [_could_start_data(row, block, dialect.header == 0) for row in above]
        body = rows[is_data.index(True) if any(is_data) else len(above) :]
    return Layout(separator, block, header, rows[: len(rows) - len(body)], body)


def _unmarked(row: Record, dialect: Dialect) -> Record:
    """With the user's own markers of missing values as the usual one."""
    markers = set(map(folded, dialect.markers))
    if not markers:
        return row
    return row._replace(cells=["NA" if folded(cell) in markers else cell for cell in row.cells])


def _given_header(name: str, rows: list[Record], line: int, block: Block, separator: str) -> Header:
    for row in rows:
        if row.line == line:
            return headers.fitted(row, block, separator) or Header(
                row, headers.names_of(row, block)
            )
    raise InputError(f"{name}, line {line} holds no names. Check --header.")


def _unfitting_header(
    above: list[Record], block: Block, separator: str, asked: set[str]
) -> Header | None:
    """Names that the rows do not fit. Then the rows are wrong, and the first will say so."""
    for row in reversed(above):
        if row.filled > 1 and not (row.has_hash or row.is_rule or row.share_of_data):
            is_sentence = separator in ALIGNED and not headers.holds_names(row.cells, asked)
            is_row = len(row.cells) == block.width
            return None if is_sentence or is_row else Header(row, headers.names_of(row, block))
    return None


def _is_under_names(row: Record, block: Block) -> bool:
    """A rule, a comment, or units: words over the numbers, and none of the labels below."""
    has_no_units = block.width > 1 and set(row.trimmed) <= {"", "-"}  # as a dash says
    if row.is_rule or block.is_comment(row) or has_no_units:
        return True
    if row.is_open or block.holds_data(row):
        return False
    labels = [(at, cell) for at, cell in enumerate(row.trimmed[: block.width]) if cell]
    if any(at not in block.numeric and cell in block.column(at) for at, cell in labels):
        return False
    return not all(map(cells.is_missing, block.over_numbers(row.cells)))


def _could_start_data(row: Record, block: Block, has_no_header: bool) -> bool:
    """With no header, a row that is short or has a fault is still a row, and not a title."""
    if block.is_comment(row) or row.is_rule:
        return False
    over = block.over_numbers(row.cells)
    if len(row.cells) == block.width and row.filled >= min(2, block.width):
        return has_no_header or block.holds_data(row) or all(map(cells.is_missing, over))
    return block.holds_data(row) and not any(map(cells.is_word, over))


def _one_column_or_two(
    name: str, best: Layout, layouts: dict[str, Layout], dialect: Dialect
) -> Layout:
    """12,5 is one number or two, and so is 12 500."""
    one = layouts.get(ONE_COLUMN)
    two = next((layouts[m] for m in ", " if m in layouts and layouts[m].block.width == 2), None)
    if not one or not two or best not in (one, two) or not one.block.numeric:
        return best
    lines = [row.cells[0] for row in one.body if not row.has_hash]
    if not all(cells.marks(line) for line in lines if re.match(r"\s*[-+]?\d", line)):
        return best
    if two.separator == "," and dialect.decimal == ",":
        return one
    if "2" in dialect.names:
        return two
    if dialect.decimal or not _has_two_readings(best, one, two, dialect):
        return best
    row = two.block.rows[0]
    mark, sep = (",", ",") if two.separator == "," else (".", "space")
    raise InputError(
        f"{name}, line {row.line}: {two.separator.join(row.cells)!r} is ambiguous: one number or "
        f"two. Give --decimal {mark} for one column, or --sep {sep} for two."
    )


def _has_two_readings(best: Layout, one: Layout, two: Layout, dialect: Dialect) -> bool:
    pairs = [row.trimmed for row in two.body if len(row.cells) == 2 and row.share_of_data == 1]
    wholes = [int(re.sub(r"[^-\d]", "", whole) or 0) for whole, _ in pairs if _is_whole(whole)]
    tails = {tail for _, tail in pairs}
    steps = {after - before for before, after in pairwise(wholes)}
    # Decimals are all of one length, or have lost their last zeros.
    are_decimals = len(set(map(len, tails))) == 1 or not any(tail.endswith("0") for tail in tails)
    if best is one:
        return not one.header or not are_decimals or (steps == {1} and len(tails) > 1)
    if two.separator != "," or not are_decimals or not steps:
        return False
    if two.header:  # a comma with a blank after it, as in "Depth, m", may be part of one name
        asked = set(map(folded, dialect.names))
        is_one_name = any(", " in row.cells[0] for row in one.heading if not row.has_hash)
        if not is_one_name or headers.holds_names(two.names, asked):
            return False
    is_ordered = min(steps) > 0 or max(steps) < 0
    is_x = is_ordered and (len(steps) == 1 or len(wholes) >= ORDERED_ROWS)
    return not is_x or len(tails) == 1 or any(re.match(r"0\d", tail) for tail in tails)


def _is_whole(cell: str) -> bool:
    return bool(re.fullmatch(r"-?\d{1,18}", cell))
