"""Solves queries in blocks, each on the rows that a tree finds in its reach."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np

from lwr_cli.core.arrays import Array
from lwr_cli.core.batch import Answer, Problem, Solved
from lwr_cli.core.blocks import Batch, Blocks
from lwr_cli.core.estimates import Wanted
from lwr_cli.core.tree import Tree
from lwr_cli.core.work import in_parallel, tracked

Kept = TypeVar("Kept")

TREE_DETAIL = 0.35  # the least detail that a tree's cells resolve, in cells


@dataclass(frozen=True)
class Binning:
    cell: float  # in bandwidths
    nodes: int  # along each axis of a cell
    detail: float  # the least that it resolves, in cells
    share: float  # the least mean kernel weight at which its error stays negligible


@dataclass
class Memo:
    """What depends on x alone, kept from one robust refit to the next while there is `room`."""

    room: int  # in numbers
    kept: dict[Hashable, Any] = field(default_factory=dict)

    def recall(self, key: Hashable, make: Callable[[], Kept], numbers: int) -> Kept:
        if key not in self.kept and numbers <= self.room:
            self.room -= numbers
            self.kept[key] = make()
        return self.kept[key] if key in self.kept else make()


@dataclass(frozen=True)
class Search:
    problem: Problem
    memo: Memo
    tree: Tree
    binning: Binning | None = None  # if the tree's rows came from a grid
    bin_widths: Array | None = None
    scope: bytes = b""  # names the rows in the tree, if they are not all there
    cells: float = 1  # the width of condensed tree cells, over the kernel's limit; 0 for raw rows
    careful: bool = False  # each query alone, in its own basis, with every row that has weight

    def solve(self, x: Array, radius: Array, wanted: Wanted) -> Iterator[Answer]:
        memo = Memo(0) if self.careful else self.memo  # a careful basis depends on the weights
        key: Hashable = ()
        if memo.kept or memo.room:
            key = (self.binning, self.scope, self.cells, x.tobytes(), radius.tobytes())
        blocks = memo.recall(key, partial(self._blocks, x, radius), 8 * x.size)

        def answer(batch: Batch) -> Answer:
            rows, members = self.tree.gather(batch.cells), batch.queries
            positions, loads = rows[: len(x)], rows[len(x) :]
            weights = loads[0] if self.careful else None
            make = partial(
                self.problem.frame, positions, x[:, members], radius[members], wanted, weights
            )
            numbers = loads[0].size * (members.shape[1] + len(self.problem.terms))
            solved = self.problem.solve(
                memo.recall((batch, wanted.slope), make, numbers), loads, wanted
            )
            return Answer(members, solved.table, solved.rank, self._trusted(solved, batch))

        for part in tracked(range(len(blocks.parts)), len(blocks.parts)):
            plan = partial(blocks.batches, self.tree, blocks.parts[part], len(self.problem.terms))
            batches = memo.recall((blocks, part), plan, 8 * x.size)
            if any(batch.cells.max() >= self.tree.counts[0] for batch in batches):
                self.tree.condense()
            yield from tracked(in_parallel(answer, batches), len(batches))

    def _blocks(self, x: Array, radius: Array) -> Blocks:
        near, widest = self.problem.neighbourhood, np.zeros(len(radius))
        if len(x) == 1:
            bandwidth = np.minimum(radius * near.scale[0], 2 * near.rows.extent[0])
            # Pseudo-rows need positions finer than a double has, far enough from zero.
            precise = np.abs(x[0]) < 1e8 * bandwidth
            widest = bandwidth * near.kernel.tree_cell * self.cells * precise
        explosive = self._is_rate and self.problem.degree > 1
        reach = near.kernel.horizon if self.careful or explosive else near.kernel.cutoff
        return Blocks(x, radius, widest, self.tree, near.kernel.kinks, reach, alone=self.careful)

    @property
    def _is_rate(self) -> bool:
        """Under a log link, a steep or curved fit can grow faster than the Gaussian falls."""
        return self.problem.family.bounds == (0, np.inf)

    def _trusted(self, solved: Solved, batch: Batch) -> Array:
        """Whether rounding, condensing and the rows left out are all too small to matter."""
        widest, kernel = batch.widest[:, None], self.problem.neighbourhood.kernel
        resolved = solved.detail * solved.units[0] >= TREE_DETAIL * widest
        if self.careful:
            return np.asarray((widest == 0) | (solved.sound & resolved))
        trusted = solved.sound & ((widest == 0) | (resolved & (solved.share >= 1e-4)))
        if kernel.kinks:
            trusted &= solved.share > 1e-9  # not just rounding error at the kernel's edge
        else:
            trusted &= solved.support >= self.problem.least_support(self.tree.mass)
            if self._is_rate and self.problem.degree == 1:
                trusted &= solved.detail >= 0.4
        if self.binning and self.bin_widths is not None:
            cells = (solved.units / self.bin_widths[:, None, None]).min(axis=0)
            trusted &= solved.detail * cells >= self.binning.detail
            trusted &= solved.share >= self.binning.share
        return np.asarray(trusted)
