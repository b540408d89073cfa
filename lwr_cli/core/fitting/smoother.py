"""A kind of local fit, and its way to the engine: tau or span becomes a bandwidth at each query."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core import bandwidth, engine
from lwr_cli.core.bandwidth import Bandwidth
from lwr_cli.core.engine import Estimates, Loads, Plan, Points, Problem, Wanted
from lwr_cli.core.families import FAMILIES, LEAST_SQUARES, Family
from lwr_cli.core.fitting import wrapping
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.fitting.widening import Widening
from lwr_cli.core.fitting.wrapping import Copies, Wrapped
from lwr_cli.core.kernels import KERNELS, Kernel
from lwr_cli.core.lwr import Terms
from lwr_cli.settings import Settings


@dataclass(frozen=True, eq=False)
class Smoother:
    """All that defines a fit, apart from what the rows carry."""

    rows: Points
    scale: Array  # tau; or with span, the length that counts as 1 along each axis
    nearest: int  # the rows in a span, or 0 for tau
    kernel: Kernel
    family: Family
    terms: Terms
    profile: Callable[[Array], Array] | None  # an adaptive tau's, with one predictor
    widening: Widening | None  # and with several
    period: float | None
    heaviest: float  # the weight of a row
    is_rough: bool = False  # a trial, whose scores need only a few digits

    @classmethod
    def of(cls, data: Data, settings: Settings) -> Smoother:
        rows = data.rows
        if isinstance(settings.tau, tuple):
            scale = np.broadcast_to(settings.tau, data.axes)
            nearest = 0
        else:
            scale = rows.extent  # for one predictor any will do
            if data.axes > 1:
                scale = np.array([bandwidth.trimmed_sd(x) for x in rows.x])
            nearest = bandwidth.rows_in_span(float(settings.span or 1), len(rows))
        kernel = KERNELS[settings.kernel_name]
        family = FAMILIES[settings.family]
        is_flat = data.period and not nearest and scale[0] >= data.period
        terms = data.terms(0 if is_flat else settings.degree)
        widening = None
        if settings.is_adaptive and data.axes > 1:
            widening = Widening(data.counted_rows, scale, kernel, terms, data.row_worth(family))
        profile = settings.profile
        heaviest = 1.0 if data.weights is None else float(data.weights.max())
        method = kernel, family, terms
        return cls(rows, scale, nearest, *method, profile, widening, data.period, heaviest)

    @property
    def degree(self) -> int:
        return len(self.terms[-1])

    def linear(self) -> Smoother:
        return replace(self, family=LEAST_SQUARES)

    def up_to(self, degree: int) -> Smoother:
        return replace(self, terms=tuple(term for term in self.terms if len(term) <= degree))

    def local_mean(self) -> Smoother:
        return self.linear().up_to(0)

    def bandwidth(self, queries: Points) -> Bandwidth:
        if not self.nearest:
            stretch = self.widening.at(queries) if self.widening else None
            return Bandwidth(self.scale, stretch, self.profile)
        rows = self.rows
        if self.period:
            rows = Copies.around(rows, self.period, queries, self.period).rows
        radius = engine.nearest_distances(rows, queries, self.scale, self.nearest)
        return Bandwidth.of_radius(radius, self.scale, self.kernel)

    def widths(self, queries: Points) -> Array:
        """The bandwidth along each axis at each query."""
        return self.bandwidth(queries).at(queries.x)

    def plan(self, rows: Points, queries: Points, is_repeated: bool = False) -> Plan:
        """`rows` are the smoother's own, or pseudo-rows that stand for them."""
        return self._plan(rows, queries, self.bandwidth(queries), is_repeated)

    def _plan(self, rows: Points, queries: Points, widths: Bandwidth, is_repeated: bool) -> Plan:
        kernel = bandwidth.span_kernel(self.kernel) if self.nearest else self.kernel

        def on(rows: Points, widths: Bandwidth) -> Plan:
            parts = kernel, self.family, self.terms, is_repeated, self.is_rough
            return engine.plan(Problem.of(rows, queries, widths, *parts))

        if not self.period:
            return on(rows, widths)
        if not self.nearest and self.scale[0] >= self.period:  # it spans whole cycles: their mean
            return on(rows, Bandwidth(np.full(1, np.inf)))
        (taus,) = widths.at(queries.x)
        # Across a gap, rows far out in a Gaussian's tail still decide the higher terms.
        gaps = len(self.terms) * wrapping.widest_gap(rows, self.period)
        reach = min(kernel.horizon * taus.max(), kernel.reach * taus.max() + gaps)
        copies = Copies.around(rows, self.period, queries, reach + gaps / len(self.terms))
        overlaps = wrapping.overlaps(taus / self.period, self.kernel, self.terms)
        return Wrapped(on(copies.rows, widths), copies, overlaps)

    def estimate(self, loads: Loads, queries: Points, wanted: Wanted) -> Estimates:
        if self.widening and self.family.is_linear:
            return self._widened(self.widening, loads, queries, wanted)
        return self.plan(loads.rows, queries).solve(loads, wanted)

    def _widened(
        self, widening: Widening, loads: Loads, queries: Points, wanted: Wanted
    ) -> Estimates:
        """The fit at the plain tau shows, by its own leverage, that most queries need no more."""
        more = wanted._replace(influence=True)
        found = replace(self, widening=None).estimate(loads, queries, more)
        most = np.where(found.rank == len(self.terms), self.heaviest * found.influence, np.inf)
        factors = widening.at(queries, most)
        if len(wide := np.flatnonzero(factors > 1)):
            widths = Bandwidth(self.scale, factors[wide])
            plan = self._plan(loads.rows, queries.take(wide), widths, is_repeated=False)
            found.fill(wide, plan.solve(loads, more))
        if wanted.influence:
            return found
        return Estimates(wanted, np.delete(found.table, more.factors.start, axis=0), found.rank)
