"""Lengths of time, such as 6h or 2w, <-> days."""

import re
from datetime import timedelta

lazy import numpy as np

from lwr_cli.errors import InputError
lazy from lwr_cli.arrays import rounded

type Length = float | str | timedelta | np.timedelta64

DAYS = {
    "y": 365.25,
    "mo": 365.25 / 12,
    "w": 7,
    "d": 1,
    "h": 1 / 24,
    "min": 1 / 1440,
    "s": 1 / 86_400,
    "ms": 1 / 86_400_000,
}
WORDS = {
    "year": "y",
    "yr": "y",
    "month": "mo",
    "week": "w",
    "day": "d",
    "hour": "h",
    "minute": "min",
    "second": "s",
    "sec": "s",
}


def parse_length(given: Length, name: str, column: str, in_days: bool, words: str = "") -> float:
    """A length along one column: a number, or for dates also a duration. `name` is its option's,
    and `words` are what else that takes."""
    text = as_typed(given)
    try:
        return float(text)
    except ValueError:
        found = re.fullmatch(
            r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([a-z]+)\s*", text.lower()
        )
    unit = found and WORDS.get(found[2].removesuffix("s"), found[2])
    if not found or unit not in DAYS:
        durations = (
            f"{',' if words else ' or'} a duration such as 2w (units: {', '.join(DAYS)})" * in_days
        )
        raise InputError(f"{name} is {text!r}. Give a number{durations}{words}.")
    if not in_days:
        raise InputError(
            f"{name} {text} is a duration, but {column} does not hold dates. Give a number."
        )
    return float(found[1]) * DAYS[unit]


def as_typed(given: Length) -> str:
    """As an option would take it."""
    if not isinstance(given, timedelta | np.timedelta64):
        return str(given)
    return f"{np.timedelta64(given, 'us') / np.timedelta64(1, 'D')}".removesuffix(".0") + "d"


def spell_width(width: float, in_days: bool, digits: int = 4) -> str:
    """As --tau would take it."""
    if not in_days or width == float("inf"):
        return _plain(width, digits)
    unit = next(
        (unit for unit, days in DAYS.items() if unit != "mo" and width >= days * 0.9999), "ms"
    )
    if unit == "w" and width % 7:
        unit = "d"
    return _plain(width / DAYS[unit], digits) + unit


def _plain(value: float, digits: int) -> str:
    """53090, not 5.309e+04."""
    return f"{rounded(value, digits):.9g}"
