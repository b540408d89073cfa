"""The fitted model, as Python users and the commands see it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from lwr_cli.core import scores
from lwr_cli.core.arrays import Array, scatter
from lwr_cli.core.curve import Curve
from lwr_cli.core.data import Sample, as_column, as_sample
from lwr_cli.core.estimates import NOT_CONVERGED, Estimates, Wanted
from lwr_cli.core.intervals import Band, Uncertainty
from lwr_cli.core.noise import serial_correlation
from lwr_cli.core.outliers import OutlierScores
from lwr_cli.core.points import Points
from lwr_cli.core.selection import choose_bandwidth
from lwr_cli.core.whole import GlobalFit
from lwr_cli.settings import BandSettings, FamilyName, Interval, KernelName, Settings, Variance

# A failed solve shows as NaN, which is checked for, so numpy need not warn of it.
quietly = np.errstate(all="ignore")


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
    return Model(as_sample(x, y, weights), settings)


class Model:
    """Methods that take `x` answer for the training rows without it, in input order."""

    @quietly
    def __init__(self, sample: Sample, settings: Settings, wanted: Wanted | None = None) -> None:
        """`wanted` names what will be asked of the training rows, so that one pass serves."""
        sample.check(settings)
        self._sample, self._requested = sample, settings
        self._data, self.used = sample.complete()
        self.settings = choose_bandwidth(self._data, settings)
        self._curve = Curve(self._data, self.settings)
        self._uncertainty = Uncertainty(self._curve)
        self.unconverged = 0  # queries so far at which Newton's method gave up
        self._curve.at_rows(wanted or Wanted(influence=len(sample.x) > 1))
        self.fitted = self.predict(None)

    def __repr__(self) -> str:
        bandwidth = f"span={self.span}" if self.span else f"tau={self.tau}"
        return f"<Model of {np.count_nonzero(self.used)} rows, {self.settings.family}, {bandwidth}>"

    @property
    def tau(self) -> float | tuple[float, ...] | None:
        """A number for one predictor, a tuple for several, and None with span."""
        if self.settings.span:
            return None
        taus = tuple(map(float, self._curve.neighbourhood.scale))
        return taus[0] if len(taus) == 1 else taus

    @property
    def span(self) -> float | None:
        return None if self.settings.span is None else float(self.settings.span)

    @cached_property
    @quietly
    def df(self) -> float:
        """The trace of the smoother matrix."""
        return float(np.nansum(self._curve.leverages()))

    @property
    def residuals(self) -> Array:
        return np.where(np.isfinite(self._sample.y), self._sample.y - self.fitted, np.nan)

    @property
    @quietly
    def sigma(self) -> float:
        return self._uncertainty.sigma

    @property
    def robustness(self) -> Array:
        """The weight that the last robust refit gave each row, from 0 to 1."""
        weights = self._curve.robustness
        return scatter(np.ones(len(self._data.y)) if weights is None else weights, self.used)

    @property
    def dropped(self) -> list[int]:
        """The predictors left out of the polynomial because they are constant or collinear."""
        return [axis for axis in range(len(self._sample.x)) if axis not in self._data.independent]

    @cached_property
    @quietly
    def separated(self) -> bool:
        """Whether the likelihood has no maximum, so that the fits are its limits."""
        family = self._curve.family
        if not family.derivatives or (family.variance(self.fitted[self.used]) > 1e-6).all():
            return False
        whole = (
            self._global
            or Curve(self._data, replace(self.settings, tau=(math.inf,), span=None)).engine()
        )
        return isinstance(whole, GlobalFit) and whole.separated

    @property
    def _global(self) -> GlobalFit | None:
        return engine if isinstance(engine := self._curve.engine(), GlobalFit) else None

    @property
    def iterations(self) -> int | None:
        """The Newton steps that a global model took."""
        return self._global.solution.iterations if self._global else None

    @quietly
    def coefficients(self, zero: Array | float = 0.0) -> dict[tuple[int, ...], float] | None:
        """A global model's coefficients in powers of x - zero, keyed by their exponents."""
        if not self._global or self.separated:
            return None
        values = self._global.taylor(zero - self._data.origin)
        values[0] += self._curve.centre
        return dict(zip(map(tuple, self._curve.terms.tolist()), values.tolist(), strict=True))

    @cached_property
    @quietly
    def serial_correlation(self) -> float:
        """Between the residuals of neighbouring rows, with one predictor; else 0."""
        residuals = self.residuals[self.used]
        visible = np.nanmax(np.abs(residuals), initial=0) > 1e-6 * self._data.size
        return (
            serial_correlation(self._data, residuals)[0]
            if visible and len(self._sample.x) == 1
            else 0
        )

    def predict(self, x: ArrayLike | None) -> Array:
        """The fit at each row of x, and NaN where there is none."""
        return self._answer(x, lambda at, _: self._estimate(at, Wanted()).table[:1])[0]  # type: ignore[no-any-return]

    def slope(self, x: ArrayLike | None = None) -> Array:
        """The local polynomial's derivative: (n,) for one predictor, else (n, predictors)."""
        axes = len(self._sample.x)
        slopes = self._answer(x, lambda at, _: self._estimate(at, Wanted(slope=True)).table[-axes:])
        return slopes[0] if axes == 1 else slopes.T  # type: ignore[no-any-return]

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

        def band(at: Points, w: Array | float) -> Array:
            found = self._uncertainty.band(at, w, settings)
            return np.array([found.se, found.lower, found.upper])

        return Band(*self._answer(x, band, weights))

    @quietly
    def outlier_scores(
        self,
        x: ArrayLike | None = None,
        y: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> Array:
        """Residuals from a robust fit over a robust local scale, of the training rows or new ones."""
        if x is None or y is None:
            return scatter(self._outliers.at_rows, self.used)
        scale, centre = self._answer(x, self._outliers.expectation, weights)
        return np.asarray(
            (self._outliers.stabilise(as_column(y, "y", len(scale))) - centre) / scale
        )

    @cached_property
    def _outliers(self) -> OutlierScores:
        return OutlierScores(self._data, self._requested)

    @quietly
    def deviance(self, y: Array, fit: Array, weights: Array | None = None) -> float:
        """The mean deviance of `fit`, which for least squares is the mean squared error."""
        return scores.mean_deviance(self._curve, y, fit, weights)

    def _estimate(self, at: Points, wanted: Wanted) -> Estimates:
        found = self._curve.estimate(at, wanted)
        self.unconverged += np.count_nonzero(found.rank == NOT_CONVERGED)
        return found

    @quietly
    def _answer(
        self,
        x: ArrayLike | None,
        compute: Callable[[Points, Array | float], Array],
        weights: ArrayLike | None = None,
    ) -> Array:
        """Apply `compute` (points, weights -> fields by points) to the rows that have every x."""
        if x is None:
            answer = scatter(compute(self._data.rows, self._data.precision), self.used)
            points, w, rest = self._sample.x, self._sample.weights, ~self.used
            if not rest.any():
                return answer
        else:
            points = self._sample.like_x(x)
            w = None if weights is None else as_column(weights, "weights", points.shape[1])
            answer, rest = None, np.ones(points.shape[1], dtype=bool)
        rest &= np.isfinite(points).all(axis=0)
        # One training row stands in for none, so that the answer still has its fields.
        at = (
            self._data.shifted(points.compress(rest, axis=1))
            if rest.any()
            else Points(self._data.rows.x[:, :1])
        )
        found = compute(at, 1.0 if w is None or not rest.any() else w[rest])[
            :, : np.count_nonzero(rest)
        ]
        if answer is None:
            return scatter(found, rest)
        answer[:, rest] = found
        return answer
