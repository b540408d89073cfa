"""Local fits at any queries, each by the cheapest route that can be trusted there."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from lwr_cli.core.arrays import Array
from lwr_cli.core.batch import Problem, Solved
from lwr_cli.core.blocks import Batch, Blocks
from lwr_cli.core.condense import condense_grid
from lwr_cli.core.estimates import Estimates, Wanted
from lwr_cli.core.interpolate import interpolate
from lwr_cli.core.points import Points
from lwr_cli.core.tree import Tree
from lwr_cli.core.work import in_parallel, tracked

GRID_FROM_ROWS = 20_000
TREE_DETAIL = 0.35  # the least detail that a tree's cells resolve, in cells


@dataclass(frozen=True)
class Binning:
    cell: float  # in bandwidths
    nodes: int  # along each axis of a cell
    detail: float  # the least that it resolves, in cells
    share: float  # the least mean kernel weight at which its error stays negligible


# By predictors and kinks. Epanechnikov's kinks are too sharp to lie inside a cell.
BINNINGS = {
    (1, 0): Binning(cell=1 / 32, nodes=4, detail=8, share=1e-4),
    (1, 3): Binning(cell=1 / 256, nodes=3, detail=32, share=0.05),
    (2, 0): Binning(cell=1, nodes=10, detail=0.35, share=1e-4),
}


@dataclass(frozen=True)
class Route:
    binned: bool = False  # on rows condensed in a grid, which needs no sort
    cells: float = 1  # the width of condensed tree cells, over the kernel's limit; 0 for raw rows
    careful: bool = False  # each query alone, in its own basis, with every row that has weight


class Smoother:
    """`size` is the scale of y, to which errors are held."""

    def __init__(self, problem: Problem, loads: list[Array], size: float) -> None:
        self.problem, self.loads, self.size = problem, loads, size
        self.near = problem.neighbourhood
        self.axes, self.degree = len(self.near.scale), int(problem.terms.sum(axis=1).max())
        self.binning = BINNINGS.get((self.axes, len(self.near.kernel.kinks)))

    def estimate(self, queries: Points, wanted: Wanted) -> Estimates:
        solve = partial(self._solve, wanted=wanted)
        return interpolate(self.near.locate(queries), solve, self.problem, wanted, self.size)

    def _routes(self) -> Iterator[Route]:
        widths = (1, 1 / 6) if self.problem.family.derivatives and self.axes == 1 else (1,)
        if self._bin_widths is not None:
            yield from (Route(binned=True, cells=cells) for cells in widths)
        yield from (Route(cells=cells) for cells in widths)
        yield Route(cells=1 / 16, careful=True)
        yield Route(cells=0, careful=True)

    @cached_property
    def _bin_widths(self) -> Array | None:
        rows = self.near.rows
        if not self.binning or len(rows) < GRID_FROM_ROWS:
            return None
        widths = np.minimum(self.near.narrowest, 2 * rows.extent) * self.binning.cell
        # With one predictor the tree is as good, once the grid is large enough to need a sort.
        extent = rows.bounds[1] - rows.bounds[0] if self.axes == 1 else 4 * rows.extent
        pseudo_rows = np.prod(self.binning.nodes * np.ceil(extent / widths))
        return widths if pseudo_rows < len(rows) / (2 if self.axes == 1 else 1) else None

    @cached_property
    def _binned_tree(self) -> Tree:
        assert self.binning and self._bin_widths is not None
        rows = self.near.rows
        x, loads = condense_grid(
            rows.grid(self._bin_widths), rows.x, self.loads, self.binning.nodes
        )
        return self._plant(Points(x), list(loads))

    @cached_property
    def _tree(self) -> Tree:
        return self._plant(self.near.rows, self.loads)

    def _plant(self, points: Points, loads: list[Array]) -> Tree:
        # Tricube times a product of two terms is a polynomial with this many coefficients.
        return Tree(points, loads, self.near.scale, 10 + 2 * max(self.degree, 1))

    def _solve(self, queries: Points, wanted: Wanted) -> Estimates:
        """Try each route on the queries that the routes before it could not vouch for."""
        located, places = queries.distinct
        x, count = located[: self.axes], located.shape[1]
        radius = located[-1] if self.near.nearest else np.ones(count)
        fields = wanted.fields(self.axes)
        table, rank = np.full((len(fields), count), np.nan), np.zeros(count, dtype=np.int16)
        pending = np.arange(count)
        for route in self._routes():
            settled = np.zeros(len(pending), dtype=bool)
            if route.careful:
                settled[:] = True  # a query with no row in reach is in no batch
            for members, found, ranks, trusted in self._follow(
                route, x[:, pending], radius[pending], wanted
            ):
                settled[members] = trusted
                table[:, pending[members]], rank[pending[members]] = found, ranks
            pending = pending[~settled]
            if not len(pending):
                break
            table[:, pending], rank[pending] = np.nan, np.minimum(rank[pending], 0)
        return Estimates(fields, table.take(places, axis=1), rank[places])

    def _follow(
        self, route: Route, x: Array, radius: Array, wanted: Wanted
    ) -> Iterator[tuple[Array, Array, Array, Array]]:
        tree, kernel = self._binned_tree if route.binned else self._tree, self.near.kernel
        if not tree.mass:
            return
        blocks = Blocks(x, radius, tree, kernel, alone=route.careful)
        widest = np.zeros(len(blocks.starts))
        if self.axes == 1:
            bandwidth = np.minimum(blocks.radii[0] * tree.scale[0], 2 * self.near.rows.extent[0])
            # Pseudo-rows need positions finer than a double has, far enough from zero.
            precise = np.abs(blocks.boxes[0, 0]) < 1e8 * bandwidth
            widest = bandwidth * kernel.tree_cell * route.cells * precise
        reach = self._reach(route)

        def solve(batch: Batch) -> tuple[Array, Array, Array, Array]:
            cells = tree.condensed if batch.widest.any() else tree.leaves
            rows = cells.take(np.where(batch.cells < 0, batch.cells[:, :1], batch.cells), axis=1)
            rows[self.axes :, batch.cells < 0] = 0
            rows = rows.reshape(len(rows), len(batch.cells), -1)
            members = batch.queries
            solved = self.problem.solve(rows, x[:, members], radius[members], wanted, route.careful)
            return members, solved.table, solved.rank, self._trusted(solved, batch, route, tree)

        parts = blocks.parts(reach, widest)
        for part in tracked(parts, len(parts)):
            batches = list(blocks.batches(part, reach, widest, len(self.problem.terms)))
            if any(batch.widest.any() for batch in batches):
                _ = tree.condensed  # built here, because workers cannot hand out work
            yield from tracked(in_parallel(solve, batches), len(batches))

    def _reach(self, route: Route) -> float:
        # Under a log link, a curved fit can grow faster than the Gaussian falls.
        explosive = self.problem.family.bounds == (0, np.inf) and self.degree > 1
        return self.near.kernel.horizon if route.careful or explosive else self.near.kernel.cutoff

    def _trusted(self, solved: Solved, batch: Batch, route: Route, tree: Tree) -> Array:
        """Whether rounding, condensing and the rows left out are all too small to matter."""
        widest, kernel = batch.widest[:, None], self.near.kernel
        trusted = (widest == 0) | (
            solved.sound & (solved.detail * solved.units[0] >= TREE_DETAIL * widest)
        )
        if route.careful:
            return np.asarray(trusted)
        trusted &= solved.sound & ((widest == 0) | (solved.share >= 1e-4))
        if kernel.kinks:
            trusted &= solved.share > 1e-9  # not just rounding error at the kernel's edge
        else:
            left_out = tree.mass * np.exp(-(kernel.cutoff**2) / 2) * kernel.cutoff**self.degree
            trusted &= solved.support >= 1e8 * left_out
        if route.binned:
            assert self.binning and self._bin_widths is not None
            cells = (solved.units / self._bin_widths[:, None, None]).min(axis=0)
            trusted &= (solved.detail * cells >= self.binning.detail) & (
                solved.share >= self.binning.share
            )
        return np.asarray(trusted)
