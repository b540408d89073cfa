"""Locally weighted regression: the whole method.

Around each query, weigh the rows by their distance from it, and fit a polynomial to them by
weighted least squares. With X the polynomial's terms at the rows and W the weights,

    θ = (XᵀWX)⁻¹ XᵀWy,

and the fit is the value of that polynomial at the query. Start reading at `regress`.

The arrays hold many fits at once. Queries come in blocks that share their rows, and the indices
are a (axis: one a predictor), b (block), q (query in the block), r (row), and i, j (terms).
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.contraction import einsum
from lwr_cli.core.kernels import GAUSSIAN, Kernel

type Terms = tuple[tuple[int, ...], ...]  # each lists its factors: () is 1, and (0, 0, 1) is x₀²x₁

FARTHEST = 1e30  # offsets are clipped here, so that their powers stay finite
SINGULAR = 1e-14  # a pivot this small beside its diagonal entry is rounding error


class Frame(NamedTuple):
    """All that depends on x alone."""

    weights: Array  # (b, q, r): W
    design: Array  # (i, b, r): X
    probe: Array  # (i, b, q): the same terms at the queries


class Solution(NamedTuple):
    coefficients: Array  # (i, b, q): θ
    gram: Array  # (i, j, b, q): XᵀWX
    moments: Array  # (i, b, q): XᵀWy
    inverse: Array  # (i, j, b, q): (XᵀWX)⁻¹
    pivots: Array  # (i, b, q): the part of each term's weight that earlier terms do not explain


def regress(x: Array, y: Array, queries: Array, tau: float, degree: int = 1) -> Array:
    """The fit at each query, for x (a, r), y (r,) and queries (a, q). `engine` takes the same
    steps on fewer rows and queries, and checks the digits."""
    terms = polynomial(range(len(x)), degree)
    centres = queries[:, :, None]  # each query is a block of its own
    frame = weigh(x[:, None], centres, tau, tau, GAUSSIAN, terms)
    solution = solve(frame, np.ones((1, len(y))), y[None])
    return evaluate(solution.coefficients, frame.probe).ravel()


def polynomial(axes: Sequence[int], degree: int) -> Terms:
    """Every product of at most `degree` predictors, the lowest degree first."""
    by_degree = (combinations_with_replacement(axes, total) for total in range(degree + 1))
    return tuple(term for terms in by_degree for term in terms)


def weigh(
    rows: Array,
    queries: Array,
    bandwidth: Array | float,
    unit: Array | float,
    kernel: Kernel,
    terms: Terms,
) -> Frame:
    """Offsets, then kernel weights, then the design, for rows (a, b, r) and queries (a, b, q)."""
    # No fit depends on the centre or on the unit of length, but offsets near 1 keep most digits.
    centre = queries[..., queries.shape[-1] // 2, None]
    rows = offsets(rows, centre, unit)
    queries = offsets(queries, centre, unit)
    weights = kernel.weigh(squared_distances(rows, queries, bandwidth / unit))
    return Frame(weights, monomials(rows, terms), monomials(queries, terms))


def solve(frame: Frame, w: Array, wy: Array) -> Solution:
    return normal_equation(*sums(frame, w, wy))


def sums(frame: Frame, w: Array, wy: Array) -> tuple[Array, Array]:
    """XᵀWX and XᵀWy. A row enters only through its own weight w and through w·y, both (b, r), so
    one row can stand for many."""
    gram = einsum("ibr,jbr,br,bqr->ijbq", frame.design, frame.design, w, frame.weights)
    moments = einsum("ibr,bqr->ibq", frame.design * wy, frame.weights)
    return gram, moments


def evaluate(coefficients: Array, probe: Array) -> Array:
    """Each query's polynomial at the query itself: the fit."""
    return np.asarray(np.einsum("ibq,ibq->bq", coefficients, probe))


def offsets(x: Array, centre: Array, unit: Array | float) -> Array:
    return np.asarray(((x - centre) / unit).clip(-FARTHEST, FARTHEST))


def squared_distances(rows: Array, queries: Array, bandwidth: Array | float) -> Array:
    """Σ (row - query)² / bandwidth², as row² - 2 row query + query², which is one product."""
    sharpness = np.ones_like(queries) / np.square(bandwidth)
    of_queries = [*sharpness, *(-2 * sharpness * queries), (sharpness * queries**2).sum(axis=0)]
    of_rows = [*rows**2, *rows, np.ones_like(rows[0])]
    return at_rows(np.array(of_queries), np.array(of_rows))


def monomials(x: Array, terms: Terms) -> Array:
    """The value of each term at each point: (a, ...) -> (i, ...)."""
    values = np.ones((len(terms), *x.shape[1:]))
    for value, factors in zip(values, terms, strict=True):
        for axis in factors:
            value *= x[axis]
    return values


def at_rows(coefficients: Array, design: Array) -> Array:
    """Each query's polynomial at every row of its block."""
    return einsum("ibq,ibr->bqr", coefficients, design)


def normal_equation(gram: Array, moments: Array) -> Solution:
    """By Gauss-Jordan elimination. A term that the rows do not determine is dropped: it gets 0."""
    inverse = gram.copy()
    pivots = np.empty(moments.shape)
    for term in range(len(gram)):
        column = inverse[:, term].copy()
        determined = column[term] > SINGULAR * np.abs(gram[term, term])
        pivots[term] = np.where(determined, column[term], 0)
        # The inverse is built in place: this column starts again as that of the identity.
        inverse[:, term] = 0
        inverse[term, term] = 1
        row = inverse[term] / np.where(determined, column[term], np.inf)
        inverse -= column[:, None] * row
        inverse[term] = row
    coefficients = np.einsum("ijbq,jbq->ibq", inverse, moments)
    return Solution(coefficients, gram, moments, inverse, pivots)
