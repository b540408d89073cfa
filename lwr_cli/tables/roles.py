"""Which columns are the responses, the predictors, the weights and the groups."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lwr_cli.errors import InputError
from lwr_cli.tables.table import Table
from lwr_cli.text import folded

PREDICTOR = re.compile(r"x(_?\d+)?")
SAVED_INDEX = re.compile(r"|unnamed: \d+|__index_level_\d+__")
ALL = "all"


@dataclass(frozen=True)
class Asked:
    """Names as they were typed. Each may list several, with commas."""

    x: Sequence[str] = ()
    y: Sequence[str] = ()
    weights: str | None = None
    by: Sequence[str] = ()
    in_order: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        typed = [*self.x, *self.y, *self.by, *filter(None, [self.weights])]
        return tuple(name for text in typed for name in {text, *text.split(",")})


@dataclass(frozen=True)
class Roles:
    """Column numbers. With no `x`, the rows are taken in order."""

    x: list[int]
    y: list[int | None]  # None for a response that the file lacks
    weights: int | None = None
    by: Sequence[int] = ()
    label: int | None = None  # of rows that are taken in order

    @property
    def columns(self) -> list[int]:
        return [at for at in (*self.by, *self.x, *self.y, self.weights) if at is not None]


def choose_roles(table: Table, asked: Asked) -> Roles:
    takes_all = [folded(text) for text in asked.x] == [ALL] and table.find(ALL) is None
    y = _named(table, asked.y, "-y")
    by = _named(table, asked.by, "--by")
    x = [] if takes_all else _named(table, asked.x, "-x")
    weights = None
    if asked.weights is not None:
        weights = table.require(asked.weights, "Give one of them to --weights.")
    _refuse_repeats(table, [*x, *y], "-x and -y")
    unused = [at for at in range(len(table.names)) if at not in (*x, *y, *by, weights)]
    free = [at for at in unused if not SAVED_INDEX.fullmatch(folded(table.names[at]))]
    y = y or _default_response(table, free, bool(x), asked.in_order)
    others = [at for at in free if at not in y]
    if asked.in_order and y:
        if len(x) > 1 or takes_all:
            raise InputError("For rows in order, -x names one column that labels or orders them.")
        label = next(iter(x or _sole(others)), None)
        return Roles([], [*y], weights, by, label)
    if takes_all:
        x = [at for at in others if table.holds_numbers(at)]
    elif not x and y and not others:  # x is a saved index, or else the row's number
        indexes = [at for at in unused if at not in free and table.holds_data(at)]
        return Roles(_sole(indexes), [*y], weights, by)
    elif not x:
        x = like_x(table, others) or _sole(others)
    for at in x:
        table.find(table.names[at] if asked.x else folded(table.names[at]))  # refuses a repeat
    if not x or not y:
        missing = " and ".join(["-x"] * (not x and not asked.in_order) + ["-y"] * (not y))
        remedy = f"Choose with {missing}."
        raise InputError(
            f"Cannot tell which columns of {table.source} to use. {table.contents(remedy)}"
        )
    return Roles(x, [*y], weights, by)


def _named(table: Table, texts: Sequence[str], option: str) -> list[int]:
    """A name may hold a comma itself."""
    lists = ([text] if table.find(text) is not None else text.split(",") for text in texts)
    remedy = f"Give one or more of them to {option}."
    found = [table.require(name, remedy) for names in lists for name in names]
    _refuse_repeats(table, found, option)
    return found


def _refuse_repeats(table: Table, chosen: list[int], options: str) -> None:
    for at in {at for at in chosen if chosen.count(at) > 1}:
        name = table.names[at]
        raise InputError(f"The column {name!r} is named twice in {options}. Name it once.")


def _sole(columns: list[int]) -> list[int]:
    return columns if len(columns) == 1 else []


def like_x(table: Table, columns: list[int]) -> list[int]:
    return [at for at in columns if PREDICTOR.fullmatch(folded(table.names[at]))]


def _default_response(table: Table, free: list[int], has_x: bool, in_order: bool) -> list[int]:
    if (found := table.find("y")) is not None and found in free:
        return [found]
    if in_order and len(numbers := [at for at in free if table.holds_numbers(at)]) == 1:
        return numbers
    if len(free) == 1:
        return free
    if len(free) == 2 and not has_x:
        holds_dates = table.holds_data(free[1]) and not table.holds_numbers(free[1])
        is_x_second = holds_dates or like_x(table, free) == free[1:]
        return free[:1] if is_x_second else free[1:]
    return []


def same_roles(table: Table, training: Table, roles: Roles) -> Roles:
    """The training file's roles in another file, by name. There y and weights may be absent."""

    def needed(at: int) -> int:
        name = training.names[at]
        if not name and not table.names[0]:  # both have a saved index
            return 0
        return table.require(name, f"It needs that column of {training.source}.")

    def optional(at: int | None) -> int | None:
        return None if at is None else table.find(training.names[at])

    return Roles(
        [needed(at) for at in roles.x],
        [optional(at) for at in roles.y],
        optional(roles.weights),
        [needed(at) for at in roles.by],
        optional(roles.label),
    )
