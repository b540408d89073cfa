"""How the size of the noise changes along x. It is found before any curve, from the differences
between neighbours: a pilot curve would hide the noise wherever it chased it."""

import math

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.families import AT_LIMIT, Family
from lwr_cli.core.selection.pooling import Pool
from lwr_cli.core.selection.windows import running_mean

LEAST_WINDOW = 24  # rows to each side, which tell a variance to about a third
HUM = 0.05  # of the mean variance is added to all noise, or a silent stretch would outvote the rest
SILENT = 1e-3  # of the spread of y: where most rows are this smooth, there is no noise at all
MOST = 0.75  # the share of the rows that must be
LEVEL = 1e-12  # rows smoother than this share of it repeat one value, as rare events' zeros do
MOST_LEVELS = 30  # so many values of x, each with several rows, may each have a mean of their own
COPIES = 1e-4  # tied rows whose scatter is under this share of the misses are copies
LARGEST_SQUARE = 4  # variances: two standard deviations
PLAINLY_DISPERSED = 1.5  # times a family's own variance; less may be chance


def roughness(pool: Pool) -> Array:
    """For each point, a sum of as many squared errors as it has rows: its scatter, and its miss
    from the line between its neighbours (Gasser, Sroka and Jennen-Steinmetz)."""
    if not pool.is_ordered or len(pool) <= 2:
        return pool.scatter
    x = pool.x
    variances = 1 / pool.weights
    left = (x[2:] - x[1:-1]) / (x[2:] - x[:-2])
    right = 1 - left
    misses = left * pool.y[:-2] + right * pool.y[2:] - pool.y[1:-1]
    factors = left**2 * variances[:-2] + right**2 * variances[2:] + variances[1:-1]
    squares = np.pad(misses**2 / factors, 1, mode="edge")
    # On few levels a miss is mostly the curve's bend. Repeats then tell the noise, unlike copies.
    ties = pool.counts.sum() - len(pool)
    if len(pool) <= min(MOST_LEVELS, ties) and pool.scatter.sum() > COPIES * squares.sum():
        squares = np.minimum(squares, LARGEST_SQUARE * pool.scatter.sum() / ties)
    return np.asarray(pool.scatter + squares)


def is_silent(pool: Pool, rough: Array, spread: float) -> bool:
    """Whether the rows have no noise, so that what is rough is the curve itself."""
    sizes = np.sqrt(rough / pool.weights)
    sizes = sizes[sizes > LEVEL * spread]
    return bool(len(sizes) and np.quantile(sizes, MOST) < SILENT * spread)


def hum(pool: Pool, rough: Array) -> float:
    """The variance that is added to that of each row, both as expected and as seen."""
    return float(HUM * rough.sum() / pool.counts.sum())


def noise_shape(pool: Pool, rough: Array, family: Family) -> Array:
    """The variance near each point, as a multiple of the mean or of the family's own."""
    window = max(LEAST_WINDOW, math.sqrt(pool.counts.sum()))
    variances, means = running_mean(np.array([rough / pool.counts, pool.y]), pool.counts, window)
    if family.fixes_noise:
        dispersion = variances / np.maximum(family.variance(means), AT_LIMIT)
        return np.asarray(np.maximum(dispersion / PLAINLY_DISPERSED, 1))
    variances += hum(pool, rough)
    return np.asarray(np.nan_to_num(variances / np.average(variances, weights=pool.counts), nan=1))
