"""One side of a panel: what it measures, and where on it a value goes."""

from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array, even_steps
from lwr_cli.durations import DAYS

type Limits = tuple[float | None, float | None]

FIRST_MONDAY = 1096  # 1973-01-01, in days from 1970: a day, a week and a year all start there
SEAM = 0.003  # of a turn; leap days put some first of January a little before the year's start
MONTHS = ["Jan", "Mar", "May", "Jul", "Sep", "Nov"]
WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
CALENDAR_TICKS: dict[float, dict[float, str]] = {
    DAYS["d"]: {hour / 24: f"{hour:02}:00" for hour in range(0, 25, 6)},
    DAYS["w"]: dict(enumerate(WEEKDAYS)),
    DAYS["y"]: {
        (date(1973, 2 * place + 1, 1) - date(1973, 1, 1)).days: name
        for place, name in enumerate(MONTHS)
    },
}


class Turn(NamedTuple):
    """The one cycle that is shown, onto which the others are folded."""

    start: float
    length: float

    def fold(self, values: Array) -> Array:
        past = values - self.start
        seam = SEAM * self.length
        is_inside = (past >= 0) & (past <= self.length)
        return np.where(is_inside, values, self.start + (past + seam) % self.length - seam)


@dataclass(frozen=True)
class Axis:
    name: str
    epoch: float | None = None  # for dates, the value of 1970-01-01
    ticks: dict[float, str] | None = None
    is_logged: bool = False
    turn: Turn | None = None
    label: str | None = None  # in place of the name
    limits: Limits = (None, None)  # as drawn

    @property
    def shows_dates(self) -> bool:
        return self.epoch is not None and not self.turn

    def folded(self, length: float, values: Array) -> Axis:
        """Showing one turn of a cycle of this length."""
        if self.epoch is None:
            low = values.min()
            high = values.max()
            starts_at_zero = high - low > length or 0 <= low <= high <= length
            return replace(self, ticks=None, turn=Turn(0.0 if starts_at_zero else low, length))
        ticks = CALENDAR_TICKS.get(length)
        label = None if ticks else f"{self.name}, in days into the cycle"
        return replace(self, ticks=ticks, turn=Turn(self.epoch + FIRST_MONDAY, length), label=label)

    def drawn(self, values: Array) -> Array:
        return self.unfolded(self.turn.fold(values) if self.turn else values)

    def unfolded(self, values: Array) -> Array:
        """matplotlib counts days from 1970."""
        return values - self._zero

    @property
    def _zero(self) -> float:
        if self.epoch is None:
            return 0.0
        return self.turn.start if self.turn else self.epoch

    def shows(self, values: Array) -> Array:
        """Which of them lie within the limits."""
        low, high = self._bounds
        drawn = self.drawn(values)
        return np.asarray((drawn >= low) & (drawn <= high))

    @property
    def _bounds(self) -> tuple[float, float]:
        low, high = self.limits
        return -np.inf if low is None else low, np.inf if high is None else high

    def steps(self, values: Array, count: int) -> Array:
        """Evenly spaced to the eye, over as much of the values' range as is shown."""
        ends = np.cumsum(self.turn) if self.turn else [np.nanmin(values), np.nanmax(values)]
        low, high = np.clip(np.add(self._bounds, self._zero), *ends)
        return even_steps(low, high, count, self.is_logged)

    def scaled(self, values: Array) -> Array:
        return np.log(values) if self.is_logged else values

    def unscaled(self, values: Array) -> Array:
        return np.exp(values) if self.is_logged else values
