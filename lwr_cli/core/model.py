"""The fitted model, as Python users and the commands see it."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lwr_cli.arrays import MANY_ROWS, Array, all_finite, scatter, thinned
from lwr_cli.core.engine import NOT_CONVERGED, VALUE, Estimates, Points, Wanted
from lwr_cli.core.fitting import support
from lwr_cli.core.fitting.curve import Curve
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.inference import correlation
from lwr_cli.core.inference.bands import Band, Uncertainty
from lwr_cli.core.inference.expectation import Expectation
from lwr_cli.core.inference.outliers import Outliers, OutlierScores
from lwr_cli.core.inputs import Sample, as_column, as_sample, usual_family
from lwr_cli.core.selection import scores
from lwr_cli.core.selection.auto import choose_bandwidth
from lwr_cli.errors import InputError
from lwr_cli.parallel import CHUNK_ROWS, computing
from lwr_cli.settings import BandSettings, FamilyName, Interval, KernelName, Settings, Variance

Compute = Callable[[Points, Array | float], Iterable[Array]]  # queries and their weights -> fields
Tau = float | tuple[float, ...]

TAU_ROWS = 4096  # of more rows, so many evenly spaced ones place the median tau


def fit(
    x: ArrayLike,
    y: ArrayLike,
    tau: float | str | Sequence[float] | None = None,
    *,
    span: float | str | None = None,
    kernel: KernelName | None = None,
    degree: int | None = None,
    robust: int = 0,
    family: FamilyName | None = None,
    weights: ArrayLike | None = None,
) -> "Model":
    """Fit a weighted polynomial around every row of x, which is (n,) or (n, predictors).

    Give `tau` (a width, one a predictor, inf or "auto") or `span` (a fraction of the rows, or
    "auto"). The default is "adaptive": a tau that varies along x. Rows with NaN or infinity are
    left out of the model.
    """
    sample = as_sample(x, y, weights)
    family = usual_family(sample.y, robust) if family is None else family
    settings = Settings.of(tau, span, kernel=kernel, degree=degree, robust=robust, family=family)
    # With many predictors each row is solved, and its leverage then costs next to nothing.
    return Model(sample, settings, Wanted(influence=len(sample.x) > 2))


class Model:
    """Methods that take `x` answer for the training rows without it, in input order.

    Every array that it gives is the caller's own.
    """

    @computing()
    def __init__(
        self,
        sample: Sample,
        settings: Settings,
        first_pass: Wanted = VALUE,
        chosen: Settings | None = None,
    ) -> None:
        """`first_pass` names the fields to find together at the training rows. `chosen` spares
        the search, if the automatic bandwidth is known."""
        sample.check(settings)
        self.sample = sample
        self._requested = settings
        self._data, self._places = Data.of(sample, settings)
        self.settings = chosen or choose_bandwidth(self._data, settings)
        self._curve = Curve.fit(self._data, self.settings, first_pass)
        self._global_fit = self._curve.global_fit()
        self._uncertainty = Uncertainty(self._curve, settings.is_automatic)
        self.unconverged = False  # whether Newton's method has given up at any query so far
        if len(self._data.y) > MANY_ROWS and self._data.axes == 1:
            _ = self._taus  # now, as its sort would otherwise add to the answers' memory

    def __reduce__(self) -> tuple[Any, ...]:
        """The rows and the options are the model. All the rest follows from them."""
        arguments = self.sample, self._requested, self._curve.first_pass, self.settings
        return type(self), arguments, {"unconverged": self.unconverged}

    def __repr__(self) -> str:
        bandwidth = f"span={self.span}" if self.span else f"tau={self.tau}"
        return f"<Model of {len(self._data.y)} rows, {self.settings.family}, {bandwidth}>"

    @property
    def used(self) -> Array:
        """Which rows are in the model."""
        return self.sample.usable.copy()

    @property
    def fitted(self) -> Array:
        return self.predict(None)

    @property
    def residuals(self) -> Array:
        return self.sample.residuals(self.fitted)

    @property
    def tau(self) -> Tau | None:
        """A number for one predictor, a tuple for several, and None with span. Of an adaptive tau,
        it is the median over the rows."""
        return None if self.span else _as_tau(np.median(self._taus, axis=1))

    @property
    def tau_range(self) -> tuple[Tau, Tau] | None:
        """The least and the greatest over the rows."""
        if self.span:
            return None
        return _as_tau(self._taus.min(axis=1)), _as_tau(self._taus.max(axis=1))

    def tau_at(self, x: ArrayLike | None = None) -> Array:
        """The bandwidth at each row of x: (n,) for one predictor, else (n, predictors)."""
        taus = self._answer(x, lambda at, _: self._curve.widths(at))
        return taus[0] if len(taus) == 1 else np.column_stack(taus)

    @cached_property
    @computing()
    def _taus(self) -> Array:
        if not self.settings.is_adaptive:
            return self._curve.smoother.scale[:, None]
        rows = self._data.counted_rows
        if self._data.axes == 1:
            ordered = np.sort(rows.x)
            rows = Points(ordered)
            if len(rows) >= 2 * TAU_ROWS:
                rows = Points(np.append(thinned(ordered, TAU_ROWS), ordered[:, -1:], axis=1))
        return self._curve.widths(rows)

    @property
    def degree(self) -> int:
        return self.settings.degree

    @property
    def family(self) -> FamilyName:
        return self.settings.family

    @property
    def span(self) -> float | None:
        return None if self.settings.span is None else float(self.settings.span)

    @property
    @computing()
    def df(self) -> float:
        """The trace of the smoother matrix."""
        return self._curve.df()

    @property
    @computing()
    def residual_df(self) -> float:
        return self._uncertainty.residual_df

    @property
    @computing()
    def sigma(self) -> float:
        return self._uncertainty.sigma

    @cached_property
    @computing()
    def loo_rmse(self) -> float:
        """The error of predicting each row from the others, at this bandwidth."""
        return math.sqrt(self._left_out.mse)

    @cached_property
    @computing()
    def loses_to_a_line(self) -> bool:
        """Whether a straight line predicts each row from the others better."""
        return scores.loses_to_a_line(self._curve, self._left_out.deviance)

    @cached_property
    def _left_out(self) -> scores.LeftOut:
        return scores.LeftOut.of(self._curve)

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
        family = self._curve.family
        whole = self._global_fit
        if not whole and not family.is_linear and family.is_at_limit(self.fitted).any():
            with suppress(InputError):  # a global fit that fails says nothing of this one
                everywhere = Settings((math.inf,), degree=self.degree, family=self.family)
                whole = Curve(self._data, everywhere).global_fit()
        return bool(whole and np.any(whole.maximum.unbounded))

    @property
    def iterations(self) -> int | None:
        """The Newton steps that a global model took."""
        return self._global_fit.maximum.iterations if self._global_fit else None

    @property
    @computing()
    def follows_short_cycles(self) -> bool:
        """Whether the curve chases correlated noise or seasons, and not the trend."""
        return correlation.follows_short_cycles(self._curve)

    @computing()
    def coefficients(self, zero: Array | float = 0.0) -> dict[tuple[int, ...], float] | None:
        """A global model's coefficients in powers of x - zero, keyed by their exponents."""
        if not self._global_fit or self.separated:
            return None
        values = self._global_fit.coefficients(zero - self._data.origin)
        values[0] += self._data.centre(self._curve.family)
        axes = range(self._data.axes)
        exponents = (tuple(map(term.count, axes)) for term in self._global_fit.terms)
        return dict(zip(exponents, values.tolist(), strict=True))

    def predict(self, x: ArrayLike | None) -> Array:
        """The fit at each row of x, and NaN where there is none."""
        return self._answer(x, lambda at, _: [self._estimate(at, VALUE).value])[0]

    def slope(self, x: ArrayLike | None = None) -> Array:
        """The local polynomial's derivative: (n,) for one predictor, else (n, predictors)."""
        slopes = self._answer(x, lambda at, _: self._estimate(at, Wanted(slope=True)).slopes)
        return slopes[0] if len(slopes) == 1 else np.column_stack(slopes)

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
        band = partial(self._uncertainty.band, settings=settings)
        return Band(*self._answer(x, band, weights, is_fresh=True))

    @computing()
    def outliers(
        self,
        x: ArrayLike | None = None,
        y: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> Outliers:
        """A robust `baseline`, and each residual from it over a robust local scale as a `score`:
        of the model's rows, or of others. The score is NaN for a row that cannot be judged."""
        if x is None and y is None and weights is None:
            return Outliers(*map(self._in_input_order, self._outliers.at_rows()))
        if x is None or y is None:
            raise InputError(
                "It takes both x and y to judge new rows. "
                "Give no arguments for the scores of the training rows."
            )
        expected = Expectation(*self._answer(x, self._outliers.expect, weights))
        return self._outliers.compare(as_column(y, "y", len(expected.noise)), expected)

    def outlier_scores(
        self,
        x: ArrayLike | None = None,
        y: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> Array:
        return self.outliers(x, y, weights).score

    @cached_property
    def _outliers(self) -> OutlierScores:
        return OutlierScores(self._data, self._requested)

    @computing()
    def covering_tau(self, x: ArrayLike) -> tuple[float, ...] | None:
        """A tau that gives each row of x some data in reach, if the present one does not."""
        points = self.sample.like_x(x)
        queries = self._data.shifted(points.compress(all_finite(*points), axis=1))
        if self.span or self.settings.is_global or self.settings.is_adaptive or not len(queries):
            return None
        return support.covering_tau(self._curve.smoother, self._data.counted_rows, queries)

    @computing()
    def is_far_outside(self, x: ArrayLike) -> Array:
        """Which rows of x lie more than a tau past the ends of an adaptive curve."""

        def distances(at: Points, _: Array | float) -> list[Array]:
            past = at.x - self._curve.inside(at).x
            if len(moved := np.flatnonzero(past.any(axis=0))):
                past[:, moved] /= self._curve.widths(at.take(moved))
            return [np.linalg.norm(past, axis=0)]

        points = self.sample.like_x(x)
        chunks = np.array_split(points, 1 + points.shape[1] // CHUNK_ROWS, axis=1)
        return np.concatenate([self._answer_at(at, None, distances)[0] > 1 for at in chunks])

    def _in_input_order(self, values: Array) -> Array:
        return scatter(values, self._places, len(self.sample.y))

    def _estimate(self, at: Points, wanted: Wanted) -> Estimates:
        found = self._curve.estimate(at, wanted)
        self.unconverged |= bool(found.rank.min() == NOT_CONVERGED)
        return found

    @computing()
    def _answer(
        self,
        x: ArrayLike | None,
        compute: Compute,
        weights: ArrayLike | None = None,
        is_fresh: bool = False,
    ) -> list[Array]:
        """`is_fresh` says that nothing else holds the computed fields, so they need no copy."""
        points = self.sample.x if x is None else self.sample.like_x(x)
        w = self.sample.weights if x is None else None
        if weights is not None:
            w = as_column(weights, "weights", points.shape[1])
        if x is not None:
            return self._answer_at(points, w, compute)
        rest = np.flatnonzero(~self.sample.usable)
        at_rest = []
        if len(rest):  # first, while there is most room: finding the gaps in x takes a sort
            at_rest = self._answer_at(points[:, rest], w if w is None else w[rest], compute)
        answer = list(compute(self._data.rows, 1.0 if w is None else w[self._places]))
        if is_fresh and isinstance(self._places, slice):
            return answer
        for field in range(len(answer)):  # each is freed before the next is copied
            answer[field] = self._in_input_order(answer[field])
        for field, values in enumerate(at_rest):
            answer[field][rest] = values
        return answer

    def _answer_at(self, x: Array, w: Array | None, compute: Compute) -> list[Array]:
        """NaN at the rows that lack an x."""
        known = all_finite(*x)
        if not known.any():  # one row stands in, so that the answer still has its fields
            fields = compute(Points(self._data.rows.x[:, :1]), 1.0)
            return [np.full(len(known), np.nan) for _ in fields]
        at = self._data.shifted(x.compress(known, axis=1))
        fields = compute(at, 1.0 if w is None else w[known])
        return [scatter(field, known, len(known)) for field in fields]


def _as_tau(values: Array) -> Tau:
    return float(values[0]) if len(values) == 1 else tuple(values.tolist())
