"""Noise that tied or neighbouring rows share: how it widens a band, and whether a fit chases it."""

from dataclasses import replace

import numpy as np

from lwr_cli.arrays import Array, thinned
from lwr_cli.core.engine import Points
from lwr_cli.core.fitting.curve import LEVERAGE, Curve
from lwr_cli.core.fitting.serial import Levels, residual_correlation, serial_correlations

MOST_LAGS = 16  # each costs a pass over the rows
LAGS_IN_FIT = 16  # lags past one in so many of the rows behind a fit would show the fit itself
MOST_ABSORBED = 0.4  # past this share, the residuals say too little of the noise to restore it
FALL_OFF = 2.4  # a Gaussian smoother's noise is correlated as exp(-this * (lag * df / rows)²)
ROUNDS = 4  # the share absorbed and the inflation each depend on the other, and settle by then
PARTIAL_RANGE = (-0.9, 0.999)  # keeps one lag's factor finite and above 0
PLAIN_PARTIAL = 0.15  # a later partial correlation counts above this
PLAIN_ERRORS = 3  # and above so many of its standard errors
LEAST_BETWEEN_DF = 10  # on fewer levels, a shared effect cannot be told from a curve's own misses
RIDGE = 1e-9  # keeps the matrix of a perfect correlation invertible

TURNS = 12  # a curve with fewer shows features, not cycles
ROWS_A_TURN = 4  # with fewer, turns cannot be told from noise
TURN_PROBES = 512  # enough points to see that many turns
FLAT = 1e-9  # a rise of less than this share of the scale of y is rounding error
TREND_WIDER = 8  # a bandwidth so many times wider no longer follows the cycles
STRONG = 0.5  # a correlation between neighbours


def absorbed(share: float, inflation: float) -> float:
    """The share of the noise's variance that goes into the fit, given that of independent noise."""
    return min(share * inflation, MOST_ABSORBED)


def tie_inflation(rows: Points, residuals: Array, share: float) -> float:
    """How many times noisier the fit is because tied rows share their noise, as copies do. It is 1
    unless an analysis of variance shows that plainly."""
    counts, sums, total = Levels.of(rows, residuals)
    between_df = len(counts) - share * counts.sum()
    within_df = counts.sum() - len(counts)
    if between_df < LEAST_BETWEEN_DF or not within_df:
        return 1.0
    between = np.sum(sums**2 / counts)
    error = np.sqrt(2 / between_df + 2 / within_df)  # of the log of the ratio of their variances
    if between / between_df <= np.exp(PLAIN_ERRORS * error) * (total - between) / within_df:
        return 1.0
    return max(1, float(between / between_df * (between_df + within_df) / total))


def serial_inflation(rows: Points, residuals: Array, share: float) -> float:
    """How many times noisier the fit is for the correlation between residuals of even size. The
    fit would absorb this `share` of independent noise."""
    share = absorbed(share, 1)
    count = min(MOST_LAGS, 1 + int(1 / max(LAGS_IN_FIT * share, RIDGE)))
    seen, pairs = serial_correlations(rows, residuals, count)
    # The fit takes a slow part out of the noise, so the residuals look less correlated than the
    # noise is. That part is put back, with its own correlation.
    slow = np.exp(-FALL_OFF * (np.arange(1, count + 1) * share) ** 2)
    inflation = 1.0
    for _ in range(ROUNDS):
        missing = absorbed(share, inflation)
        inflation = _inflation_of_mean(seen * (1 - missing) + missing * slow, pairs)
    return inflation


def _inflation_of_mean(correlations: Array, pairs: int) -> float:
    """How many times noisier a mean of correlated rows is: Π (1 + p) / (1 - p).

    The p are the partial correlations. Those past the first count only where they are plain to see.
    """
    lags = np.arange(len(correlations))
    matrix = np.append(1, correlations)[np.abs(lags - lags[:, None])] + RIDGE * np.eye(len(lags))
    inflation = 1.0
    for lag in lags + 1:
        partial = np.linalg.solve(matrix[:lag, :lag], correlations[:lag])[-1].clip(*PARTIAL_RANGE)
        if lag == 1 or abs(partial) > max(PLAIN_PARTIAL, PLAIN_ERRORS / pairs**0.5):
            inflation *= (1 + partial) / (1 - partial)
    return max(float(inflation), 1)


def follows_short_cycles(curve: Curve) -> bool:
    """Whether the curve turns often, and the rows are strongly correlated about a wider one.

    The curve's own residuals would not tell: it has absorbed their correlation.
    """
    data = curve.data
    settings = curve.settings
    if data.period or settings.shapes.seasons:
        return False
    if data.axes > 1 or len(data.y) < ROWS_A_TURN * TURNS or curve.df() < TURNS:
        return False
    order = np.argsort(thinned(data.rows.x[0], TURN_PROBES))
    rises = np.diff(thinned(curve.at_rows(LEVERAGE).value, TURN_PROBES)[order])
    is_rising = rises[np.abs(rises) > FLAT * data.y_scale] > 0
    if np.count_nonzero(np.diff(is_rising)) < TURNS:
        return False
    wider = replace(settings.wider(TREND_WIDER), robust=0)
    if not data.is_weighted:  # no row lies in a gap or past an end, so none need be looked for
        wider = replace(wider, is_adaptive=False)
    correlation, _ = residual_correlation(Curve(data, wider))
    return correlation > STRONG
