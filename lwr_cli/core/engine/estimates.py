"""What a solve yields: the fit, and on request its slopes and sampling factors."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.contraction import einsum
from lwr_cli.core import lwr
from lwr_cli.core.families import SATURATED, Family
from lwr_cli.core.newton import Maximum

# In place of a rank.
NO_FIT = 0  # no row is in reach
NOT_CONVERGED = -1
DOUBTFUL = -2  # left for a more careful plan, so it never leaves the engine


class Wanted(NamedTuple):
    """The optional fields. Each costs time."""

    influence: bool = False
    variance: bool = False  # and the norm
    slope: bool = False
    is_even: bool = False  # every row has weight 1, so one field is both variance and norm
    varied: tuple[int, ...] = ()  # (axis,) for the variance of that slope, in place of the fit's

    def covers(self, other: Wanted) -> bool:
        return all(mine or not theirs for mine, theirs in zip(self, other, strict=True))

    @property
    def factors(self) -> slice:
        """Where the influence, the variance and the norm are: after the value, before slopes."""
        return slice(1, 1 + self.influence + self.variance * (1 if self.is_even else 2))


VALUE = Wanted()


@dataclass(frozen=True)
class Estimates:
    """Below, l stands for the weights that the fit at a query gives to the rows' y."""

    wanted: Wanted
    table: Array  # (fields, queries)
    rank: Array  # the number of terms that the rows determine, or one of the codes above

    @classmethod
    def blank(cls, wanted: Wanted, axes: int, count: int) -> Estimates:
        table = np.empty((wanted.factors.stop + axes * wanted.slope, count))
        return cls(wanted, table, np.full(count, DOUBTFUL, dtype=np.int16))

    @property
    def value(self) -> Array:
        """The fit, on the scale of y."""
        return np.asarray(self.table[0])

    @property
    def influence(self) -> Array:
        """The leverage of a row of weight 1 at the query."""
        assert self.wanted.influence
        return np.asarray(self.table[1])

    @property
    def variance(self) -> Array:
        """Σ l² / w: the fit's variance over that of a row of weight 1."""
        assert self.wanted.variance
        return np.asarray(self.table[1 + self.wanted.influence])

    @property
    def norm(self) -> Array:
        """Σ l²"""
        assert self.wanted.variance
        return np.asarray(self.table[self.wanted.factors.stop - 1])

    @property
    def slopes(self) -> Array:
        """The fit's derivatives: (axes, queries)."""
        assert self.wanted.slope
        return self.table[self.wanted.factors.stop :]

    def take(self, chosen: Array) -> Estimates:
        return Estimates(self.wanted, self.table.take(chosen, axis=1), self.rank[chosen])

    def fill(self, places: Array | slice, found: Estimates) -> None:
        for field, values in zip(self.table, found.table, strict=True):
            field[places] = values
        self.rank[places] = found.rank


@dataclass(frozen=True)
class Polynomials:
    """The fitted polynomials, and all that is needed to read them at their queries. The indices
    are those of `lwr`. One polynomial may serve all the queries of its block."""

    maximum: Maximum
    family: Family
    probe: Array  # (i, b, q): the terms at the queries
    slope_probes: Array | None  # (a, i, b, q): their derivatives, if slopes are wanted
    noise: Array | None  # (k, i, j, b, q): Xᵀ W² V X for each of the noise's loads, if wanted
    peak: Array | float = 1.0  # what W gives to a row at the query itself

    @cached_property
    def dual(self) -> Array:
        """(XᵀWX)⁻¹ times the probe. The fit gives the rows the weights l = W X dual."""
        return _times(self.maximum.inverse, self.probe)

    @cached_property
    def influence(self) -> Array:
        return self.peak * lwr.evaluate(self.dual, self.probe)

    @cached_property
    def variances(self) -> list[Array]:
        """The variance and the norm: sums of l², which are quadratic in the dual."""
        return self._variances(self.dual) if self.noise is not None else []

    def _variances(self, dual: Array) -> list[Array]:
        assert self.noise is not None
        sums = [lwr.evaluate(dual, _times(noise, dual)) for noise in self.noise]
        return [sums[0], sums[-1]]

    @cached_property
    def mean(self) -> Array:
        linear = lwr.evaluate(self.maximum.coefficients, self.probe)
        if self.family.is_linear:
            return linear
        mean = self.family.mean(linear + self.maximum.runoff)
        return np.where(self.family.variance(mean) < SATURATED, np.round(mean), mean)

    def read(self, wanted: Wanted, trusted: Array | bool = True) -> Estimates:
        """Carry the results from the link's scale to that of y, where they stay bounded."""
        on_link = [self.influence] if wanted.influence else []
        variances = self.variances
        if wanted.varied and self.slope_probes is not None:
            probe = self.slope_probes[wanted.varied]
            variances = self._variances(_times(self.maximum.inverse, probe))
        on_link += variances[:1] if wanted.is_even else variances
        if self.slope_probes is not None:
            on_link += [lwr.evaluate(self.maximum.coefficients, at) for at in self.slope_probes]
        table = np.array([self.mean, *on_link])
        if not self.family.is_linear:
            gain = self.family.variance(self.mean)
            scaled = gain * table[1:]
            table[1:] = np.where(gain == 0, 0, scaled)
        determined = (self.maximum.plain.pivots > 0).sum(axis=0)
        rank = np.where(self.maximum.converged, determined, NOT_CONVERGED)
        rank = np.broadcast_to(np.where(trusted, rank, DOUBTFUL), self.mean.shape)
        np.copyto(table, np.nan, where=rank <= NO_FIT)
        return Estimates(wanted, table.reshape(len(table), -1), rank.ravel())


def slope_probes(probe: Array, terms: lwr.Terms, unit: Array) -> Array:
    """The derivatives of the terms in `probe`, which are powers of x / unit (a, b, 1)."""
    slopes: Array = np.tensordot(derivatives_of(terms, len(unit)), probe, 1)
    slopes /= unit[:, None]
    return slopes


@cache
def derivatives_of(terms: lwr.Terms, axes: int) -> Array:
    """(a, i, j): the derivative of term i along axis a, as a multiple of term j."""
    matrices = np.zeros((axes, len(terms), len(terms)))
    for index, factors in enumerate(terms):
        for place, axis in enumerate(factors):  # the product rule
            matrices[axis, index, terms.index(factors[:place] + factors[place + 1 :])] += 1
    return matrices


def _times(matrices: Array, vectors: Array) -> Array:
    if matrices.shape[-1] < vectors.shape[-1]:  # the queries share it, so it is one large product
        return einsum("ijb,jbq->ibq", matrices[..., 0], vectors)
    return np.asarray(np.einsum("ijbq,jbq->ibq", matrices, vectors))
