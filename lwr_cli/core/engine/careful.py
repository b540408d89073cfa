"""A layout for one query at a time, which keeps its digits however uneven the weights are."""

from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core import lwr
from lwr_cli.core.engine.batch import Layout, unit_of
from lwr_cli.core.engine.estimates import slope_probes
from lwr_cli.core.engine.problem import Problem
from lwr_cli.core.kernels import Kernel

TIED = 1e-10  # squared distances that differ by this share are equal
CANCELLED = 1e-11  # a difference this small beside its operands is rounding error


class Basis(NamedTuple):
    design: Array  # (i, b, r)
    probes: Array  # (i, b, k)
    scales: Array  # (i, b, 1): what each term has been divided by


def lay_out(problem: Problem, rows: Array, queries: Array, bandwidths: Array, w: Array) -> Layout:
    """As `batch.lay_out` with one query a block, given the rows' weights w (b, r)."""
    unit = unit_of(problem, bandwidths)
    from_query = lwr.offsets(rows, queries, bandwidths)
    squared = lwr.squared_distances(from_query, np.zeros_like(queries), 1.0)
    weights = _exact_weights(problem.kernel, squared, w)
    total = weights[:, 0] * w

    heaviest = rows[:, np.arange(len(w)), np.abs(total).argmax(axis=-1), None]
    design = lwr.monomials(lwr.offsets(rows, heaviest, unit), problem.terms)
    probe = lwr.monomials(lwr.offsets(queries, heaviest, unit), problem.terms)
    probes = np.dstack([probe, *slope_probes(probe, problem.terms, unit)])
    basis = recondition(design * (total != 0), probes, total)
    probe, *slopes = np.split(basis.probes, probes.shape[-1], axis=-1)
    return Layout(lwr.Frame(weights, basis.design, probe), np.array(slopes), unit, basis.scales)


def _exact_weights(kernel: Kernel, squared: Array, w: Array) -> Array:
    """The kernel, with the rules for rows on its edge and for a query out of reach."""
    is_in_reach = (squared <= kernel.reach**2 * (1 + TIED)) & (w[:, None] != 0)
    past_edge = squared / kernel.horizon**2 - 1
    weights = kernel.weigh(squared)
    weights[np.abs(past_edge) <= TIED] = kernel.edge_weight
    return np.asarray(weights * is_in_reach.any(axis=-1, keepdims=True))


def recondition(design: Array, probes: Array, weights: Array) -> Basis:
    """Change to terms whose normal equation is well conditioned, whatever the `weights` (b, r).

    Each term in turn is cleared from the later ones at the row where it weighs most (Peters and
    Wilkinson's method). A heavy row then holds exact zeros and cannot drown a row 1e200 times
    lighter, and a term that the rows do not determine becomes all zeros.
    """
    rows = design.shape[-1]
    terms = np.concatenate([design, probes], axis=-1)
    operands = np.abs(terms)
    roots = np.sqrt(np.abs(weights))
    blocks = np.arange(len(weights))
    scales = np.empty((*design.shape[:2], 1))
    for index, term in enumerate(terms):
        term[np.abs(term) <= CANCELLED * operands[index]] = 0
        strength = roots * np.abs(term[:, :rows])
        pivot = strength.argmax(axis=-1)
        scales[index, :, 0] = np.where(strength[blocks, pivot] > 0, term[blocks, pivot], np.inf)
        term /= scales[index]
        later = slice(index + 1, None)
        cleared = terms[later, blocks, pivot, None] * term
        terms[later] -= cleared
        operands[later] += np.abs(cleared)
    return Basis(terms[..., :rows], terms[..., rows:], scales)
