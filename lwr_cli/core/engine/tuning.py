"""How finely the engine condenses rows and interpolates queries, for each kind of problem.

These are the coarsest that the guards pass on ordinary data. Coarser ones would cost time, as
more queries went to the careful plans, and finer ones would only do more work.
"""

from dataclasses import replace
from typing import NamedTuple

from lwr_cli.core.engine.panels import Scheme
from lwr_cli.core.engine.problem import Problem
from lwr_cli.core.engine.trust import Resolution


class Binning(NamedTuple):
    cell: float  # in bandwidths
    nodes: int  # along each axis of a cell, for a straight line
    resolution: Resolution


# By predictors and kernel. Epanechnikov's kinks are too sharp to lie inside a cell.
BINNINGS = {
    (1, "gaussian"): Binning(1 / 32, nodes=4, resolution=Resolution(detail=8, share=1e-4)),
    (1, "tricube"): Binning(1 / 256, nodes=3, resolution=Resolution(detail=32, share=0.05)),
    (2, "gaussian"): Binning(1, nodes=10, resolution=Resolution(detail=0.35, share=1e-4)),
}
# A likelihood on a surface pays for every pseudo-row in every step, and wide cells need fewest.
CURVED_SURFACE = Binning(3, nodes=22, resolution=Resolution(detail=0.125, share=1e-4))
CURVED_EXTENTS = 1.2  # no cell is wider, as a likelihood can be steep where the kernel is flat

# In bandwidths: quick solves leave out the rows past the first, where the Gaussian is 3e-18. With
# several predictors a careful solve is slow, so they first try again with the second.
CUTOFF = 9.0
FAR_CUTOFF = 20.0

TREE_RESOLUTION = Resolution(detail=0.35, share=1e-4)  # as for bins with about as many nodes
TRICUBE_COEFFICIENTS = 10  # on each side of its centre it is a polynomial of degree 9
LEAF_ROWS = 24  # with several predictors
SMOOTH_CELL = 1  # the widest that a tree condenses, in bandwidths
COMPACT_CELL = 0.5  # the same between the kinks of a compact kernel
STEEP_SHARE = 1 / 4  # of those widths, for a second try at a likelihood
CAREFUL_SHARE = 1 / 16  # and fine enough for the Gaussian's far tail

# For the Gaussian. Wide panels need few nodes, and narrow ones, the binning's cells, few terms.
WIDE = Scheme(nodes=(16,), widths=(2,), degrees=(12,), crowd=24)
NARROW = Scheme(nodes=(6,), widths=(1 / 32,), degrees=(3,), crowd=48, refinements=0)
PROFILED = Scheme(nodes=(10,), widths=(0.5,), degrees=(7,), crowd=40)
STRETCHED = Scheme(nodes=(11, 5), widths=(1, 0.06), degrees=(9, 3.4), crowd=80)
ROUGHLY_STRETCHED = Scheme(nodes=(8, 3), widths=(2, 0.12), degrees=(6, 1.5), crowd=36)
SQUARE = Scheme(nodes=(15, 15), widths=(2, 2), degrees=(13, 13), crowd=450)
CURVED_SQUARE = Scheme(nodes=(20, 20), widths=(2, 2), degrees=(18, 18), crowd=1200)  # likelihoods
ON_LATTICE = replace(SQUARE, crowd=6, refinements=2)  # where a node costs next to nothing

# By predictors, kernel and whether the bandwidth varies. The rougher the kernel, the rougher the
# fit. Each scheme answers for the nodes of the one before it, and for the queries that it leaves.
SCHEMES = {
    (1, "gaussian", False): [NARROW, WIDE],
    (1, "gaussian", True): [STRETCHED],
    (1, "tricube", False): [Scheme((9,), widths=(0.08,), degrees=(5,), crowd=18)],
    (1, "tricube", True): [Scheme((7, 4), widths=(0.08, 0.02), degrees=(5, 2.5), crowd=56)],
    (1, "epanechnikov", False): [Scheme((9,), widths=(0.008,), degrees=(5,), crowd=18)],
    (1, "epanechnikov", True): [Scheme((7, 4), widths=(0.008, 0.002), degrees=(5, 2.5), crowd=56)],
    (2, "gaussian", False): [SQUARE],
}


def binning_for(problem: Problem) -> Binning | None:
    """Each further degree takes a further node, and two in the wide cells of a surface."""
    binning = BINNINGS.get((problem.axes, problem.kernel.name))
    if not binning:
        return None
    if problem.axes > 1 and not problem.family.is_linear:
        binning = CURVED_SURFACE
    return binning._replace(nodes=binning.nodes + problem.axes * max(problem.degree - 1, 0))


def schemes_for(problem: Problem) -> list[Scheme]:
    """Where narrow panels fail, their nodes are solved again, which a likelihood cannot afford."""
    schemes = SCHEMES.get((problem.axes, problem.kernel.name, problem.is_stretched), [])
    if problem.axes > 1 and not problem.family.is_linear:
        schemes = [CURVED_SQUARE] * len(schemes)
    if problem.is_rough and schemes == [STRETCHED]:
        schemes = [ROUGHLY_STRETCHED]
    if problem.profile:
        schemes = [] if problem.kernel.kinks else [NARROW, PROFILED]
    return [scheme for scheme in schemes if problem.family.is_linear or scheme is not NARROW]


def tree_slots(problem: Problem) -> int:
    """With one predictor, enough to sum the tricube times two terms exactly."""
    if problem.axes > 1:
        return LEAF_ROWS
    return TRICUBE_COEFFICIENTS + 2 * max(problem.degree, 1)


def tree_cell(problem: Problem) -> float:
    """A curved likelihood adds detail of its own."""
    cell = COMPACT_CELL if problem.kernel.is_compact else SMOOTH_CELL
    return cell if problem.family.is_linear else cell / max(problem.degree, 1)
