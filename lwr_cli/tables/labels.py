"""A column of text -> two classes, or groups."""

import re
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.errors import InputError
from lwr_cli.tables import arrow, cells
from lwr_cli.tables.table import Table, folded
from lwr_cli.text import listed

OPPOSITES = {"yes": "no", "true": "false", "no": "yes", "false": "true"}


class Classes(NamedTuple):
    negative: str
    positive: str


def holds_labels(table: Table, index: int) -> bool:
    """Whether the first values are all words. Text among numbers is a typo, not a label."""
    shown = arrow.trimmed(table.columns[index][:200]).to_pylist()
    values = [cell for cell in shown if not cells.is_missing(cell)]
    is_worded = any(letter.isalpha() for letter in "".join(values))  # unlike 5% or $5
    return is_worded and not any(map(cells.is_datum, values))


def read_classes(
    table: Table, index: int, positive: str | None, like: Classes | None
) -> tuple[Array, Classes]:
    """1 for the positive label and 0 for the other. Letter case makes no difference."""
    texts, codes = arrow.encode(arrow.trimmed(table.columns[index]))
    spellings: dict[str, str] = {}
    counts: dict[str, int] = {}
    for text, count in zip(texts, np.bincount(codes), strict=True):
        if not re.fullmatch(cells.NO_LABEL, text):
            spellings.setdefault(key := folded(text), text)
            counts[key] = counts.get(key, 0) + count
    commonest = sorted(counts, key=lambda key: -counts[key])[:2]
    classes = like or _classes(table, index, [spellings[key] for key in commonest], positive)
    values = {folded(label): float(value) for value, label in enumerate(classes)}
    others = np.array([folded(text) in spellings and folded(text) not in values for text in texts])
    for row in np.flatnonzero(others[codes])[:1]:
        raise table.error(
            row,
            index,
            f"{table.quote(row, index)} is a third label, after {classes.negative!r} and "
            f"{classes.positive!r}. The response must be numbers or two labels: correct it, or "
            "choose another column with -y.",
        )
    return np.array([values.get(folded(text), np.nan) for text in texts])[codes], classes


def _classes(table: Table, index: int, labels: list[str], positive: str | None) -> Classes:
    if len(labels) == 1 and folded(labels[0]) in OPPOSITES:
        labels.append(OPPOSITES[folded(labels[0])])
    if len(labels) < 2:
        raise table.error(
            0,
            index,
            f"the only value is {table.quote(0, index)}. y must be numbers or two labels.",
        )
    labels.sort(key=lambda label: (folded(label) in ("yes", "true"), folded(label)))
    if positive is not None and folded(positive) not in map(folded, labels):
        raise InputError(
            f"--positive {positive!r} is not in column {table.names[index]}. "
            f"Choose from {listed(labels)}."
        )
    return Classes(
        *(
            labels[::-1]
            if positive is not None and folded(positive) == folded(labels[0])
            else labels
        )
    )


def read_groups(table: Table, index: int) -> dict[str, Array]:
    """The rows of each group, in order of appearance. An empty cell is in no group."""
    names, codes = arrow.encode(arrow.trimmed(table.columns[index]))
    rows = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return {name: members for name, members in zip(names, rows, strict=True) if name}
