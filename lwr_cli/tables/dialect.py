"""What the user has said about a file."""

from dataclasses import dataclass

from lwr_cli.errors import InputError


@dataclass(frozen=True)
class Dialect:
    """None leaves a choice to be found from the file."""

    sep: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    encoding: str | None = None
    header: int | None = None
    sheet: str | None = None
    markers: tuple[str, ...] = ()  # of missing values, besides the usual ones
    has_codes: bool = True  # whether -999 and its like can mark a missing value
    names: tuple[str, ...] = ()  # of the columns that were asked for

    def __post_init__(self) -> None:
        if self.sep is not None and (len(self.sep) != 1 or self.sep > "~" or self.sep in '"\r\n'):
            raise InputError(f"--sep is {self.sep!r}. Give one ASCII character, or tab or space.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal is {self.decimal!r}. Give a point or a comma.")
        if self.header is not None and self.header < 0:
            raise InputError(f"--header is {self.header}. Give a line's number, or 0 for none.")
