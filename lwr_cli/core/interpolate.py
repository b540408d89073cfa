"""Fewer queries out: solve at a panel's Chebyshev nodes, and evaluate a polynomial between them.

The polynomial has fewer terms than there are nodes, so real solves check it. Where it misses
them, the panel is cut finer, and in the end its queries are solved directly. With span the radius
is jagged in x, but the fit is smooth in (x, radius), so the panels have both axes.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby, product

import numpy as np

from lwr_cli.core.arrays import Array, chebyshev_points
from lwr_cli.core.basis import monomials
from lwr_cli.core.batch import Problem
from lwr_cli.core.estimates import Estimates
from lwr_cli.core.grid import Chunk, Grid
from lwr_cli.core.points import Points

TOLERANCE = 5e-8  # at the nodes, in units of the scale of y
FROM_QUERIES = 400


@dataclass(frozen=True)
class Scheme:
    nodes: tuple[int, ...]  # along each axis
    widths: tuple[float, ...]  # of a panel, in bandwidths
    degrees: tuple[float, ...]  # of the polynomial along each axis; mixed terms share them
    crowd: int  # the queries that make a panel worth its nodes
    refinements: int = 8

    @cached_property
    def positions(self) -> list[Array]:
        return [points / (2 * points[-1]) for points in map(chebyshev_points, self.nodes)]

    @cached_property
    def exponents(self) -> list[tuple[int, ...]]:
        every = product(*(range(int(degree) + 1) for degree in self.degrees))
        return [powers for powers in every if sum(np.divide(powers, self.degrees)) < 1 + 1e-9]

    @cached_property
    def matrices(self) -> tuple[Array, Array]:
        """The terms at the nodes (terms, nodes), and its least-squares inverse."""
        nodes = np.stack(np.meshgrid(*self.positions, indexing="ij")).reshape(len(self.nodes), -1)
        terms = monomials(nodes, np.array(self.exponents))
        sizes = np.abs(terms).max(axis=1)
        return terms, np.linalg.pinv(terms / sizes[:, None]) / sizes


@dataclass(frozen=True)
class Panels:
    """Answers as `solve` does, with fewer solves. `size` is the scale of y."""

    solve: Callable[[Points], Estimates]
    scheme: Scheme
    problem: Problem
    fields: list[str]
    size: float

    def __call__(self, queries: Points) -> Estimates:
        if len(queries) < FROM_QUERIES:
            return self.solve(queries)
        estimates, left = self._cover(queries, 0)
        if len(left) == len(queries):
            return self.solve(queries)
        if len(left):
            _fill(estimates, left, self.solve(Points(queries.x.take(left, axis=1))))
        return estimates

    def _cover(self, queries: Points, depth: int) -> tuple[Estimates, Array]:
        """Estimates where panels give them, and the indices of the queries left over."""
        near, count = self.problem.neighbourhood, len(queries)
        rank = np.full(count, len(self.problem.terms), dtype=np.int16)
        estimates = Estimates(self.fields, np.empty((len(self.fields), count)), rank)
        least, most = (edge[-1] for edge in queries.bounds) if near.nearest else (1, 1)
        if depth > self.scheme.refinements or count < self.scheme.crowd:
            return estimates, np.arange(count)
        if most > 4 * least:
            narrow = queries.x[-1] < np.sqrt(least * most)
            left, again = [], [np.flatnonzero(narrow), np.flatnonzero(~narrow)]
        else:
            sparse, missed = self._try_panels(queries, least, depth, estimates.table)
            left, again, depth = [sparse], [missed], depth + 1
        for part in filter(len, again):
            found, rest = self._cover(Points(queries.x.take(part, axis=1)), depth)
            _fill(estimates, part, found)
            left.append(part[rest])
        return estimates, np.concatenate(left)

    def _try_panels(
        self, queries: Points, radius: float, depth: int, out: Array
    ) -> tuple[Array, Array]:
        """Fill `out`. Return the queries to solve directly, and those to try on finer panels."""
        near = self.problem.neighbourhood
        units = np.minimum(near.scale * radius, 2 * near.rows.extent)
        widths = np.append(units, [radius] * (near.nearest > 0)) * self.scheme.widths / 2**depth
        typical = len(queries) / np.maximum(queries.occupied / widths, 1).prod()
        is_thin = typical < self.scheme.crowd / 3
        if is_thin or (np.maximum(*map(np.abs, queries.bounds)) > 1e40 * widths).any():
            return np.arange(len(queries)), np.arange(0)
        grid = queries.grid(widths)
        crowded = np.flatnonzero(grid.counts >= self.scheme.crowd)
        passed, missed = np.zeros((2, len(grid.counts)), dtype=bool)
        if len(crowded):
            fitted, passed[crowded], missed[crowded] = self._fit_panels(grid, crowded, units)
            coefficients = np.zeros((len(fitted), fitted.shape[2], len(grid.counts)))
            coefficients[..., crowded] = fitted.swapaxes(1, 2)
            if passed.any():
                grid.over_chunks(partial(self._evaluate, coefficients, grid, out))
        return grid.members(~passed & ~missed), grid.members(missed)

    def _fit_panels(self, grid: Grid, cells: Array, units: Array) -> tuple[Array, Array, Array]:
        """Coefficients (fields, panels, terms), which panels pass, and which may if cut finer."""
        at, nodes = grid.nodes(cells, self.scheme.positions), math.prod(self.scheme.nodes)
        found = self.solve(Points(at.reshape(len(at), -1)))
        values = found.table.reshape(-1, len(cells), nodes)
        complete = found.rank.reshape(-1, nodes) == len(self.problem.terms)
        terms, inverse = self.scheme.matrices
        fitted = values @ inverse
        close = np.abs(fitted @ terms - values) <= self._tolerance(values, units)
        passed = (close.all(axis=0) & complete).all(axis=1)
        return fitted, passed, ~passed & complete.any(axis=1)

    def _tolerance(self, values: Array, units: Array) -> Array:
        """Values and slopes are held to the scale of y, and sampling factors to their own size."""
        sizes = np.abs(values).max(axis=2, keepdims=True)
        scales = 10 * sizes
        if self.problem.family.derivatives:  # the factors vanish where the fit nears its limit
            scales += 1e-3 * np.fmax.reduce(sizes, axis=1, keepdims=True)
        scales[0] = self.size + 1e-4 * sizes[0]
        if "slope" in self.fields:
            slopes = slice(-len(units), None)
            scales[slopes] = self.size / units[:, None, None] + 1e-4 * sizes[slopes]
        return np.asarray(TOLERANCE * scales)

    def _evaluate(self, coefficients: Array, grid: Grid, out: Array, chunk: Chunk) -> None:
        for field, values in zip(coefficients, out, strict=True):
            terms = list(zip(self.scheme.exponents, field, strict=True))[::-1]
            values[chunk.part] = _horner(terms, grid.local[:, chunk.part], chunk)


def _horner(terms: list[tuple[tuple[int, ...], Array]], local: Array, chunk: Chunk) -> Array:
    """Horner's rule, one axis inside another. The terms are in falling order of exponents."""
    if not len(local):
        return chunk.look_up(terms[0][1])
    groups = groupby(terms, lambda term: term[0][-len(local)])
    inner = (_horner(list(group), local[1:], chunk) for _, group in groups)
    total = next(inner)
    for addend in inner:
        total *= local[0]
        total += addend
    return total


def _fill(estimates: Estimates, places: Array, found: Estimates) -> None:
    estimates.table[:, places], estimates.rank[places] = found.table, found.rank
