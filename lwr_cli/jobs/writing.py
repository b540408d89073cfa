"""Predictions -> their table's rows with the new columns, a batch at a time."""

from dataclasses import dataclass
from functools import cached_property
from typing import BinaryIO

from lwr_cli.arrays import Array
from lwr_cli.jobs.predictions import Predictions
from lwr_cli.parallel import streamed
from lwr_cli.progress import tracked
from lwr_cli.tables import arrow, writer
from lwr_cli.tables.arrow import Column
from lwr_cli.tables.columns.numbers import with_decimal_points
from lwr_cli.tables.output_format import TableFormat
from lwr_cli.tables.table import Batch, Table
from lwr_cli.variables import Variable

FLAGS = ("class", "outlier")


def write_predictions(file: BinaryIO, form: TableFormat, responses: list[Predictions]) -> None:
    table = responses[0].dataset.table
    output = _Output(table, responses, form)
    batches = tracked(table.batches(output.kept), table.batch_count)
    writer.write_batches(file, form, output.names, streamed(output.columns, batches))


@dataclass(frozen=True)
class _Output:
    table: Table
    responses: list[Predictions]
    form: TableFormat

    @cached_property
    def kept(self) -> list[int]:
        return [at for at in range(len(self.table.names)) if at not in self.table.blank]

    @cached_property
    def numbers(self) -> dict[int, tuple[Array, Variable]]:
        return {at: read for one in self.responses for at, read in one.dataset.numbers.items()}

    @property
    def names(self) -> list[str]:
        names = [self.table.names[at] for at in self.kept]
        for one in self.responses:
            suffix = f"_{one.dataset.response.name}" * (len(self.responses) > 1)
            for name in one.names:
                names.append(writer.unused_name(name + suffix, names))
        return names if self.form.has_types or self.table.is_csv else writer.inert_names(names)

    def columns(self, batch: Batch) -> list[Column]:
        columns = [self._own_column(batch, at) for at in self.kept]
        if not (self.form.has_types or batch.part.is_csv):
            columns = list(map(writer.inert, columns))
        for one in self.responses:
            columns += (self._new_column(one, name, batch.rows) for name in one.names)
        return columns

    def _own_column(self, batch: Batch, at: int) -> Column:
        """As it was typed, but for the model's own numbers."""
        kind = self.table.types[at]
        if at in self.numbers and arrow.is_text(kind):
            values, about = self.numbers[at]
            if self.form.has_types:
                return arrow.from_numpy(values[batch.rows])
            if mark := about.respelled.get(batch.part):
                return with_decimal_points(batch[at], mark)
        return arrow.as_type(batch[at], kind)

    def _new_column(self, found: Predictions, name: str, rows: slice) -> Column:
        column = arrow.from_numpy(found.values(name, rows))
        if name in FLAGS:
            column = column.cast("int8")
        if name == "class" and (classes := found.dataset.response.classes):
            labels = arrow.from_texts(classes)
            is_safe = self.form.has_types or self.table.is_csv
            return (labels if is_safe else writer.inert(labels)).take(column)
        return column
