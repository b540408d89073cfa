"""Solves one batch of blocks by the steps of `lwr`, and keeps the evidence for trusting it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.contraction import einsum
from lwr_cli.core import lwr, newton
from lwr_cli.core.engine.estimates import Polynomials, Wanted, slope_probes
from lwr_cli.core.engine.problem import Problem, noise_columns
from lwr_cli.core.families import Family
from lwr_cli.core.newton import Maximum

RUN_PAIRS = 2**17  # of queries and rows, whose weights then stay in the cache
LEAST_RUN = 2**9  # rows, over which the work on the queries is spread
LED_PAIRS = 2**13  # in a block, from which one query finds a start for Newton's method at the rest,
LED_SPREAD = 0.4  # if their standard deviation is under so many bandwidths


@dataclass(frozen=True)
class Layout:
    """What a batch's solve needs from x. The indices are those of `lwr`."""

    frame: lwr.Frame
    slope_probes: Array  # (a, i, b, q)
    unit: Array  # (a, b, 1): the length that is 1 in the terms
    term_scales: Array | float = 1.0  # (i, b, 1): what each term has been divided by
    peak: Array | float = 1.0  # (b, 1): the weight that the frame gives at the query itself
    rows: slice = slice(None)  # those of the batch that the frame holds
    is_led: bool = False  # its queries can share a start


def lay_out(problem: Problem, rows: Array, queries: Array, bandwidths: Array) -> Iterator[Layout]:
    """rows (a, b, r), and the queries with their bandwidths (a, b, q)."""
    unit = unit_of(problem, bandwidths)
    count = rows.shape[-1]
    length = max(LEAST_RUN, RUN_PAIRS // queries[0].size) if problem.family.is_linear else count
    runs = max(1, count // length)
    is_led = not problem.family.is_linear and _are_close(queries / bandwidths[..., :1], count)
    slopes = None
    for run in range(runs):
        part = slice(run * count // runs, (run + 1) * count // runs)
        frame = lwr.weigh(rows[..., part], queries, bandwidths, unit, problem.kernel, problem.terms)
        if slopes is None:
            slopes = slope_probes(frame.probe, problem.terms, unit)
        yield Layout(frame, slopes, unit, rows=part, is_led=is_led)


def _are_close(queries: Array, rows: int) -> bool:
    is_costly = queries.shape[-1] > 2 and queries.shape[-1] * rows >= LED_PAIRS
    return is_costly and bool(np.median(queries.std(axis=-1).max(axis=0)) < LED_SPREAD)


def unit_of(problem: Problem, bandwidths: Array) -> Array:
    """About how far apart the rows that matter are, in each block."""
    widest = bandwidths.max(axis=-1, keepdims=True)
    return np.asarray(np.minimum(widest, problem.extent[:, None, None]))


def solve(
    problem: Problem, layouts: Iterable[Layout], loads: Array, wanted: Wanted
) -> tuple[Layout, Polynomials]:
    """loads (k, b, r). One of the layouts is given back, for what they say of the queries."""
    family = problem.family
    if family.is_linear:
        layout, maximum, noise = _least_squares(layouts, loads, wanted.variance)
    else:
        (layout,) = layouts
        ways = problem.is_rough, layout.is_led
        maximum = newton.maximise(layout.frame, loads[0], loads[1], family, *ways)
        noise = noise_of(layout.frame, maximum, loads, family) if wanted.variance else None
    slopes = layout.slope_probes if wanted.slope else None
    return layout, Polynomials(maximum, family, layout.frame.probe, slopes, noise, layout.peak)


def _least_squares(
    layouts: Iterable[Layout], loads: Array, with_noise: bool
) -> tuple[Layout, Maximum, Array | None]:
    """It needs only sums over the rows, so it can take them a run at a time."""
    totals: list[Array] = []
    for layout in layouts:
        carried = loads[..., layout.rows]
        sums = [*lwr.sums(layout.frame, carried[0], carried[1])]
        if with_noise:
            sums.append(_noise_products(layout.frame, np.square(layout.frame.weights), carried))
        totals = list(map(np.add, totals, sums, strict=True)) if totals else sums
    maximum = Maximum.of_least_squares(lwr.normal_equation(*totals[:2]))
    return layout, maximum, totals[2] if with_noise else None


def noise_of(frame: lwr.Frame, maximum: Maximum, loads: Array, family: Family) -> Array:
    """Xᵀ W² V X for each of the noise's loads, where V is the family's variance at the rows."""
    weights = np.square(frame.weights)
    if not family.is_linear:
        weights *= family.variance(maximum.means_at_rows(frame, family))
    return _noise_products(frame, weights, loads)


def _noise_products(frame: lwr.Frame, weights: Array, loads: Array) -> Array:
    design = frame.design
    columns = noise_columns(loads)
    return np.array([einsum("ibr,jbr,br,bqr->ijbq", design, design, w, weights) for w in columns])
