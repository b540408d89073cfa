"""A fit with a fixed bandwidth, with its robust refits, on complete rows."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from lwr_cli.core import basis
from lwr_cli.core.arrays import Array
from lwr_cli.core.batch import Problem
from lwr_cli.core.data import Data
from lwr_cli.core.estimates import Estimates, Wanted, row_loads
from lwr_cli.core.families import AT_LIMIT, FAMILIES
from lwr_cli.core.kernels import KERNELS
from lwr_cli.core.neighbourhood import Neighbourhood
from lwr_cli.core.points import Points
from lwr_cli.core.smoother import Smoother
from lwr_cli.core.whole import GlobalFit
from lwr_cli.core.work import tracked
from lwr_cli.settings import Settings

VALUE = Wanted()


class Curve:
    def __init__(self, data: Data, settings: Settings, planned: Wanted = VALUE) -> None:
        """`planned` fields are found along with any others that are asked of the rows."""
        self.data, self.settings, self.family = data, settings, FAMILIES[settings.family]
        self.terms = basis.exponents(len(data.rows.x), settings.degree, data.independent)
        # Least squares runs on centred y, which keeps its digits.
        self.centre, self.response = (0.0, data.y) if self.family.derivatives else data.centred
        self._planned = VALUE
        self.reweigh(None)
        for _ in tracked(range(settings.robust), settings.robust):
            residuals = np.abs(data.y - self.at_rows().get("value"))
            if scale := self._residual_scale(residuals):
                self.reweigh(bisquare(residuals, 6 * scale))
        self._planned = planned

    def reweigh(self, robustness: Array | None) -> None:
        self.robustness = robustness
        self._engines: dict[bool, Smoother | GlobalFit] = {}
        self._answers: dict[bool, tuple[Points, Estimates]] = {}

    def _residual_scale(self, residuals: Array) -> float:
        """The median; the mean where that is zero; and zero where the fit is perfect."""
        counted = residuals if self.data.weights is None else residuals[self.data.counted]
        rounding = 1e-12 * self.data.size + 1e-15 * abs(self.centre)
        sizes = (float(size(counted)) for size in (np.median, np.mean))
        return next((size for size in sizes if size > rounding), 0.0)

    @cached_property
    def neighbourhood(self) -> Neighbourhood:
        rows, kernel, span = self.data.rows, KERNELS[self.settings.kernel_name], self.settings.span
        if isinstance(span, float | int):
            return Neighbourhood.of_nearest(rows, kernel, int(span * len(rows) + 1e-7))
        return Neighbourhood(rows, kernel, np.broadcast_to(self.settings.tau or (), len(rows.x)))

    def engine(self, wanted: Wanted = VALUE) -> Smoother | GlobalFit:
        extra = wanted.variance and not (self.data.weights is None and self.robustness is None)
        if extra not in self._engines:
            loads = row_loads(self.response, self.data.weights, self.robustness, wanted)
            self._engines[extra] = (
                GlobalFit(self.data.rows, loads, self.family, self.terms)
                if self.settings.is_global
                else self._smoother(self.neighbourhood, loads)
            )
        return self._engines[extra]

    @property
    def whole(self) -> GlobalFit | None:
        engine = self.engine(self._planned) if self.settings.is_global else None
        return engine if isinstance(engine, GlobalFit) else None

    def _smoother(self, near: Neighbourhood, loads: list[Array]) -> Smoother:
        return Smoother(Problem(near, self.family, self.terms), loads, self.data.size)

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
        found = self.engine(wanted).estimate(queries, wanted)
        emptied = self.robustness is not None or (
            self.settings.span and not self.data.counted.all()
        )
        if emptied and not self.settings.is_global:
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
            plain = row_loads(
                self.response, None if near.nearest else self.data.weights, None, VALUE
            )
            before = self._smoother(near, plain).estimate(Points(queries.x[:, short]), VALUE)
            short = short[found.rank[short] < before.rank]
        if not len(short):
            return
        loads = row_loads(self.response, self.data.weights, self.robustness, wanted)
        kept = loads[0] > 0
        rows = Points(self.data.rows.x.compress(kept, axis=1))
        nearest = max(near.nearest, 3 * len(self.terms))
        while len(short):
            wider = Neighbourhood(rows, near.kernel, near.scale, min(nearest, len(rows)))
            smoother = self._smoother(wider, [load[kept] for load in loads])
            widened = smoother.estimate(Points(queries.x[:, short]), wanted)
            found.table[:, short], found.rank[short] = widened.table, widened.rank
            short = short[(widened.rank < len(self.terms)) & (nearest < len(rows))]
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
                influence = influence.copy()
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
        leverages = self.leverages()
        return float(np.nansum(leverages) if np.isnan(total := leverages.sum()) else total)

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
    ratios = np.square(residuals / limit)
    return np.square(np.fmax(1 - ratios, 0))  # type: ignore[no-any-return]
