"""Newton's method around the solver, for many queries at once. The indices are those of `local`."""

from dataclasses import dataclass

import numpy as np

from lwr_cli.core import local
from lwr_cli.core.arrays import Array
from lwr_cli.core.families import SATURATED, Family
from lwr_cli.core.work import over_chunks

MAX_ITERATIONS = 100


@dataclass(frozen=True)
class Likelihood:
    design: Array
    kernel: Array
    w: Array
    wy: Array
    family: Family

    def maximise(self, at: Array | None = None) -> local.Solution:
        """`at` (i, b, q) is the terms at each query, if only the fit there matters."""
        solution = local.solve(self.design, self.kernel, self.w, self.wy)
        if self.family.derivatives:
            self._iterate(solution, at)
        return solution

    def _iterate(self, solution: local.Solution, at: Array | None) -> None:
        """Start from the flat fit at the local mean. A step that does harm is halved."""
        total, mean = solution.gram[0, 0], solution.moments[0] / solution.gram[0, 0]
        spread = self.family.variance(mean)
        done = unbounded = ~(spread > 1e-15)  # one class, or no counts: the limit is the answer
        best, step = np.zeros((2, *solution.coefficients.shape))
        best[0] = np.where(done, np.where(mean < 0.5, -40, 40), self.family.link(mean))
        least_loss, information = np.full(mean.shape, np.inf), spread * solution.pivots
        solution.iterations = 0
        while not done.all() and solution.iterations < MAX_ITERATIONS:
            loss, gradient, hessian = self._derivatives(best + step, ~done)
            newton = local.least_squares(hessian, gradient)
            move = newton.coefficients

            better = ~done & (loss <= least_loss + 1e-12 * (np.abs(loss) + total))
            best, least_loss = (
                np.where(better, best + step, best),
                np.where(better, loss, least_loss),
            )
            solution.inverse = np.where(better, newton.inverse, solution.inverse)
            size, length = np.abs(best).max(axis=0), np.abs(move).max(axis=0)
            # Light rows hardly show in the loss, so a bound on the step guards them.
            step = np.where(better, move * np.minimum(1, (4 + size) / length), step / 2)

            # With no maximum, the steps go on while both the gain and the curvature vanish.
            flat = better & ((gradient * move).sum(axis=0) < 1e-13 * information[0])
            flat &= (newton.pivots < 1e-9 * information).any(axis=0)
            settled = flat if at is None else better & self._has_settled(flat, at, best, move)
            arrived = better & (length < 1e-8 * (1 + size))
            best = np.where(arrived, best + move, best)
            unbounded, done = unbounded | flat | settled, done | arrived | settled
            solution.iterations += 1
        solution.coefficients, solution.converged, solution.unbounded = (
            best,
            done | unbounded,
            unbounded,
        )

    def _has_settled(self, flat: Array, at: Array, best: Array, move: Array) -> Array:
        """Whether the fit at the query is still, or has reached a bound and is moving outwards."""
        linear, change = (at * best).sum(axis=0), (at * move).sum(axis=0)
        gain = self.family.variance(self.family.mean(linear))
        is_still = flat & (gain * np.abs(change) < 1e-8)
        return np.asarray(is_still | ((gain < SATURATED) & (linear * change > 0)))

    def _derivatives(self, coefficients: Array, needed: Array) -> tuple[Array, Array, Array]:
        """The loss, minus its gradient, and its Hessian, at least for the `needed` queries."""
        blocks = np.flatnonzero(needed.any(axis=1))
        chosen = blocks[:, None], np.argsort(~needed[blocks], axis=1)[:, : needed.sum(axis=1).max()]

        def over_rows(part: slice) -> tuple[Array, Array, Array]:
            assert self.family.derivatives
            design, kernel = self.design[:, blocks, part], self.kernel[*chosen, part]
            linear = local.linear_predictor(coefficients[:, *chosen], design)
            loads = self.w[blocks, None, part], self.wy[blocks, None, part]
            losses, residuals, curvatures = self.family.derivatives(linear, *loads)
            return (
                np.einsum("bqr,bqr->bq", kernel, losses),
                local.weighted_sums(kernel * residuals, design),
                local.weighted_products(kernel * curvatures, design),
            )

        loss, gradient, hessian = (
            np.zeros((len(coefficients),) * n + needed.shape) for n in range(3)
        )
        rows_in_cache = max(2**9, 2**14 // chosen[1].size)
        parts = zip(*over_chunks(over_rows, self.w.shape[1], rows_in_cache), strict=True)
        loss[chosen], gradient[:, *chosen], hessian[:, :, *chosen] = map(sum, parts)
        return loss, gradient, hessian
