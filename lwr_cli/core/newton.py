"""Newton's method around the solver, for many queries at once. The indices are those of `lwr`.

Each step is a weighted normal equation, with the loss's curvature in place of the rows' weights.
"""

from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.contraction import einsum
from lwr_cli.core import lwr
from lwr_cli.core.families import AT_LIMIT, LARGEST_LOG, LEAST_MEAN, SATURATED, Family, Loss
from lwr_cli.core.lwr import Frame, Solution
from lwr_cli.parallel import over_chunks

MAX_ITERATIONS = 100  # a maximum takes about 6, and a limit about 30
LOSS_ROUNDING = 1e-12  # a loss that rises by less than this share has not risen
LONGEST_STEP = 4  # beyond the coefficients' own size; the loss cannot see harm to light rows
RETREAT = 4  # a refused step is cut by this factor: an exponential punishes any excess
NO_CURVATURE = 1e-9  # a term left with less than this share of its information has none
STILL = 1e-6  # a linear predictor that moves less than this in a step has stopped
AMONG_ROWS = 30  # a query's squared distance from the weighted rows, in their standard deviations
BEYOND_ROWS = 1e8  # this far, rows of next to no weight would pick the bound, so there is none
NEARLY = 1e-7  # a mean with less variance is well within the promised accuracy of its bound
SURE = 40  # a linear predictor whose mean is 0 or 1 to the last digit

# These only save time.
SAFE_STEP = 0.1  # a shorter one cannot overshoot far, so the loss's value is not needed
MOST_NEEDED = 0.8  # past this share of the queries, picking them out takes longer than the rest do
CHUNK_PAIRS = 2**15  # of queries and rows, so that a loss's many arrays stay in the cache
LEAST_CHUNK_ROWS = 2**8  # shorter rows spend their time in numpy's outer loop


class Effort(NamedTuple):
    """When to stop."""

    steps: int
    no_gain: float  # a step that gains less than this share of the information gains nothing
    arrived: float  # after a step this short, the next would be about its square
    moved: float  # the same for its effect at the query alone
    saturated: float  # a mean with less variance, on its way to a bound, has got there


EXACT = Effort(MAX_ITERATIONS, no_gain=1e-13, arrived=1e-9, moved=np.inf, saturated=SATURATED)
# For a trial or a start.
ROUGH = Effort(steps=25, no_gain=1e-5, arrived=np.inf, moved=1e-2, saturated=AT_LIMIT)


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

    def means_at_rows(self, frame: Frame, family: Family) -> Array:
        """(b, q, r)"""
        linear = lwr.at_rows(self.coefficients, frame.design)
        return family.mean(np.minimum(linear, LARGEST_LOG))


def maximise(
    frame: Frame, w: Array, wy: Array, family: Family, is_rough: bool = False, is_led: bool = False
) -> Maximum:
    """`is_led` says that a block's queries are so close that one can find a start for the rest."""
    effort = ROUGH if is_rough else EXACT
    plain = lwr.solve(frame, w, wy)
    if family.is_linear:
        return Maximum.of_least_squares(plain)
    climb = _Climb(plain, frame.probe, family, effort)
    loss = _flat_loss(plain, family, climb.best[0])
    if is_led:
        loss = climb.start_if_better(*_from_the_middle(frame, w, wy, family), loss)
    climb.advance(loss)
    while climb.active.any() and climb.steps < effort.steps:
        climb.advance(_total_loss(frame, w, wy, family, climb))
    converged = ~climb.active | climb.is_nearly_at_bound() | is_rough
    limits = climb.unbounded, climb.runoff
    return Maximum(climb.best, climb.sound_inverse, plain, converged, *limits, climb.steps)


def squared_remoteness(plain: Solution, probe: Array) -> Array:
    """How far each query is from its weighted rows, in their own spread: 1 at their centre."""
    influence = lwr.evaluate(np.einsum("ijbq,jbq->ibq", plain.inverse, probe), probe)
    return np.asarray(np.abs(influence * plain.gram[0, 0]))


class _Climb:
    """The best coefficients so far at each query, and the step to try next."""

    def __init__(self, plain: Solution, probe: Array, family: Family, effort: Effort) -> None:
        """Start from the flat fit at the local mean."""
        self.probe = probe
        self.family = family
        self.effort = effort
        self.steps = 0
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

    def start_if_better(self, start: Array, loss: Loss, flat: Loss) -> Loss:
        """Start there if its `loss` is below that of the `flat` fit, and give the lesser."""
        is_better = self.active & (loss.value < flat.value)
        is_better &= np.isfinite(loss.curvature).all(axis=(0, 1))  # a far row's rate can overflow
        self.best = np.where(is_better, start, self.best)
        return Loss(*(np.where(is_better, *pair) for pair in zip(loss, flat, strict=True)))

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
        is_level = taken & (gain < self.effort.no_gain)
        arrived = is_level & (length < self.effort.arrived * (1 + largest))
        arrived &= np.abs(lwr.evaluate(move, self.probe)) < self.effort.moved
        self.best = np.where(arrived, self.best + move, self.best)
        self.active &= ~arrived
        self._stop_at_limits(taken, is_level, newton)
        self.steps += 1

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
        is_saturated = self.family.variance(self.family.mean(linear)) < self.effort.saturated
        is_saturated &= self.steps > 0  # a neighbour's start may lie too far out
        has_run_off = taken & is_saturated & (linear * change > 0) & (self.remoteness < AMONG_ROWS)
        self.unbounded |= is_flat | has_run_off
        self.active &= ~self.unbounded


def _flat_loss(plain: Solution, family: Family, linear: Array) -> Loss:
    """A flat fit is the same at every row, so the sums of least squares give its loss."""
    mean = family.mean(linear)
    return Loss(
        family.loss(linear, plain.gram[0, 0], plain.moments[0], True).value,
        plain.moments - mean * plain.gram[0],
        family.variance(mean) * plain.gram,
    )


def _from_the_middle(frame: Frame, w: Array, wy: Array, family: Family) -> tuple[Array, Loss]:
    """The maximum at each block's middle query, and the loss that it gives all of the block's. They
    share one polynomial, so each row's loss is found once."""
    middle = slice(half := frame.weights.shape[1] // 2, half + 1)
    alone = Frame(frame.weights[:, middle], frame.design, frame.probe[..., middle])
    start = maximise(alone, w, wy, family, is_rough=True).coefficients
    loss = family.loss(lwr.at_rows(start, frame.design)[:, 0], w, wy, True)
    curvature, descent = lwr.sums(frame, loss.curvature, loss.descent)
    return start, Loss(einsum("br,bqr->bq", loss.value, frame.weights), descent, curvature)


def _total_loss(frame: Frame, w: Array, wy: Array, family: Family, climb: _Climb) -> Loss:
    """After the climb's next step: the rows' losses summed under the kernel, with the derivatives
    in the coefficients. Most queries finish early, so only the active ones are sure to be there."""
    needed = climb.active
    blocks = np.flatnonzero(needed.any(axis=1))
    needed_first = np.argsort(~needed[blocks], axis=1)
    queries = needed_first[:, : needed.sum(axis=1).max()]
    chosen: tuple[Array | slice, ...] = blocks[:, None], queries
    if queries.size > MOST_NEEDED * needed.size:
        chosen = slice(None), slice(None)
        blocks = np.arange(len(needed))
    coefficients = (climb.best + climb.step)[:, *chosen]
    with_value = bool(np.abs(climb.step[:, needed]).max() > SAFE_STEP)

    def over_rows(rows: slice) -> Loss:
        design = frame.design[:, blocks, rows]
        weights = frame.weights[*chosen, rows]
        linear = lwr.at_rows(coefficients, design)
        loads = w[blocks, None, rows], wy[blocks, None, rows]
        value, descent, curvature = family.loss(linear, *loads, with_value)
        descent *= weights
        curvature *= weights
        return Loss(
            np.vecdot(weights, value) if with_value else value,
            einsum("ibr,bqr->ibq", design, descent),
            einsum("ibr,jbr,br,bqr->ijbq", design, design, np.ones(()), curvature),
        )

    terms = len(coefficients)
    total = Loss(
        np.zeros(needed.shape),
        np.zeros((terms, *needed.shape)),
        np.zeros((terms, terms, *needed.shape)),
    )
    length = max(LEAST_CHUNK_ROWS, CHUNK_PAIRS // coefficients[0].size)
    parts = zip(*over_chunks(over_rows, w.shape[1], length), strict=True)
    for whole, pieces in zip(total, parts, strict=True):
        whole[..., *chosen] = sum(pieces)
    return total if with_value else total._replace(value=climb.least_loss)
