"""Rows of totals at the end of a file, which would pass for data, as their numbers are numbers."""

import re
from collections.abc import Iterator

import pyarrow.compute as pc

from lwr_cli.tables import arrow, cells
from lwr_cli.tables.part import Rows

LABEL = r"((grand|sub) ?)?totals?|sum(me)?|(ins)?gesamt|mean|average|avg"
MOST_ROWS = 3  # such as a sum and a mean
SEEN_ROWS = 20  # that show whether a column holds numbers


def without_totals(batches: Iterator[Rows]) -> Iterator[Rows]:
    before = None
    last = None
    for rows in batches:
        if not len(rows.lines):
            yield rows
            continue
        if last:
            yield last
        before = last
        last = rows
    if last:
        count = len(last.lines)
        least = max(len(last.lines) - MOST_ROWS, 0 if before else 2)
        while count > least and _is_total(last, count - 1, before):
            count -= 1
        yield last.first(count)._replace(skipped=[*last.skipped, *last.lines[count:]])


def _is_total(rows: Rows, row: int, before: Rows | None) -> bool:
    """Its label says so, and is not just one of the labels of the rows above."""
    for at, column in rows.columns.items():
        label = arrow.cell(column, row).strip() if arrow.is_text(column.type) else ""
        if re.match(rf"({LABEL})\b", label, re.IGNORECASE):
            above = [*([before.columns[at]] if before else []), column[:row]]
            if cells.are_mostly_data([c for one in above for c in arrow.sampled(one, SEEN_ROWS)]):
                return True
            is_new = not any(pc.any(pc.equal(one, column[row])).as_py() for one in above)
            if is_new and re.fullmatch(rf"({LABEL}):?", label, re.IGNORECASE):
                return True
    return False
