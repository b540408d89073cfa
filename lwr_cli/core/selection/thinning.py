"""With three predictors or more, rows are too scattered to pool. The bandwidth of very many is
chosen on a sample, and narrowed at the rate at which the best one falls as rows are added."""

from dataclasses import replace

import numpy as np

from lwr_cli.arrays import rounded
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.selection.search import DIGITS, widest_taus
from lwr_cli.settings import Settings

POINTS_A_PREDICTOR = 5_000  # a search then takes seconds, and fewer would hide weak predictors
WORTH_THINNING = 1.5  # times as many
BIAS_ORDERS = (2, 2, 4, 4)  # by degree: the power of tau that the bias grows with


def sample(data: Data) -> Data:
    """Tied rows stay together. The draw is among sorted points, so row order changes nothing."""
    points = POINTS_A_PREDICTOR * data.axes
    if data.axes <= 2 or len(data.y) <= WORTH_THINNING * points:
        return data
    counted = np.flatnonzero(data.counted)
    x, _, places = data.counted_rows.distinct
    if x.shape[1] <= WORTH_THINNING * points:
        return data
    is_drawn = np.random.default_rng(0).permutation(x.shape[1]) < points
    return data.subset(counted[is_drawn[places]])


def for_all_rows(chosen: Settings, few: Data, data: Data) -> Settings:
    share = len(few.y) / len(data.counted_rows)
    factor = share ** (1 / (data.axes + 2 * BIAS_ORDERS[chosen.degree]))
    if chosen.span:
        span = float(chosen.span)
        return replace(chosen, span=rounded(span * factor**data.axes, DIGITS) if span < 1 else span)
    taus = np.array(chosen.tau)
    is_global = taus > widest_taus(few) / 2
    taus = np.where(is_global, widest_taus(data), factor * taus)
    return replace(chosen, tau=tuple(rounded(tau, DIGITS) for tau in taus.tolist()))
