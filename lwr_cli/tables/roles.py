"""Which columns are the response, the predictors, the weights and the groups."""

import re
from dataclasses import dataclass

from lwr_cli.errors import InputError
from lwr_cli.tables.table import Table, folded

PREDICTOR = re.compile(r"x(_?\d+)?")
SAVED_INDEX = re.compile(r"|unnamed: \d+|__index_level_\d+__")


@dataclass(frozen=True)
class Roles:
    """Column numbers."""

    x: list[int]
    y: int | None
    weights: int | None
    by: int | None


def choose_roles(
    table: Table, x: str | None, y: str | None, weights: str | None, by: str | None
) -> Roles:
    def named(name: str | None, option: str) -> int | None:
        return None if name is None else table.require(name, f"Give one of them to {option}.")

    response = named(y, "-y")
    weighting = named(weights, "--weights")
    grouping = named(by, "--by")
    wanted = [] if x is None else [x] if table.find(x) is not None else x.split(",")
    predictors = [table.require(name, "Give one or more of them to -x.") for name in wanted]
    free = [
        at
        for at, name in enumerate(table.names)
        if at not in (response, weighting, grouping, *predictors)
        and not SAVED_INDEX.fullmatch(folded(name))
    ]
    like_x = [at for at in free if PREDICTOR.fullmatch(folded(table.names[at]))]
    if response is None:
        response = _default_response(table, free, like_x, bool(predictors))
    if not predictors:
        others = [at for at in free if at != response]
        predictors = [at for at in like_x if at != response] or others[: len(others) == 1]
        for at in predictors:
            table.find(folded(table.names[at]))  # refuses a repeated name
    if response is None or not predictors:
        missing = " and ".join(["-x"] * (not predictors) + ["-y"] * (response is None))
        raise InputError(
            f"Cannot tell which columns of {table.source} to use. {table.contents()} "
            f"Choose with {missing}."
        )
    chosen = [*predictors, response]
    for at in {at for at in chosen if chosen.count(at) > 1}:
        raise InputError(
            f"The column {table.names[at]!r} is named twice in -x and -y. Name it once."
        )
    return Roles(predictors, response, weighting, grouping)


def _default_response(table: Table, free: list[int], like_x: list[int], has_x: bool) -> int | None:
    if (found := table.find("y")) in free:
        return found
    if len(free) != (1 if has_x else 2):
        return None
    return free[0] if like_x == free[1:] else free[-1]


def same_roles(table: Table, training: Table, roles: Roles) -> Roles:
    """The training file's roles in another file, by name. There y and weights may be absent."""

    def needed(at: int) -> int:
        return table.require(training.names[at], f"It needs that column of {training.source}.")

    def optional(at: int | None) -> int | None:
        return None if at is None else table.find(training.names[at])

    grouping = None if roles.by is None else needed(roles.by)
    return Roles(
        [needed(at) for at in roles.x], optional(roles.y), optional(roles.weights), grouping
    )
