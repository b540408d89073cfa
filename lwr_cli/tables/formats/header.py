"""The header is the lowest line of names that fits the block of data below it, and is not units."""

import re
from typing import NamedTuple

from lwr_cli.tables import cells
from lwr_cli.tables.formats.block import Block
from lwr_cli.tables.formats.records import Record
from lwr_cli.text import folded

USUAL_NAMES = {"x", "y"}
PROSE = {"against", "and", "by", "for", "from", "in", "is", "of", "on", "the", "to", "vs", "with"}
UNITS = re.compile(
    r"[(\[].*[)\]]|.*[%‰°º℃^²³$€£].*|\w{1,4}(/\w{1,5})+|\d+[dns]|.*\b[a-z]{1,2}-[123]\b.*"
    r"|[pnµμumcdhkMG]?(m|g|s|l|L|V|A|W|Wh|Pa|Hz|N|J|B|K|C|F|S|bar|mol|[Oo]hms?)"
    r"|(?i:deg(rees?)?([ _]?\w+)?|celsius|kelvin|percent|pct|pp[mbt]|rpm|psi|psu|ft|in|lbs?|mph"
    r"|kt|h|hrs?|min|sec|d|yrs?|(hour|minute|second|day|year|knot|volt|gram|unit)s|inches|feet"
    r"|(centi|milli|kilo)?met(er|re)s|utc|usd|eur|gbp|avg|smp|tot|max|ts|rn|yyyy.*|hh:mm.*)"
)


class Header(NamedTuple):
    row: Record
    names: list[str]


def find_header(
    above: list[Record], block: Block, separator: str, asked: set[str]
) -> Header | None:
    """`above` are the lines over the first plain row of data. `asked` are names, folded."""
    plain = (row for row in above if not row.has_hash and not row.is_rule)
    fitting = [found for row in plain if (found := fitted(row, block, separator))]
    fitting = [found for found in fitting if _gives_names(found, block)]
    if not fitting:
        return _in_comments(above, block, separator, asked)
    if named := [found for found in fitting if holds_names(found.names, asked)]:
        return max(reversed(named), key=lambda found: len(asked & set(map(folded, found.names))))
    most = max(_named_columns(found.names, block) for found in fitting)
    fullest = [found for found in fitting if _named_columns(found.names, block) == most]
    while len(fullest) > 1 and _is_units_of(fullest[-2], fullest[-1], above, block):
        fullest.pop()
    return fullest[-1]


def holds_names(names: list[str], asked: set[str]) -> bool:
    found = set(map(folded, names))
    return bool(found & asked) or found >= USUAL_NAMES


def names_of(row: Record, block: Block) -> list[str]:
    """Without a comment's mark, or separators at the end."""
    names = [cell.strip() for cell in row.cells]
    if row.has_hash:
        names[0] = names[0].lstrip("# ")
        names = names[1:] if not names[0] and len(names) != block.width else names
    while len(names) > block.width and not names[-1]:
        names.pop()
    return names


def fitted(row: Record, block: Block, separator: str) -> Header | None:
    """With a name, perhaps empty, for each column. The rows may end in a separator, or start with
    R's row names."""
    names = names_of(row, block)
    if len(names) == block.width - 1 and not any(block.column(-1)):
        names = [*names, ""]
    elif len(names) == block.width - 1 and _has_row_names(block, separator) and len(names) > 1:
        names = ["", *names]
    return Header(row, names) if len(names) == block.width else None


def _has_row_names(block: Block, separator: str) -> bool:
    firsts = block.column(0)
    if len(firsts) < 2 or 0 not in block.numeric:
        return len(firsts) > 1
    # Between commas, an extra number may as well be the decimals of another.
    is_whole = separator != "," and all(map(str.isdecimal, firsts))
    return is_whole and len({int(first) - at for at, first in enumerate(firsts)}) == 1


def _gives_names(found: Header, block: Block) -> bool:
    """A lone cell is a title, and a line whose first number is in place is a row with a fault."""
    filled = max(row.filled for row in block.rows)
    if found.row.filled == 1 and filled > 1 and found.row.cells[0].strip():
        return False
    if not block.numeric or block.is_numbered(found.names):
        return True
    if len(found.row.cells) < block.width and found.row.share_of_data:
        return False
    over = [name for name in block.over_numbers(found.names) if not cells.is_missing(name)]
    return bool(over) and _is_name(over[0])


def _is_name(cell: str) -> bool:
    return bool(cell) and not cells.is_datum(cell) and not cells.is_stand_in(cell)


def _named_columns(names: list[str], block: Block) -> int:
    """Of the numeric ones. A saved index needs no name."""
    if block.is_numbered(names):
        return len(block.numeric)
    return sum(_is_name(names[at]) or (at == 0 and not names[at]) for at in block.numeric)


def _is_units_of(upper: Header, lower: Header, above: list[Record], block: Block) -> bool:
    between = (row for row in above if upper.row.line < row.line < lower.row.line)
    shown = [name for name in block.over_numbers(lower.names) if name]
    are_units = 2 * sum(bool(UNITS.fullmatch(name)) for name in shown) >= len(shown)
    return all(row.is_rule for row in between) and (are_units or len(set(shown)) < len(shown))


def _in_comments(
    above: list[Record], block: Block, separator: str, asked: set[str]
) -> Header | None:
    """numpy and gnuplot write the names in the last comment. Other comments are sentences."""
    comments = [row for row in above if row.has_hash and "".join(row.cells).strip("#-= ")]
    if not comments:
        return None
    names = names_of(comments[-1], block)
    is_spaced = separator.isspace() and separator != "\t"
    if is_spaced and not comments[-1].cells[0].strip("#"):
        names = [name.strip() for name in comments[-1].cells[1:]]
    if len(names) != block.width or any(map(cells.is_datum, names)):
        return None
    is_prose = is_spaced and any(name.lower() in PROSE or name.endswith(":") for name in names)
    is_asked_for = set(map(folded, names)) & PROSE & asked
    return None if is_prose and not is_asked_for else Header(comments[-1], names)
