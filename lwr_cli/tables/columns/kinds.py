"""Readers for a predictor and a response, which learn from the first cells what a column holds."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.tables import arrow, cells
from lwr_cli.tables.columns import date_formats, disguises
from lwr_cli.tables.columns.dates import DateReader, has_date_type
from lwr_cli.tables.columns.labels import ClassReader
from lwr_cli.tables.columns.numbers import NumberReader
from lwr_cli.tables.columns.reader import ColumnReader
from lwr_cli.tables.table import GLIMPSE_ROWS, Batch
from lwr_cli.text import folded
from lwr_cli.variables import Variable

type Reader = NumberReader | DateReader | ClassReader

ENOUGH_VALUES = 40
EPOCH_DIGITS = 9  # among several predictors, only numbers so long are taken for epoch times


@dataclass
class _Undecided(ColumnReader):
    like: Variable | None = None  # the same column of the training file
    is_alone: bool = True  # in its role, so that an option for that role is meant for it
    _chosen: Reader | None = None
    _seen: list[str] = field(default_factory=list)  # values, until there are enough to choose by
    _waiting: list[Batch] = field(default_factory=list)

    @abstractmethod
    def _reader(self, kind: object, seen: list[str]) -> Reader:
        """For a column of this type, with these cells among its first."""

    def add(self, batch: Batch) -> None:
        if self._chosen:
            self._chosen.add(batch)
            return
        text = self.text(batch).drop_null()
        shown = arrow.sampled(text, GLIMPSE_ROWS)
        self._seen += [cell for cell in shown if not cells.is_missing(cell)]
        self._waiting.append(replace(batch, columns={self.at: batch[self.at]} if shown else {}))
        if len(self._seen) >= ENOUGH_VALUES:
            self._choose()

    def finish(self) -> tuple[Array, Variable]:
        return (self._chosen or self._choose()).finish()

    def _choose(self) -> Reader:
        self._chosen = self._reader(self.table.types[self.at], self._seen)
        while self._waiting:
            self._chosen.add(self._waiting.pop(0))
        return self._chosen


@dataclass
class PredictorReader(_Undecided):
    """Numbers or dates."""

    _spellings: dict[str, None] = field(default_factory=dict)  # while they could be versions

    def _reader(self, kind: object, seen: list[str]) -> Reader:
        like = self.like
        if like.calendar if like else has_date_type(kind) or self._are_dates(seen):
            return DateReader(
                self.table, self.at, self.dialect, self.warn, like.calendar if like else None
            )
        advice = "choose another with -x, or give --in-order if it only labels the rows"
        return NumberReader(self.table, self.at, self.dialect, self.warn, like, advice)

    def _are_dates(self, seen: list[str]) -> bool:
        if given := self.dialect.date_format:
            least = EPOCH_DIGITS if given in date_formats.EPOCHS and not self.is_alone else 0
            if any(
                len(cell.split(".")[0]) >= least and date_formats.fits(cell, given) for cell in seen
            ):
                return True
        return 2 * sum(map(cells.is_date, seen)) > len(seen)

    def add(self, batch: Batch) -> None:
        super().add(batch)
        are_few = len(self._spellings) <= disguises.MOST_VERSIONS
        is_text = arrow.is_text(batch[self.at].type)
        if is_text and are_few and all(map(disguises.VERSION.fullmatch, self._seen)):
            distinct = self.text(batch).drop_null().unique()[: disguises.MOST_VERSIONS + 1]
            self._spellings.update(dict.fromkeys(distinct.to_pylist()))

    def finish(self) -> tuple[Array, Variable]:
        values, variable = super().finish()
        if not (self.like or variable.calendar or self.dialect.decimal):
            self._refuse_disguises(values)
        return values, variable

    def _refuse_disguises(self, values: Array) -> None:
        if form := disguises.compact_date_format(values):
            remedy = f"Give --date-format {form} for dates, or --decimal . for numbers."
            row = int(np.argmax(np.isfinite(values)))
            raise self.refuse_row(row, f"is ambiguous: a date or a number. {remedy}")
        spellings = [cell for cell in self._spellings if not cells.is_missing(cell)]
        if version := disguises.misread_version(spellings):
            row = int(np.flatnonzero(values == float(version))[-1])
            raise self.table.error(
                row,
                self.at,
                f"{version!r} is ambiguous: a version, or the number {float(version)}. Give "
                "--in-order for versions, or --decimal . for numbers.",
            )


@dataclass
class ResponseReader(_Undecided):
    """Numbers or two labels."""

    positive: str | None = None

    def _reader(self, kind: object, seen: list[str]) -> Reader:
        like = self.like
        is_meant = self.is_alone or folded(self.positive or "") in map(folded, seen)
        positive = self.positive if is_meant else None
        # Text among numbers is a typo, and not a label.
        are_words = any(map(str.isalpha, "".join(seen))) and not any(map(cells.is_datum, seen))
        if like.classes if like else positive is not None or are_words:
            classes = like.classes if like else None
            return ClassReader(
                self.table, self.at, self.dialect, self.warn, like=classes, positive=positive
            )
        return NumberReader(self.table, self.at, self.dialect, self.warn, like)
