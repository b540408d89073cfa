"""The solver: weighted normal equations for many queries at once.

Around each query, with X the polynomial's terms at the rows and W the kernel weights,

    coefficients = (XᵀWX)⁻¹ XᵀWy.

That is one Newton step on the squared error. The other families repeat the step.

Queries come in blocks that share their rows. The einsum indices are b (block), q (query in the
block), r (row), and i, j (terms). A row carries w and w·y, so it can stand for many rows.
"""

from dataclasses import dataclass

import numpy as np

from lwr_cli.core.arrays import Array
from lwr_cli.core.families import Family
from lwr_cli.core.work import over_chunks

MAX_ITERATIONS = 100
SINGULAR = 1e-14  # a pivot this small beside its diagonal entry is rounding error
WELL_CONDITIONED = 1e-6  # the least such ratio that leaves ten good digits
SATURATED = 1e-10  # a mean with less variance than this is at its limit


@dataclass
class Solution:
    coefficients: Array  # (i, b, q)
    inverse: Array  # (i, j, b, q): of XᵀWX, or of the last Hessian
    gram: Array  # (i, j, b, q): XᵀWX
    pivots: Array  # (i, b, q): the part of each term's weight that earlier terms do not explain
    converged: Array  # (b, q)
    unbounded: Array  # (b, q): the likelihood has no maximum, and the fit is its limit
    iterations: int = 1

    @property
    def well_conditioned(self) -> Array:
        diagonal = np.einsum("iibq->ibq", self.gram)
        return np.asarray((self.pivots > WELL_CONDITIONED * diagonal).all(axis=0))


def solve(
    design: Array, kernel: Array, w: Array, wy: Array, family: Family, at: Array | None = None
) -> Solution:
    """design (i, b, r), kernel (b, q, r), w and wy (b, r); `at` (i, b, q) is each query's terms."""
    gram = weighted_products(kernel, design, w)
    moments = weighted_sums(kernel, design * wy)
    solution = least_squares(gram, moments)
    if family.derivatives:
        likelihood = Likelihood(design, kernel, w, wy, family)
        _maximise(likelihood, solution, moments[0] / gram[0, 0], at)
    return solution


def least_squares(gram: Array, moments: Array) -> Solution:
    """From XᵀWX and XᵀWy."""
    inverse, pivots = invert(gram)
    coefficients = np.einsum("ijbq,jbq->ibq", inverse, moments)
    everywhere = np.ones(moments.shape[1:], dtype=bool)
    return Solution(coefficients, inverse, gram, pivots, everywhere, ~everywhere)


def weighted_sums(weights: Array, terms: Array) -> Array:
    """einsum("bqr,ibr->ibq"), through BLAS."""
    return np.asarray(terms.swapaxes(0, 1) @ weights.swapaxes(1, 2)).swapaxes(0, 1)


def weighted_products(weights: Array, design: Array, w: Array | float = 1.0) -> Array:
    """einsum("bqr,br,ibr,jbr->ijbq"), by way of the smaller intermediate."""
    terms, (blocks, queries, rows) = len(design), weights.shape
    if queries >= terms:
        pairs = np.einsum("ibr,jbr->ijbr", design * w, design).reshape(-1, blocks, rows)
        return weighted_sums(weights, pairs).reshape(terms, terms, blocks, queries)
    weighted = np.einsum("qbr,ibr->biqr", weights.swapaxes(0, 1) * w, design, order="C")
    products = weighted_sums(weighted.reshape(blocks, -1, rows), design)
    return np.einsum("jbiq->ijbq", products.reshape(terms, blocks, terms, queries))


def invert(gram: Array) -> tuple[Array, Array]:
    """Gauss-Jordan inverses and their pivots. An undetermined term is dropped: all zeros."""
    inverse = gram.copy()
    pivots = np.empty(gram.shape[1:])
    for term in range(len(gram)):
        column = inverse[:, term].copy()
        usable = column[term] > SINGULAR * np.abs(gram[term, term])
        pivots[term] = np.where(usable, column[term], 0)
        inverse[:, term] = 0
        inverse[term, term] = 1
        row = inverse[term] / np.where(usable, column[term], np.inf)
        inverse -= column[:, None] * row
        inverse[term] = row
    return inverse, pivots


def linear_predictor(coefficients: Array, design: Array) -> Array:
    """einsum("ibq,ibr->bqr"), through BLAS."""
    return np.asarray(coefficients.transpose(1, 2, 0) @ design.swapaxes(0, 1))


@dataclass(frozen=True)
class Likelihood:
    design: Array
    kernel: Array
    w: Array
    wy: Array
    family: Family

    def derivatives(self, coefficients: Array, needed: Array) -> tuple[Array, Array, Array]:
        """The loss, minus its gradient, and its Hessian, at least for the `needed` queries."""
        assert self.family.derivatives
        blocks = np.flatnonzero(needed.any(axis=1))
        slots = np.argsort(~needed[blocks], axis=1)[:, : needed.sum(axis=1).max()]
        chosen, terms = (..., blocks[:, None], slots), len(coefficients)
        loss, gradient, hessian = (np.zeros((terms,) * n + needed.shape) for n in range(3))

        def over_rows(part: slice) -> tuple[Array, Array, Array]:
            design, kernel = self.design[:, blocks, part], self.kernel[blocks[:, None], slots, part]
            linear = linear_predictor(coefficients[chosen], design)
            losses, residuals, curvatures = derive(
                linear, self.w[blocks, None, part], self.wy[blocks, None, part]
            )
            return (
                np.einsum("bqr,bqr->bq", kernel, losses),
                weighted_sums(kernel * residuals, design),
                weighted_products(kernel * curvatures, design),
            )

        derive = self.family.derivatives
        sums = zip(*over_chunks(over_rows, self.w.shape[1], 2**14), strict=True)
        loss[chosen], gradient[chosen], hessian[chosen] = map(sum, sums)
        return loss, gradient, hessian


def _maximise(likelihood: Likelihood, solution: Solution, mean: Array, at: Array | None) -> None:
    """Newton's method from the flat fit at the local `mean`. A step that does harm is halved."""
    family = likelihood.family
    spread = family.variance(mean)
    done = unbounded = ~(spread > 1e-15)  # one class, or no counts: the limit is the answer
    best, step = np.zeros_like(solution.coefficients), np.zeros_like(solution.coefficients)
    best[0] = np.where(done, np.where(mean < 0.5, -40, 40), family.link(mean))
    least_loss, information = np.full(mean.shape, np.inf), spread * solution.pivots
    while not done.all() and solution.iterations <= MAX_ITERATIONS:
        trial = best + step
        loss, gradient, hessian = likelihood.derivatives(trial, ~done)
        inverse, pivots = invert(hessian)
        newton = np.einsum("ijbq,jbq->ibq", inverse, gradient)

        better = ~done & (loss <= least_loss + 1e-12 * (np.abs(loss) + solution.gram[0, 0]))
        best, least_loss = np.where(better, trial, best), np.where(better, loss, least_loss)
        solution.inverse = np.where(better, inverse, solution.inverse)
        size, length = np.abs(best).max(axis=0), np.abs(newton).max(axis=0)
        # Light rows hardly show in the loss, so a bound on the step guards them.
        step = np.where(better, newton * np.minimum(1, (4 + size) / length), step / 2)

        # With no maximum, the steps go on while both the gain and the curvature vanish.
        flat = (gradient * newton).sum(axis=0) < 1e-13 * information[0]
        limit = flat & (pivots < 1e-9 * information).any(axis=0)
        if at is not None:
            limit |= _saturated(family, (at * best).sum(axis=0), (at * newton).sum(axis=0))
        arrived = better & (length < 1e-8 * (1 + size))
        best = np.where(arrived, best + newton, best)
        unbounded = unbounded | (better & limit)
        done = done | arrived | unbounded
        solution.iterations += 1
    solution.coefficients, solution.converged, solution.unbounded = best, done, unbounded
    solution.iterations -= 1


def _saturated(family: Family, linear: Array, change: Array) -> Array:
    """Whether the fit at the query has reached a bound and is still moving outwards."""
    return np.asarray((family.variance(family.mean(linear)) < SATURATED) & (linear * change > 0))
