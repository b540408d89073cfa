"""Gaussian least squares in two predictors, for queries on a lattice.

The Gaussian is a product of one factor an axis, and so is each term of the polynomial. With the
rows condensed onto a lattice too, each sum of the normal equation is two matrix products.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array, powers
from lwr_cli.core import lwr
from lwr_cli.core.engine import trust, tuning
from lwr_cli.core.engine.condense import chebyshev_nodes, condense_grid
from lwr_cli.core.engine.estimates import Estimates, Polynomials, Wanted, slope_probes
from lwr_cli.core.engine.grid import Grid
from lwr_cli.core.engine.problem import Loads, Problem, noise_columns
from lwr_cli.core.newton import Maximum
from lwr_cli.parallel import in_parallel
from lwr_cli.progress import tracked

FROM_ROWS = 2_000  # fewer are solved sooner as they are
ROWS_A_CELL = 4  # and so are rows that are typically thinner than this
CELLS_A_ROW = 4  # with more, strays have stretched the lattice over empty space
MOST_CELLS = 2**17  # for the memory
STRIP = 48  # positions along an axis that share one product
FEW_COLUMNS = 1000  # queries with fewer first coordinates are cheap however they lie
QUERIES_A_COLUMN = 8  # with more columns than that, they must share them


class Strip(NamedTuple):
    """Some queries, and the lattice on which they lie."""

    members: Array
    positions: list[Array]  # along each axis
    places: list[Array]  # of each query among those


def suits(problem: Problem) -> bool:
    is_separable = not problem.kernel.is_compact and not problem.is_stretched
    if problem.axes != 2 or not is_separable or not problem.family.is_linear:
        return False
    rows = problem.rows
    if len(rows) < max(FROM_ROWS, ROWS_A_CELL * np.prod(rows.occupied / _unit(problem))):
        return False
    cells = np.prod([len(np.unique(centres)) for centres in _grid(problem).centres])
    return bool(cells <= min(MOST_CELLS, CELLS_A_ROW * len(rows)))


def _unit(problem: Problem) -> Array:
    return np.asarray(np.minimum(problem.scale, problem.extent))


def _grid(problem: Problem) -> Grid:
    return problem.rows.grid(_unit(problem))


class Lattice:
    """For a problem that `suits` it, whose queries are distinct and sorted."""

    def __init__(self, problem: Problem) -> None:
        binning = tuning.binning_for(problem)
        assert binning
        self.nodes = binning.nodes  # along each side of a cell
        self.problem = problem
        self.unit = _unit(problem)
        self.grid = _grid(problem)
        self.positions = []  # of the pseudo-rows, along each axis
        self.places = []  # of each of the grid's cells
        for centres, width in zip(self.grid.centres, self.grid.widths, strict=True):
            distinct, places = np.unique(centres, return_inverse=True)
            self.positions.append(
                np.add.outer(distinct, width * chebyshev_nodes(self.nodes)).ravel()
            )
            self.places.append(places)
        self.strips = _strips(problem.x)
        self.exponents = np.array([[term.count(axis) for term in problem.terms] for axis in (0, 1)])

    def solve(self, loads: Loads, wanted: Wanted) -> Estimates:
        estimates = self.problem.blank(wanted)
        if self.strips:
            table = loads.derived.get(
                "lattice", (self.grid, self.nodes), partial(self._table, loads)
            )
            answers = in_parallel(partial(self._answer, loads, table, wanted), self.strips)
            for strip, found in zip(self.strips, tracked(answers, len(self.strips)), strict=True):
                estimates.fill(strip.members, found)
        return estimates

    def _table(self, loads: Loads) -> Array:
        """The loads of the pseudo-rows: (k, positions, positions)."""
        first, second = (len(positions) // self.nodes for positions in self.positions)
        table = np.zeros((len(loads.columns), first, self.nodes, second, self.nodes))
        condensed = condense_grid(self.grid, loads, self.nodes)
        table[:, self.places[0], :, self.places[1]] = condensed.swapaxes(0, 1)
        return table.reshape(len(table), first * self.nodes, second * self.nodes)

    def _answer(self, loads: Loads, table: Array, wanted: Wanted, strip: Strip) -> Estimates:
        problem = self.problem
        count = 2 * problem.degree + 1
        pairs = self.exponents[:, :, None] + self.exponents[:, None]
        weights, responses = self._sums(strip, table[:2], count)
        solution = lwr.normal_equation(weights[*pairs], responses[*self.exponents])
        noise = None
        if wanted.variance:
            noise = self._sums(strip, noise_columns(table), count, sharpness=2)[:, *pairs]

        # Each query is the centre of its own terms.
        x = problem.x[:, None, strip.members]
        unit = self.unit[:, None, None]
        probe = lwr.monomials(np.zeros_like(x), problem.terms)
        slopes = slope_probes(probe, problem.terms, unit) if wanted.slope else None
        maximum = Maximum.of_least_squares(solution)
        polynomials = Polynomials(maximum, problem.family, probe, slopes, noise)

        evidence = trust.Evidence(problem, polynomials, x, problem.scale[:, None, None], unit)
        wider_weight = self._sums(strip, table[:1], 1, sharpness=0.5)[0, 0, 0]
        trusted = trust.lattice_holds_weight(evidence, wider_weight)
        if wanted.variance:
            wider_noise = self._sums(strip, noise_columns(table)[:1], 1)[0, 0, 0]
            trusted &= trust.lattice_holds_variance(evidence, wider_noise)
        trusted &= trust.outweighs_strays(evidence, loads, tuning.CUTOFF)
        trusted &= trust.has_digits(x, unit)
        return polynomials.read(wanted, trusted)

    def _sums(self, strip: Strip, table: Array, count: int, sharpness: float = 1) -> Array:
        """Σ load · kernel ** sharpness · offset ** powers: (k, power, power, 1, queries)."""
        half = self._along(0, table, strip.positions[0], count, sharpness)
        whole = self._along(1, half.swapaxes(-1, -2), strip.positions[1], count, sharpness)
        return np.asarray(whole[..., None, strip.places[1], strip.places[0]])

    def _along(self, axis: int, values: Array, at: Array, count: int, sharpness: float) -> Array:
        """(..., positions, others) -> (..., power, at, others), from the positions in reach."""
        positions = self.positions[axis]
        bandwidth = self.problem.scale[axis]
        reach = (tuning.CUTOFF + 1) * bandwidth  # a cell's nodes count together
        found = []
        for part in np.split(at, range(STRIP, len(at), STRIP)):
            window = slice(*np.searchsorted(positions, [part[0] - reach, part[-1] + reach]))
            offsets = positions[window] - part[:, None]
            kernel = self.problem.kernel.weigh(sharpness * np.square(offsets / bandwidth))
            factors: Array = powers(offsets.clip(-reach, reach) / self.unit[axis], count) * kernel
            near: Array = values[..., None, window, :]
            found.append(factors @ near)
        return np.concatenate(found, axis=-2)


def _strips(x: Array) -> list[Strip]:
    """None, where the queries fill too little of their lattice."""
    firsts, columns = np.unique(x[0], return_inverse=True)
    if len(firsts) >= FEW_COLUMNS and len(columns) <= QUERIES_A_COLUMN * len(firsts):
        return []
    strips = []
    starts = np.flatnonzero(np.diff(columns // STRIP)) + 1
    for members in np.split(np.arange(len(columns)), starts):
        first = columns[members[0]]
        seconds, lines = np.unique(x[1, members], return_inverse=True)
        positions = [firsts[first : first + STRIP], seconds]
        strips.append(Strip(members, positions, [columns[members] - first, lines]))
    return strips
