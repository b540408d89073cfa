"""Solves one batch of blocks by the steps of `lwr`, and keeps the evidence for trusting it."""

from dataclasses import dataclass

import numpy as np

from lwr_cli.arrays import Array, einsum
from lwr_cli.core import lwr, newton
from lwr_cli.core.engine.estimates import Polynomials, Wanted, slope_probes
from lwr_cli.core.engine.problem import Problem, noise_columns
from lwr_cli.core.families import LARGEST_LOG, Family


@dataclass(frozen=True)
class Layout:
    """What a batch's solve needs from x. The indices are those of `lwr`."""

    frame: lwr.Frame
    slope_probes: Array  # (a, i, b, q)
    unit: Array  # (a, b, 1): the length that is 1 in the terms
    term_scales: Array | float = 1.0  # (i, b, 1): what each term has been divided by
    peak: Array | float = 1.0  # (b, 1): the weight that the frame gives at the query itself


def lay_out(problem: Problem, rows: Array, queries: Array, bandwidths: Array) -> Layout:
    """rows (a, b, r), and the queries with their bandwidths (a, b, q)."""
    unit = unit_of(problem, bandwidths)
    frame = lwr.weigh(rows, queries, bandwidths, unit, problem.kernel, problem.terms)
    return Layout(frame, slope_probes(frame.probe, problem.terms, unit), unit)


def unit_of(problem: Problem, bandwidths: Array) -> Array:
    """About how far apart the rows that matter are, in each block."""
    widest = bandwidths.max(axis=-1, keepdims=True)
    return np.asarray(np.minimum(widest, problem.extent[:, None, None]))


def solve(layout: Layout, loads: Array, family: Family, wanted: Wanted) -> Polynomials:
    """loads (k, b, r)"""
    frame = layout.frame
    maximum = newton.maximise(frame, loads[0], loads[1], family)
    noise = noise_products(frame, maximum.coefficients, loads, family) if wanted.variance else None
    slopes = layout.slope_probes if wanted.slope else None
    return Polynomials(maximum, family, frame.probe, slopes, noise, layout.peak)


def noise_products(frame: lwr.Frame, coefficients: Array, loads: Array, family: Family) -> Array:
    """Xᵀ W² V X for each of the noise's loads, where V is the family's variance at the rows."""
    design = frame.design
    weights = np.square(frame.weights)
    if not family.is_linear:
        linear = lwr.at_rows(coefficients, design)
        weights *= family.variance(family.mean(np.minimum(linear, LARGEST_LOG)))
    products = [
        einsum("bqr,ibr,jbr->ijbq", weights, design * w, design) for w in noise_columns(loads)
    ]
    return np.array(products)
