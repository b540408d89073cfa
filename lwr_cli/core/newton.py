"""Newton's method around the solver, for many queries at once. The indices are those of `lwr`.

Each step is a weighted normal equation, with the loss's curvature in place of the rows' weights.
"""

from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array, einsum
from lwr_cli.core import lwr
from lwr_cli.core.families import LEAST_MEAN, SATURATED, Family, Loss
from lwr_cli.core.lwr import Frame, Solution
from lwr_cli.parallel import over_chunks

MAX_ITERATIONS = 100  # a maximum takes about 6, and a limit about 30
ARRIVED = 1e-9  # after a step this short, the next would be about its square
LOSS_ROUNDING = 1e-12  # a loss that rises by less than this share has not risen
LONGEST_STEP = 4  # beyond the coefficients' own size; the loss cannot see harm to light rows
RETREAT = 4  # a refused step is cut by this factor: an exponential punishes any excess
NO_GAIN = 1e-13  # a step that gains less than this share of the information gains nothing
NO_CURVATURE = 1e-9  # a term left with less than this share of its information has none
STILL = 1e-6  # a linear predictor that moves less than this in a step has stopped
AMONG_ROWS = 30  # a query's squared distance from the weighted rows, in their standard deviations
BEYOND_ROWS = 1e8  # this far, rows of next to no weight would pick the bound, so there is none
NEARLY = 1e-7  # a mean with less variance is well within the promised accuracy of its bound
SURE = 40  # a linear predictor whose mean is 0 or 1 to the last digit
CHUNK_PAIRS = 2**15  # of queries and rows, so that a loss's many arrays stay in the cache
LEAST_CHUNK_ROWS = 2**9  # shorter rows spend their time in numpy's outer loop


class Maximum(NamedTuple):
    """The coefficients of greatest likelihood."""

    coefficients: Array  # (i, b, q)
    inverse: Array  # (i, j, b, q): of the loss's second derivatives there
    plain: Solution  # least squares on the same rows, whose pivots say which terms they determine
    converged: Array | bool = True  # (b, q)
    unbounded: Array | bool = False  # (b, q): there is no maximum, and the fit is the limit
    runoff: Array | float = 0.0  # (b, q): ±inf where that takes the query to a bound, or NaN
    iterations: int = 1

    @classmethod
    def of_least_squares(cls, plain: Solution) -> Maximum:
        return cls(plain.coefficients, plain.inverse, plain)


def maximise(frame: Frame, w: Array, wy: Array, family: Family) -> Maximum:
    plain = lwr.solve(frame, w, wy)
    if family.is_linear:
        return Maximum.of_least_squares(plain)
    climb = _Climb(plain, frame.probe, family)
    iterations = 0
    while climb.active.any() and iterations < MAX_ITERATIONS:
        if iterations:
            climb.advance(_total_loss(frame, w, wy, family, climb.best + climb.step, climb.active))
        else:
            climb.advance(_flat_loss(plain, family, climb.best[0]))
        iterations += 1
    converged = ~climb.active | climb.is_nearly_at_bound()
    return Maximum(
        climb.best, climb.sound_inverse, plain, converged, climb.unbounded, climb.runoff, iterations
    )


def squared_remoteness(plain: Solution, probe: Array) -> Array:
    """How far each query is from its weighted rows, in their own spread: 1 at their centre."""
    influence = lwr.evaluate(np.einsum("ijbq,jbq->ibq", plain.inverse, probe), probe)
    return np.asarray(np.abs(influence * plain.gram[0, 0]))


class _Climb:
    """The best coefficients so far at each query, and the step to try next."""

    def __init__(self, plain: Solution, probe: Array, family: Family) -> None:
        """Start from the flat fit at the local mean."""
        self.probe = probe
        self.family = family
        self.total_weight = plain.gram[0, 0]
        mean = plain.moments[0] / self.total_weight
        self.information = family.variance(mean) * plain.pivots
        self.active = family.variance(mean) > LEAST_MEAN
        self.unbounded = ~self.active  # one class, or no counts
        self.runoff = np.zeros_like(mean)
        self.best = np.zeros_like(plain.coefficients)
        self.best[0] = np.where(self.active, family.link(mean), np.sign(mean - 0.5) * SURE)
        self.step = np.zeros_like(self.best)
        self.longest = np.full_like(mean, np.inf)  # that the next may be
        self.least_loss = np.full_like(mean, np.inf)
        self.length = np.full_like(mean, np.inf)  # of the full step from the best
        self.inverse = plain.inverse
        self.sound_inverse = plain.inverse
        self.remoteness = squared_remoteness(plain, probe)

    def advance(self, loss: Loss) -> None:
        """Take the step if it helps, given the `loss` after it, and else shorten it."""
        taken = self.active & self._helps(loss)
        newton = lwr.normal_equation(loss.curvature, loss.descent)
        self.best = np.where(taken, self.best + self.step, self.best)
        self.least_loss = np.where(taken, loss.value, self.least_loss)
        self.inverse = np.where(taken, newton.inverse, self.inverse)

        move = newton.coefficients
        length = np.abs(move).max(axis=0)
        self.length = np.where(taken, length, self.length)
        largest = np.abs(self.best).max(axis=0)
        # After a refusal, steps grow back gradually, or each would be refused as often.
        self.longest = np.where(taken, 2 * self.longest, np.abs(self.step).max(axis=0) / RETREAT)
        shortened = move * np.minimum(1, np.minimum(self.longest, LONGEST_STEP + largest) / length)
        self.step = np.where(taken, shortened, self.step / RETREAT)

        gain = lwr.evaluate(move, loss.descent) / self.information[0]
        self._keep_if_sound(taken, gain, newton)
        is_level = taken & (gain < NO_GAIN)
        arrived = is_level & (length < ARRIVED * (1 + largest))
        self.best = np.where(arrived, self.best + move, self.best)
        self.active &= ~arrived
        self._stop_at_limits(taken, is_level, newton)

    def is_nearly_at_bound(self) -> Array:
        """Light rows may never settle, while the fit among the heavy ones has nowhere to go."""
        mean = self.family.mean(lwr.evaluate(self.best, self.probe))
        return np.asarray((self.family.variance(mean) < NEARLY) & (self.remoteness < AMONG_ROWS))

    def _helps(self, loss: Loss) -> Array:
        """The loss cannot see light rows. Where it shows no change, the step must leave less of
        the way to go, as measured by the curvature before it (Deuflhard's test)."""
        gain = self.least_loss - loss.value
        rounding = LOSS_ROUNDING * (np.abs(loss.value) + self.total_weight)
        to_go = np.abs(np.einsum("ijbq,jbq->ibq", self.inverse, loss.descent)).max(axis=0)
        return np.asarray((gain > rounding) | ((gain >= -rounding) & (to_go <= self.length)))

    def _keep_if_sound(self, taken: Array, gain: Array, newton: Solution) -> None:
        """Near a limit the inverse loses its digits, after the leverages have stopped changing."""
        least = NO_CURVATURE * np.minimum(self.information, np.einsum("iibq->ibq", newton.gram))
        is_sound = taken & ((newton.pivots >= least).all(axis=0) | (gain > NO_CURVATURE))
        self.sound_inverse = np.where(is_sound, newton.inverse, self.sound_inverse)

    def _stop_at_limits(self, taken: Array, is_level: Array, newton: Solution) -> None:
        """With no maximum, the steps never end, while both their gain and the curvature vanish.
        The fit at the query then either stands still or runs off to a bound."""
        is_flat = is_level & (newton.pivots < NO_CURVATURE * self.information).any(axis=0)
        linear = lwr.evaluate(self.best, self.probe)
        change = lwr.evaluate(newton.coefficients, self.probe)
        runs_off = is_flat & (np.abs(change) > STILL)
        limit = np.where(self.remoteness < BEYOND_ROWS, np.copysign(np.inf, change), np.nan)
        self.runoff = np.where(runs_off, limit, self.runoff)
        # Among the rows a fit does not come back from its bound, so it need not wait for that.
        is_saturated = self.family.variance(self.family.mean(linear)) < SATURATED
        has_run_off = taken & is_saturated & (linear * change > 0) & (self.remoteness < AMONG_ROWS)
        self.unbounded |= is_flat | has_run_off
        self.active &= ~self.unbounded


def _flat_loss(plain: Solution, family: Family, linear: Array) -> Loss:
    """A flat fit is the same at every row, so the sums of least squares give its loss."""
    mean = family.mean(linear)
    return Loss(
        family.loss(linear, plain.gram[0, 0], plain.moments[0]).value,
        plain.moments - mean * plain.gram[0],
        family.variance(mean) * plain.gram,
    )


def _total_loss(
    frame: Frame, w: Array, wy: Array, family: Family, coefficients: Array, needed: Array
) -> Loss:
    """The rows' losses summed under the kernel, with the derivatives in the coefficients. Most
    queries finish early, so only the `needed` ones are sure to be filled in."""
    blocks = np.flatnonzero(needed.any(axis=1))
    needed_first = np.argsort(~needed[blocks], axis=1)
    queries = needed_first[:, : needed.sum(axis=1).max()]
    chosen = blocks[:, None], queries

    def over_rows(rows: slice) -> Loss:
        design = frame.design[:, blocks, rows]
        weights = frame.weights[*chosen, rows]
        linear = lwr.at_rows(coefficients[:, *chosen], design)
        loss = family.loss(linear, w[blocks, None, rows], wy[blocks, None, rows])
        return Loss(
            np.einsum("bqr,bqr->bq", weights, loss.value),
            einsum("bqr,ibr->ibq", weights * loss.descent, design),
            einsum("bqr,ibr,jbr->ijbq", weights * loss.curvature, design, design),
        )

    terms = len(coefficients)
    total = Loss(
        np.zeros(needed.shape),
        np.zeros((terms, *needed.shape)),
        np.zeros((terms, terms, *needed.shape)),
    )
    length = max(LEAST_CHUNK_ROWS, CHUNK_PAIRS // queries.size)
    parts = zip(*over_chunks(over_rows, w.shape[1], length), strict=True)
    for whole, pieces in zip(total, parts, strict=True):
        whole[..., *chosen] = sum(pieces)
    return total
