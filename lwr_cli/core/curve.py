"""A fit with a fixed bandwidth, with its robust refits, on complete rows."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from lwr_cli.core import basis
from lwr_cli.core.arrays import Array, known_sum, median
from lwr_cli.core.batch import Problem
from lwr_cli.core.condense import Rows
from lwr_cli.core.data import Data
from lwr_cli.core.estimates import Estimates, Wanted, row_loads
from lwr_cli.core.families import AT_LIMIT, FAMILIES
from lwr_cli.core.kernels import KERNELS
from lwr_cli.core.neighbourhood import Neighbourhood
from lwr_cli.core.points import Points
from lwr_cli.core.search import Memo
from lwr_cli.core.smoother import Smoother
from lwr_cli.core.whole import GlobalFit
from lwr_cli.core.work import tracked
from lwr_cli.settings import Settings

VALUE = Wanted()
MEMO_NUMBERS = 2**24


class Curve:
    """`planned` fields are found along with any others that are asked of the rows."""

    def __init__(self, data: Data, settings: Settings, planned: Wanted = VALUE) -> None:
        self.data, self.settings, self.family = data, settings, FAMILIES[settings.family]
        self.terms = basis.exponents(len(data.rows.x), settings.degree, data.independent)
        # Least squares runs on centred y, which keeps its digits.
        self.centre, self.response = (0.0, data.y) if self.family.derivatives else data.centred
        self.stand_in: Rows | None = None  # pseudo-rows to use in place of the rows
        self._planned, self._memo = VALUE, Memo(MEMO_NUMBERS * bool(settings.robust))
        self.reweigh(None)
        for _ in tracked(range(settings.robust), settings.robust):
            residuals = data.y - self.at_rows().get("value")
            if scale := self._residual_scale(np.abs(residuals, out=residuals)):
                self.reweigh(bisquare(residuals, 6 * scale))
        self._planned, self._memo.room = planned, 0

    def reweigh(self, robustness: Array | None) -> None:
        self.robustness = robustness
        self._engines: dict[bool, Smoother | GlobalFit] = {}
        self._answers: dict[bool, tuple[Points, Estimates]] = {}

    def _residual_scale(self, residuals: Array) -> float:
        """The median; the mean where that is zero; and zero where the fit is perfect."""
        counted = residuals if self.data.weights is None else residuals[self.data.counted]
        rounding = 1e-12 * self.data.size + 1e-15 * abs(self.centre)
        sizes = (float(size(counted)) for size in (median, np.mean))
        return next((size for size in sizes if size > rounding), 0.0)

    @cached_property
    def neighbourhood(self) -> Neighbourhood:
        rows, kernel, span = self.data.rows, KERNELS[self.settings.kernel_name], self.settings.span
        if isinstance(span, float | int):
            return Neighbourhood.of_nearest(rows, kernel, int(span * len(rows) + 1e-7))
        return Neighbourhood(rows, kernel, np.broadcast_to(self.settings.tau or (), len(rows.x)))

    def loaded_rows(self, wanted: Wanted = VALUE) -> Rows:
        loads = row_loads(self.response, self.data.weights, self.robustness, wanted)
        return self.stand_in or Rows(self.data.rows, loads)

    def _engine(self, wanted: Wanted) -> Smoother | GlobalFit:
        extra = wanted.variance and not (self.data.weights is None and self.robustness is None)
        if extra not in self._engines:
            rows = self.loaded_rows(wanted)
            self._engines[extra] = (
                GlobalFit(rows, self.family, self.terms)
                if self.settings.is_global
                else self._smoother(self.neighbourhood, rows, self._memo)
            )
        return self._engines[extra]

    @property
    def whole(self) -> GlobalFit | None:
        engine = self._engine(self._planned) if self.settings.is_global else None
        return engine if isinstance(engine, GlobalFit) else None

    def _smoother(self, near: Neighbourhood, rows: Rows, memo: Memo | None = None) -> Smoother:
        return Smoother(Problem(near, self.family, self.terms), rows, self.data.size, memo)

    def at_rows(self, wanted: Wanted = VALUE) -> Estimates:
        return self.estimate(self.data.rows, wanted)

    def estimate(self, queries: Points, wanted: Wanted = VALUE) -> Estimates:
        """The last answers at the rows and elsewhere are kept, and serve again if they can."""
        is_rows = queries is self.data.rows
        at, known = self._answers.get(is_rows, (None, None))
        if at is not queries or known is None or not set(wanted.fields(1)) <= set(known.fields):
            known = self._estimate(queries, wanted | self._planned if is_rows else wanted)
            self._answers[is_rows] = queries, known
        return known

    def _estimate(self, queries: Points, wanted: Wanted) -> Estimates:
        found = self._engine(wanted).estimate(queries, wanted)
        has_holes = self.settings.span and self.data.weights is not None
        if (has_holes or self.robustness is not None) and not self.settings.is_global:
            self._widen(queries, found, wanted)
        value = found.get("value")
        if self.family.derivatives:
            np.clip(value, *self.family.bounds, out=value)
        value += self.centre
        return found

    def _widen(self, queries: Points, found: Estimates, wanted: Wanted) -> None:
        """Where zero weights cost the fit a term, use the nearest rows that still have weight."""
        short, near = np.flatnonzero(found.rank < len(self.terms)), self.neighbourhood
        if len(short):
            plain = Rows(self.data.rows, [None if near.nearest else self.data.weights] * 2)
            before = self._smoother(near, plain).estimate(Points(queries.x[:, short]), VALUE)
            short = short[found.rank[short] < before.rank]
        if not len(short):
            return
        rows = self.loaded_rows(wanted)
        rows = rows.take(np.flatnonzero(rows.table()[0] > 0))
        nearest, count = max(near.nearest, 3 * len(self.terms)), len(rows.points)
        while len(short):
            wider = Neighbourhood(rows.points, near.kernel, near.scale, min(nearest, count))
            widened = self._smoother(wider, rows).estimate(Points(queries.x[:, short]), wanted)
            found.table[:, short], found.rank[short] = widened.table, widened.rank
            short = short[(widened.rank < len(self.terms)) & (nearest < count)]
            nearest *= 2

    def influence(self, queries: Points) -> Array:
        """The leverage of a row of weight 1 at each query."""
        found = self.estimate(queries, Wanted(influence=True))
        influence = found.get("influence")
        if self.family.derivatives and not self.settings.is_global:
            # At its limit a fit no longer responds to y, and yet it has spent its freedom.
            limits = np.flatnonzero(self.family.variance(found.get("value")) < AT_LIMIT)
            if len(limits):
                plain = Curve(self.data, replace(self.settings, family="gaussian"))
                plain.stand_in, influence = self.stand_in, influence.copy()
                influence[limits] = plain.influence(Points(queries.x[:, limits]))
        return influence

    def leverages(self) -> Array:
        """The diagonal of the smoother matrix."""
        leverages = self.influence(self.data.rows)
        for weight in (self.data.weights, self.robustness):
            if weight is not None:
                leverages = np.where(weight > 0, weight * leverages, 0)
        return leverages

    @property
    def df(self) -> float:
        return known_sum(self.leverages())

    def covering_tau(self, queries: Points) -> tuple[float, ...] | None:
        near = self.neighbourhood
        if near.nearest or self.settings.is_global:
            return None
        rows = Points(self.data.rows.x.compress(self.data.counted, axis=1))
        # Only the ratios of the taus matter here, and finite ones keep the distances finite.
        scale = np.minimum(near.scale, 1e100)
        factor = Neighbourhood(rows, near.kernel, scale, 1).distances(queries).max()
        if not (factor := factor / near.kernel.reach) > 1 - 1e-9:
            return None
        return tuple(float(f"{tau * factor * 1.1:.2g}") for tau in near.scale)


def bisquare(residuals: Array, limit: Array | float) -> Array:
    weights: Array = residuals / limit
    weights *= weights
    np.subtract(1, np.fmin(weights, 1, out=weights), out=weights)
    weights *= weights
    return weights
