"""What was learned of a column as it was read."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lwr_cli.tables.columns.calendar import Calendar
from lwr_cli.tables.part import Part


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
    respelled: dict[Part, str] = field(default_factory=dict)  # the marks of files with odd numbers

    @property
    def holds_numbers(self) -> bool:
        return not (self.calendar or self.classes)
