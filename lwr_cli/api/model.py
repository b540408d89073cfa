"""The model that Python users hold."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
lazy from matplotlib.axes import Axes

from lwr_cli.api.columns import Columns, read_column
from lwr_cli.arrays import Array
from lwr_cli.core import model
from lwr_cli.settings import Interval, Variance
from lwr_cli.variables import Classes
lazy from lwr_cli.api import picture


class Model(model.Model):
    """The core's model, with its columns: it reads new rows as it read those, and draws itself.

    Methods that take `x` answer for the training rows without it, in input order.
    """

    def __init__(self, columns: Columns, *parts: Any) -> None:
        self.columns = columns
        super().__init__(*parts)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.columns, *self._parts), {"unconverged": self.unconverged}

    @property
    def classes(self) -> Classes | None:
        """Where y holds labels: the `negative` one, and the `positive` one that the fit is the
        chance of."""
        return self.columns.response.classes

    def coefficients(self, zero: Array | float = 0.0) -> dict[tuple[int, ...], float] | None:
        """A global model's coefficients in powers of x - zero, keyed by their exponents. Dates
        count days from 1970."""
        return super().coefficients(np.add(zero, [each.epoch for each in self.columns.predictors]))

    def plot(
        self,
        ax: Axes | None = None,
        *,
        interval: Interval | Literal["none"] | None = None,
        level: float | None = None,
        variance: Variance | None = None,
        quantiles: float | Sequence[float] | None = None,
        outliers: float | None = None,
        slope: bool = False,
    ) -> Axes:
        """Draw the picture of `lwr plot` in a new pyplot figure, or its main panel in `ax`, and
        return that panel. The other arguments are the command's options."""
        # The figures ask in the model's own numbers, which for dates are not days from 1970.
        on_arrays = model.Model(*self._parts)
        return picture.draw(
            on_arrays,
            self.columns,
            ax,
            interval=interval,
            level=level,
            variance=variance,
            quantiles=quantiles,
            outliers=outliers,
            slope=slope,
        )

    def _as_x(self, x: ArrayLike) -> Array:
        return self.columns.like_x(x)

    def _as_column(self, values: ArrayLike, role: str, rows: int) -> Array:
        like = self.columns.response if role == "y" else None
        return read_column(values, role, rows, like)[0]
