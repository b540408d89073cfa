"""Shapes that the rows seem to have, for the summary to suggest."""

import numpy as np

from lwr_cli.arrays import Array, thinned
from lwr_cli.core.fitting.curve import Curve
from lwr_cli.core.fitting.data import Data
from lwr_cli.settings import Settings
lazy from lwr_cli.core.shapes.seasons import usual_step

LEAST_RATIO = 100  # of the greatest value to the least
SEEN_ROWS = 20_000
LEAST_TURNS = 2.9  # three cycles, less a step: two can agree by chance
STEPS_IN_A_WAVE = 2.5  # fewer cannot show it
HARMONICS = 3  # a cycle's sharper features may lie in its second or third
TREND = 0.6  # of the cycle: a tau that follows none of it
LEAST_SHARE = 0.02  # of the variance about that trend; a fainter cycle is not worth a model
CHANCE = 1e-3  # that noise alone repeats so well


def suits_a_log(values: Array) -> bool:
    """Whether they span powers of ten, and lie more evenly along their log."""
    low = values.min()
    high = values.max()
    if not 0 < LEAST_RATIO * low <= high:
        return False
    some = thinned(values)
    plain = np.mean((some - low) / (high - low))
    logged = np.mean(np.log(some / low)) / np.log(high / low)
    return bool(abs(logged - 0.5) < abs(plain - 0.5))


def shown_cycles(data: Data, lengths: list[float]) -> list[float]:
    """Those of the `lengths` at which the rows repeat themselves."""
    step = usual_step(data)
    rows = np.flatnonzero(data.counted)
    if len(rows) > SEEN_ROWS:  # at random, since even steps could fall on one phase
        rows = np.random.default_rng(0).choice(rows, SEEN_ROWS, replace=False)
    some = data.subset(rows)
    fitting = (length for length in lengths if STEPS_IN_A_WAVE * step <= length)
    span = float(np.ptp(data.box))
    return [
        length
        for length in fitting
        if LEAST_TURNS * length <= span and _repeats(some, length, step)
    ]


def _repeats(data: Data, length: float, step: float) -> bool:
    """Whether a wave has much the same phase in each turn. Serial noise may be strong at this
    length too, but its phase wanders."""
    trend = Curve(data, Settings((max(TREND * length, 2 * usual_step(data)),)))
    residuals = data.y - trend.at_rows().value
    turns = (data.rows.x[0] - data.rows.low) / length
    _, places = np.unique(turns.astype(np.intp), return_inverse=True)
    count = places.max() + 1
    for harmonic in range(1, 1 + min(HARMONICS, int(length / (STEPS_IN_A_WAVE * step)))):
        angles = 2 * np.pi * harmonic * turns
        sums = np.array(
            [np.bincount(places, residuals * wave(angles)) for wave in (np.cos, np.sin)]
        )
        steady = np.square(sums.sum(axis=1)).sum()
        share = 2 * steady / (len(residuals) * (residuals @ residuals))
        # Hotelling's test that the turns' mean is 0, for parts of equal variance.
        chance = (1 - steady / (count * np.square(sums).sum())) ** (count - 1)
        if share > LEAST_SHARE and chance < CHANCE:
            return True
    return False
