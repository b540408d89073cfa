"""The guards of accuracy. Each shortcut's answer stands only where all its guards hold.

Every public function here is a guard: it gives True where the error that it watches is far below
1e-6 of the scale of y, and of each sampling factor. Each has a test that fails without it.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core import lwr, newton
from lwr_cli.core.engine.estimates import Polynomials, derivatives_of
from lwr_cli.core.engine.problem import Loads, Problem
from lwr_cli.core.kernels import weight_at

MOST_MAGNIFIED = 1e7  # a double's rounding, magnified so much, still leaves nine digits
MOST_CONDENSED_MAGNIFIED = 1e4  # pseudo-rows start with about three fewer
FARTHEST_FROM_CENTRE = 1e3  # in bandwidths; its square is what magnifies rounding
OUTWEIGHS = 1e7  # what is left out may be at most one part in so many
# Rounding can give a row on a compact kernel's edge this much weight. The tricube cubes it.
EDGE_ROUNDING = {"tricube": 1e-24, "epanechnikov": 1e-14}
STEEPEST_RATE = 0.28  # a rate moves the weight's peak towards the cutoff, by at most this share
LATTICE_SUPPORT = 2e-3  # a lattice errs by about 1e-9 of the weight under a kernel √2 times as wide
MOST_PULL = 4  # of one row on a fit, in standard deviations of y
LINK_TOLERANCE = 2e-7  # of the linear predictor; the error itself is a tenth of that or less
LIMIT_TOLERANCE = 1e-3  # the same for a fit that is all but 0 or 1
PANEL_TOLERANCE = 5e-8  # at the nodes; between them the error can be a few times more
FACTOR_SLACK = 4  # an error in a variance is halved in its root, and averages out in df
FACTOR_RANGE = 8  # within a panel; a dip to nothing between its nodes makes it 14 or more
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
        spread = np.ones_like(self.weight)
        for support, term in zip(self.support[1:], self.problem.terms[1:], strict=True):
            spread = np.minimum(spread, (support / self.weight) ** (0.5 / len(term)))
        return np.asarray(self.unit * spread)

    @property
    def is_at_bound(self) -> Array:
        return np.asarray(self.problem.family.variance(self.polynomials.mean) == 0)

    @cached_property
    def swing(self) -> Array:
        """The standard deviation of the linear predictor over the weighted rows. It is 0 where
        the fit is at its limit, which no small error can change."""
        coefficients = self.polynomials.maximum.coefficients
        moments = np.einsum("ijbq,jbq->ibq", self.plain.gram, coefficients) / self.weight
        variance = np.maximum(lwr.evaluate(moments, coefficients) - moments[0] ** 2, 0)
        return np.asarray(np.where(self.is_at_bound, 0, np.sqrt(variance)))

    @property
    def steepness(self) -> Array:
        """(a, b, q): the same for each unit of length, along each axis."""
        if self.problem.axes == 1:  # this holds in any terms, which a careful solve needs
            return np.asarray(self.swing / self.detail)
        derivatives = derivatives_of(self.problem.terms, self.problem.axes)
        slopes = np.einsum("aij,ibq->ajbq", derivatives, self.polynomials.maximum.coefficients)
        squares = np.einsum("aibq,ijbq,ajbq->abq", slopes, self.plain.gram, slopes) / self.weight
        return np.asarray(np.where(self.is_at_bound, 0, np.sqrt(np.abs(squares)) / self.unit))


def is_well_conditioned(solution: lwr.Solution) -> Array:
    """The normal equation magnifies rounding where one term is nearly a mix of the others. A term
    that seems undetermined may only have been drowned by much heavier rows."""
    return np.asarray(_condition(solution) <= MOST_MAGNIFIED)


def extrapolates_safely(evidence: Evidence) -> Array:
    """An error in the coefficients grows with the query's distance from the weighted rows."""
    distance = np.sqrt(newton.squared_remoteness(evidence.plain, evidence.polynomials.probe))
    return np.asarray(_condition(evidence.plain) * distance <= MOST_MAGNIFIED)


def variance_keeps_digits(evidence: Evidence, is_condensed: Array) -> Array | bool:
    """A variance is a sum of large products of both signs, which can all but cancel."""
    polynomials = evidence.polynomials
    if polynomials.noise is None:
        return True
    diagonal = np.einsum("iibq->ibq", polynomials.noise[0])
    operands = lwr.evaluate(np.square(polynomials.dual), diagonal)
    most = np.where(is_condensed, MOST_CONDENSED_MAGNIFIED, MOST_MAGNIFIED)
    return np.asarray(operands <= most * polynomials.variances[0])


def is_near_its_centre(evidence: Evidence) -> Array:
    """Far from its block's centre, a distance is a difference of large squares."""
    centre = evidence.x[..., evidence.x.shape[-1] // 2, None]
    offsets = np.abs(evidence.x - centre)
    return np.asarray((offsets < FARTHEST_FROM_CENTRE * evidence.bandwidths).all(axis=0))


def has_a_row_in_reach(evidence: Evidence, loads: Loads) -> Array:
    """A query with no row in reach has no fit, though further rows may give it some weight."""
    kernel = evidence.problem.kernel
    least = evidence.polynomials.peak * weight_at(kernel, kernel.reach)
    return np.asarray(evidence.weight > least * loads.total_weight)


def outweighs_strays(evidence: Evidence, loads: Loads, cutoff: float) -> Array:
    """Rows past the cutoff or on the kernel's edge weigh next to nothing, yet they decide any term
    that the nearer rows hardly support."""
    kernel = evidence.problem.kernel
    stray = EDGE_ROUNDING[kernel.name] if kernel.is_compact else weight_at(kernel, cutoff)
    width = (loads.rows.high - loads.rows.low)[:, None, None]
    widest = evidence.bandwidths.max(axis=-1, keepdims=True)
    farthest = (np.minimum(cutoff * widest, width) / evidence.unit).max(axis=0)
    least = OUTWEIGHS * stray * loads.total_weight * farthest ** (2 * evidence.degrees)
    return np.asarray((evidence.support >= least).all(axis=0))


def rounding_averages_out(evidence: Evidence, loads: Loads) -> Array:
    """A weight in single precision moves the fit, or a slope, by about 1e-7 of its row's pull."""
    polynomials = evidence.polynomials
    probes = polynomials.probe[None]
    if polynomials.slope_probes is not None:
        probes = np.vstack([probes, polynomials.slope_probes * evidence.unit[:, None]])
    influences = np.einsum("kibq,ijbq,kjbq->kbq", probes, polynomials.maximum.inverse, probes)
    return np.asarray(np.abs(influences).max(axis=0) * loads.strongest <= MOST_PULL)


def curvature_keeps_digits(evidence: Evidence) -> Array:
    """Rows whose fit nears 0 or 1 add next to no curvature, so a likelihood can be ill conditioned
    where least squares is not. That cannot matter to a fit that has reached its bound."""
    maximum = evidence.polynomials.maximum
    family = evidence.problem.family
    start = family.variance(evidence.plain.moments[0] / evidence.weight)
    magnified = start * np.einsum("iibq,iibq->bq", evidence.plain.gram, maximum.inverse)
    is_sound = (np.abs(magnified) <= MOST_MAGNIFIED) & ~np.asarray(maximum.unbounded)
    return np.asarray(is_sound | (evidence.is_at_bound & (maximum.runoff == 0)))


def rate_is_gentle(evidence: Evidence, cutoff: float) -> Array:
    """A steep rate makes rows past the cutoff count, since it grows as their weight falls."""
    spread = (evidence.detail / evidence.unit).min(axis=0)
    return np.asarray(evidence.swing <= STEEPEST_RATE * cutoff * spread)


def cells_resolve_rows(evidence: Evidence, widths: Array, resolution: Resolution) -> Array:
    """Pseudo-rows blur what is finer than their cell, such as a tight cluster."""
    return np.asarray((evidence.detail >= resolution.detail * widths).all(axis=0))


def cells_resolve_link(evidence: Evidence, widths: Array, resolution: Resolution) -> Array | bool:
    """A steep likelihood changes within a cell, as at the border between two classes."""
    if evidence.problem.family.is_linear:
        return True
    return np.asarray((resolution.detail * widths * evidence.steepness <= 1).all(axis=0))


def nodes_follow_link(evidence: Evidence, frame: lwr.Frame, w: Array, is_condensed: Array) -> Array:
    """The same, judged for each of a tree's cells (b, c): most are far from where the link turns.
    What its nodes miss of a row's pull on the fit is less than the last terms that they hold."""
    polynomials = evidence.polynomials
    shape = *frame.weights.shape[:2], is_condensed.shape[1], -1
    means = polynomials.maximum.means_at_rows(frame, polynomials.family).reshape(shape)
    means -= means.min(axis=-1, keepdims=True)  # where y is the same, that part cancels
    pulls = means * (frame.weights * lwr.at_rows(polynomials.dual, frame.design)).reshape(shape)
    misses = np.abs(pulls @ _last_terms(pulls.shape[-1])).sum(axis=-1)
    loads = np.abs(w).reshape(*is_condensed.shape, -1).sum(axis=-1) * is_condensed
    is_at_limit = evidence.problem.family.is_at_limit(polynomials.mean)
    most = np.where(is_at_limit, LIMIT_TOLERANCE, LINK_TOLERANCE) * evidence.problem.slack
    return np.asarray(np.vecdot(misses, loads[:, None]) <= most)


def kernel_holds_weight(evidence: Evidence, block_weight: Array, resolution: Resolution) -> Array:
    """Condensing errs by a share of all the rows nearby, which in a gap swamps their weight."""
    share = resolution.share
    # A variance sums the squared kernel, whose tail only a curved fit's extra nodes can follow.
    if evidence.polynomials.noise is not None and evidence.problem.degree < 2:
        share = np.sqrt(share)
    return np.asarray(evidence.weight >= share * block_weight)


def outweighs_any_bin(evidence: Evidence, loads: Loads) -> Array:
    """A bin that holds a kink errs by about 1e-7 of its weight. That averages out among many light
    bins, but not where ties or a cluster fill one."""
    return np.asarray((evidence.support >= loads.heaviest).all(axis=0))


def lattice_holds_weight(evidence: Evidence, wider_weight: Array) -> Array:
    """The same on a lattice, where the weight nearby is that under a wider kernel."""
    return np.asarray((evidence.support > LATTICE_SUPPORT * np.abs(wider_weight)).all(axis=0))


def lattice_holds_variance(evidence: Evidence, wider_noise: Array) -> Array:
    """The same for the squared kernel, whose tail is thinner still."""
    polynomials = evidence.polynomials
    error = np.square(polynomials.dual).sum(axis=0) * np.abs(wider_noise)
    return np.asarray(polynomials.variances[0] > LATTICE_SUPPORT * error)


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


@cache
def _last_terms(count: int) -> Array:
    """Turns values at Chebyshev nodes into the last two coefficients of their series."""
    angles = np.pi * (np.arange(count) + 0.5) / count
    return np.asarray(2 / count * np.cos(np.outer(angles, [count - 2, count - 1])))


def _condition(solution: lwr.Solution) -> Array:
    """How many times the solve magnifies an error in its sums."""
    condition = np.abs(np.einsum("iibq,iibq->bq", solution.gram, solution.inverse))
    return np.asarray(np.where((solution.pivots > 0).all(axis=0), condition, np.inf))
