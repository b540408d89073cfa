"""Solves one batch: rows and queries -> kernel weights and design -> the solver -> estimates."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lwr_cli.core import basis, local
from lwr_cli.core.arrays import Array
from lwr_cli.core.estimates import NO_FIT, NOT_CONVERGED, Wanted, tabulate, variance_loads
from lwr_cli.core.families import Family
from lwr_cli.core.neighbourhood import Neighbourhood
from lwr_cli.core.newton import Likelihood

FARTHEST = 1e30  # offsets are clipped here, so that their powers stay finite
TIED = 1e-10  # distances that differ by this fraction are equal
TIED_WEIGHT = 1e-60  # of rows at a span's radius: they count only where the rest cannot decide


class Frame(NamedTuple):
    """What depends on x alone. The shapes are those of `local`."""

    kernel: Array
    design: Array
    probes: list[Array]  # the terms at each query, then their derivatives if slopes are wanted
    units: Array  # (axes, blocks, 1): of the offsets in the terms
    precise: Array  # far from its block's centre, a distance is a difference of large numbers


class Solved(NamedTuple):
    """The estimates, and the evidence on which to trust them. Each ends in (blocks, queries)."""

    table: Array
    rank: Array
    sound: Array  # well conditioned, and converged
    support: Array  # the least pivot: the weight behind the least determined term
    detail: Array  # the least length on which the rows or the fit vary, over `units`
    share: Array  # the mean kernel weight of the rows
    units: Array


class Answer(NamedTuple):
    members: Array  # the queries' indices
    table: Array
    rank: Array
    trusted: Array


@dataclass(frozen=True)
class Problem:
    neighbourhood: Neighbourhood
    family: Family
    terms: Array

    @property
    def degree(self) -> int:
        return int(self.terms[-1].sum())

    def least_support(self, mass: float) -> float:
        """The pivot beside which rows of this total weight, past the cutoff, are negligible."""
        cutoff = self.neighbourhood.kernel.cutoff
        return float(1e8 * mass * np.exp(-(cutoff**2) / 2) * cutoff**self.degree)

    def frame(self, rows: Array, x: Array, radius: Array, wanted: Wanted, w: Array | None) -> Frame:
        """rows (axes, b, r), x (axes, b, q), radius (b, q).

        Given the rows' weights `w`, q is 1, and the query gets a basis that suits them.
        """
        near, anchor = self.neighbourhood, x[..., x.shape[-1] // 2, None]
        widest = radius.max(axis=1, keepdims=True)
        scale, stretch = near.scale[:, None, None] * widest, (widest / radius) ** 2
        units = np.minimum(scale, near.rows.extent[:, None, None])
        centred = _offsets(x, anchor, scale)
        squared = _squared_distances(_offsets(rows, anchor, scale), centred, stretch)
        kernel = near.kernel.weigh(squared) if w is None else self._exact_weights(squared, w)
        if w is not None:
            w = kernel[:, 0] * w
            anchor = rows[:, np.arange(len(w)), np.abs(w).argmax(axis=-1), None]
        design = basis.monomials(_offsets(rows, anchor, units), self.terms)
        orders = [None, *np.eye(len(x), dtype=int)[: len(x) * wanted.slope]]
        probes = [basis.monomials(_offsets(x, anchor, units), self.terms, o) for o in orders]
        if w is not None:
            design, joined = basis.recondition(design * (w != 0), np.dstack(probes), w)
            probes = np.split(joined, len(probes), axis=-1)
        return Frame(kernel, design, probes, units, np.square(centred).sum(axis=0) * stretch < 1e6)

    def _exact_weights(self, squared: Array, w: Array) -> Array:
        near = self.neighbourhood
        edge = squared / near.kernel.horizon**2
        reached = (squared <= near.kernel.reach**2 * (1 + TIED)) & (w[:, None] != 0)
        weights = near.kernel.weigh(squared)
        weights[edge > 1 - TIED] = 0
        if near.nearest and near.kernel.kinks:
            weights[np.abs(edge - 1) <= TIED] = TIED_WEIGHT
        return np.asarray(weights * reached.any(axis=-1, keepdims=True))

    def solve(self, frame: Frame, loads: Array, wanted: Wanted) -> Solved:
        kernel, design, probes, units, precise = frame
        solution = Likelihood(design, kernel, loads[0], loads[1], self.family).maximise(probes[0])

        def variances(dual: Array) -> list[Array]:
            squares = local.linear_predictor(dual, design)
            squares *= kernel
            squares *= squares
            if self.family.derivatives:
                at_rows = np.minimum(local.linear_predictor(solution.coefficients, design), 600)
                squares *= self.family.variance(self.family.mean(at_rows))
            return list(local.weighted_sums(squares, variance_loads(loads)))

        table, rank = self.conclude(solution, probes, units, wanted, variances)
        sound = solution.well_conditioned & solution.converged & precise
        share = solution.gram[0, 0] / loads[0].sum(axis=-1, keepdims=True)
        support, detail = solution.pivots.min(axis=0), self._detail(solution, table[0])
        return Solved(table, rank, sound, support, detail, share, units)

    def conclude(
        self,
        solution: local.Solution,
        probes: list[Array],
        units: Array,
        wanted: Wanted,
        variances: Callable[[Array], list[Array]],
    ) -> tuple[Array, Array]:
        """The table and the ranks. The fit's weights on the rows are kernel · (dual @ design)."""
        linear, *rises = ((at * solution.coefficients).sum(axis=0) for at in probes)
        slopes = [rise / unit for rise, unit in zip(rises, units, strict=False)]
        dual = (solution.inverse * probes[0]).sum(axis=1)
        influence = [(dual * probes[0]).sum(axis=0)] if wanted.influence else []
        table = tabulate(
            self.family, linear, influence, variances(dual) if wanted.variance else [], slopes
        )
        rank = np.where(solution.converged, (solution.pivots > 0).sum(axis=0), NOT_CONVERGED)
        table[:, rank <= NO_FIT] = np.nan
        return table, rank

    def _detail(self, solution: local.Solution, value: Array) -> Array:
        total, degrees = solution.gram[0, 0], self.terms[1:].sum(axis=1)[:, None, None]
        detail = ((solution.pivots[1:] / total) ** (0.5 / degrees)).min(axis=0, initial=1)
        if not self.family.derivatives:
            return np.asarray(detail)
        # A steep link varies faster than the kernel does, unless the fit is at its limit anyway.
        fitted = np.einsum("ijbq,jbq->ibq", solution.gram, solution.coefficients) / total
        swing = np.einsum("ibq,ibq->bq", fitted, solution.coefficients) - fitted[0] ** 2
        swing[self.family.variance(value) == 0] = 1
        return np.asarray(detail / np.sqrt(np.maximum(swing, 1)))


def _offsets(x: Array, anchor: Array, scale: Array) -> Array:
    offsets: Array = x - anchor
    offsets /= scale
    offsets.clip(-FARTHEST, FARTHEST, out=offsets)
    return offsets


def _squared_distances(rows: Array, queries: Array, stretch: Array) -> Array:
    """stretch · |row - query|² for every pair, as one product: (blocks, queries, rows)."""
    left = np.concatenate([-2 * queries, [np.square(queries).sum(axis=0), np.ones_like(stretch)]])
    right = np.concatenate([rows, [np.ones_like(rows[0]), np.einsum("abr,abr->br", rows, rows)]])
    return local.linear_predictor(left * stretch, right)
