"""Fewer queries out: solve at a panel's Chebyshev nodes, and evaluate a polynomial between them.

The polynomial has fewer terms than there are nodes, so real solves check it. Where it misses
them, the panel is cut finer, and in the end its queries are solved directly. A span's bandwidth is
jagged in x, but the fit is smooth in (x, bandwidth), so then the panels have both axes.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby, product

import numpy as np

from lwr_cli.arrays import Array, mesh
from lwr_cli.core.engine import trust
from lwr_cli.core.engine.combine import Planner, Shares, Untied
from lwr_cli.core.engine.condense import chebyshev_nodes
from lwr_cli.core.engine.estimates import Estimates, Wanted
from lwr_cli.core.engine.grid import Chunk, Grid
from lwr_cli.core.engine.points import Points
from lwr_cli.core.engine.problem import Loads, Plan, Problem

FROM_QUERIES = 400  # fewer are solved sooner than the panels are set up
STRETCH_RANGE = 4  # panels suit the narrowest bandwidth, so far wider ones get their own
THIN = 3  # where the typical panel is this many times short of a crowd, few will have one
ROUNDING = 1e-9  # in a sum of shares of the degrees


@dataclass(frozen=True)
class Scheme:
    nodes: tuple[int, ...]  # along each axis
    widths: tuple[float, ...]  # of a panel, in bandwidths
    degrees: tuple[float, ...]  # of the polynomial along each axis; mixed terms share them
    crowd: int  # the queries that make a panel worth its nodes
    refinements: int = 8  # how often it may be halved

    @cached_property
    def positions(self) -> Array:
        """(axes, nodes), stretched so that the outer ones lie on the panel's edges."""
        return mesh([nodes / (2 * nodes[-1]) for nodes in map(chebyshev_nodes, self.nodes)])

    @cached_property
    def exponents(self) -> list[tuple[int, ...]]:
        every = product(*(range(int(degree) + 1) for degree in self.degrees))
        return [powers for powers in every if sum(np.divide(powers, self.degrees)) < 1 + ROUNDING]

    @cached_property
    def terms(self) -> Array:
        """At the nodes: (terms, nodes)."""
        return np.asarray(np.prod(self.positions ** np.array(self.exponents)[..., None], axis=1))

    @cached_property
    def fitter(self) -> Array:
        """Turns values at the nodes into the coefficients of least squares: (nodes, terms)."""
        largest = np.abs(self.terms).max(axis=1)
        return np.asarray(np.linalg.pinv(self.terms / largest[:, None]) / largest)


@dataclass(frozen=True)
class Paneller:
    """Plans panels where the queries crowd, and leaves the solves to the `inner` planner."""

    scheme: Scheme
    inner: Planner
    halvings: int = 0

    def __call__(self, problem: Problem) -> Plan:
        queries = problem.queries
        if len(queries) < FROM_QUERIES or self.halvings > self.scheme.refinements:
            return self.inner(problem)
        least = queries.low[-1] if problem.is_stretched else 1.0
        most = queries.high[-1] if problem.is_stretched else 1.0
        if most > STRETCH_RANGE * least:
            return Shares(problem, queries.x[-1] < np.sqrt(least) * np.sqrt(most), self)

        lengths = problem.smooth_length(problem.scale * least)
        sides = np.append(lengths, least)[: len(queries.x)]
        widths = sides * self.scheme.widths / 2**self.halvings
        typical = len(queries) / np.maximum(queries.occupied / widths, 1).prod()
        if THIN * typical < self.scheme.crowd:
            return self.inner(problem)
        grid = queries.grid(widths)
        crowded = grid.counts >= self.scheme.crowd
        crowded &= trust.has_digits(grid.centres, sides[:, None])
        if not crowded.any():
            return self.inner(problem)
        nodes = np.count_nonzero(crowded) * self.scheme.positions.shape[1]
        if nodes > len(queries) and queries.is_mostly_tied:  # they only seem to crowd
            return Untied(problem, self)
        return Panels(problem, self, grid, crowded, lengths)

    def finer(self, problem: Problem) -> Plan:
        """Halving a panel does not thin out tied queries, so they are merged first."""
        halved = replace(self, halvings=self.halvings + 1)
        return Untied(problem, halved) if problem.queries.is_mostly_tied else halved(problem)


class Panels:
    def __init__(
        self, problem: Problem, paneller: Paneller, grid: Grid, crowded: Array, lengths: Array
    ) -> None:
        """`crowded` marks the cells of the grid that are panels. The fit is smooth on `lengths`."""
        self.problem = problem
        self.paneller = paneller
        self.scheme = paneller.scheme
        self.grid = grid
        self.lengths = lengths
        self.panels = np.flatnonzero(crowded)
        self.loose = grid.members(~crowded)
        nodes = grid.nodes(self.panels, self.scheme.positions)
        solved = Points(np.hstack([nodes, problem.queries.x[:, self.loose]]))
        self.inner = paneller.inner(problem.at(solved))

    def solve(self, loads: Loads, wanted: Wanted) -> Estimates:
        found = self.inner.solve(loads, wanted)
        nodes = len(found.rank) - len(self.loose)
        values = found.table[:, :nodes].reshape(len(found.table), len(self.panels), -1)
        ranks = found.rank[:nodes].reshape(len(self.panels), -1)
        coefficients = values @ self.scheme.fitter
        misses = np.abs(coefficients @ self.scheme.terms - values)
        passed = trust.panel_has_every_term(ranks, self.problem)
        passed &= self._meets_nodes(misses, values, loads, wanted)

        estimates = self.problem.blank(wanted)
        if passed.any():
            self._evaluate(coefficients, estimates)
        estimates.fill(self.loose, found.take(np.arange(nodes, len(found.rank))))
        has_hope = (ranks == len(self.problem.terms)).any(axis=1)
        again: list[tuple[Array, Planner]] = [
            (~passed & has_hope, self.paneller.finer),
            (~passed & ~has_hope, self.paneller.inner),
        ]
        for failed, planner in again:
            if failed.any():
                members = self._members(failed)
                estimates.fill(members, planner(self.problem.rest(members)).solve(loads, wanted))
        return estimates

    def _meets_nodes(self, misses: Array, values: Array, loads: Loads, wanted: Wanted) -> Array:
        misses = misses / self.problem.slack
        factors = wanted.factors
        others = [0, *range(factors.stop, len(values))]
        scales = loads.y_scale / np.append(1, self.lengths)[: len(others)]
        # No factor is below that of a mean of all the rows, except where a likelihood's vanish.
        floors = np.full(len(values[factors]), 1 / loads.total_weight)
        if wanted.variance:
            floors[-1] = 1 / len(loads.rows)  # the norm takes no account of weights
        is_met = trust.panel_meets_fit(misses[others], values[others], scales)
        is_at_limit = self.problem.family.is_at_limit(values[0]).all(axis=-1)  # they mean nothing
        is_met &= trust.panel_meets_factors(misses[factors], values[factors], floors) | is_at_limit
        return is_met

    def _members(self, of_panels: Array) -> Array:
        chosen = np.zeros(len(self.grid.counts), dtype=bool)
        chosen[self.panels] = of_panels
        return self.grid.members(chosen)

    def _evaluate(self, coefficients: Array, out: Estimates) -> None:
        """At every query, even those of other cells: picking them out would take longer."""
        by_cell = np.zeros((len(coefficients), coefficients.shape[-1], len(self.grid.counts)))
        by_cell[..., self.panels] = coefficients.swapaxes(1, 2)
        self.grid.over_chunks(partial(self._evaluate_chunk, by_cell, out.table))
        out.rank.fill(len(self.problem.terms))

    def _evaluate_chunk(self, by_cell: Array, table: Array, chunk: Chunk) -> None:
        for coefficients, field in zip(by_cell, table, strict=True):
            terms = list(zip(self.scheme.exponents, coefficients, strict=True))[::-1]
            field[chunk.part] = _horner(terms, chunk.local, chunk)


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
