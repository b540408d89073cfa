"""Logs, periods, seasons, taus and quantiles, from the values of options or of arguments."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from lwr_cli import limits
from lwr_cli.durations import as_typed, parse_length
from lwr_cli.errors import InputError
from lwr_cli.text import listed
from lwr_cli.variables import Variable


class Season(NamedTuple):
    length: float
    name: str  # as it was given


@dataclass(frozen=True)
class Shapes:
    logged_axes: tuple[int, ...] = ()
    logs_y: bool = False
    period: float | None = None
    seasons: tuple[Season, ...] = ()

    @classmethod
    def of(
        cls,
        log: Any,
        period: Any,
        season: Any,
        predictors: Sequence[Variable],
        responses: Sequence[str],
    ) -> Shapes:
        """For the first of the `responses`. `log` may name the others too."""
        places = {place for name in _items(log) for place in _named(name, predictors, responses)}
        axes = tuple(axis for axis in range(len(predictors)) if axis in places)
        for axis in axes:
            if predictors[axis].calendar:
                raise InputError(
                    f"{predictors[axis].name} holds dates, which have no log. "
                    "For steady growth, use --log y."
                )
        periods = _lengths(period, "--period", predictors)
        seasons = _lengths(season, "--season", predictors)
        if len(periods) > 1:
            raise InputError("x can wrap around at only one period. For several, use --season.")
        if periods and seasons:
            raise InputError("With --period there is no trend. Give it or --season, not both.")
        if axes and (periods or seasons):
            raise InputError("A cycle is measured in x, not in its log. Log only y.")
        return cls(axes, len(predictors) in places, periods[0].length if periods else None, seasons)

    def check_family(self, family: str) -> None:
        if family == "gaussian":
            return
        if self.logs_y:
            raise InputError(
                f"A {family} fit has a log scale of its own. Log only x, or use --family gaussian."
            )
        if self.seasons:
            raise InputError(
                f"--season adds cycles to y itself, which a {family} fit does not allow. Use "
                "--family gaussian, or --period for one cycle with no trend."
            )


def parse_taus(given: Any, predictors: Sequence[Variable]) -> list[float] | str:
    """auto or adaptive; or one width for all the predictors, or one each."""
    items = _items(given)
    if (word := ",".join(map(str, items)).lower()) in ("auto", "adaptive"):
        return word
    if len(items) != len(predictors):  # each must then suit every predictor
        predictors = [min(predictors, key=lambda about: about.in_days)] * len(items)
    return [
        parse_length(item, "tau", about.name, about.in_days, ", inf, auto or adaptive")
        for item, about in zip(items, predictors, strict=True)
    ]


def quantile_levels(given: Any) -> tuple[float, ...]:
    levels = []
    for item in _items(given):
        try:
            level = float(item)
        except TypeError, ValueError:
            level = math.nan
        if not 0 < level < 1:
            raise InputError(
                f"A quantile is {item!r}. Give fractions in (0, 1), such as 0.1,0.5,0.9."
            )
        levels.append(level)
    if len(levels) > limits.QUANTILES:
        raise InputError(f"There are {len(levels):,} quantiles. Give {limits.QUANTILES} or fewer.")
    return tuple(dict.fromkeys(levels))


def quantile_name(share: float) -> str:
    return f"q{100 * share:.12g}"


def _items(given: Any) -> list[Any]:
    """Of nothing, one value, text with commas, or a list of those."""
    if given is None:
        return []
    if isinstance(given, str):
        return [item.strip() for item in given.split(",")]
    if isinstance(given, Iterable) and getattr(given, "shape", None) != ():
        return [item for each in given for item in _items(each)]
    return [given]


def _named(name: object, predictors: Sequence[Variable], responses: Sequence[str]) -> list[int]:
    """Places among the predictors and then the responses. A column's name wins over a role's."""
    names = [*(column.name for column in predictors), *responses]
    wanted = str(name).casefold()
    places = [place for place, own in enumerate(names) if own == name]
    places = places or [place for place, own in enumerate(names) if own.casefold() == wanted]
    roles = {"x": list(range(len(predictors))), "y": [len(predictors)]}
    if not (places := places or roles.get(wanted, [])):
        known = listed(dict.fromkeys([*names, *roles]))
        raise InputError(f"--log names {name!r}, which is not in the model. Choose from {known}.")
    return places


def _lengths(given: Any, option: str, predictors: Sequence[Variable]) -> tuple[Season, ...]:
    items = _items(given)
    if items and len(predictors) > 1:
        raise InputError(f"{option} takes one predictor, and there are {len(predictors)}. Use -x.")
    if len(items) > limits.SEASONS:
        raise InputError(f"{option} has {len(items):,} lengths. Give {limits.SEASONS} or fewer.")
    found: dict[float, Season] = {}
    for item in items:
        text = as_typed(item)
        length = parse_length(text, option, predictors[0].name, predictors[0].in_days)
        if not 0 < length < math.inf:
            raise InputError(f"{option} is {text}. Give a length above 0, such as 24.")
        found.setdefault(length, Season(length, text.replace(" ", "")))
    return tuple(found.values())
