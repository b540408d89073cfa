"""Solves one batch: rows and queries -> kernel weights and design -> the solver -> estimates."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lwr_cli.core import basis, local
from lwr_cli.core.arrays import Array
from lwr_cli.core.estimates import NO_FIT, NOT_CONVERGED, Wanted, tabulate, variance_loads
from lwr_cli.core.families import Family
from lwr_cli.core.neighbourhood import Neighbourhood

FARTHEST = 1e30  # offsets are clipped here, so that their powers stay finite
TIED = 1e-10  # distances that differ by this fraction are equal
TIED_WEIGHT = 1e-60  # of rows at a span's radius: they count only where the rest cannot decide


class Solved(NamedTuple):
    """The estimates, and the evidence on which to trust them. Each ends in (blocks, queries)."""

    table: Array
    rank: Array
    sound: Array  # well conditioned, and converged
    support: Array  # the least pivot: the weight behind the least determined term
    detail: Array  # the least length on which the rows or the fit vary, over `units`
    share: Array  # the mean kernel weight of the rows
    units: Array  # (axes, blocks, 1)


@dataclass(frozen=True)
class Problem:
    neighbourhood: Neighbourhood
    family: Family
    terms: Array

    def solve(self, rows: Array, x: Array, radius: Array, wanted: Wanted, careful: bool) -> Solved:
        """rows (axes + loads, b, r), x (axes, b, q), radius (b, q). If `careful`, q is 1."""
        near, axes = self.neighbourhood, len(x)
        positions, loads = rows[:axes], rows[axes:]
        anchor = x[..., x.shape[-1] // 2, None]
        scale = near.scale[:, None, None] * radius.max(axis=1, keepdims=True)
        units = np.minimum(scale, near.rows.extent[:, None, None])
        centred = _offsets(x, anchor, scale)
        stretch = (radius.max(axis=1, keepdims=True) / radius) ** 2
        squared = _squared_distances(_offsets(positions, anchor, scale), centred, stretch)
        kernel = self._exact_weights(squared, loads[0]) if careful else near.kernel.weigh(squared)
        if careful:
            heaviest = (kernel[:, 0] * np.abs(loads[0])).argmax(axis=-1)
            anchor = positions[:, np.arange(len(heaviest)), heaviest, None]
        design = basis.monomials(_offsets(positions, anchor, units), self.terms)
        orders = [None, *np.eye(axes, dtype=int)[: axes * wanted.slope]]
        probes = [basis.monomials(_offsets(x, anchor, units), self.terms, o) for o in orders]
        if careful:
            design *= kernel[:, 0] * loads[0] != 0
            design, joined = basis.recondition(design, np.dstack(probes), kernel[:, 0] * loads[0])
            probes = np.split(joined, len(probes), axis=-1)
        solution = local.solve(design, kernel, loads[0], loads[1], self.family, probes[0])
        table = self._tabulate(solution, design, kernel, loads, probes, units, wanted)
        rank = np.where(solution.converged, (solution.pivots > 0).sum(axis=0), NOT_CONVERGED)
        table[:, rank <= NO_FIT] = np.nan
        # Far from the block's centre, a squared distance is a difference of large numbers.
        sound = solution.well_conditioned & (np.square(centred).sum(axis=0) * stretch < 1e6)
        share = solution.gram[0, 0] / loads[0].sum(axis=-1, keepdims=True)
        support, detail = solution.pivots.min(axis=0), self._detail(solution, table[0])
        return Solved(table, rank, sound & solution.converged, support, detail, share, units)

    def _exact_weights(self, squared: Array, w: Array) -> Array:
        near = self.neighbourhood
        edge = squared / near.kernel.horizon**2
        reached = (squared <= near.kernel.reach**2 * (1 + TIED)) & (w[:, None] != 0)
        weights = near.kernel.weigh(squared)
        weights[edge > 1 - TIED] = 0
        if near.nearest and near.kernel.kinks:
            weights[np.abs(edge - 1) <= TIED] = TIED_WEIGHT
        return np.asarray(weights * reached.any(axis=-1, keepdims=True))

    def _tabulate(
        self,
        solution: local.Solution,
        design: Array,
        kernel: Array,
        loads: Array,
        probes: list[Array],
        units: Array,
        wanted: Wanted,
    ) -> Array:
        linear, *rises = (np.einsum("ibq,ibq->bq", at, solution.coefficients) for at in probes)
        dual = np.einsum("ijbq,jbq->ibq", solution.inverse, probes[0])
        influence = [np.einsum("ibq,ibq->bq", dual, probes[0])] if wanted.influence else []
        variances = []
        if wanted.variance:
            squares = np.square(local.linear_predictor(dual, design) * kernel)
            if self.family.derivatives:
                at_rows = np.minimum(local.linear_predictor(solution.coefficients, design), 600)
                squares *= self.family.variance(self.family.mean(at_rows))
            variances = list(local.weighted_sums(squares, variance_loads(loads)))
        slopes = [rise / unit for rise, unit in zip(rises, units, strict=False)]
        return tabulate(self.family, linear, influence, variances, slopes)

    def _detail(self, solution: local.Solution, value: Array) -> Array:
        total, degrees = solution.gram[0, 0], self.terms[1:].sum(axis=1)[:, None, None]
        detail = ((solution.pivots[1:] / total) ** (0.5 / degrees)).min(axis=0, initial=1)
        if not self.family.derivatives:
            return np.asarray(detail)
        # A steep link varies faster than the kernel does, unless the fit is at its limit anyway.
        fitted = np.einsum("ijbq,jbq->ibq", solution.gram, solution.coefficients) / total
        swing = np.einsum("ibq,ibq->bq", fitted, solution.coefficients) - fitted[0] ** 2
        at_limit = self.family.variance(value) == 0
        return np.where(at_limit, detail, detail / np.sqrt(np.maximum(swing, 1)))


def _offsets(x: Array, anchor: Array, scale: Array) -> Array:
    offsets = x - anchor
    offsets /= scale
    return np.clip(offsets, -FARTHEST, FARTHEST, out=offsets)  # type: ignore[no-any-return]


def _squared_distances(rows: Array, queries: Array, stretch: Array) -> Array:
    """stretch · |row - query|² for every pair, as one product: (blocks, queries, rows)."""
    left = np.concatenate([-2 * queries, [np.square(queries).sum(axis=0), np.ones_like(stretch)]])
    right = np.concatenate([rows, [np.ones_like(rows[0]), np.einsum("abr,abr->br", rows, rows)]])
    return local.linear_predictor(left * stretch, right)
