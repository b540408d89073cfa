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
PANEL_WIDTHS = {"gaussian": 0.25, "tricube": 0.08, "epanechnikov": 0.008}

# Few nodes but many terms, and the reverse. The narrow panels are the cells of the binning.
WIDE = Scheme(nodes=(16,), widths=(2,), lengths=(13,), crowd=24)
NARROW = Scheme(nodes=(6,), widths=(1 / 32,), lengths=(4,), crowd=48, refinements=0)
SQUARE = Scheme(nodes=(15, 15), widths=(2, 2), lengths=tuple(range(14, 0, -1)), crowd=450)


def binning_for(near: Neighbourhood) -> Binning | None:
    return BINNINGS.get((len(near.scale), near.kernel.name))


def schemes_for(near: Neighbourhood, on_lattice: bool) -> list[Scheme]:
    """Each scheme answers for the nodes of the next, and for the queries that the next leaves."""
    width, is_smooth = PANEL_WIDTHS[near.kernel.name], not near.kernel.kinks
    if len(near.scale) == 1 and near.nearest:
        return [Scheme(nodes=(7, 4), widths=(width, width / 4), lengths=(6, 4, 2), crowd=56)]
    if len(near.scale) == 1:
        return [WIDE, NARROW] if is_smooth else [Scheme((9,), (width,), (6,), crowd=18)]
    if len(near.scale) == 2 and is_smooth and not near.nearest:
        return [replace(SQUARE, crowd=6, refinements=2) if on_lattice else SQUARE]
    return []
