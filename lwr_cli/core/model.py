"""The fitted model, as Python users and the commands see it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from lwr_cli.core import noise
from lwr_cli.core.arrays import Array, all_finite, scatter
from lwr_cli.core.curve import VALUE, Curve
from lwr_cli.core.data import Sample, as_column, as_sample
from lwr_cli.core.estimates import NOT_CONVERGED, Wanted
from lwr_cli.core.families import AT_LIMIT
from lwr_cli.core.intervals import Band, Uncertainty
from lwr_cli.core.outliers import OutlierScores
from lwr_cli.core.points import Points
from lwr_cli.core.selection import choose_bandwidth
from lwr_cli.core.work import computing
from lwr_cli.settings import BandSettings, FamilyName, Interval, KernelName, Settings, Variance


def fit(
    x: ArrayLike,
    y: ArrayLike,
    tau: float | str | Sequence[float] | None = None,
    *,
    span: float | str | None = None,
    kernel: KernelName | None = None,
    degree: int = 1,
    robust: int = 0,
    family: FamilyName = "gaussian",
    weights: ArrayLike | None = None,
) -> "Model":
    """Fit a weighted polynomial around every row of x, which is (n,) or (n, predictors).

    Give `tau` (a width, one a predictor, inf or "auto") or `span` (a fraction of the rows, or
    "auto"). The default is an automatic tau. Rows with NaN or infinity are left out of the model.
    """
    settings = Settings.of(tau, span, kernel=kernel, degree=degree, robust=robust, family=family)
    sample = as_sample(x, y, weights)
    return Model(sample, settings, Wanted(influence=len(sample.x) > 2))


class Model:
    """Methods that take `x` answer for the training rows without it, in input order."""

    @computing()
    def __init__(self, sample: Sample, settings: Settings, planned: Wanted = VALUE) -> None:
        """`planned` names what will be asked of the training rows, so that one pass serves."""
        sample.check(settings)
        self.sample, self._requested = sample, settings
        self._data, self._places = sample.complete(settings)
        self.used = sample.usable
        self.settings = choose_bandwidth(self._data, settings)
        self._curve = Curve(self._data, self.settings, planned)
        self._uncertainty = Uncertainty(self._curve)
        self.unconverged = False  # whether Newton's method has given up at any query so far

    def __repr__(self) -> str:
        bandwidth = f"span={self.span}" if self.span else f"tau={self.tau}"
        return f"<Model of {np.count_nonzero(self.used)} rows, {self.settings.family}, {bandwidth}>"

    @cached_property
    def fitted(self) -> Array:
        return self.predict(None)

    @property
    def residuals(self) -> Array:
        return self.sample.residuals(self.fitted)

    @property
    def tau(self) -> float | tuple[float, ...] | None:
        """A number for one predictor, a tuple for several, and None with span."""
        if self.span:
            return None
        taus = tuple(map(float, self._curve.neighbourhood.scale))
        return taus[0] if len(taus) == 1 else taus

    @property
    def span(self) -> float | None:
        return None if self.settings.span is None else float(self.settings.span)

    @property
    @computing()
    def df(self) -> float:
        """The trace of the smoother matrix."""
        return self._curve.df

    @property
    @computing()
    def residual_df(self) -> float:
        return self._uncertainty.residual_df

    @property
    @computing()
    def sigma(self) -> float:
        return self._uncertainty.sigma

    @property
    def robustness(self) -> Array:
        """The weight that the last robust refit gave each row, from 0 to 1."""
        weights = self._curve.robustness
        return self._in_input_order(np.ones(len(self._data.y)) if weights is None else weights)

    @property
    def dropped(self) -> list[int]:
        """The predictors left out of the polynomial because they are constant or collinear."""
        return [axis for axis in range(len(self.sample.x)) if axis not in self._data.independent]

    @cached_property
    @computing()
    def separated(self) -> bool:
        """Whether the likelihood has no maximum, so that the fits are its limits."""
        family, whole = self._curve.family, self._curve.whole
        if family.derivatives and not whole and (family.variance(self.fitted) < AT_LIMIT).any():
            whole = Curve(self._data, replace(self.settings, tau=(math.inf,), span=None)).whole
        return bool(whole and whole.separated)

    @property
    @computing()
    def iterations(self) -> int | None:
        """The Newton steps that a global model took."""
        return self._curve.whole.solution.iterations if self._curve.whole else None

    @property
    @computing()
    def follows_short_cycles(self) -> bool:
        """Whether the curve chases correlated noise or seasons, and not the trend."""
        return noise.follows_short_cycles(self._curve)

    @computing()
    def coefficients(self, zero: Array | float = 0.0) -> dict[tuple[int, ...], float] | None:
        """A global model's coefficients in powers of x - zero, keyed by their exponents."""
        if not self._curve.whole or self.separated:
            return None
        values = self._curve.whole.taylor(zero - self._data.origin)
        values[0] += self._curve.centre
        return dict(zip(map(tuple, self._curve.terms.tolist()), values.tolist(), strict=True))

    def predict(self, x: ArrayLike | None) -> Array:
        """The fit at each row of x, and NaN where there is none."""
        return np.asarray(self._answer(x, lambda at, _: self._fields(at, VALUE)[:1])[0])

    def slope(self, x: ArrayLike | None = None) -> Array:
        """The local polynomial's derivative: (n,) for one predictor, else (n, predictors)."""
        axes = len(self.sample.x)
        slopes = self._answer(x, lambda at, _: self._fields(at, Wanted(slope=True))[-axes:])
        return slopes[0] if axes == 1 else slopes.T

    def interval(
        self,
        x: ArrayLike | None = None,
        interval: Interval = "confidence",
        level: float = 0.95,
        variance: Variance = "local",
        weights: ArrayLike | None = None,
    ) -> Band:
        """`se`, `lower` and `upper`. `weights` are those of the rows of x, 1 by default."""
        settings = BandSettings(interval, level, variance)
        return Band(
            *self._answer(x, lambda at, w: self._uncertainty.band(at, w, settings), weights)
        )

    @computing()
    def outlier_scores(
        self,
        x: ArrayLike | None = None,
        y: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> Array:
        """Residuals from a robust fit over a robust local scale: of the model's rows, or others."""
        if x is None or y is None:
            return self._in_input_order(self._outliers.at_rows)
        scale, centre = self._answer(x, self._outliers.expectation, weights)
        scores = (self._outliers.stabilise(as_column(y, "y", len(scale))) - centre) / scale
        return np.where(np.isfinite(scores), scores, np.nan)

    @cached_property
    def _outliers(self) -> OutlierScores:
        return OutlierScores(self._data, self._requested)

    @computing()
    def covering_tau(self, x: ArrayLike) -> tuple[float, ...] | None:
        """A tau that gives each row of x some data in reach, if the present one does not."""
        return self._curve.covering_tau(self._data.shifted(self.sample.like_x(x)))

    def _in_input_order(self, values: Array) -> Array:
        return scatter(values, self._places, len(self.used))

    def _fields(self, at: Points, wanted: Wanted) -> Array:
        found = self._curve.estimate(at, wanted)
        self.unconverged |= bool(found.rank.min() == NOT_CONVERGED)
        return found.table

    @computing()
    def _answer(
        self,
        x: ArrayLike | None,
        compute: Callable[[Points, Array | float], Array],
        weights: ArrayLike | None = None,
    ) -> Array:
        """Apply `compute` (points, weights -> fields by points) to the rows that have every x."""
        if x is not None:
            points = self.sample.like_x(x)
            w = None if weights is None else as_column(weights, "weights", points.shape[1])
            return self._answer_at(points, w, compute)
        answer = self._in_input_order(compute(self._data.rows, self._data.precision))
        if not self.used.all():
            rest = self.sample.take(np.flatnonzero(~self.used))
            answer[:, ~self.used] = self._answer_at(rest.x, rest.weights, compute)
        return answer

    def _answer_at(
        self, x: Array, w: Array | None, compute: Callable[[Points, Array | float], Array]
    ) -> Array:
        known = all_finite(*x)
        if not known.any():  # one row stands in, so that the answer still has its fields
            return scatter(compute(Points(self._data.rows.x[:, :1]), 1.0)[:, :0], known, len(known))
        at = self._data.shifted(x.compress(known, axis=1))
        return scatter(compute(at, 1.0 if w is None else w[known]), known, len(known))
