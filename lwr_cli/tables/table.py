"""Named columns as they were read, and where each row stands in its file."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lwr_cli.arrays import Array
from lwr_cli.errors import InputError
from lwr_cli.tables.arrow import Column
from lwr_cli.text import listed, shortened


@dataclass(frozen=True)
class Dialect:
    """What the user has said about a file. None leaves it to be found."""

    sep: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.sep is not None and (len(self.sep.encode()) != 1 or self.sep in '"\r\n'):
            raise InputError(f"--sep is {self.sep!r}. Give one ASCII character, or tab or space.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal is {self.decimal!r}. Give a point or a comma.")


@dataclass
class Table:
    source: str
    names: list[str]
    columns: list[Column]
    separator: str | None = None  # None if the file is not text
    mark: str | None = None  # the decimal mark that the file's numbers show, if they agree
    find_lines: Callable[[list[int]], list[int]] = lambda rows: [row + 1 for row in rows]

    def __len__(self) -> int:
        return len(self.columns[0])

    def find(self, name: str) -> int | None:
        """By the exact name, or else whatever its case and spaces."""
        for key in (str, folded):
            found = [at for at, have in enumerate(self.names) if have and key(have) == key(name)]
            if len(found) > 1:
                raise InputError(
                    f"{self.source}: the name {name!r} is repeated, in columns "
                    f"{listed(str(at + 1) for at in found)} of the header line. Rename all but one."
                )
            if found:
                return found[0]
        return None

    def require(self, name: str, remedy: str) -> int:
        if (found := self.find(name)) is None:
            raise InputError(f"{self.source} has no column {name!r}. {self.contents()} {remedy}")
        return found

    def contents(self) -> str:
        return f"Its columns are {listed(filter(None, self.names), 20)}."

    @property
    def unit(self) -> str:
        return "line" if self.separator else "row"

    def places(self, rows: Sequence[int] | Array) -> str:
        """Such as "lines 3, 7 and 4 more"."""
        count = len(rows)
        lines = [str(line) for line in self.find_lines([*map(int, rows[:5])])]
        more = f" and {count - len(lines):,} more" if count > len(lines) else ""
        return f"{self.unit}{'s' * (count > 1)} {', '.join(lines)}{more}"

    def error(self, row: int, column: int, problem: str) -> InputError:
        name = self.names[column] or column + 1
        return InputError(f"{self.source}, {self.places([row])}, column {name}: {problem}")

    def quote(self, row: int, column: int) -> str:
        return repr(self.cell(row, column))

    def cell(self, row: int, column: int) -> str:
        return shortened(str(self.columns[column][int(row)].as_py()))


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
