"""What a column holds, as was learned when it was read from a file or a data frame."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

lazy import numpy as np

lazy from lwr_cli.arrays import Array

DAY = 86_400_000_000  # microseconds
NEVER = -(2**63)  # numpy's NaT


@dataclass(frozen=True)
class Calendar:
    """Values count days from `origin`, near the data, so that a double keeps microseconds."""

    origin: int  # in microseconds since 1970
    format: str
    zoned: bool

    @classmethod
    def of(cls, moments: Array, form: str, zoned: bool) -> Calendar:
        """From the midnight before the first of the moments, which are microseconds since 1970."""
        is_known = moments != NEVER
        first = np.min(moments, where=is_known, initial=moments.max()) if is_known.any() else 0
        return cls(int(first) // DAY * DAY, form, zoned)

    @property
    def epoch(self) -> float:
        """The value of 1970-01-01."""
        return -self.origin / DAY

    def days(self, moments: Array) -> Array:
        days: Array = (moments - self.origin) / DAY
        days[moments == NEVER] = np.nan
        return days

    def spell(self, days: Array) -> list[str]:
        """In ISO 8601, as briefly as loses nothing."""
        moments = (np.round(days * DAY).astype(np.int64) + self.origin).astype("datetime64[us]")
        units = ("s", "ms", "us") if self.zoned else ("D", "s", "ms", "us")
        exact = (moments.astype(f"datetime64[{unit}]") for unit in units)
        briefest = next(rounded for rounded in exact if (rounded == moments).all())
        return list(np.datetime_as_string(briefest, timezone="UTC" if self.zoned else "naive"))


class Classes(NamedTuple):
    negative: str
    positive: str


@dataclass(frozen=True)
class Variable:
    name: str
    mark: str | None = None  # of its decimals
    calendar: Calendar | None = None
    classes: Classes | None = None
    in_days: bool = False  # as dates and durations are
    codes: tuple[float, ...] = ()  # that marked missing values
    respelled: dict[Hashable, str] = field(default_factory=dict)  # the mark of each odd file

    @property
    def holds_numbers(self) -> bool:
        return not (self.calendar or self.classes)

    @property
    def epoch(self) -> float:
        """The value of 1970-01-01, or of 0 where there are no dates."""
        return self.calendar.epoch if self.calendar else 0.0
