"""np.einsum for the solver's sums, as one matrix product.

numpy's own search for an order takes longer than a small product does, and it cannot know that
XᵀWX is symmetric.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array


def einsum(subscripts: str, *operands: Array) -> Array:
    """Of two operands, or of four in the pattern "ibr,jbr,br,bqr->ijbq", where the first two are
    the same array."""
    if len(operands) == 2:
        return _product(subscripts, *operands)
    design, _, loads, weights = operands
    if weights.shape[1] < len(design):  # with few queries, the pairs of terms would be the most
        return _product("ibqr,jbr->ijbq", (design * loads)[:, :, None] * weights, design)
    first, second, places = _pairs(len(design))
    products = (design * loads)[first]
    products *= design[second]
    return np.asarray(_product("pbr,bqr->pbq", products, weights)[places])


@cache
def _pairs(terms: int) -> tuple[Array, Array, Array]:
    """Each pair of terms once, and the place of every (i, j) among those."""
    first, second = np.triu_indices(terms)
    places = np.empty((terms, terms), dtype=np.intp)
    places[first, second] = places[second, first] = np.arange(len(first))
    return first, second, places


class _Axes(NamedTuple):
    """The orders that make (shared, own, summed) @ (shared, summed, own) of two operands."""

    left: list[int]
    right: list[int]
    output: list[int]
    shared: int
    summed: int


def _product(subscripts: str, left: Array, right: Array) -> Array:
    axes = _axes(subscripts)
    left = left.transpose(axes.left)
    right = right.transpose(axes.right)
    own_left = left.shape[axes.shared : -axes.summed]
    own_right = right.shape[axes.shared + axes.summed :]
    left = left.reshape(*left.shape[: axes.shared], math.prod(own_left), -1)
    right = right.reshape(*right.shape[: axes.shared], -1, math.prod(own_right))
    found = left @ right
    return np.asarray(found.reshape(found.shape[:-2] + own_left + own_right).transpose(axes.output))


@cache
def _axes(subscripts: str) -> _Axes:
    left, right, output = subscripts.replace("->", ",").split(",")
    shared = [index for index in output if index in left and index in right]
    summed = [index for index in left if index not in output]
    own_left = [index for index in left if index not in right]
    own_right = [index for index in right if index not in left]
    return _Axes(
        [left.index(index) for index in shared + own_left + summed],
        [right.index(index) for index in shared + summed + own_right],
        [(shared + own_left + own_right).index(index) for index in output],
        len(shared),
        len(summed),
    )
