"""Lists, arrays, dicts, and the frames of pandas, polars or Arrow -> columns."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa

from lwr_cli.errors import InputError
from lwr_cli.text import folded, listed

NUMBERS = "biuf"  # numpy's kinds


class Frame(NamedTuple):
    columns: list[Any]  # each an array of numbers, or a pandas Series
    labels: list[Hashable]  # 0, 1, ... where the columns have only their order
    is_flat: bool  # it came as one sequence

    @classmethod
    def of(cls, values: Any, role: str) -> Frame:
        try:
            table = _as_table(values)
            if isinstance(table, np.ndarray):
                columns = list(table.T) if table.ndim == 2 else [table.ravel()]
                return cls(columns, list(range(len(columns))), table.ndim < 2)
            frame = pd.DataFrame(table)
        except (TypeError, ValueError) as error:
            raise InputError(f"{role} is not a column or a table of rows ({error}).") from None
        columns = [column for _, column in frame.items()]
        return cls(columns, list(frame.columns), table.ndim == 1)

    @property
    def shape(self) -> tuple[int, ...]:
        rows = len(self.columns[0]) if self.columns else 0
        return (rows,) if self.is_flat else (rows, len(self.columns))

    def names(self, role: str) -> list[str]:
        """Columns with none get those of `lwr generate`: x, or x1, x2, ..."""
        if _are_names(self.labels):
            return list(map(str, self.labels))
        count = len(self.columns)
        return [role] if count == 1 else [f"{role}{at + 1}" for at in range(count)]


def columns_like(values: Any, labels: Sequence[Hashable]) -> list[Any]:
    """Of new rows, for a model whose predictors have these labels. Names on both sides must
    match, and only where one side has none does the order count."""
    count = len(labels)
    if hasattr(values, "_asdict"):  # a named tuple
        values = values._asdict()
    if _is_record(values, labels):
        values = [dict(values)]
    frame = Frame.of(values, "x")
    if frame.is_flat and count > 1 and frame.shape == (count,):
        frame = Frame.of([list(frame.columns[0])], "x")
    are_both_named = _are_names(labels) and _are_names(frame.labels) and not frame.is_flat
    if are_both_named or sorted(frame.labels, key=repr) == sorted(labels, key=repr):
        return _by_name(frame, labels)
    if len(frame.columns) != count:
        raise InputError(f"x has the shape {frame.shape}. Give (rows, {count}).")
    return frame.columns


def _by_name(frame: Frame, labels: Sequence[Hashable]) -> list[Any]:
    """As in a file: by the exact name, or else whatever its case and spaces."""
    if frame.labels == list(labels):
        return frame.columns
    pairs = list(zip(frame.labels, frame.columns, strict=True))
    found = []
    for label in labels:
        exact = [column for have, column in pairs if have == label]
        loose = [column for have, column in pairs if folded(str(have)) == folded(str(label))]
        if len(matches := exact or loose) != 1:
            raise InputError(
                f"x has {'more than one' if matches else 'no'} column {label!r}. Its columns are "
                f"{listed(map(str, frame.labels), 20)}. Name them as in the training rows."
            )
        found += matches
    return found


def _are_names(labels: Sequence[Hashable]) -> bool:
    return list(labels) != list(range(len(labels)))


def _is_record(values: Any, labels: Sequence[Hashable]) -> bool:
    """One row with its names, as a dict or a Series. A Series of a lone predictor has that
    predictor's name, or no names along it."""
    if isinstance(values, Mapping):
        return not any(map(np.ndim, values.values()))
    if not (hasattr(values, "iloc") and values.ndim == 1):
        return False
    if len(labels) > 1:
        return True
    return (
        _are_names(labels) and values.name != labels[0] and values.index.inferred_type == "string"
    )


def _as_table(values: Any) -> Any:
    """An array of numbers, which needs no pandas, or else a pandas frame or Series."""
    if hasattr(values, "iloc"):
        return values
    if isinstance(values, Mapping):  # by position, as x and y are paired
        return pd.DataFrame({name: _column(column).array for name, column in values.items()})
    if hasattr(values, "__arrow_c_stream__"):
        if hasattr(values, "columns"):
            return pa.table(values).to_pandas(date_as_object=False, ignore_metadata=True)
        column = pa.chunked_array(values).to_pandas(date_as_object=False)
        return column.rename(getattr(values, "name", None) or None)
    if hasattr(values, "factorize"):  # one of pandas's indexes or arrays
        return values.to_frame() if getattr(values, "nlevels", 1) > 1 else pd.Series(values)
    array = np.asanyarray(values)
    if array.ndim > 2:
        raise ValueError(f"its shape is {array.shape}")
    if array.dtype.kind in NUMBERS:
        return np.asarray(np.ma.filled(array.astype(float, copy=False), np.nan))
    # A list is taken as it is, since numpy would turn the numbers beside text into text.
    rows = values if isinstance(values, list) else np.atleast_1d(array)
    table = pd.DataFrame(rows)
    return table[0].rename(None) if array.ndim < 2 and list(table) == [0] else table


def _column(values: Any) -> Any:
    return pd.Series(_as_table(values))
