"""A value for each row, found a chunk at a time, so that no temporary is as long as the data."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lwr_cli.arrays import Array, known_sum
from lwr_cli.parallel import over_chunks

type Rows = Array | slice


@dataclass(frozen=True)
class Lazy:
    """It is indexed as an array is, and works out only the rows that are asked for."""

    read: Callable[[Rows], Array]
    count: int

    def __getitem__(self, rows: Rows) -> Array:
        return self.read(rows)

    def whole(self) -> Array:
        values = np.empty(self.count)
        over_chunks(lambda part: np.copyto(values[part], self[part]), self.count)
        return values

    def take(self, rows: Rows) -> Array:
        """As indexing does, but a slice may be long."""
        return self.whole()[rows] if isinstance(rows, slice) else self[rows]

    def known_sum(self) -> float:
        return sum(over_chunks(lambda part: known_sum(self[part]), self.count))
