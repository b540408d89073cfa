"""Fewer queries out: solve at a panel's Chebyshev nodes, and evaluate a polynomial between them.

The polynomial has fewer terms than there are nodes, so real solves check it. Where it misses
them, the panel is cut finer, and in the end its queries are solved directly. With span the radius
is jagged in x, but the fit is smooth in (x, radius), so the panels have both axes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lwr_cli.core.arrays import Array
from lwr_cli.core.basis import monomials
from lwr_cli.core.batch import Problem
from lwr_cli.core.estimates import Estimates, Wanted
from lwr_cli.core.grid import Grid
from lwr_cli.core.points import Points
from lwr_cli.core.work import over_chunks

TOLERANCE = 5e-8  # at the nodes, in units of the scale of y
FROM_QUERIES = 2_000
QUERIES_PER_NODE = 2  # below this, direct solves are as cheap
REFINEMENTS = 8


@dataclass(frozen=True)
class Scheme:
    nodes: tuple[int, ...]  # along each axis
    widths: tuple[float, ...]  # of a panel, over the kernel's
    lengths: tuple[int, ...]  # terms in the first axis, for each power of the second

    @cached_property
    def positions(self) -> list[Array]:
        return [np.polynomial.chebyshev.chebpts2(count) for count in self.nodes]

    @cached_property
    def matrices(self) -> tuple[Array, Array]:
        """The terms at the nodes (terms, nodes), and its least-squares inverse."""
        table = np.array([(i, j) for j, length in enumerate(self.lengths) for i in range(length)])
        nodes = np.stack(np.meshgrid(*self.positions, indexing="ij")).reshape(len(self.nodes), -1)
        terms = monomials(nodes, table)
        return terms, np.linalg.pinv(terms)


# By predictors, and whether the radius varies.
SCHEMES = {
    (1, False): Scheme(nodes=(9,), widths=(1,), lengths=(6,)),
    (1, True): Scheme(nodes=(7, 4), widths=(1, 0.25), lengths=(6, 4, 2)),
    (2, False): Scheme(nodes=(15, 15), widths=(8, 8), lengths=tuple(range(14, 0, -1))),
}


def interpolate(
    queries: Points,
    solve: Callable[[Points], Estimates],
    problem: Problem,
    wanted: Wanted,
    size: float,
) -> Estimates:
    near = problem.neighbourhood
    scheme = SCHEMES.get((len(near.scale), near.nearest > 0))
    if not scheme or len(queries) < FROM_QUERIES:
        return solve(queries)
    panels = _Panels(solve, problem, scheme, wanted.fields(len(near.scale)), size)
    estimates, left = panels.cover(queries, 0)
    if len(left) == len(queries):
        return solve(queries)
    if len(left):
        _fill(estimates, left, solve(Points(queries.x.take(left, axis=1))))
    return estimates


@dataclass(frozen=True)
class _Panels:
    solve: Callable[[Points], Estimates]
    problem: Problem
    scheme: Scheme
    fields: list[str]
    size: float

    def cover(self, queries: Points, depth: int) -> tuple[Estimates, Array]:
        """Estimates where panels give them, and the indices of the queries left over."""
        near, count = self.problem.neighbourhood, len(queries)
        rank = np.full(count, len(self.problem.terms), dtype=np.int16)
        estimates = Estimates(self.fields, np.empty((len(self.fields), count)), rank)
        least, most = (edge[-1] for edge in queries.bounds) if near.nearest else (1, 1)
        if depth > REFINEMENTS or count < QUERIES_PER_NODE * np.prod(self.scheme.nodes):
            return estimates, np.arange(count)
        if most > 4 * least:
            narrow = queries.x[-1] < np.sqrt(least * most)
            left, again = [], [np.flatnonzero(narrow), np.flatnonzero(~narrow)]
        else:
            sparse, missed = self._try_panels(queries, least, depth, estimates.table)
            left, again, depth = [sparse], [missed], depth + 1
        for part in filter(len, again):
            found, rest = self.cover(Points(queries.x.take(part, axis=1)), depth)
            _fill(estimates, part, found)
            left.append(part[rest])
        return estimates, np.concatenate(left)

    def _try_panels(
        self, queries: Points, radius: float, depth: int, out: Array
    ) -> tuple[Array, Array]:
        """Fill `out`. Return the queries to solve directly, and those to try on finer panels."""
        near, nodes = self.problem.neighbourhood, int(np.prod(self.scheme.nodes))
        units = np.minimum(near.scale * radius, 2 * near.rows.extent)
        widths = np.append(units, [radius] * (near.nearest > 0)) * self.scheme.widths
        widths *= near.kernel.panel / 2**depth
        if (np.maximum(*map(np.abs, queries.bounds)) > 1e40 * widths).any():
            return np.arange(len(queries)), np.arange(0)
        grid = queries.grid(widths)
        crowded = np.flatnonzero(grid.counts >= QUERIES_PER_NODE * nodes)
        passed, missed = np.zeros((2, len(grid.counts)), dtype=bool)
        if len(crowded):
            at = grid.nodes(crowded, self.scheme.positions)
            found = self.solve(Points(at.reshape(len(at), -1)))
            values = found.table.reshape(-1, len(crowded), nodes)
            complete = found.rank.reshape(-1, nodes) == len(self.problem.terms)
            terms, inverse = self.scheme.matrices
            coefficients = np.zeros((len(values), len(terms), len(grid.counts)))
            coefficients[..., crowded] = (fitted := values @ inverse).swapaxes(1, 2)
            close = np.abs(fitted @ terms - values) <= self._tolerance(values, units)
            passed[crowded] = (close.all(axis=0) & complete).all(axis=1)
            missed[crowded] = ~passed[crowded] & complete.any(axis=1)
            if passed.any():
                over_chunks(
                    lambda part: self._evaluate(coefficients, grid, part, out), len(queries)
                )
        return _members(grid, ~passed & ~missed), _members(grid, missed)

    def _tolerance(self, values: Array, units: Array) -> Array:
        """Values and slopes are held to the scale of y, and sampling factors to their own size."""
        sizes = np.abs(values).max(axis=2, keepdims=True)
        floors = {"value": [self.size], "slope": self.size / units}
        tolerance = sizes * 10 + (1e-3 if self.problem.family.derivatives else 0) * sizes.max(
            axis=1, keepdims=True, where=np.isfinite(sizes), initial=0
        )
        for field, scales in floors.items():
            rows = [row for row, name in enumerate(self.fields) if name == field]
            for row, scale in zip(rows, scales, strict=False):
                tolerance[row] = scale + sizes[row] * 1e-4
        return np.asarray(TOLERANCE * tolerance)

    def _evaluate(self, coefficients: Array, grid: Grid, part: slice, out: Array) -> None:
        """Horner's rule along the first axis, inside Horner's rule along the second."""
        cells, local = grid.cells[part], grid.local[:, part]
        inner, taken = np.empty((2, len(cells)))
        for field, total in zip(coefficients, out[:, part], strict=True):
            groups = np.split(field, np.cumsum(self.scheme.lengths)[:-1])
            for step, group in enumerate(reversed(groups)):
                into = inner if step else total
                group[-1].take(cells, out=into, mode="clip")
                for coefficient in group[-2::-1]:
                    into *= local[0]
                    into += coefficient.take(cells, out=taken, mode="clip")
                if step:
                    total *= local[1]
                    total += inner


def _members(grid: Grid, chosen: Array) -> Array:
    return np.flatnonzero(chosen[grid.cells]) if grid.counts[chosen].any() else np.arange(0)


def _fill(estimates: Estimates, places: Array, found: Estimates) -> None:
    estimates.table[:, places], estimates.rank[places] = found.table, found.rank
