"""Gaussian least squares in two predictors, for queries on a lattice.

The Gaussian is a product of one factor an axis, and so is each term of the polynomial. With the
rows condensed onto a lattice too, each sum of the normal equations is two matrix products.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lwr_cli.core import local
from lwr_cli.core.arrays import Array, powers
from lwr_cli.core.batch import Answer, Problem
from lwr_cli.core.condense import Rows, loads_at_nodes, quadrature
from lwr_cli.core.estimates import Wanted, variance_loads
from lwr_cli.core.work import in_parallel, tracked

NODES = 10  # along each side of a cell, which is one bandwidth wide
FROM_ROWS = 2_000
MOST_CELLS = 2**17
STRIP = 48  # queries that share one product
# Condensing errs by about 1e-9 of the weight under a kernel √2 times as wide.
LEAST_SUPPORT = 2e-3


@dataclass(frozen=True)
class Lattice:
    problem: Problem
    positions: list[Array]  # along each axis
    loads: Array  # (k, positions, positions)
    units: Array

    @classmethod
    def if_useful(cls, problem: Problem, rows: Rows) -> "Lattice | None":
        near, points = problem.neighbourhood, rows.points
        if len(near.scale) != 2 or near.nearest or near.kernel.kinks or problem.family.derivatives:
            return None
        units = np.minimum(near.scale, points.extent)
        if len(points) < max(FROM_ROWS, 4 * np.prod(points.occupied / units)):
            return None
        grid = points.grid(units)
        centres, places = zip(
            *(np.unique(c, return_inverse=True) for c in grid.centres), strict=True
        )
        if len(centres[0]) * len(centres[1]) > min(MOST_CELLS, 4 * len(points)):
            return None
        loads = np.zeros((len(rows.loads), len(centres[0]), NODES, len(centres[1]), NODES))
        loads[:, places[0], :, places[1]] = loads_at_nodes(grid, rows.loads, NODES).swapaxes(0, 1)
        offsets = np.outer(grid.widths, quadrature(NODES)[0])
        positions = [np.add.outer(*pair).ravel() for pair in zip(centres, offsets, strict=True)]
        return cls(problem, positions, loads.reshape(len(loads), *map(len, positions)), units)

    def solve(self, x: Array, radius: Array, wanted: Wanted) -> Iterator[Answer]:
        """x is sorted. Queries that fill little of their lattice are left for other routes."""
        firsts, columns = np.unique(x[0], return_inverse=True)
        strips = np.split(np.arange(len(columns)), np.flatnonzero(np.diff(columns // STRIP)) + 1)

        def answer(members: Array) -> Answer:
            first, (seconds, lines) = (
                columns[members[0]],
                np.unique(x[1, members], return_inverse=True),
            )
            at, cells = [firsts[first : first + STRIP], seconds], (columns[members] - first, lines)
            return Answer(members[None], *self._solve_strip(at, cells, wanted))

        if len(firsts) < 1000 or len(columns) > 8 * len(firsts):
            yield from tracked(in_parallel(answer, strips), len(strips))

    def _solve_strip(
        self, at: list[Array], cells: tuple[Array, Array], wanted: Wanted
    ) -> tuple[Array, Array, Array]:
        terms, count = self.problem.terms, 2 * self.problem.degree + 1
        pairs = tuple(np.moveaxis(terms[:, None] + terms, -1, 0))

        def sums(loads: Array, sharpness: float, count: int) -> Array:
            """Σ load · kernel ** sharpness · offset ** powers: (k, power, power, 1, queries)."""
            half = self._along(0, loads, at[0], sharpness, count)
            whole = self._along(1, half.swapaxes(-1, -2), at[1], sharpness, count)
            return np.asarray(whole[..., None, cells[1], cells[0]])

        def variances(dual: Array) -> list[Array]:
            products = sums(variance_loads(self.loads), 2, count)
            return [np.einsum("ibq,ijbq,jbq->bq", dual, noise[pairs], dual) for noise in products]

        weights, responses = sums(self.loads[:2], 1, count)
        solution = local.least_squares(weights[pairs], responses[tuple(terms.T)])
        orders = np.eye(3, 2, -1, dtype=int)[: 1 + 2 * wanted.slope]
        probes = [(terms == order).all(axis=1)[:, None, None] * 1.0 for order in orders]
        table, rank = self.problem.conclude(solution, probes, self.units, wanted, variances)
        least = LEAST_SUPPORT * np.abs(sums(self.loads[:1], 0.5, 1)[0, 0, 0])
        least += self.problem.least_support(self.mass)
        return table, rank, solution.well_conditioned & (solution.pivots.min(axis=0) > least)

    @property
    def mass(self) -> float:
        return float(self.loads[0].sum())

    def _along(self, axis: int, values: Array, at: Array, sharpness: float, count: int) -> Array:
        """(..., positions, others) -> (..., power, at, others), from the positions in reach."""
        near, positions = self.problem.neighbourhood, self.positions[axis]
        reach, found = (near.kernel.cutoff + 1) * near.scale[axis], []
        for part in np.split(at, range(STRIP, len(at), STRIP)):
            window = slice(*np.searchsorted(positions, [part[0] - reach, part[-1] + reach]))
            offsets = positions[window] - part[:, None]
            kernel = near.kernel.weigh(sharpness * np.square(offsets / near.scale[axis]))
            factors = powers(np.clip(offsets, -reach, reach) / self.units[axis], count) * kernel
            found.append(factors @ values[..., None, window, :])
        return np.concatenate(found, axis=-2)
