"""The whole definition at one query, in as many digits as its weights need.

Slow, plain, and independent of the package. `oracle` is quicker, but needs ordinary weights.
"""

import decimal
import itertools
import math
from decimal import Decimal
from typing import NamedTuple

import gmpy2
import numpy as np
from oracle import KERNELS, columns

DIGITS = 700  # weights span 266 orders, and their squares twice that
LIKELIHOOD_DIGITS = 160  # exponentials are slow, and this is enough for weights down to 1e-60
TIED = 5e-11  # distances that differ by this share are equal

as_decimals = np.frompyfunc(Decimal, 1, 1)
as_typed = np.frompyfunc(lambda value: Decimal(repr(float(value))), 1, 1)


class Local(NamedTuple):
    value: float
    slopes: np.ndarray
    influence: float  # the leverage of a row of weight 1 at the query
    variance: float  # of the fit, over that of such a row
    bandwidths: np.ndarray
    rank: int  # the terms that the rows determine


NO_FIT = Local(np.nan, np.nan, np.nan, np.nan, np.nan, rank=0)


class Definition:
    """Tied rows are pooled, which changes no sum."""

    def __init__(self, x, y, tau=None, span=None, kernel=None, degree=1, weights=None):
        self.every_x = columns(x)
        self.x, places = np.unique(self.every_x, axis=0, return_inverse=True)
        weights = np.ones(len(y)) if weights is None else weights
        self.w = np.bincount(places.ravel(), weights)
        self.y = np.bincount(places.ravel(), weights * y) / np.where(self.w > 0, self.w, 1)
        self.span = span
        self.kernel = kernel or ("tricube" if span else "gaussian")
        axes = self.x.shape[1]
        self.scale = np.broadcast_to(_span_scales(self.every_x) if span else tau, axes)
        self.terms = [
            factors
            for total in range(degree + 1)
            for factors in itertools.combinations_with_replacement(range(axes), total)
        ]

    def kernel_at(self, query):
        """The weight of each distinct x, and the bandwidths."""
        stretch = 1.0
        if self.span:
            distances = np.linalg.norm((self.every_x - query) / self.scale, axis=1)
            radius = np.sort(distances)[max(1, int(self.span * len(distances) + 1e-7)) - 1]
            stretch = max(radius / (2.5 if self.kernel == "gaussian" else 1), 1e-100)
        u = np.linalg.norm((self.x - query) / self.scale, axis=1) / stretch
        weights = KERNELS[self.kernel](np.minimum(u, 40))
        if self.kernel != "gaussian":
            weights[np.abs(u - 1) <= TIED] = 1e-60 if self.span else 0
        reach = 8 if self.kernel == "gaussian" else 1
        return weights * (u[self.w > 0] <= reach * (1 + TIED)).any(), self.scale * stretch

    def at(self, query):
        """Least squares. None where a double cannot tell whether the rows determine a term."""
        kernel, bandwidths = self.kernel_at(query)
        near = kernel * self.w > 0
        if not near.any():
            return NO_FIT
        with decimal.localcontext(prec=DIGITS):
            design, kernel, w, y = self._arrays(query, near, kernel)
            if design.dtype == object and _is_borderline(design):
                return None
            inverse = _inverse((design * (kernel * w)) @ design.T)
            coefficients = inverse @ (design @ (kernel * w * y))
            variance = (w * (kernel * (inverse[0] @ design)) ** 2).sum()
        slopes = np.array([*coefficients[1:], *[0] * len(query)][: len(query)], dtype=float)
        return Local(
            float(coefficients[0]),
            slopes,
            float(inverse[0, 0]),
            float(variance),
            bandwidths,
            _rank(inverse),
        )

    def likelihood_at(self, query, family):
        """By Newton's method. None where there is no maximum, or none that the rows hold firmly."""
        kernel, bandwidths = self.kernel_at(query)
        near = kernel * self.w > 0
        if not near.any():
            return NO_FIT
        with decimal.localcontext(prec=LIKELIHOOD_DIGITS, traps=[]), np.errstate(all="ignore"):
            design, kernel, w, y = self._arrays(query, near, kernel)
            if _rank(_inverse(design * kernel @ design.T)) < _rank(_inverse(design @ design.T)):
                return None  # a term rests on rows too light for these digits
            coefficients = _maximum(design, kernel * w, y, family)
            if coefficients is None:
                return None
            _, spread, _ = _moments(coefficients @ design, family)
            inverse = _inverse((design * (kernel * w * spread)) @ design.T)
            start = (kernel * w) @ y / (kernel @ w)
            start *= 1 - start * (family == "binomial")
            at_start = (design * (kernel * w * start)) @ design.T
            is_loose = not np.trace(inverse @ at_start) < 10**6
            is_held_by_edge = self.kernel != "gaussian" and max(spread) > 10**30
            if is_loose or is_held_by_edge or _rank(inverse) != _rank(_inverse(design @ design.T)):
                return None
            variance = (w * spread * (kernel * (inverse[0] @ design)) ** 2).sum()
            (mean,), (gain,), _ = _moments(coefficients[:1], family)
            slopes = np.array([*gain * coefficients[1:], *[0] * len(query)][: len(query)], float)
            factors = float(gain * inverse[0, 0]), float(gain * variance)
        is_finite = np.isfinite([float(mean), *factors]).all()
        return (
            Local(float(mean), slopes, *factors, bandwidths, _rank(inverse)) if is_finite else None
        )

    def _arrays(self, query, near, kernel):
        """As doubles where they are plainly enough, which is far quicker."""
        design = self._design(self.x[near] - query)
        weighted = design * np.sqrt(kernel * self.w)[near]
        lengths = np.linalg.norm(weighted, axis=1, keepdims=True)
        is_plain = lengths.min() > 1e-50 and near.sum() >= len(design)
        if is_plain and np.linalg.cond(weighted / lengths) < 300:
            return design, kernel[near], self.w[near], self.y[near]
        # Rounded points lie on one line as they were typed, though not as doubles.
        convert = as_typed if len(query) > 1 else as_decimals
        design = self._design(convert(self.x[near]) - convert(query))
        return design, *(as_decimals(values[near]) for values in (kernel, self.w, self.y))

    def _design(self, offsets):
        ones = offsets[:, 0] * 0 + 1
        return np.array([math.prod(offsets.T[list(term)], start=ones) for term in self.terms])


def _span_scales(x):
    if x.shape[1] == 1:
        return 1.0
    trim = math.ceil(len(x) / 10)
    scales = []
    for column in np.sort(x, axis=0).T:
        varied = [part for part in (column[trim:-trim], column) if len(part) and np.ptp(part)]
        scales.append(varied[0].std(ddof=1) if varied else 1.0)
    return np.array(scales)


def _moments(linear, family):
    """The mean, the variance, and the function whose derivatives they are."""
    rate = _elementwise("exp", linear)
    if family == "poisson":
        return rate, rate, rate
    total = _elementwise("log1p", rate) if rate.dtype == object else np.logaddexp(0, linear)
    return rate / (1 + rate), rate / (1 + rate) ** 2, total


def _elementwise(name, values):
    """Decimal's own functions take twenty times as long as MPFR's."""
    if values.dtype != object:
        return getattr(np, name)(values)
    with gmpy2.context(precision=4 * LIKELIHOOD_DIGITS):
        function = getattr(gmpy2, name)
        return np.array([+Decimal(str(function(gmpy2.mpfr(str(value))))) for value in values])


def _maximum(design, weights, y, family):
    def loss(coefficients):
        linear = coefficients @ design
        return weights @ (_moments(linear, family)[2] - y * linear) if max(linear) < 1e7 else np.inf

    coefficients = design[:, 0] * 0
    for _ in range(40):
        mean, spread, _ = _moments(coefficients @ design, family)
        hessian = (design * (weights * spread)) @ design.T
        if not all(entry == entry and entry > 0 for entry in hessian[0, :1]):
            return None
        step = _inverse(hessian) @ (design @ (weights * (y - mean)))
        if max(*abs(step @ design), abs(step[0])) < 1e-9:
            return coefficients + step
        least = loss(coefficients)
        for _ in range(20):
            if loss(coefficients + step) <= least + abs(least) / 10**14 * (design.dtype != object):
                break
            step = step / 4
        coefficients = coefficients + step
    return None


def _is_borderline(design):
    """Whether some term differs from a mix of the others by less than one part in 1e8."""
    gram = design @ design.T
    return max(np.diag(gram) * np.diag(_inverse(gram))) > 10**16


def _rank(inverse):
    return np.count_nonzero(np.diag(inverse))


def _inverse(matrix):
    """By bordering. A term that the earlier ones explain gets zeros."""
    inverse = matrix * 0
    negligible = Decimal(10) ** -(decimal.getcontext().prec * 4 // 7)
    for term in range(len(matrix)):
        direction = -(inverse @ matrix[:, term])
        direction[term] += 1
        pivot = matrix[term] @ direction
        if Decimal(pivot) > Decimal(matrix[term, term]) * negligible:
            inverse = inverse + np.outer(direction, direction) / pivot
    return inverse
