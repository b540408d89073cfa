"""The guards of accuracy. Each shortcut's answer stands only where all its guards hold.

Every public function here is a guard: it gives True where the error that it watches is far below
1e-6 of the scale of y, and of each sampling factor. Each has a test that fails without it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core import lwr
from lwr_cli.core.engine.estimates import Polynomials
from lwr_cli.core.engine.problem import Loads, Problem

MOST_MAGNIFIED = 1e7  # a double's rounding, magnified so much, still leaves nine digits
FARTHEST_FROM_CENTRE = 1e3  # in bandwidths; its square is what magnifies rounding
OUTWEIGHS = 1e7  # what is left out may be at most one part in so many
CUTOFF = 9.0  # in bandwidths: the Gaussian is 3e-18 there, and quick solves look no further
# The most weight that a quick solve can wrongly give a row, or deny it. For a compact kernel that
# is rounding at its edge, which the tricube cubes.
STRAY_WEIGHTS = {"gaussian": np.exp(-(CUTOFF**2) / 2), "tricube": 1e-24, "epanechnikov": 1e-14}
STEEPEST_RATE = 2.5  # in e-folds a bandwidth; the weighted rate then peaks well inside the cutoff
LATTICE_SUPPORT = 2e-3  # a lattice errs by about 1e-9 of the weight under a kernel √2 times as wide
PANEL_TOLERANCE = 5e-8  # at the nodes; between them the error can be a few times more
FACTOR_SLACK = 10  # an error in a variance is halved in its root, and averages out in df
FACTOR_RANGE = 100  # within a panel; a dip between its nodes makes the range far wider
FIT_SHARE = 1e-4  # of a fit far larger than the scale of y, which has that much more rounding


class Resolution(NamedTuple):
    """What a way of condensing rows can be relied on for."""

    detail: float  # the least length that it resolves, in cells
    share: float  # the least mean kernel weight of the rows, beside which its error is negligible


@dataclass(frozen=True)
class Evidence:
    """What the guards know of a solve. The indices are those of `lwr`."""

    problem: Problem
    polynomials: Polynomials
    x: Array  # (a, b, q): the queries
    bandwidths: Array  # (a, b, q)
    unit: Array  # (a, b, 1): the length that is 1 in the terms
    term_scales: Array | float = 1.0  # (i, b, 1): what each term has been divided by

    @property
    def plain(self) -> lwr.Solution:
        return self.polynomials.maximum.plain

    @property
    def weight(self) -> Array:
        """Of the rows, under the kernel."""
        return np.asarray(self.plain.gram[0, 0])

    @cached_property
    def degrees(self) -> Array:
        return np.array([len(term) for term in self.problem.terms])[:, None, None]

    @cached_property
    def support(self) -> Array:
        """(i, b, q): the weight behind each term, as its pivot in plain powers of x / unit."""
        return np.asarray(self.plain.pivots * np.square(self.term_scales))

    @cached_property
    def detail(self) -> Array:
        """(a, b, q): the least length over which the weighted rows spread."""
        spreads = (self.support[1:] / self.weight) ** (0.5 / self.degrees[1:])
        return np.asarray(self.unit * spreads.min(axis=0, initial=1))

    @cached_property
    def swing(self) -> Array:
        """The standard deviation of the linear predictor over the weighted rows. It is 0 where
        the fit is at its limit, which no small error can change."""
        coefficients = self.polynomials.maximum.coefficients
        moments = np.einsum("ijbq,jbq->ibq", self.plain.gram, coefficients) / self.weight
        variance = np.maximum(lwr.evaluate(moments, coefficients) - moments[0] ** 2, 0)
        is_at_limit = self.problem.family.variance(self.polynomials.mean) == 0
        return np.where(is_at_limit, 0, np.sqrt(variance))


def is_well_conditioned(solution: lwr.Solution) -> Array:
    """The normal equation magnifies rounding where one term is nearly a mix of the others. A term
    that seems undetermined may only have been drowned by much heavier rows."""
    return np.asarray(_condition(solution) <= MOST_MAGNIFIED)


def extrapolates_safely(evidence: Evidence) -> Array:
    """An error in the coefficients grows with the query's distance from the weighted rows."""
    probe = evidence.polynomials.probe
    influence = np.einsum("ibq,ijbq,jbq->bq", probe, evidence.plain.inverse, probe)
    distance = np.sqrt(np.abs(influence * evidence.weight))
    return np.asarray(_condition(evidence.plain) * distance <= MOST_MAGNIFIED)


def variance_keeps_digits(evidence: Evidence) -> Array | bool:
    """A variance is a sum of large products of both signs, which can all but cancel."""
    polynomials = evidence.polynomials
    if polynomials.noise is None:
        return True
    diagonal = np.einsum("iibq->ibq", polynomials.noise[0])
    operands = lwr.evaluate(np.square(polynomials.dual), diagonal)
    return np.asarray(operands <= MOST_MAGNIFIED * polynomials.variances[0])


def is_near_its_centre(evidence: Evidence) -> Array:
    """Far from its block's centre, a distance is a difference of large squares."""
    centre = evidence.x[..., evidence.x.shape[-1] // 2, None]
    offsets = np.abs(evidence.x - centre)
    return np.asarray((offsets < FARTHEST_FROM_CENTRE * evidence.bandwidths).all(axis=0))


def outweighs_strays(evidence: Evidence, loads: Loads) -> Array:
    """Rows past the cutoff or on the kernel's edge weigh next to nothing, yet they decide any term
    that the nearer rows hardly support."""
    problem = evidence.problem
    edge = min(CUTOFF, problem.kernel.horizon) * evidence.bandwidths
    width = (loads.rows.high - loads.rows.low)[:, None, None]
    farthest = (np.minimum(edge, width) / evidence.unit).max(axis=0)
    strays = STRAY_WEIGHTS[problem.kernel.name] * loads.total_weight
    least = OUTWEIGHS * strays * farthest ** (2 * evidence.degrees)
    return np.asarray((evidence.support >= least).all(axis=0))


def rate_is_gentle(evidence: Evidence) -> Array:
    """A steep rate makes rows past the cutoff count, since it grows as their weight falls."""
    spread = (evidence.detail / evidence.unit).min(axis=0)
    return np.asarray(evidence.swing <= STEEPEST_RATE * spread)


def cells_resolve_rows(evidence: Evidence, widths: Array, resolution: Resolution) -> Array:
    """Pseudo-rows blur what is finer than their cell, such as a tight cluster."""
    return np.asarray((evidence.detail >= resolution.detail * widths).all(axis=0))


def cells_resolve_link(evidence: Evidence, widths: Array, resolution: Resolution) -> Array | bool:
    """A steep likelihood changes within a cell, as at the border between two classes."""
    if evidence.problem.family.is_linear:
        return True
    blurred = resolution.detail * widths * evidence.swing
    return np.asarray((evidence.detail >= blurred).all(axis=0))


def kernel_holds_weight(evidence: Evidence, block_weight: Array, resolution: Resolution) -> Array:
    """Condensing errs by a share of all the rows nearby, which in a gap swamps their weight."""
    return np.asarray(evidence.weight >= resolution.share * block_weight)


def lattice_holds_weight(evidence: Evidence, wider_weight: Array) -> Array:
    """The same on a lattice, where the weight nearby is that under a wider kernel."""
    return np.asarray((evidence.support > LATTICE_SUPPORT * np.abs(wider_weight)).all(axis=0))


def has_digits(x: Array, length: Array) -> Array:
    """Nodes lie between the rows, so far from zero they need finer positions than a double has."""
    return np.asarray((np.abs(x) <= MOST_MAGNIFIED * length).all(axis=0))


def panel_has_every_term(ranks: Array, problem: Problem) -> Array:
    """The fit jumps where a term is dropped. ranks (panels, nodes)."""
    return np.asarray((ranks == len(problem.terms)).all(axis=1))


def panel_meets_fit(misses: Array, values: Array, scales: Array) -> Array:
    """A panel has more nodes than terms, so real solves check it. The `values` of the fit and its
    slopes, and the panel's `misses` of them, are (fields, panels, nodes)."""
    sizes = scales[:, None] + FIT_SHARE * np.abs(values).max(axis=-1)
    return np.asarray((misses.max(axis=-1) <= PANEL_TOLERANCE * sizes).all(axis=0))


def panel_meets_factors(misses: Array, values: Array, floors: Array) -> Array:
    """The same for leverages and variances. They can be 1e20 times larger between tied levels
    than on them, and dip there unseen by the nodes, so a panel's values must also be alike."""
    least = np.maximum(values.min(axis=-1), floors[:, None])
    is_close = misses.max(axis=-1) <= FACTOR_SLACK * PANEL_TOLERANCE * least
    return np.asarray((is_close & (values.max(axis=-1) <= FACTOR_RANGE * least)).all(axis=0))


def _condition(solution: lwr.Solution) -> Array:
    """How many times the solve magnifies an error in its sums."""
    condition = np.abs(np.einsum("iibq,iibq->bq", solution.gram, solution.inverse))
    return np.where((solution.pivots > 0).all(axis=0), condition, np.inf)
