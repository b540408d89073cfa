"""Errors that a user can mend. Each message gives the cause and the remedy."""

from collections.abc import Callable

type Warn = Callable[[str], None]  # takes the text of a warning


def unsaid(warning: str) -> None:
    """A `Warn` for where nothing is printed."""


class InputError(ValueError):
    """Bad usage or bad data."""


class RowError(InputError):
    """A bad value in one row. A caller that has a file turns `row` into a line number."""

    def __init__(self, role: str, row: int, problem: str, axis: int = 0) -> None:
        super().__init__(f"{role}[{row}]: {problem}")
        self.role = role
        self.row = row
        self.problem = problem
        self.axis = axis

    def __reduce__(self) -> tuple[type, tuple[str, int, str, int]]:
        """So that it can come back from a worker process."""
        return type(self), (self.role, self.row, self.problem, self.axis)
