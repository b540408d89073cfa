"""Predictors that read as numbers and are not: dates with no separators, and versions."""

import re

import numpy as np

from lwr_cli.arrays import Array, thinned

MONTH = r"(1[5-9]|20)\d\d(0[1-9]|1[0-2])"
DAY = MONTH + r"(0[1-9]|[12]\d|3[01])"
HOUR = rf"(?=19|20){DAY}([01]\d|2[0-3])"  # from 1900, as epoch seconds now start with 17 and 18
COMPACT_DATES = {
    "%Y%m": MONTH,
    "%Y%m%d": DAY,
    "%Y%m%d%H": HOUR,
    "%Y%m%d%H%M": HOUR + r"[0-5]\d",
    "%Y%m%d%H%M%S": HOUR + r"([0-5]\d){2}",
}
SEEN_VALUES = 40
LEAST_VALUES = 3
VERSION = re.compile(r"(\d+)\.(0|[1-9]\d{0,2})")
MOST_VERSIONS = 2000


def compact_date_format(values: Array) -> str | None:
    """The format that fits them all. Months within one year count evenly, and do no harm."""
    seen = thinned(values, SEEN_VALUES)
    spelled = [f"{value:.15g}" for value in seen[np.isfinite(seen)]]
    for form, pattern in COMPACT_DATES.items():
        if len(spelled) >= LEAST_VALUES and all(re.fullmatch(pattern, one) for one in spelled):
            rolls_over = np.nanmax(values) // 100 > np.nanmin(values) // 100
            return form if form != "%Y%m" or rolls_over else None
    return None


def misread_version(spellings: list[str]) -> str | None:
    """One that falls on another or out of order as a number, as 1.10 does after 1.9. `spellings`
    are distinct, in the order of the file."""
    found = [VERSION.fullmatch(spelling) for spelling in spellings]
    versions = [(int(one[1]), int(one[2])) for one in found if one]
    if len(versions) < len(spellings):
        return None
    numbers = [float(spelling) for spelling in spellings]
    is_ordered = versions in (sorted(versions), sorted(versions, reverse=True))
    is_shuffled = numbers not in (sorted(numbers), sorted(numbers, reverse=True))
    for major, minor in versions:
        is_tenth = minor and minor % 10 == 0
        falls_on_another = (major, minor // 10) in versions
        follows_on = is_ordered and is_shuffled and (major, minor - 1) in versions
        if is_tenth and (falls_on_another or follows_on):
            return f"{major}.{minor}"
    return None
