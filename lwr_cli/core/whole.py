"""The global model, tau = inf: one solve, in which every row has kernel weight 1."""

import numpy as np

from lwr_cli.core import basis
from lwr_cli.core.arrays import Array, middle, sample
from lwr_cli.core.condense import Rows
from lwr_cli.core.estimates import Estimates, Wanted, tabulate, variance_loads
from lwr_cli.core.families import Family
from lwr_cli.core.newton import MAX_ITERATIONS, Likelihood
from lwr_cli.core.points import Points
from lwr_cli.core.work import over_chunks
from lwr_cli.errors import InputError


class GlobalFit:
    def __init__(self, source: Rows, family: Family, terms: Array) -> None:
        rows, loads = source.points, source.table()
        self.family, self.terms, self.loads, self.rows = family, terms, loads, rows
        self.anchor, self.units = middle(sample(rows.x))[:, None], rows.extent[:, None]
        self.change = np.eye(len(terms))  # from monomials to the basis of the solve
        design, w, wy = self._design(rows.x)[:, None], loads[0][None], loads[1][None]
        self.solution = Likelihood(design, np.ones((1, *w.shape)), w, wy, family).maximise()
        if not self.solution.well_conditioned.all():
            design, change = basis.recondition(design, self.change[:, None], w)
            self.change = change[:, 0]
            self.solution = Likelihood(design, np.ones((1, *w.shape)), w, wy, family).maximise()
        if not self.solution.converged.all():
            raise InputError(
                f"Newton's method did not converge in {MAX_ITERATIONS} iterations. "
                "Try a lower degree or fewer predictors."
            )
        self.separated = bool(self.solution.unbounded.any())
        self.coefficients = self.change.T @ self.solution.coefficients[:, 0, 0]

    def _design(self, x: Array, order: Array | None = None) -> Array:
        design = np.empty((len(self.terms), x.shape[1]))

        def chunk(part: slice) -> None:
            offsets = (x[:, part] - self.anchor) / self.units
            design[:, part] = basis.monomials(offsets, self.terms, order)

        over_chunks(chunk, x.shape[1], 2**14)
        return design if order is None else design / np.prod(self.units[:, 0] ** order)

    def taylor(self, x: Array) -> Array:
        """The polynomial's coefficients in powers of the distance from the point x."""
        return np.array([self.coefficients @ self._design(x[:, None], o)[:, 0] for o in self.terms])

    def estimate(self, queries: Points, wanted: Wanted) -> Estimates:
        design, axes = self._design(queries.x), len(queries.x)
        influence, variances = [], []
        if wanted.influence or wanted.variance:
            changed = self.change @ design
            dual = self.solution.inverse[..., 0, 0] @ changed
            influence = [np.einsum("iq,iq->q", dual, changed)] * wanted.influence
            if wanted.variance:
                variances = [np.einsum("iq,iq->q", dual, noise @ dual) for noise in self._noise()]
        orders = np.eye(axes, dtype=int)[: axes * wanted.slope]
        slopes = [self.coefficients @ self._design(queries.x, order) for order in orders]
        table = tabulate(self.family, self.coefficients @ design, influence, variances, slopes)
        rank = np.full(len(queries), np.count_nonzero(self.solution.pivots), dtype=np.int16)
        return Estimates(wanted.fields(axes), table, rank)

    def _noise(self) -> list[Array]:
        design = self._design(self.rows.x)
        spread = self.family.variance(self.family.mean(self.coefficients @ design))
        design = self.change @ design
        return [
            (design * load * spread) @ design.T for load in variance_loads(np.array(self.loads))
        ]
