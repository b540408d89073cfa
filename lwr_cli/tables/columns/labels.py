"""Columns of text -> two classes, or groups."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.errors import InputError
from lwr_cli.tables import arrow, cells
from lwr_cli.tables.columns.reader import ColumnReader
from lwr_cli.tables.table import Batch
from lwr_cli.text import folded, listed
from lwr_cli.variables import Classes, Variable

OPPOSITES = {"yes": "no", "true": "false", "no": "yes", "false": "true"}


@dataclass
class LabelReader(ColumnReader):
    """Holds each distinct text once, and a number for each row."""

    _numbers: dict[str, int] = field(default_factory=dict)
    _codes: list[Array] = field(default_factory=list)

    def add(self, batch: Batch) -> None:
        texts, places = arrow.encode(arrow.as_text(self.text(batch, usual=())))
        texts = [unicodedata.normalize("NFC", text) for text in texts]  # é has two spellings
        numbers = [self._numbers.setdefault(text, len(self._numbers)) for text in texts]
        self._codes.append(np.array(numbers, np.min_scalar_type(len(self._numbers)))[places])

    def labels(self) -> tuple[list[str], Array]:
        """In order of appearance, and each row's place among them."""
        return list(self._numbers), np.concatenate(self._codes)


@dataclass
class ClassReader(LabelReader):
    """1 for the positive label and 0 for the other. Letter case makes no difference."""

    like: Classes | None = None
    positive: str | None = None

    def add(self, batch: Batch) -> None:
        super().add(batch)
        if len(set(map(folded, filter(_is_label, self._numbers)))) > len(Classes._fields):
            self.finish()  # refuses the third label before any more are held

    def finish(self) -> tuple[Array, Variable]:
        texts, codes = self.labels()
        spellings = {folded(text): text for text in reversed(texts) if _is_label(text)}
        counts: Counter[str] = Counter()
        for text, count in zip(texts, np.bincount(codes), strict=True):
            counts.update({folded(text): count} if _is_label(text) else {})
        classes = self.like or self._classes([spellings[key] for key, _ in counts.most_common(2)])
        values = {folded(label): float(value) for value, label in enumerate(classes)}
        is_third = np.array([_is_label(text) and folded(text) not in values for text in texts])
        for row in np.flatnonzero(is_third[codes])[:1].tolist():
            raise self.table.error(
                row,
                self.at,
                f"{texts[codes[row]]!r:.62} is a third label, after {classes.negative!r:.62} and "
                f"{classes.positive!r:.62}. The response must be numbers or two labels: correct "
                "it, or choose another column with -y.",
            )
        found = np.array([values.get(folded(text), np.nan) for text in texts])
        return found[codes], Variable(self.name, classes=classes)

    def _classes(self, labels: list[str]) -> Classes:
        if len(labels) == 1 and folded(labels[0]) in OPPOSITES:
            labels.append(OPPOSITES[folded(labels[0])])
        if len(labels) < 2:
            problem = f"the only value is {''.join(labels)!r:.62}. y must be numbers or two labels."
            raise self.table.error(0, self.at, problem)
        labels.sort(key=lambda label: (folded(label) in ("yes", "true"), folded(label)))
        if self.positive is None or folded(self.positive) == folded(labels[1]):
            return Classes(*labels)
        if folded(self.positive) == folded(labels[0]):
            return Classes(*reversed(labels))
        raise InputError(
            f"--positive {self.positive!r} is not in column {self.name}. "
            f"Choose from {listed(labels)}."
        )


def _is_label(text: str) -> bool:
    return not re.fullmatch(cells.NO_LABEL, text)


@dataclass(frozen=True)
class Groups:
    """By the groups' names, in order of appearance."""

    rows: dict[str, Array]
    labels: dict[str, tuple[str, ...]]  # one from each column


def _warn_of_twins(reader: LabelReader, texts: list[str]) -> None:
    """They stay apart, as case can matter: Aa and AA are two genotypes."""
    first: dict[str, str] = {}
    for text in texts:
        if (twin := first.setdefault(folded(text), text)) != text:
            reader.warn(
                f"In column {reader.name}, {twin!r:.62} and {text!r:.62} differ only in case or "
                "spacing, and are two groups. Spell them alike if they are one."
            )
            return


def read_groups(readers: list[LabelReader]) -> Groups:
    """A row with an empty cell is in no group."""
    columns = [reader.labels() for reader in readers]
    for reader, (texts, _) in zip(readers, columns, strict=True):
        _warn_of_twins(reader, texts)
    _, codes = columns[0]
    for texts, more in columns[1:]:
        _, codes = arrow.encode(arrow.from_numpy(codes.astype(np.int64) * len(texts) + more))
    groups = Groups({}, {})
    for rows in np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1]):
        first = rows[0]
        labels = tuple(texts[places[first]] for texts, places in columns)
        if all(labels):
            # Quotes keep "a, b" with "c" apart from "a" with "b, c".
            name = ", ".join(repr(one) if ", " in one and labels[1:] else one for one in labels)
            groups.rows[name] = rows
            groups.labels[name] = labels
    return groups
