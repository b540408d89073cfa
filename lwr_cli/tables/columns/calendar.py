"""Between moments and the days that a model counts."""

from dataclasses import dataclass

import numpy as np

from lwr_cli.arrays import Array

DAY = 86_400_000_000  # microseconds


@dataclass(frozen=True)
class Calendar:
    """Values count days from `origin`, near the data, so that a double keeps microseconds."""

    origin: int  # in microseconds since 1970
    format: str
    zoned: bool

    @property
    def epoch(self) -> float:
        """The value of 1970-01-01."""
        return -self.origin / DAY

    def moments(self, days: Array) -> Array:
        microseconds = np.round(days * DAY).astype(np.int64) + self.origin
        return np.asarray(microseconds.astype("datetime64[us]"))

    def spell(self, days: Array) -> list[str]:
        """In ISO 8601, as briefly as loses nothing."""
        moments = self.moments(days)
        units = ("s", "ms", "us") if self.zoned else ("D", "s", "ms", "us")
        exact = (moments.astype(f"datetime64[{unit}]") for unit in units)
        briefest = next(rounded for rounded in exact if (rounded == moments).all())
        return list(np.datetime_as_string(briefest, timezone="UTC" if self.zoned else "naive"))
