"""Places points in the cells of a regular grid, without sorting them."""

from collections.abc import Callable

import numpy as np

from lwr_cli.arrays import MANY_ROWS, Array, thinned
from lwr_cli.parallel import CHUNK_ROWS, in_parallel, over_chunks

POINTS_A_CELL = 4  # a box with fewer, on average, would spend its time on empty cells
TAIL = 100  # a box that cannot hold all the points leaves out one in so many at each end
RUN = 8  # runs of one cell pay for themselves from this mean length
MARGIN = 1e-12  # cells are wider by this share, so that the highest point is inside the last


class Chunk:
    """The cells of some consecutive points. Sorted points come in runs, which are quicker."""

    def __init__(self, part: slice, cells: Array, local: Array) -> None:
        self.part = part
        self.local = local  # (axes, points): from -½ to ½ inside each one's cell
        self.cells = cells
        self.starts: Array | None = None
        changes = cells[1:] != cells[:-1]
        if RUN * np.count_nonzero(changes) < len(cells):
            self.starts = np.append(0, np.flatnonzero(changes) + 1)
            self.cells = cells[self.starts]
            self.lengths = np.diff(self.starts, append=len(cells))

    def sums(self, values: Array | None, count: int) -> Array:
        """Of the values in each of `count` cells. None is 1 for every point."""
        if self.starts is not None:
            values = self.lengths if values is None else np.add.reduceat(values, self.starts)
        return np.bincount(self.cells, values, count)

    def look_up(self, by_cell: Array) -> Array:
        found = by_cell.take(self.cells, mode="clip")  # skips the check of bounds
        return found if self.starts is None else found.repeat(self.lengths)


class Grid:
    """A box has all its cells. Outside it only occupied cells exist, so a far point costs one cell.

    The places of many points would take more memory than x, so each pass finds them again.
    """

    def __init__(self, x: Array, widths: Array, low: Array, high: Array) -> None:
        self._low, box_high = _box(x, widths, low, high)
        self._shape = _cells_along(box_high - self._low, widths)
        self._holds_all = bool((self._low <= low).all() and (box_high >= high).all())
        fitted = (box_high - self._low) / self._shape * (1 + MARGIN)
        self.widths = np.where(fitted > 0, fitted, widths)
        corners = np.indices(self._shape.astype(int).tolist()).reshape(len(x), -1)
        self.centres = self._centres_of(corners)
        self._x = x
        self._box_cells = corners.shape[1]
        self._is_kept = x.shape[1] <= MANY_ROWS
        # The places of every point if they are kept, and else of those outside the box.
        self._cells = np.empty(x.shape[1] * self._is_kept, dtype=np.intp)
        self._local = np.empty((len(x), len(self._cells)))
        self._chunks: dict[int, list[Chunk]] = {}

        length = max(CHUNK_ROWS, POINTS_A_CELL * self._box_cells)
        counts, outside = zip(*over_chunks(self._count, x.shape[1], length), strict=True)
        self.counts: Array = np.sum(counts, axis=0)
        self._outside = np.concatenate(outside)
        if len(self._outside):
            self._place_outside()

    def _centres_of(self, corners: Array) -> Array:
        return np.asarray(self._low[:, None] + (corners + 0.5) * self.widths[:, None])

    def _place(self, part: slice) -> tuple[Array, Array]:
        """The cells and the local positions. Points outside the box get the cell after its last."""
        kept = self._local[:, part] if self._is_kept else None
        local = np.subtract(self._x[:, part], self._low[:, None], out=kept)
        local *= 1 / self.widths[:, None]
        corners = np.floor(local)
        local -= corners
        local -= 0.5
        cells = corners[0]
        for corner, length in zip(corners[1:], self._shape[1:], strict=True):
            cells = cells * length + corner
        if not self._holds_all:
            is_inside = (corners >= 0) & (corners < self._shape[:, None])
            cells[~is_inside.all(axis=0)] = self._box_cells
        if not self._is_kept:
            return cells.astype(np.intp), local
        self._cells[part] = cells
        return self._cells[part], local

    def _count(self, part: slice) -> tuple[Array, Array]:
        """How many points are in each cell of the box, and which are outside it."""
        cells, local = self._place(part)
        counts = Chunk(part, cells, local).sums(None, self._box_cells + 1)
        outside = np.flatnonzero(cells == self._box_cells) if counts[-1] else np.arange(0)
        return counts[:-1], part.start + outside

    def _place_outside(self) -> None:
        outside = self._outside
        x = self._x[:, outside]
        corners = np.floor((x - self._low[:, None]) / self.widths[:, None])
        keys = np.zeros(len(outside), dtype=np.intp)
        for along in corners:
            keys = keys * len(outside) + np.unique(along, return_inverse=True)[1]
        _, cells, counts = np.unique(keys, return_inverse=True, return_counts=True)
        centres = np.empty((len(x), len(counts)))
        centres[:, cells] = self._centres_of(corners)
        local = (x - centres[:, cells]) / self.widths[:, None]
        if self._is_kept:
            self._cells[outside] = cells + self._box_cells
            self._local[:, outside] = local
        else:
            self._cells = cells + self._box_cells
            self._local = local
        self.counts = np.append(self.counts, counts)
        self.centres = np.hstack([self.centres, centres])

    def nodes(self, cells: Array, local: Array) -> Array:
        """The `local` positions (axes, k) in each of the cells: (axes, cells * k)."""
        nodes = self.centres[:, cells, None] + local[:, None] * self.widths[:, None, None]
        return np.asarray(nodes.reshape(len(nodes), -1))

    def members(self, chosen: Array) -> Array:
        """The points in the cells of a mask."""
        if not self.counts[chosen].any():
            return np.arange(0)
        return np.flatnonzero(np.hstack(self.over_chunks(lambda chunk: chunk.look_up(chosen))))

    def over_chunks[Result](
        self, task: Callable[[Chunk], Result], length: int = CHUNK_ROWS
    ) -> list[Result]:
        count = self._x.shape[1]
        if not self._is_kept:
            return over_chunks(lambda part: task(self._chunk(part)), count, length)
        if length not in self._chunks:
            self._chunks[length] = over_chunks(self._chunk, count, length)
        return list(in_parallel(task, self._chunks[length]))

    def _chunk(self, part: slice) -> Chunk:
        if self._is_kept:
            return Chunk(part, self._cells[part], self._local[:, part])
        cells, local = self._place(part)
        among = slice(*np.searchsorted(self._outside, [part.start, part.stop]))
        outside = self._outside[among] - part.start
        cells[outside] = self._cells[among]
        local[:, outside] = self._local[:, among]
        return Chunk(part, cells, local)


def _box(x: Array, widths: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """The corners of the largest box that has few enough cells: all, the bulk, or one cell."""
    count = x.shape[1]
    if _cells_along(high - low, widths).prod() <= count / POINTS_A_CELL:
        return low, high
    ordered = np.sort(thinned(x))
    tail = ordered.shape[1] // TAIL
    low = ordered[:, tail]
    high = ordered[:, -1 - tail]
    if _cells_along(high - low, widths).prod() <= count:
        return low, high
    centre = ordered[:, ordered.shape[1] // 2]
    return centre, centre


def _cells_along(lengths: Array, widths: Array) -> Array:
    """An axis on which all the points tie still has one cell."""
    return np.asarray(np.maximum(np.ceil(lengths / widths), 1))
