"""Codes such as -999 that stand for a missing value among numbers."""

import re

import numpy as np

from lwr_cli.arrays import Array

NINES = re.compile(r"-(99+(\.9+)?|9\.99+)")
SINGLE_DIGITS = 7  # a code may have been stored in single precision
MOST_CODES = 4  # some files have one for each reason
STEPS_SEEN = 8  # between the lowest values, which show how far apart they usually lie
FAR_STEPS = 3


def missing_codes(values: Array) -> list[float]:
    """The lowest values, if they are written in nines and lie far below all the others: twice as
    far from zero, and several of their steps away."""
    codes: list[float] = []
    lowest = _next_above(values, -np.inf)
    while len(codes) < MOST_CODES and _is_nines(lowest):
        codes.append(lowest)
        lowest = _next_above(values, lowest)
    if not codes or np.isinf(lowest):
        return []
    lows = [lowest]
    while len(lows) <= STEPS_SEEN and np.isfinite(found := _next_above(values, lows[-1])):
        lows.append(found)
    step = np.median(np.diff(lows)) if len(lows) > 1 else 0
    return [code for code in codes if code < 2 * lowest and lowest - code > FAR_STEPS * step]


def _next_above(values: Array, least: float) -> float:
    return float(np.min(values, where=values > least, initial=np.inf))


def _is_nines(value: float) -> bool:
    return any(NINES.fullmatch(f"{value:.{digits}g}") for digits in (SINGLE_DIGITS, 15))
