"""Groups nearby queries into blocks that share their rows, and blocks into batches."""

from dataclasses import dataclass

import numpy as np

from lwr_cli.core.arrays import Array, sample
from lwr_cli.core.points import kd_order
from lwr_cli.core.tree import Tree

BLOCK_QUERIES = 16  # for each predictor, where there are several
BATCH_NUMBERS = 2**20  # in a batch's largest array: smaller ones spend their time in Python
BLOCK_NUMBERS = 2**22  # the same for a lone block, for the memory
SEARCH_PAIRS = 2**20


@dataclass(frozen=True, eq=False)
class Batch:
    queries: Array  # (blocks, q) indices; a short block repeats its last query
    cells: Array  # (blocks, c) of the tree; a short list is filled with -1
    widest: Array  # (blocks,) the widest condensed cell, or 0


class Blocks:
    """x (axes, n) are distinct queries, sorted by their first axis; `alone` gives each a block.

    Each has a `radius` and the `widest` cell that it may take whole. `kinks` and `reach` are the
    kernel's, in bandwidths. Blocks outlive a refit, so they do not keep the tree and its loads.
    """

    def __init__(
        self,
        x: Array,
        radius: Array,
        widest: Array,
        tree: Tree,
        kinks: tuple[float, ...],
        reach: float,
        alone: bool,
    ) -> None:
        self.order = np.arange(len(radius))
        bandwidth = radius * tree.scale[0]
        places = x[0] + np.outer(kinks if len(x) == 1 else (), bandwidth)
        if alone:
            self.starts = self.order
        elif len(x) == 1:
            self.starts = _cuts(x[0], bandwidth, places, tree.x[0])
        else:
            self.order = kd_order(x / tree.scale[:, None], BLOCK_QUERIES * len(x))
            self.starts = np.arange(0, len(radius), BLOCK_QUERIES * len(x))
        self.sizes = np.diff(self.starts, append=len(radius))
        self.boxes, self.widest = self._bounds(x), self._bounds(widest)[0]
        self.reach, self.kinks = reach * self._bounds(radius)[1], self._bounds(places)
        self.kinks += np.multiply.outer([[-1e-9], [1e-9]], self.reach * tree.scale[0])
        self.parts = self._parts(tree)

    def _bounds(self, values: Array) -> Array:
        values = values.take(self.order, axis=-1)
        return np.array(
            [f.reduceat(values, self.starts, axis=-1) for f in (np.minimum, np.maximum)]
        )

    def _parts(self, tree: Tree) -> list[Array]:
        """Runs of blocks, each short enough to search at once."""
        blocks = np.arange(len(self.starts))
        if len(blocks) * tree.counts[0] <= SEARCH_PAIRS:
            return [blocks]
        most = np.bincount(self._search(tree, sample(blocks, 16))[0], minlength=1).max() + 16
        return np.array_split(blocks, min(len(blocks), 1 + len(blocks) * most // SEARCH_PAIRS))

    def _search(self, tree: Tree, part: Array) -> tuple[Array, Array]:
        boxes, kinks = self.boxes[..., part], self.kinks[..., part]
        return tree.search(boxes, self.reach[part], self.widest[part], kinks)

    def batches(self, tree: Tree, part: Array, terms: int) -> list[Batch]:
        """Blocks of about the same shape go together, so that little is spent on filling."""
        (block, cells), batches = self._search(tree, part), []
        counts = np.bincount(block, minlength=len(part))
        firsts = np.cumsum(counts) - counts
        widths = np.where(cells >= tree.counts[0], tree.high[0, cells] - tree.low[0, cells], 0)
        sizes, starts = self.sizes[part], self.starts[part]
        order = np.lexsort((-counts, -np.ceil(2 * np.log2(sizes))))
        order = order[counts[order] > 0]
        while len(order):
            most = BATCH_NUMBERS // (counts[order[0]] * tree.size * sizes[order[0]]) + 1
            queries, length = (np.maximum.accumulate(n[order[:most]]) for n in (sizes, counts))
            numbers = (queries + terms * np.minimum(queries, terms) + 8) * length * tree.size
            totals = numbers * np.arange(1, len(numbers) + 1)
            last = max(0, int(np.searchsorted(totals, BATCH_NUMBERS)) - 1)
            chosen, order = order[: last + 1, None], order[last + 1 :]
            slots = np.arange(length[last])
            listed = firsts[chosen] + np.minimum(slots, counts[chosen] - 1)
            members = starts[chosen] + np.minimum(np.arange(queries[last]), sizes[chosen] - 1)
            filled = np.where(slots < counts[chosen], cells[listed], -1)
            pieces = min(queries[last], 1 + numbers[last] // BLOCK_NUMBERS)
            for piece in np.array_split(self.order[members], pieces, axis=1):
                batches.append(Batch(piece, filled, widths[listed].max(axis=1)))
        return batches


def _cuts(x: Array, bandwidth: Array, kinks: Array, rows: Array) -> Array:
    """Start a block once its queries, or their kinks, have swept over enough rows."""
    passed = np.abs(np.diff(np.searchsorted(rows, kinks if len(kinks) else x[None]))).sum(axis=0)
    moved = np.diff(x) + 4 * np.abs(np.diff(bandwidth))
    moved /= np.minimum(bandwidth[1:], bandwidth[:-1])
    steps = passed / 96 if len(kinks) else np.minimum(passed / 32, moved / 6)
    steps = np.clip(np.maximum(steps, moved / 512), 1 / 64, 1)
    return np.flatnonzero(np.diff(np.floor(np.cumsum(np.append(0, steps))), prepend=-1))
