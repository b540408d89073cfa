"""Polynomial bases: one table of exponents serves every degree and number of predictors."""

import math
from itertools import combinations_with_replacement

import numpy as np

from lwr_cli import limits
from lwr_cli.core.arrays import Array, middle, powers, sample, typical_size
from lwr_cli.errors import InputError

CANCELLED = 1e-11  # a difference this small beside its operands is rounding error
COLLINEAR = 1e-7  # as in R's lm


def exponents(predictors: int, degree: int, used: list[int]) -> Array:
    """The monomials in the `used` predictors, lowest degree first: (terms, predictors)."""
    terms = math.comb(len(used) + degree, degree)
    if terms > limits.TERMS:
        raise InputError(
            f"Degree {degree} in {len(used)} predictors has {terms:,} terms, and the limit is "
            f"{limits.TERMS}. Use a lower degree or fewer predictors."
        )
    return np.array(
        [
            [factors.count(predictor) for predictor in range(predictors)]
            for total in range(degree + 1)
            for factors in combinations_with_replacement(used, total)
        ]
    )


def monomials(offsets: Array, table: Array, order: Array | None = None) -> Array:
    """Offsets (predictors, ...) -> (terms, ...), or the Taylor coefficients of that `order`."""
    values = np.ones((len(table), *offsets.shape[1:]))
    for predictor, offset in enumerate(offsets):
        lowered = 0 if order is None else order[predictor]
        raised = powers(offset, table[:, predictor].max() + 1)
        for term, exponent in enumerate(table[:, predictor].tolist()):
            if exponent > lowered:
                values[term] *= raised[exponent - lowered]
            if lowered:
                values[term] *= math.comb(exponent, lowered)
    return values


def recondition(design: Array, probes: Array, weights: Array) -> tuple[Array, Array]:
    """Change to a basis whose normal equations are well conditioned, whatever the weights.

    Each term in turn is cleared from the later ones at the row where it weighs most (Peters and
    Wilkinson's method). A heavy row then holds exact zeros and cannot drown a row 1e200 times
    lighter, and a term that the rows do not determine becomes all zeros.

    design (terms, blocks, rows), probes (terms, blocks, k), weights (blocks, rows).
    """
    rows = design.shape[-1]
    basis = np.concatenate([design, probes], axis=-1)
    sizes = np.abs(basis)
    roots, blocks = np.sqrt(np.abs(weights)), np.arange(len(weights))
    for term in range(len(basis)):
        current, later = basis[term], basis[term + 1 :]
        current[np.abs(current) <= CANCELLED * sizes[term]] = 0
        strength = roots * np.abs(current[:, :rows])
        pivot = strength.argmax(axis=-1)
        scale = np.where(strength[blocks, pivot] > 0, current[blocks, pivot], np.inf)[:, None]
        current /= scale
        factors = later[:, blocks, pivot, None]
        later -= factors * current
        sizes[term + 1 :] += np.abs(factors) * np.abs(current)
    return basis[..., :rows], basis[..., rows:]


def independent_predictors(x: Array) -> list[int]:
    """The predictors that are neither constant nor a linear function of earlier ones."""
    if len(x) == 1:
        return [0] if np.ptp(sample(x)) or np.ptp(x) else []
    for rows in (sample(x), x):  # a sample that shows full rank settles it
        offsets = rows - middle(rows)[:, None]
        design = np.vstack([np.ones(rows.shape[1]), *(row / typical_size(row) for row in offsets)])
        design /= np.abs(design).max(axis=0)  # so that one far row cannot hide the rest
        triangle = np.linalg.qr(design.T, mode="r")
        triangle /= np.maximum(np.linalg.norm(triangle, axis=0), 1e-300)
        kept = [0]
        for column in range(1, len(design)):
            if np.linalg.matrix_rank(triangle[:, [*kept, column]], tol=COLLINEAR) > len(kept):
                kept.append(column)
        if len(kept) == len(design):
            break
    return [column - 1 for column in kept[1:]]
