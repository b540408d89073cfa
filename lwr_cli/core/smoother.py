"""Local fits at any queries, each by the cheapest route that can be trusted there."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial

import numpy as np

from lwr_cli.core.arrays import Array
from lwr_cli.core.batch import Answer, Problem
from lwr_cli.core.condense import Rows, condense
from lwr_cli.core.estimates import NO_FIT, Estimates, Wanted
from lwr_cli.core.interpolate import Panels
from lwr_cli.core.lattice import Lattice
from lwr_cli.core.points import Points
from lwr_cli.core.search import Binning, Memo, Search
from lwr_cli.core.tree import Tree
from lwr_cli.core.tuning import binning_for, schemes_for
from lwr_cli.core.work import tracked

Route = Callable[[Array, Array, Wanted], Iterable[Answer]]  # takes x and the radius

GRID_FROM_ROWS = 20_000
SLAB_QUERIES = 2**20


class Smoother:
    """`size` is the scale of y, to which errors are held."""

    def __init__(self, problem: Problem, rows: Rows, size: float, memo: Memo | None = None) -> None:
        self.problem, self.rows, self.size, self.memo = problem, rows, size, memo or Memo(0)
        self.near = problem.neighbourhood
        self.axes = len(self.near.scale)
        self._whole_tree: Tree | None = None

    def estimate(self, queries: Points, wanted: Wanted) -> Estimates:
        solve: Callable[[Points], Estimates] = partial(self._solve, wanted=wanted)
        for scheme in schemes_for(self.near, on_lattice=bool(self._lattice)):
            solve = Panels(solve, scheme, self.problem, wanted.fields(self.axes), self.size)
        located = self.near.locate(queries)
        if queries is self.rows.points and self.near.nearest and len(queries) > SLAB_QUERIES:
            return _in_slabs(solve, located, wanted.fields(self.axes))
        return solve(located)

    def _solve(self, queries: Points, wanted: Wanted) -> Estimates:
        """Try each route on the queries that the routes before it could not vouch for."""
        located, places = queries.distinct
        x, count = located[: self.axes], located.shape[1]
        radius = located[-1] if self.near.nearest else np.ones(count)
        fields = wanted.fields(self.axes)
        table, rank = np.full((len(fields), count), np.nan), np.zeros(count, dtype=np.int16)
        pending = np.arange(count)

        def tree_for_pending() -> tuple[Tree, bytes]:  # those still left when a route needs it
            return self._tree_for(x[:, pending], radius[pending])

        for route, is_thorough in self._routes(tree_for_pending):
            settled = np.full(len(pending), is_thorough)  # one that it skips has no row in reach
            for answer in route(x[:, pending], radius[pending], wanted):
                settled[answer.members] = answer.trusted
                chosen = pending[answer.members]
                table[:, chosen], rank[chosen] = answer.table, answer.rank
            if not len(pending := pending[~settled]):
                break
            table[:, pending], rank[pending] = np.nan, np.minimum(rank[pending], NO_FIT)
        return Estimates(fields, table.take(places, axis=1), rank[places])

    def _routes(self, plant: Callable[[], tuple[Tree, bytes]]) -> Iterator[tuple[Route, bool]]:
        """From the cheapest to the most careful. Each is built only if it is needed."""
        search = partial(Search, self.problem, self.memo)
        widths = [1.0]
        if self.problem.family.derivatives and self.axes == 1:  # the link adds detail of its own
            widths = [1 / max(self.problem.degree, 1), 1 / 8]
        if self._lattice:
            yield self._lattice.solve, False
        if self._binned:
            yield from ((search(*self._binned, cells=cells).solve, False) for cells in widths)
        tree, scope = plant()
        exact = partial(search, tree, scope=scope)
        yield from ((exact(cells=cells).solve, False) for cells in widths)
        yield from ((exact(cells=cells, careful=True).solve, True) for cells in (1 / 16, 0))

    @cached_property
    def _lattice(self) -> Lattice | None:
        return Lattice.if_useful(self.problem, self.rows)

    @cached_property
    def _binned(self) -> tuple[Tree, Binning, Array] | None:
        """A tree of rows that were first condensed in a grid, which needs no sort."""
        points, binning = self.rows.points, binning_for(self.near)
        if not binning or len(points) < GRID_FROM_ROWS:
            return None
        widths = np.minimum(self.near.narrowest, 2 * points.extent) * binning.cell
        # With one predictor the tree is as good, once the grid is large enough to need a sort.
        if (
            np.prod(binning.nodes * np.ceil(points.occupied / widths))
            >= len(points) * self.axes / 2
        ):
            return None
        nodes = binning.nodes + (self.problem.degree > 1)
        return self._plant(condense(self.rows, widths, nodes)), binning, widths

    def _tree_for(self, x: Array, radius: Array) -> tuple[Tree, bytes]:
        """A tree and its scope. The few queries that a grid leaves, in the tails, need few rows."""
        if self._whole_tree is None:
            if self.axes == 1 and self._binned:
                edges, needed = self.near.in_reach(self.rows.points.x[0], x[0], radius)
                if 0 < 2 * np.count_nonzero(needed) < len(needed):
                    return self._plant(self.rows.take(np.flatnonzero(needed))), edges.tobytes()
            self._whole_tree = self._plant(self.rows)
        return self._whole_tree, b""

    def _plant(self, rows: Rows) -> Tree:
        if self.axes > 1:
            return Tree(rows, self.near.scale, 24)
        # Tricube times a product of two terms is a polynomial with this many coefficients.
        return Tree(rows, self.near.scale, 10 + 2 * max(self.problem.degree, 1))


def _in_slabs(solve: Callable[[Points], Estimates], rows: Points, fields: list[str]) -> Estimates:
    """A span's rows are sorted, so slabs of them repeat no work, and they bound the memory."""
    table, rank = np.empty((len(fields), len(rows))), np.empty(len(rows), dtype=np.int16)
    starts = range(0, len(rows), SLAB_QUERIES)
    for start in tracked(starts, len(starts)):
        slab = slice(start, start + SLAB_QUERIES)
        _, table[:, slab], rank[slab] = solve(Points(rows.x[:, slab]))
    return Estimates(fields, table, rank)
