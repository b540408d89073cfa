"""The fitted model, on arrays. `api.model` adds data frames and the picture."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from lwr_cli.arrays import MANY_ROWS, Array, all_finite, thinned
from lwr_cli.core.answering import Answering, Compute
from lwr_cli.core.engine import NOT_CONVERGED, VALUE, Estimates, Points, Wanted
from lwr_cli.core.fitting import support
from lwr_cli.core.fitting.curve import Curve
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.inference import correlation
from lwr_cli.core.inference.bands import Band, Uncertainty
from lwr_cli.core.inputs import Sample, check_logs
from lwr_cli.core.selection import scores
from lwr_cli.core.shapes import hints
from lwr_cli.core.shapes.layers import Layers
from lwr_cli.errors import InputError
from lwr_cli.parallel import CHUNK_ROWS, computing
from lwr_cli.settings import (
    LINE,
    BandSettings,
    FamilyName,
    Interval,
    Settings,
    Tau,
    Variance,
    check_count,
    one_or_all,
)
from lwr_cli.shape_settings import quantile_levels
lazy from lwr_cli.core.inference.expectation import Expectation
lazy from lwr_cli.core.inference.outliers import Outliers, OutlierScores
lazy from lwr_cli.core.inference.quantiles import Quantiles
lazy from lwr_cli.core.selection.auto import choose_bandwidth

TAU_ROWS = 4096  # of more rows, so many evenly spaced ones place the median tau
USUAL_QUANTILES = (0.1, 0.5, 0.9)


def chosen_settings(settings: Settings, sample: Sample) -> Settings | None:
    """What a model of these rows would choose, or None if it would refuse them."""
    with suppress(InputError), computing():
        given, _ = Data.of(sample, settings)
        return choose_bandwidth(Layers.of(given, settings).data, settings)
    return None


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
        self.requested = settings
        given, places = Data.of(sample, settings)
        self._layers = Layers.of(given, settings)
        self._answering = Answering(sample, self._layers, places)
        self._data = self._layers.data
        self.settings = chosen or choose_bandwidth(self._data, settings)
        self._curve = Curve.fit(self._data, self.settings, first_pass)
        self._global_fit = self._curve.global_fit()
        self._uncertainty = Uncertainty(self._curve, self._layers, settings.is_automatic)
        self.unconverged = False  # whether Newton's method has given up at any query so far
        if len(self._data.y) > MANY_ROWS and self._data.axes == 1:
            _ = self._taus  # now, as its sort would otherwise add to the answers' memory

    @property
    def _parts(self) -> tuple[Sample, Settings, Wanted, Settings]:
        """The rows and the options are the model. All the rest follows from them."""
        return self.sample, self.requested, self._curve.first_pass, self.settings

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
    def mean(self) -> float:
        """Of y, by the rows' weights."""
        used = self.sample.take(self.sample.usable)
        return float(np.average(used.y, weights=used.weights))

    @property
    def tau(self) -> Tau | None:
        """A number for one predictor, a tuple for several, and None with span. Of an adaptive tau,
        it is the median over the rows."""
        return None if self.span else one_or_all(np.median(self._taus, axis=1))

    @property
    def tau_range(self) -> tuple[Tau, Tau] | None:
        """The least and the greatest over the rows."""
        if self.span:
            return None
        return one_or_all(self._taus.min(axis=1)), one_or_all(self._taus.max(axis=1))

    def tau_at(self, x: ArrayLike | None = None) -> Array:
        """The bandwidth at each row of x: (n,) for one predictor, else (n, predictors)."""
        return _as_table(self._answer(x, lambda at, _: self._curve.widths(at)))

    @property
    def ranges(self) -> Array:
        """Of the predictors, in the units of tau."""
        return np.asarray(np.ptp(self._data.box, axis=0))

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
        return self.settings.fraction

    @property
    @computing()
    def df(self) -> float:
        """The trace of the smoother matrix."""
        return self._curve.df() + self._layers.df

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
        if not self._layers.is_plain:
            return math.sqrt(scores.left_out_mse(self._curve, self._layers))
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
        return self._answering.in_input_order(
            np.ones(len(self._data.y)) if weights is None else weights
        )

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
        is_local_likelihood = not (whole or family.is_linear)
        if is_local_likelihood and family.is_at_limit(self._curve.at_rows().value).any():
            with suppress(InputError):  # a global fit that fails says nothing of this one
                everywhere = replace(LINE, degree=self.degree, family=self.family)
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
    def shown_cycles(self, lengths: list[float]) -> list[float]:
        """Those of the `lengths` at which the rows repeat themselves, past the model's seasons."""
        return hints.shown_cycles(self._data, lengths)

    @property
    def absent_seasons(self) -> list[str]:
        """The seasons that the rows do not show, which are 0 throughout."""
        pairs = zip(self.settings.shapes.seasons, self._layers.cycles, strict=True)
        return [season.name for season, cycle in pairs if not cycle.waves]

    @computing()
    def coefficients(self, zero: Array | float = 0.0) -> dict[tuple[int, ...], float] | None:
        """A global model's coefficients in powers of x - zero, keyed by their exponents."""
        if not self._global_fit or self.separated:
            return None
        values = self._global_fit.coefficients(zero - self._data.coordinates.origin)
        values[0] += self._data.centre(self._curve.family) - math.log(self._layers.exposure)
        axes = range(self._data.axes)
        exponents = (tuple(map(term.count, axes)) for term in self._global_fit.terms)
        return dict(zip(exponents, values.tolist(), strict=True))

    def predict(self, x: ArrayLike | None) -> Array:
        """The fit at each row of x, and NaN where there is none."""
        outward = self._layers.outward
        return self._answer(x, lambda at, _: [outward(self._estimate(at, VALUE).value, at)])[0]

    def trend(self, x: ArrayLike | None = None) -> Array:
        """The fit without its seasons."""
        unscaled = self._layers.unscaled
        return self._answer(x, lambda at, _: [unscaled(self._estimate(at, VALUE).value)])[0]

    def season(self, x: ArrayLike | None = None) -> Array:
        """What each cycle adds to the trend, or with the log of y multiplies it by: (n,) for one,
        else (n, seasons)."""
        layers = self._layers
        if not layers.cycles:
            raise InputError("This model has no seasons. Give fit their lengths, as in season=24.")
        return _as_table(
            self._answer(x, lambda at, _: map(layers.unscaled, layers.each_season(at)))
        )

    def slope(self, x: ArrayLike | None = None) -> Array:
        """The local polynomial's derivative: (n,) for one predictor, else (n, predictors)."""

        def slopes(at: Points, _: Array | float) -> list[Array]:
            found = self._estimate(at, Wanted(slope=True))
            rescaled = self._layers.rescaled_slope
            return [rescaled(each, found.value, at, axis) for axis, each in enumerate(found.slopes)]

        return _as_table(self._answer(x, slopes))

    def slope_interval(
        self,
        x: ArrayLike | None = None,
        level: float = 0.95,
        variance: Variance = "local",
        axis: int = 0,
    ) -> Band:
        """A confidence band for the slope along one predictor."""
        settings = BandSettings("confidence", level, variance)
        check_count("axis", axis, 0, self._data.axes - 1)

        def band(at: Points, _: Array | float) -> list[Array]:
            trend = self._estimate(at, VALUE).value
            found = self._uncertainty.slope_band(at, axis, settings)
            return [self._layers.rescaled_slope(field, trend, at, axis) for field in found]

        return Band(*self._answer(x, band))

    def quantiles(
        self, x: ArrayLike | None = None, quantiles: float | Sequence[float] = USUAL_QUANTILES
    ) -> Array:
        """The quantiles of y at each row of x: (n, quantiles). They never cross."""
        if not (shares := quantile_levels(quantiles)):
            raise InputError("There are no quantiles. Give fractions in (0, 1), such as 0.5.")
        if self._curve.family.is_chance:
            raise InputError(
                "A binomial fit is a chance, and has no quantiles. Leave them out, or use "
                "--family gaussian."
            )

        def curves(at: Points, _: Array | float) -> list[Array]:
            found = self._quantiles.at(at, shares)
            if self._quantiles.leans_up:
                found = np.maximum(found, self._layers.least(at))
            return list(self._layers.outward(found, at))

        return np.column_stack(self._answer(x, curves))

    @cached_property
    def _quantiles(self) -> Quantiles:
        return Quantiles(self._data, self.requested)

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
        layers = self._layers

        def band(at: Points, weights: Array | float) -> list[Array]:
            se, *ends = self._uncertainty.band(at, weights, settings)
            if layers.shapes.logs_y:
                se *= layers.outward(self._estimate(at, VALUE).value, at)
            se /= layers.exposure
            return [se, *(layers.outward(end, at) for end in ends)]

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
        layers = self._robust_layers
        if x is None and y is None and weights is None:
            score, baseline = self._outliers.at_rows()
            found = score, layers.outward(baseline, self._data.rows)
            return Outliers(*map(self._answering.in_input_order, found))
        if x is None or y is None:
            raise InputError(
                "It takes both x and y to judge new rows. "
                "Give no arguments for the scores of the training rows."
            )
        points = self._as_x(x)
        w = self._as_weights(weights, points)
        expected = Expectation(*self._answering(points, self._outliers.expect, w))
        new = self._as_column(y, "y", len(expected.noise))
        check_logs(points, new, layers.shapes)
        season, doubt = self._answering(
            points, lambda at, _: [layers.season(at), layers.new_row_doubt(at)]
        )
        expected = expected._replace(noise=doubt * expected.noise)
        score, baseline = self._outliers.compare(layers.scaled(new) - season, expected)
        return Outliers(score, layers.unscaled(baseline + season))

    def outlier_scores(
        self,
        x: ArrayLike | None = None,
        y: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> Array:
        return self.outliers(x, y, weights).score

    @cached_property
    def _outliers(self) -> OutlierScores:
        return OutlierScores(self._robust_layers.data, self.requested)

    @cached_property
    def _robust_layers(self) -> Layers:
        """A spike would otherwise leave its trace in every turn of a cycle."""
        if self.requested.robust or not self._layers.cycles:
            return self._layers
        return Layers.of(self._layers.given, replace(self.requested, robust=1))

    @computing()
    def covering_tau(self, x: ArrayLike) -> tuple[float, ...] | None:
        """A tau that gives each row of x some data in reach, if the present one does not."""
        points = self._as_x(x)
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

        points = self._as_x(x)
        chunks = np.array_split(points, 1 + points.shape[1] // CHUNK_ROWS, axis=1)
        return np.concatenate([self._answering.at(at, None, distances)[0] > 1 for at in chunks])

    def _answer(
        self,
        x: ArrayLike | None,
        compute: Compute,
        weights: ArrayLike | None = None,
        is_fresh: bool = False,
    ) -> list[Array]:
        points = None if x is None else self._as_x(x)
        return self._answering(points, compute, self._as_weights(weights, points), is_fresh)

    def _as_weights(self, weights: ArrayLike | None, points: Array | None) -> Array | None:
        rows = len(self.sample.y) if points is None else points.shape[1]
        return None if weights is None else self._as_column(weights, "weights", rows)

    def _as_x(self, x: ArrayLike) -> Array:
        """(n,) or (n, predictors) -> (predictors, n)."""
        return np.ascontiguousarray(np.reshape(x, (-1, len(self.sample.x))).T, dtype=float)

    def _as_column(self, values: ArrayLike, role: str, rows: int) -> Array:
        """y or weights. Like `_as_x`, it is where a subclass reads other containers."""
        return np.broadcast_to(values, rows)

    def _estimate(self, at: Points, wanted: Wanted) -> Estimates:
        found = self._curve.estimate(at, wanted)
        self.unconverged |= bool(found.rank.min() == NOT_CONVERGED)
        return found


def _as_table(columns: list[Array]) -> Array:
    return columns[0] if len(columns) == 1 else np.column_stack(columns)
