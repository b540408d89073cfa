"""The default bandwidth for one predictor: a tau that varies along x.

Fit a ladder of bandwidths, from a straight line down to the spacing of the points. Near each point,
prefer the rungs that score best there.
"""

import math

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core import engine
from lwr_cli.core.bandwidth import Bandwidth
from lwr_cli.core.engine import Estimates, Loads, Points, Problem
from lwr_cli.core.families import LEAST_SQUARES, Family
from lwr_cli.core.fitting.curve import LEVERAGE
from lwr_cli.core.fitting.profile import taus_passed
from lwr_cli.core.kernels import KERNELS
from lwr_cli.core.selection.floor import Floor
from lwr_cli.core.selection.judge import Judge
from lwr_cli.core.selection.pooling import Pool
from lwr_cli.core.selection.search import GLOBAL_RANGES
from lwr_cli.core.selection.windows import running_mean
from lwr_cli.settings import Settings

# The ladder. Lengths are for the Gaussian kernel.
RUNG = math.sqrt(2)
NARROWEST = 0.3  # of the spacing: the curve then all but passes through the points
DENSE_SHARE = 0.2  # that spacing is the one that this share of the points fall short of
WIDEST = 0.5  # of the length that the points fill; the next rung is the line
SPARSE_POWER = 0.8  # a rung widens by this power of the spacing: 0 is a tau, and 1 a span
SPACING_WINDOW = 0.25  # of the rows, to each side
LINE_RUNGS = 4  # in a mean of rungs, the line counts as so many times the next

# The choice near each point.
LOCAL_DF = 5  # the window reaches so many of the best rung's df to each side
LOCAL_MARKUP = 1.25  # on the price of a df, as there are many chances to be fooled
TEMPERATURE = 2.5  # a rung that scores worse by this has 1/e of the say
MOST_LEVERAGE = 0.2  # a row's own leverage adds to its cost up to here; more would flatten few rows
STEEPEST = 0.12  # the most that tau may rise in a unit of x; more gives the curve shoulders
HOPELESS = 1e6  # no share counts for more, so that running sums keep their digits


def adapt(judge: Judge, settings: Settings, edges: Array) -> Settings:
    """The settings, with a tau that suits their degree at each x. `Floor` explains `edges`."""
    floor = Floor(judge, settings)
    rungs = floor.reach * _rungs(judge.pool)
    fits, leverages = _fit(judge, settings, floor.raised(rungs))
    scores = _local_scores(judge, fits, leverages)
    say = np.exp((scores.min(axis=0) - scores) / TEMPERATURE)
    logs = np.log(np.minimum(rungs, LINE_RUNGS * rungs[1]))
    taus = np.exp(np.average(logs, axis=0, weights=say))
    return floor.settled(_no_steeper(judge.pool.x, taus, rungs[1], STEEPEST * floor.reach), edges)


def _rungs(pool: Pool) -> Array:
    """The tau of each rung at each point, from the global fit down."""
    spacing = np.gradient(pool.x)
    masses = pool.counts / pool.counts.sum()
    sparsity = running_mean(np.log(spacing / masses), masses, SPACING_WINDOW)
    widening = np.exp(SPARSE_POWER * (sparsity - sparsity.mean()))
    spacing /= widening
    narrowest = NARROWEST * np.quantile(spacing, DENSE_SHARE)
    widest = WIDEST * len(pool) * np.median(spacing)
    count = int(math.log(widest / narrowest, RUNG) + 0.5) + 1
    rungs = np.outer(narrowest * RUNG ** np.arange(count)[::-1], widening)
    return np.vstack([np.full(len(pool), GLOBAL_RANGES * np.ptp(pool.x)), rungs])


def _fit(judge: Judge, settings: Settings, taus: Array) -> tuple[Array, Array]:
    """The fit and the leverage of each rung at each point. The rungs are groups of one batch."""
    pool = judge.pool
    count = len(taus)
    rows = Points(np.tile(pool.points.x, count), np.arange(count).repeat(len(pool)))
    loads = Loads.of(rows, np.tile(pool.y, count), judge.data.y_scale, np.tile(pool.weights, count))
    bandwidth = Bandwidth(np.ones(1), taus.ravel())
    kernel = KERNELS[settings.kernel_name]
    terms = judge.data.terms(settings.degree)

    def solved(family: Family) -> Estimates:
        problem = Problem.of(rows, rows, bandwidth, kernel, family, terms, is_rough=True)
        return engine.plan(problem).solve(loads, LEVERAGE)

    found = solved(judge.family)
    influence = found.influence
    is_stuck = np.isnan(found.value) | judge.family.is_at_limit(found.value)
    if is_stuck.any():  # such a fit has still used its terms, as least squares would
        influence = np.where(is_stuck, solved(LEAST_SQUARES).influence, influence)
    return found.value.reshape(taus.shape), influence.reshape(taus.shape) * pool.weights


def _local_scores(judge: Judge, fits: Array, leverages: Array) -> Array:
    """Each rung's score near each point, with the noise as the best rung of all finds it."""
    verdict = judge.verdict(fits, leverages)
    best = verdict.score.argmin()
    misfits = judge.misfits(fits, verdict.correlation[best]) / verdict.noise[best]
    df = np.nansum(leverages[best])
    # A row that mostly predicts itself costs more, so that one at the edge cannot swing the fit.
    alone = np.minimum(leverages / judge.pool.counts, MOST_LEVERAGE)
    costs = LOCAL_MARKUP * judge.df_price(df) * leverages / (1 - alone)
    shares = np.fmin(misfits + costs, HOPELESS)
    masses = np.fmax(leverages[best], 1 / HOPELESS)
    return np.asarray(running_mean(shares / masses, masses, LOCAL_DF) * min(LOCAL_DF, df))


def _no_steeper(x: Array, taus: Array, rung: Array, slope: float) -> Array:
    """The highest taus under these that keep to the slope, apart from widening as a `rung` does."""
    ramp = slope * taus_passed(x, rung)
    heights = taus / rung
    from_left = np.minimum.accumulate(heights - ramp) + ramp
    from_right = np.minimum.accumulate((heights + ramp)[::-1])[::-1] - ramp
    return np.asarray(rung * np.minimum(from_left, from_right))
