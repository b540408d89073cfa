"""The noise of histories, from the rises between runs, few of which hold a spike or a step.

The arrays hold many histories of one length, as (series, run), with the newest run last. The
`shape` of the noise is its size at each run, beside that at the newest level.
"""

import numpy as np

from lwr_cli.arrays import Array

MEDIAN_SIZE = 0.6745  # of a standard normal
ORDINARY = 3.5  # in standard deviations: a larger rise is not counted as noise
CLEAR_OF_ZERO = 5  # in standard deviations: nearer, the noise cannot be a share of the level
SAME_LEVEL = 0.1  # levels within this share of each other have about the same noise
EVEN_ODDS = 2  # the log likelihood by which even noise must beat proportional noise
LATEST_RISES = 12  # the fewest that tell the noise to about a quarter
NOISIER = 2.2  # by chance they are seldom so many times noisier than the earlier ones
CHANCE_SKEWNESS = 90  # normal noise seldom has a squared skewness above this over its runs
MOST_SKEWNESS = 2  # that of exponential noise; more comes from a run or two
ROUNDING = 1e-12  # the least noise, as a share of the level
LEAST_NOISE = 1e-100  # and of a history of zeros; its square is still a normal double


def total(values: Array) -> Array:
    """Over the runs of each series."""
    return np.asarray(values.sum(axis=1, keepdims=True))


def middle(values: Array) -> Array:
    """The median of each series. A sort of so few is quicker than np.median and its imports."""
    half = values.shape[1] // 2
    ordered = np.sort(values)
    return np.asarray((ordered[:, half, None] + ordered[:, -half - 1, None]) / 2)


def rise_sizes(y: Array, shape: Array) -> Array:
    """Scaled to be as large as the noise of a run."""
    return np.asarray(np.abs(np.diff(y)) / np.hypot(shape[:, 1:], shape[:, :-1]))


def deviation(sizes: Array) -> Array:
    """The standard deviation of those that are ordinary."""
    is_ordinary = sizes <= ORDINARY * middle(sizes) / MEDIAN_SIZE
    return np.asarray(np.sqrt(total(sizes**2 * is_ordinary) / total(is_ordinary)))


def shape_of(y: Array, level: Array) -> Array:
    """A timing that doubles has twice the noise. That is assumed unless the runs deny it."""

    def misfit(shape: Array) -> Array:
        """Minus the log likelihood, with a cap on what any one rise can cost."""
        sizes = rise_sizes(y, shape)
        noise = deviation(sizes)
        return total(np.log(noise * shape[:, 1:]) + np.minimum(sizes / noise, ORDINARY) ** 2 / 2)

    even = np.ones_like(level)
    shares = level / level[:, -1:]
    is_clear = (shares > 0).all(axis=1, keepdims=True)
    is_clear &= np.ptp(np.log(shares), axis=1, keepdims=True) > SAME_LEVEL
    is_clear &= CLEAR_OF_ZERO * deviation(rise_sizes(y, shares)) < np.abs(level[:, -1:])
    return np.where(is_clear & (misfit(shares) < misfit(even) + EVEN_ODDS), shares, even)


def lately_risen(sizes: Array) -> Array | float:
    """The noise of the latest runs if it has grown, as on a busier machine, and else 0."""
    if sizes.shape[1] < 2 * LATEST_RISES:
        return 0.0
    # The largest of them may be the very step that is sought.
    latest = deviation(np.sort(sizes[:, -LATEST_RISES:])[:, :-1])
    return np.where(latest > NOISIER * deviation(sizes[:, :-LATEST_RISES]), latest, 0)


def of_rounding(y: Array, excursions: Array) -> Array:
    """Rounded values that have flickered by their least step have half that step of noise."""
    gaps = np.diff(np.sort(y))
    rounding = np.maximum(ROUNDING * middle(np.abs(y)), LEAST_NOISE)
    step = np.min(gaps, axis=1, where=gaps > rounding, initial=np.inf, keepdims=True)
    has_flickered = (np.abs(np.abs(excursions) - step) <= rounding).any(axis=1, keepdims=True)
    return np.where(has_flickered, step / 2, rounding)


def plain_skewness(deviations: Array, is_kept: Array) -> Array:
    """It is 0 where chance could explain it."""
    count = total(is_kept)
    centred = np.where(is_kept, deviations - total(deviations * is_kept) / count, 0)
    scores = centred / np.sqrt(total(centred**2) / count)
    skewness = total(scores**2 * scores) / count
    is_plain = skewness**2 > CHANCE_SKEWNESS / count
    return np.where(is_plain, skewness.clip(-MOST_SKEWNESS, MOST_SKEWNESS), 0)
