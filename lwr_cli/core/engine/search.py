"""Solves queries in blocks, each on the rows that a tree finds in its reach."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.engine import batch, careful, trust, tuning
from lwr_cli.core.engine.batch import Layout
from lwr_cli.core.engine.blocks import Batch, Blocks, Needs
from lwr_cli.core.engine.estimates import DOUBTFUL, NO_FIT, Estimates, Wanted
from lwr_cli.core.engine.problem import Loads, Problem
from lwr_cli.core.engine.tree import Tree
from lwr_cli.core.engine.trust import Evidence, Resolution
from lwr_cli.core.kernels import SINGLE_GAUSSIAN
from lwr_cli.parallel import in_parallel
from lwr_cli.progress import tracked

KEPT_NUMBERS = 2**24  # of kernel weights and terms, in a plan that will be solved again


class Cells(NamedTuple):
    """The cells that some of a solve's pseudo-rows stand for."""

    widths: Array  # (axes or 1, blocks or 1, 1)
    resolution: Resolution


class Step(NamedTuple):
    batch: Batch
    layouts: list[Layout] | None = None  # if the plan keeps them


class _Search(ABC):
    """For a problem whose queries are distinct and sorted."""

    unreached = DOUBTFUL  # the rank of a query for which the tree finds no rows

    def __init__(self, problem: Problem, needs: Needs) -> None:
        self.problem = problem
        self.tree = Tree.of(problem.rows, problem.scale, tuning.tree_slots(problem))
        self.blocks = Blocks(problem, self.tree, needs)
        self.parts = self.blocks.parts()

    def solve(self, loads: Loads, wanted: Wanted) -> Estimates:
        estimates = self.problem.blank(wanted)
        estimates.table.fill(np.nan)
        estimates.rank.fill(self.unreached)
        for steps in tracked(self._steps(), len(self.parts)):
            is_condensed = any(step.batch.cells.max() >= self.tree.leaves for step in steps)
            table = self.tree.table(loads, with_inner=is_condensed)
            answers = in_parallel(partial(self._answer, loads, table, wanted), steps)
            for step, found in zip(steps, tracked(answers, len(steps)), strict=True):
                estimates.fill(step.batch.queries.ravel(), found)
        return estimates

    def _steps(self) -> Iterator[list[Step]]:
        for part in self.parts:
            yield [Step(each) for each in self.blocks.batches(part)]

    def _answer(self, loads: Loads, table: Array, wanted: Wanted, step: Step) -> Estimates:
        problem = self.problem
        queries = step.batch.queries
        carried = self.tree.gather(table, step.batch.cells)
        layouts = step.layouts or self._lay_out(step.batch, carried[0])
        layout, polynomials = batch.solve(problem, layouts, carried, wanted)
        evidence = Evidence(
            problem,
            polynomials,
            problem.x[:, queries],
            problem.bandwidths[:, queries],
            layout.unit,
            layout.term_scales,
        )
        cells = Cells(step.batch.widest[None, :, None], tuning.TREE_RESOLUTION)
        trusted = self._trusted(evidence, cells, loads, carried[0])
        if not problem.family.is_linear and cells.widths.any():
            follows = trust.cells_resolve_link(evidence, *cells) | (cells.widths[0] == 0)
            if (trusted & ~follows).any():
                is_condensed = step.batch.cells >= self.tree.leaves
                follows |= trust.nodes_follow_link(evidence, layout.frame, carried[0], is_condensed)
            trusted &= follows
        return polynomials.read(wanted, trusted)

    def _geometry(self, of: Batch) -> tuple[Array, Array, Array]:
        """The rows, the queries and their bandwidths."""
        rows = self.tree.positions(of.cells)
        return rows, self.problem.x[:, of.queries], self.problem.bandwidths[:, of.queries]

    @abstractmethod
    def _lay_out(self, of: Batch, w: Array) -> Iterable[Layout]:
        """`w` (blocks, rows) are the rows' own weights."""

    @abstractmethod
    def _trusted(self, evidence: Evidence, cells: Cells, loads: Loads, w: Array) -> Array:
        """Where every guard holds that this way of solving needs."""


class Quick(_Search):
    """Neighbouring queries share their rows and their terms, and far rows are left out."""

    def __init__(
        self,
        problem: Problem,
        cutoff: float = tuning.CUTOFF,
        bins: Cells | None = None,
        share: float = 1,
    ) -> None:
        """`bins` are the cells that the problem's rows already stand for, if any. The tree's cells
        have this `share` of their usual width."""
        kernel = problem.kernel
        # A curved rate can outgrow the Gaussian at any distance.
        is_explosive = problem.family.is_rate and problem.degree > 1
        self.cutoff = min(cutoff, kernel.horizon)
        self.reach = kernel.horizon if is_explosive else self.cutoff
        self.bins = bins
        needs = Needs(self.reach, kernel.kinks, share * tuning.tree_cell(problem), alone=False)
        super().__init__(problem, needs)
        self.kept = self._keep() if problem.is_repeated else None

    def _keep(self) -> list[list[Step]]:
        """Every batch, and the layouts of as many as there is room for."""
        kept = list(super()._steps())
        first = kept[0]
        totals = accumulate(self._numbers(step.batch) for step in first)
        fitting = [step.batch for step in first[: sum(total <= KEPT_NUMBERS for total in totals)]]
        first[: len(fitting)] = in_parallel(lambda of: Step(of, [*self._lay_out(of)]), fitting)
        return kept

    def _numbers(self, of: Batch) -> int:
        rows = of.cells.size * self.tree.slots
        return int(rows * (of.queries.shape[1] + len(self.problem.terms)))

    def _steps(self) -> Iterator[list[Step]]:
        return iter(self.kept) if self.kept else super()._steps()

    def _lay_out(self, of: Batch, w: Array | None = None) -> Iterable[Layout]:
        return batch.lay_out(self.problem, *self._geometry(of))

    def _trusted(self, evidence: Evidence, cells: Cells, loads: Loads, w: Array) -> Array:
        trusted = trust.is_near_its_centre(evidence) & trust.extrapolates_safely(evidence)
        if not self.problem.is_rough:
            trusted &= self._has_six_digits(evidence, cells, loads)
        if self.bins:
            trusted &= trust.cells_resolve_link(evidence, *self.bins)
        block_weight = w.sum(axis=-1, keepdims=True)
        for widths, resolution in filter(None, [cells, self.bins]):
            if widths.any():
                is_faithful = _is_resolved(evidence, widths, resolution)
                is_faithful &= trust.kernel_holds_weight(evidence, block_weight, resolution)
                trusted &= is_faithful | (widths[0] == 0)
        return trusted

    def _has_six_digits(self, evidence: Evidence, cells: Cells, loads: Loads) -> Array:
        trusted = trust.variance_keeps_digits(evidence, (cells.widths[0] > 0) | bool(self.bins))
        trusted &= trust.has_a_row_in_reach(evidence, loads)
        trusted &= trust.outweighs_strays(evidence, loads, self.cutoff)
        if self.problem.kernel is SINGLE_GAUSSIAN:
            trusted &= trust.rounding_averages_out(evidence, loads)
        if not self.problem.family.is_linear:
            trusted &= trust.curvature_keeps_digits(evidence)
        if self.problem.family.is_rate and self.reach < self.problem.kernel.horizon:
            trusted &= trust.rate_is_gentle(evidence, self.cutoff)
        if self.bins and self.problem.kernel.kinks:
            trusted &= trust.outweighs_any_bin(evidence, loads)
        return trusted


class Careful(_Search):
    """Each query alone, in terms chosen for its weights, with every row that has any weight.

    On raw rows it is the definition itself, and vouches for every query.
    """

    unreached = NO_FIT

    def __init__(self, problem: Problem, is_raw: bool, bins: Cells | None = None) -> None:
        """`bins` are as for `Quick`."""
        kernel = problem.kernel
        self.bins = bins
        cell = 0 if is_raw else tuning.tree_cell(problem) * tuning.CAREFUL_SHARE
        kinks = kernel.kinks or (-kernel.reach, kernel.reach)  # a row there decides if it has a fit
        super().__init__(problem, Needs(kernel.horizon, kinks, cell, alone=True))

    def _lay_out(self, of: Batch, w: Array) -> Iterable[Layout]:
        return [careful.lay_out(self.problem, *self._geometry(of), w)]

    def _trusted(self, evidence: Evidence, cells: Cells, loads: Loads, w: Array) -> Array:
        trusted = trust.extrapolates_safely(evidence) & _is_resolved(evidence, *cells)
        if self.bins:
            trusted &= _is_resolved(evidence, *self.bins)
            trusted &= trust.cells_resolve_link(evidence, *self.bins)
            return np.asarray(trusted & trust.has_a_row_in_reach(evidence, loads))
        return np.asarray(trusted | (cells.widths[0] == 0))


def _is_resolved(evidence: Evidence, widths: Array, resolution: Resolution) -> Array:
    resolved = trust.cells_resolve_rows(evidence, widths, resolution)
    resolved &= trust.has_digits(evidence.x, evidence.detail)
    return resolved
