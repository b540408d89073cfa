"""Between a user's rows, in any order and with missing values, and a curve's queries."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from lwr_cli.arrays import Array, all_finite, scatter
from lwr_cli.core.engine import Points
from lwr_cli.core.inputs import Sample, check_logs
from lwr_cli.core.shapes.layers import Layers
from lwr_cli.parallel import computing

# Queries and their weights -> fields.
type Compute = Callable[[Points, Array | float], Iterable[Array]]


@dataclass(frozen=True, eq=False)
class Answering:
    sample: Sample
    layers: Layers
    places: Array | slice  # of the complete rows in the sample

    @computing()
    def __call__(
        self,
        x: Array | None,
        compute: Compute,
        weights: Array | None = None,
        is_fresh: bool = False,
    ) -> list[Array]:
        """The fields at x (predictors, n), or at the sample's rows. `is_fresh` says that nothing
        else holds them, so they need no copy."""
        if x is not None:
            check_logs(x, None, self.layers.shapes)
            return self.at(x, weights, compute)
        points = self.sample.x
        w = self.sample.weights if weights is None else weights
        rest = np.flatnonzero(~self.sample.usable)
        at_rest = []
        if len(rest):  # first, while there is most room: finding the gaps in x takes a sort
            at_rest = self.at(points[:, rest], w if w is None else w[rest], compute)
        answer = list(compute(self.layers.given.rows, self._weights(w, self.places)))
        if is_fresh and isinstance(self.places, slice):
            return answer
        for field in range(len(answer)):  # each is freed before the next is copied
            answer[field] = self.in_input_order(answer[field])
        for field, values in enumerate(at_rest):
            answer[field][rest] = values
        return answer

    def at(self, x: Array, w: Array | None, compute: Compute) -> list[Array]:
        """NaN at the rows that lack an x."""
        known = all_finite(*x)
        if not known.any():  # one row stands in, so that the answer still has its fields
            fields = compute(Points(self.layers.given.rows.x[:, :1]), 1.0)
            return [np.full(len(known), np.nan) for _ in fields]
        at = self.layers.given.shifted(x.compress(known, axis=1))
        fields = compute(at, self._weights(w, known))
        return [scatter(field, known, len(known)) for field in fields]

    def in_input_order(self, values: Array) -> Array:
        return scatter(values, self.places, len(self.sample.y))

    def _weights(self, given: Array | None, rows: Array | slice) -> Array | float:
        """Of these rows, in the curve's unit."""
        weights = 1.0 if given is None else given[rows]
        exposure = self.layers.exposure
        return weights if exposure == 1 else weights / exposure
