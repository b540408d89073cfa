"""A set of points, and the arrangements of it that several fits share."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lwr_cli.arrays import Array, middle, thinned
from lwr_cli.core.engine.grid import Grid

TAIL = 20  # one point in so many, at each end, lies outside the bulk
SDS_IN_BULK = 3  # that bulk is 3.1 standard deviations wide if uniform, and 3.3 if normal
DENSITY_POINTS = 512  # enough to tell the typical density within a few percent
DENSITY_WINDOWS = 32  # each then holds enough of them to even out chance


class Derived:
    """Values that follow from data that never changes, so keeping them changes no result."""

    def __init__(self) -> None:
        self._kept: dict[str, dict[Hashable, Any]] = {}

    def get[Value](self, kind: str, key: Hashable, make: Callable[[], Value]) -> Value:
        """The last two of each kind are kept: each can be as large as the data."""
        kept = self._kept.get(kind, {})
        if key not in kept:
            kept = dict(list(kept.items())[-1:])
            self._kept[kind] = kept
            kept[key] = make()
        value: Value = kept[key]
        return value


class Distinct(NamedTuple):
    x: Array  # sorted, with no ties
    groups: Array | None
    places: Array  # of each of the original points among these


class Points:
    def __init__(self, x: Array, groups: Array | None = None) -> None:
        self.x = x  # (axes, n)
        self.groups = groups  # (n,) whole numbers: points of different groups never meet
        self.derived = Derived()

    def __len__(self) -> int:
        return int(self.x.shape[1])

    def take(self, chosen: Array) -> Points:
        groups = None if self.groups is None else self.groups[chosen]
        return Points(self.x.take(chosen, axis=1), groups)

    @cached_property
    def low(self) -> Array:
        return np.asarray(self.x.min(axis=1))

    @cached_property
    def high(self) -> Array:
        return np.asarray(self.x.max(axis=1))

    @cached_property
    def extent(self) -> Array:
        """A positive length for each axis, near the standard deviation of the bulk."""
        ordered = np.sort(thinned(self.x))
        tail = ordered.shape[1] // TAIL
        bulk = ordered[:, -1 - tail] - ordered[:, tail]
        width = np.where(bulk > 0, bulk, self.high - self.low)
        return np.where(width > 0, width / SDS_IN_BULK, 1)

    @cached_property
    def occupied(self) -> Array:
        """The length of each axis that the points would fill at their typical density."""
        if len(self) == 1:
            return np.zeros(len(self.x))
        ordered = np.sort(thinned(self.x, DENSITY_POINTS))
        window = max(1, ordered.shape[1] // DENSITY_WINDOWS)
        widths = ordered[:, window:] - ordered[:, :-window]
        return np.asarray(middle(widths) * ordered.shape[1] / window)

    @cached_property
    def ordered(self) -> tuple[Array | slice, Array]:
        """The order that sorts the points, by group and then axis by axis, and the sorted x."""
        keys = list(self.x) if self.groups is None else [self.groups, *self.x]
        is_sorted = (keys[0][1:] >= keys[0][:-1]).all()
        order = slice(None) if is_sorted else np.argsort(keys[0])
        x = self.x if isinstance(order, slice) else self.x.take(order, axis=1)
        if len(keys) > 1 and _has_unsorted_ties(keys[0][order], keys[1][order], x):
            order = np.lexsort(keys[::-1])
            x = self.x.take(order, axis=1)
        return order, x

    @cached_property
    def distinct(self) -> Distinct:
        order, x = self.ordered
        groups = None if self.groups is None else self.groups[order]
        is_new = np.ones(len(self), dtype=bool)
        is_new[1:] = (x[:, 1:] != x[:, :-1]).any(axis=0)
        if groups is not None:
            is_new[1:] |= groups[1:] != groups[:-1]
        places = np.empty(len(self), dtype=np.intp)
        places[order] = np.cumsum(is_new) - 1
        if is_new.all():
            return Distinct(x, groups, places)
        groups = None if groups is None else groups[is_new]
        return Distinct(x.compress(is_new, axis=1), groups, places)

    @property
    def is_mostly_tied(self) -> bool:
        """From the ties in a glimpse, beside those that it would have if each point had a twin."""
        glimpse = Points(thinned(self.x))
        ties = len(glimpse) - len(glimpse.distinct.x[0])
        return ties > len(glimpse) ** 2 / (2 * len(self))

    def grid(self, widths: Array) -> Grid:
        """The points in cells of at most these widths."""
        return self.derived.get(
            "grid", widths.tobytes(), lambda: Grid(self.x, widths, self.low, self.high)
        )


def _has_unsorted_ties(first_key: Array, second_key: Array, x: Array) -> bool:
    is_tied = (first_key[1:] == first_key[:-1]) & (second_key[1:] <= second_key[:-1])
    return bool(is_tied.any() and (is_tied & (x[:, 1:] != x[:, :-1])).any())


def in_runs(x: Array, groups: Array | None, length: int) -> tuple[Array, Array]:
    """For sorted points: an order that keeps neighbours together, and where in it to start runs
    of at most `length`, none of which spans two groups."""
    order = _kd_order(x, length) if len(x) > 1 else np.arange(x.shape[1])
    if groups is None:
        return order, np.arange(0, len(order), length)
    order = order[np.argsort(groups[order], kind="stable")]
    place_in_group = np.arange(len(order)) - np.searchsorted(groups, groups)
    return order, np.flatnonzero(place_in_group % length == 0)


def _kd_order(x: Array, leaf: int) -> Array:
    """An order in which each aligned run of leaf * 2**k points is a box of a k-d tree."""
    count = x.shape[1]
    levels = max(0, (count - 1) // leaf).bit_length()
    order = np.arange(leaf << levels)
    padded = np.pad(x, ((0, 0), (0, len(order) - count)), constant_values=np.nan)  # sorts last
    for level in range(levels):
        length = leaf << (levels - level)
        boxes = order.reshape(-1, length)[: (count - 1) // length + 1]
        inside = padded.take(boxes, axis=1)
        widest = (np.fmax.reduce(inside, axis=2) - np.fmin.reduce(inside, axis=2)).argmax(axis=0)
        halves = np.argpartition(inside[widest, np.arange(len(boxes))], length // 2)
        boxes[:] = np.take_along_axis(boxes, halves, axis=1)
    return order.compress(order < count)
