"""A frame's column of text is read as that of a file is: as dates, numbers or two labels."""

import re
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from lwr_cli.api.frames import NUMBERS
from lwr_cli.arrays import Array
from lwr_cli.errors import InputError, RowError, unsaid
from lwr_cli.tables import arrow
from lwr_cli.tables.columns.kinds import PredictorReader, ResponseReader
from lwr_cli.tables.columns.numbers import NumberReader
from lwr_cli.tables.dialect import Dialect
from lwr_cli.tables.history import holds_times
from lwr_cli.tables.part import held
from lwr_cli.tables.table import Table
from lwr_cli.variables import Variable

DIALECT = Dialect(has_codes=False)  # nothing is printed here, so no number may vanish
REMEDIES = {
    "x": "Give numbers or dates, as pandas.to_numeric and pandas.to_datetime make them.",
    "y": "Give numbers, or two labels.",
    "weights": "Give numbers.",
}


class _Column(Table):
    """Its errors count rows as Python does, and offer no option of the command."""

    def __init__(self, column: Any, name: str, role: str) -> None:
        super().__init__([held(name, [name], [_as_arrow(column)])])
        self.role = role

    def error(self, row: int, column: int, problem: str) -> InputError:
        cause, *advice = re.split(r"(?<=\.) (?=[A-Z])", problem)
        plain = takewhile(lambda sentence: not re.search(r" --?[a-z]", sentence), advice)
        return RowError(self.source, row, " ".join([cause, *plain, REMEDIES[self.role]]))


def read_text(
    column: Any, name: str, role: str, like: Variable | None, positive: object = None
) -> tuple[Array, Variable]:
    if not len(column):
        return np.empty(0), like or Variable(name)
    table = _Column(column, name, role)
    source = table, 0, DIALECT, unsaid
    label = None if positive is None else arrow.cell(_as_arrow(pd.Series([positive])), 0)
    reader = {
        "x": PredictorReader(*source, like),
        "y": ResponseReader(*source, like, positive=label),
    }.get(role) or NumberReader(*source)
    for batch in table.scan([0], unsaid):
        reader.add(batch)
    return reader.finish()


def holds_labels(column: Any) -> bool:
    """Such as commits, where numbers and dates would set an order."""
    return not holds_times(_Column(column, "x", "x"), 0, DIALECT)


def _as_arrow(column: Any) -> arrow.Column:
    """Numbers keep their type, so that 2 and 2.0 are one label."""
    if column.dtype.kind in NUMBERS:
        return pa.array(column.to_numpy(float, na_value=np.nan), from_pandas=True)
    return arrow.whole(pa.chunked_array(column.astype("str"))).cast(pa.string())
