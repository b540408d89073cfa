"""The solver: weighted normal equations for many queries at once.

Around each query, with X the polynomial's terms at the rows and W the kernel weights,

    coefficients = (XᵀWX)⁻¹ XᵀWy.

That is one Newton step on the squared error. For the other families, `newton` repeats it.

Queries come in blocks that share their rows. The einsum indices are b (block), q (query in the
block), r (row), and i, j (terms). A row carries w and w·y, so it can stand for many rows.
"""

from dataclasses import dataclass

import numpy as np

from lwr_cli.core.arrays import Array

SINGULAR = 1e-14  # a pivot this small beside its diagonal entry is rounding error
WELL_CONDITIONED = 1e-6  # the least such ratio that leaves ten good digits


@dataclass
class Solution:
    coefficients: Array  # (i, b, q)
    inverse: Array  # (i, j, b, q): of XᵀWX, or of the last Hessian
    gram: Array  # (i, j, b, q): XᵀWX
    moments: Array  # (i, b, q): XᵀWy
    pivots: Array  # (i, b, q): the part of each term's weight that earlier terms do not explain
    converged: Array  # (b, q)
    unbounded: Array  # (b, q): the likelihood has no maximum, and the fit is its limit
    iterations: int = 1

    @property
    def well_conditioned(self) -> Array:
        diagonal = np.einsum("iibq->ibq", self.gram)
        return np.asarray((self.pivots > WELL_CONDITIONED * diagonal).all(axis=0))


def solve(design: Array, kernel: Array, w: Array, wy: Array) -> Solution:
    """design (i, b, r), kernel (b, q, r), w and wy (b, r)."""
    gram = weighted_products(kernel, design, w)
    moments = weighted_sums(kernel, design * wy)
    return least_squares(gram, moments)


def least_squares(gram: Array, moments: Array) -> Solution:
    """From XᵀWX and XᵀWy."""
    inverse, pivots = invert(gram)
    coefficients = np.einsum("ijbq,jbq->ibq", inverse, moments)
    everywhere = np.ones(moments.shape[1:], dtype=bool)
    return Solution(coefficients, inverse, gram, moments, pivots, everywhere, ~everywhere)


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
    return products.reshape(terms, blocks, terms, queries).transpose(2, 0, 1, 3)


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
