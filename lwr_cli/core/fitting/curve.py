"""A fit with a fixed bandwidth, on complete rows."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array, known_sum
from lwr_cli.core import robust
from lwr_cli.core.engine import VALUE, Estimates, GlobalFit, Loads, Plan, Points, Wanted
from lwr_cli.core.families import LEAST_SQUARES
from lwr_cli.core.fitting import ends, support
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.fitting.gaps import Chords
from lwr_cli.core.fitting.smoother import Smoother
from lwr_cli.core.fitting.wrapping import Copies
from lwr_cli.core.newton import MAX_ITERATIONS
from lwr_cli.errors import InputError
from lwr_cli.settings import Settings

LEVERAGE = Wanted(influence=True)
DF_COST = 2.4  # in variances of the noise; aicc's is 2, which too often prefers a wiggle
SOLVE_ROUNDING = 1e-12  # of a residual, as a share of the scale of y
Y_ROUNDING = 1e-15  # and as a share of y itself


class Curve:
    """No answer depends on what was asked before it."""

    def __init__(
        self,
        data: Data,
        settings: Settings,
        first_pass: Wanted = VALUE,
        robustness: Array | None = None,
        pooled: Loads | None = None,
        is_rough: bool = False,
    ) -> None:
        """`first_pass` names fields that are found together at the rows, whichever is asked for.
        `pooled` pseudo-rows, if given, are solved on in place of the rows."""
        self.data = data
        self.settings = settings
        self.first_pass = first_pass
        self.robustness = robustness
        self.smoother = replace(Smoother.of(data, settings), is_rough=is_rough)
        self.family = self.smoother.family
        self.pooled = pooled
        self._loads: dict[bool, Loads] = {}
        self._passes: dict[Wanted, Estimates] = {}

    @classmethod
    def fit(
        cls, data: Data, settings: Settings, first_pass: Wanted = VALUE, is_rough: bool = False
    ) -> Curve:
        """With the settings' robust refits."""
        if not settings.robust:
            return cls(data, settings, first_pass, is_rough=is_rough)
        plan, robustness = Refits.of(data, settings, is_rough)
        curve = cls(data, settings, first_pass, robustness, is_rough=is_rough)
        curve.at_rows(plan=plan)  # now, so that the plan, which is large, need not be kept
        return curve

    def loads(self, wanted: Wanted = VALUE) -> Loads:
        if self.pooled:
            return self.pooled
        # A rate is checked against its own variance.
        with_noise = wanted.variance or self.first_pass.variance or self.family.is_rate
        with_noise &= self.data.is_weighted or self.robustness is not None
        if with_noise not in self._loads:
            self._loads[with_noise] = self.data.loads(self.family, self.robustness, with_noise)
        return self._loads[with_noise]

    def global_fit(self) -> GlobalFit | None:
        if not self.settings.is_global:
            return None
        found = GlobalFit.of(self.loads(), self.family, self.smoother.terms)
        if not np.all(found.maximum.converged):
            raise InputError(
                f"Newton's method did not converge in {MAX_ITERATIONS} iterations. "
                "Try a lower degree or fewer predictors."
            )
        return found

    def at_rows(self, wanted: Wanted = VALUE, plan: Plan | None = None) -> Estimates:
        """A `plan` for these rows and this bandwidth only saves time."""
        wanted = self.first_pass if self.first_pass.covers(wanted) else wanted
        if wanted not in self._passes:
            self._passes[wanted] = self._solve(self.data.rows, wanted, plan)
        return self._passes[wanted]

    def estimate(self, queries: Points, wanted: Wanted = VALUE) -> Estimates:
        return self.at_rows(wanted) if queries is self.data.rows else self._solve(queries, wanted)

    def _solve(self, queries: Points, wanted: Wanted, plan: Plan | None = None) -> Estimates:
        wanted = wanted._replace(is_even=self.loads(wanted).columns[0] is None)
        inside = self.inside(queries)
        if inside is queries:
            found = self._solve_inside(queries, wanted, plan)
        else:
            found = self._solve_past(queries, inside, wanted)
        if self._may_be_in_gaps(queries) and len(within := self._chords.members(queries.x[0])):
            edges = self._chords.edges
            at_edges = self._solve_inside(edges, wanted)
            chords = self._chords.at(queries.x[0, within], at_edges, self.widths(edges)[0])
            found.fill(within, chords)
        return found

    def _may_be_in_gaps(self, queries: Points) -> bool:
        if not self.settings.is_adaptive or self.data.axes > 1 or self.pooled:
            return False
        return queries is not self._kept

    @cached_property
    def _chords(self) -> Chords:
        rows = self._kept
        if period := self.data.period:  # one gap runs across the ends
            rows = Copies.around(rows, period, rows, period).rows
        return Chords.of(rows.x[0], lambda at: self._solve_inside(at, VALUE).value)

    @cached_property
    def _kept(self) -> Points:
        """The rows that hold the curve up. Those that a robust fit rejects do not."""
        if self.robustness is None:
            return self.data.counted_rows
        kept = np.flatnonzero(self.data.counted & (self.robustness > 0))
        return self.data.rows.take(kept) if len(kept) else self.data.counted_rows

    def _solve_past(self, queries: Points, inside: Points, wanted: Wanted) -> Estimates:
        at_ends = self._solve_inside(inside, wanted._replace(slope=True))
        # About how far from the rows' centre the ends lie, as the polynomial's noise sees it.
        lengths = np.minimum(self.widths(inside), 2 * self.data.rows.extent[:, None])
        lengths /= max(self.smoother.degree, 1)
        return ends.continued(at_ends, queries.x - inside.x, lengths, self.family, wanted)

    def inside(self, queries: Points) -> Points:
        """For an adaptive curve, the nearest points within the ends of the data."""
        if not self.settings.is_adaptive or self.data.period:
            return queries
        low = self._kept.low
        high = self._kept.high
        if (low <= queries.low).all() and (queries.high <= high).all():
            return queries
        return Points(queries.x.clip(low[:, None], high[:, None]))

    def widths(self, queries: Points) -> Array:
        """The bandwidth along each axis at each query."""
        return self.smoother.widths(self.inside(queries))

    def _solve_inside(self, queries: Points, wanted: Wanted, plan: Plan | None = None) -> Estimates:
        smoother = self.smoother
        loads = self.loads(wanted)
        found = plan.solve(loads, wanted) if plan else smoother.estimate(loads, queries, wanted)
        if not self.global_fit():
            lost = self._lost_to_zero_weights(queries, found)
            support.drop_unsupported_terms(smoother, loads, queries, found)
            support.widen(smoother, loads, queries, found, lost)
        if self.family.is_linear:
            found.table[0] += self.data.centre(self.family)
        else:
            np.clip(found.value, *self.family.bounds, out=found.value)
        return found

    def _lost_to_zero_weights(self, queries: Points, found: Estimates) -> Array:
        """The queries that lack a term only because of robust refits, or of weights in a span."""
        smoother = self.smoother
        can_lose = self.robustness is not None or (smoother.nearest and self.data.is_weighted)
        short = np.flatnonzero(found.rank < len(smoother.terms)) if can_lose else np.arange(0)
        if not len(short):
            return short
        weights = None if smoother.nearest else self.data.weights
        unspoiled = Loads.of(self.data.rows, np.zeros(len(self.data.y)), 1, weights)
        before = smoother.linear().estimate(unspoiled, queries.take(short), VALUE)
        return np.asarray(short[found.rank[short] < before.rank])

    def influence(self, queries: Points, found: Estimates) -> Array:
        """The leverage of a row of weight 1 at each query, from the estimates `found` there."""
        if self.family.is_linear or self.settings.is_global:
            return found.influence
        # A fit at its limit no longer responds to y, so its leverage is 0. It has still used its
        # terms to get there, and df counts them as least squares would.
        influence = found.influence.copy()
        limits = np.flatnonzero(self.family.is_at_limit(found.value))
        if len(limits):
            linear = self.smoother.linear().estimate(self.loads(), queries.take(limits), LEVERAGE)
            influence[limits] = linear.influence
        return influence

    def leverages(self, wanted: Wanted = LEVERAGE) -> Array:
        """The diagonal of the smoother matrix, from the pass that finds what is `wanted`."""
        leverages = self.influence(self.data.rows, self.at_rows(wanted))
        for weight in (self.data.weights, self.robustness):
            if weight is not None:
                leverages = np.where(weight > 0, weight * leverages, 0)
        return leverages

    def df(self, wanted: Wanted = LEVERAGE) -> float:
        return known_sum(self.leverages(wanted))


class Refits(NamedTuple):
    """The weights that the settings' robust refits end with, and the plan that they share."""

    plan: Plan
    robustness: Array | None

    @classmethod
    def of(cls, data: Data, settings: Settings, is_rough: bool = False) -> Refits:
        smoother = replace(Smoother.of(data, settings), is_rough=is_rough)
        plan = smoother.plan(data.rows, data.rows, is_repeated=True)
        rounding = SOLVE_ROUNDING * data.y_scale + Y_ROUNDING * abs(data.centre(LEAST_SQUARES))

        def residuals(robustness: Array | None) -> robust.Residuals | None:
            sizes = data.y - Curve(data, settings, robustness=robustness).at_rows(plan=plan).value
            np.abs(sizes, out=sizes)
            counted = sizes[data.counted] if data.is_weighted else sizes
            scale = robust.median_scale(counted, rounding)
            return robust.Residuals(sizes, scale) if scale else None

        return cls(plan, robust.reweigh(residuals, [robust.LOWESS_LIMIT] * settings.robust))
