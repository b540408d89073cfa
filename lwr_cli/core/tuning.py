"""How finely the fast path condenses rows and interpolates queries, for each kind of problem."""

from dataclasses import replace

from lwr_cli.core.interpolate import Scheme
from lwr_cli.core.neighbourhood import Neighbourhood
from lwr_cli.core.search import Binning

# By predictors and kernel. Epanechnikov's kinks are too sharp to lie inside a cell.
BINNINGS = {
    (1, "gaussian"): Binning(cell=1 / 32, nodes=4, detail=8, share=1e-4),
    (1, "tricube"): Binning(cell=1 / 256, nodes=3, detail=32, share=0.05),
    (2, "gaussian"): Binning(cell=1, nodes=10, detail=0.35, share=1e-4),
}
# Of a six-term panel, in bandwidths. The rougher the kernel, the rougher the fit.
PANEL_WIDTHS = {"tricube": 0.08, "epanechnikov": 0.008}

# For the Gaussian. Wide panels need few nodes, and narrow ones, the binning's cells, few terms.
WIDE = Scheme(nodes=(16,), widths=(2,), degrees=(12,), crowd=24)
NARROW = Scheme(nodes=(6,), widths=(1 / 32,), degrees=(3,), crowd=48, refinements=0)
WITH_RADIUS = Scheme(nodes=(11, 5), widths=(1, 0.06), degrees=(9, 3.4), crowd=80)
SQUARE = Scheme(nodes=(15, 15), widths=(2, 2), degrees=(13, 13), crowd=450)


def binning_for(near: Neighbourhood) -> Binning | None:
    return BINNINGS.get((len(near.scale), near.kernel.name))


def schemes_for(near: Neighbourhood, on_lattice: bool) -> list[Scheme]:
    """Each scheme answers for the nodes of the next, and for the queries that the next leaves."""
    axes, width = len(near.scale), PANEL_WIDTHS.get(near.kernel.name)
    if axes == 1 and width and near.nearest:
        return [Scheme(nodes=(7, 4), widths=(width, width / 4), degrees=(5, 2.5), crowd=56)]
    if axes == 1 and width:
        return [Scheme(nodes=(9,), widths=(width,), degrees=(5,), crowd=18)]
    if axes == 1:
        return [WITH_RADIUS] if near.nearest else [WIDE, NARROW]
    if axes == 2 and not width and not near.nearest:
        return [replace(SQUARE, crowd=6, refinements=2) if on_lattice else SQUARE]
    return []
