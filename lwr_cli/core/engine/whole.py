"""The global model, tau = inf: one solve, in which every row has kernel weight 1."""

import math
from functools import cached_property

import numpy as np

from lwr_cli.arrays import Array, middle, thinned
from lwr_cli.core import lwr, newton
from lwr_cli.core.engine import trust
from lwr_cli.core.engine.batch import noise_of
from lwr_cli.core.engine.careful import recondition
from lwr_cli.core.engine.estimates import Estimates, Polynomials, Wanted, slope_probes
from lwr_cli.core.engine.problem import Loads, Problem
from lwr_cli.core.families import Family
from lwr_cli.parallel import over_chunks

CHUNK_NUMBERS = 2**18  # of terms at points, which then stay in the cache


class GlobalFit:
    def __init__(self, loads: Loads, family: Family, terms: lwr.Terms) -> None:
        self.family = family
        self.terms = terms
        self._rows = loads.rows.x
        self._loads = [column[None] for column in loads.table()]
        self._centre = middle(thinned(self._rows))[:, None, None]
        self._unit = loads.rows.extent[:, None, None]
        self._change: Array | None = None  # from monomials to the terms of the solve
        self.maximum = self._maximise()
        if not trust.is_well_conditioned(self.maximum.plain).all():
            identity = np.eye(len(terms))[:, None]
            basis = recondition(self._frame().design, identity, self._loads[0])
            self._change = basis.probes[:, 0]
            self.maximum = self._maximise()

    @classmethod
    def of(cls, loads: Loads, family: Family, terms: lwr.Terms) -> GlobalFit:
        return loads.derived.get("global", (family, terms), lambda: cls(loads, family, terms))

    @property
    def chunk_length(self) -> int:
        return CHUNK_NUMBERS // len(self.terms)

    def _maximise(self) -> newton.Maximum:
        return newton.maximise(self._frame(), self._loads[0], self._loads[1], self.family)

    def _frame(self) -> lwr.Frame:
        """Its probe is zero, so that no single query can end Newton's method early."""
        count = self._rows.shape[1]
        design = np.empty((len(self.terms), 1, count))

        def fill(part: slice) -> None:
            design[..., part] = self._changed(self._monomials(self._rows[:, part]))

        over_chunks(fill, count, self.chunk_length)
        return lwr.Frame(np.ones((1, 1, count)), design, np.zeros((len(self.terms), 1, 1)))

    def _monomials(self, x: Array) -> Array:
        return lwr.monomials(lwr.offsets(x[:, None], self._centre, self._unit), self.terms)

    def _changed(self, monomials: Array) -> Array:
        return monomials if self._change is None else np.tensordot(self._change, monomials, 1)

    @cached_property
    def _noise(self) -> Array:
        return noise_of(self._frame(), self.maximum, np.array(self._loads), self.family)

    def at(self, x: Array, wanted: Wanted) -> Estimates:
        estimates = Estimates.blank(wanted, *x.shape)
        noise = self._noise if wanted.variance else None

        def fill(part: slice) -> None:
            monomials = self._monomials(x[:, part])
            slopes = None
            if wanted.slope:
                derivatives = slope_probes(monomials, self.terms, self._unit)
                slopes = np.array([self._changed(along) for along in derivatives])
            found = Polynomials(self.maximum, self.family, self._changed(monomials), slopes, noise)
            estimates.fill(part, found.read(wanted))

        over_chunks(fill, x.shape[1], self.chunk_length)
        return estimates

    def coefficients(self, zero: Array) -> Array:
        """In powers of x - zero. By Taylor's theorem they are the derivatives at `zero`, each over
        the factorials of its exponents."""
        derivatives = {self.terms[0]: self._monomials(zero[:, None])}
        for term in self.terms[1:]:
            lower = derivatives[term[:-1]]
            derivatives[term] = slope_probes(lower, self.terms, self._unit)[term[-1]]
        values = []
        for term, probe in derivatives.items():
            factorials = math.prod(math.factorial(term.count(axis)) for axis in set(term))
            values.append(
                lwr.evaluate(self.maximum.coefficients, self._changed(probe)) / factorials
            )
        return np.ravel(values)


class Whole:
    """The plan for a problem whose every bandwidth is infinite."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def solve(self, loads: Loads, wanted: Wanted) -> Estimates:
        problem = self.problem
        return GlobalFit.of(loads, problem.family, problem.terms).at(problem.x, wanted)
