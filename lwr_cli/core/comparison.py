"""Compares bandwidths by their scores."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from numpy.typing import ArrayLike

from lwr_cli import limits
from lwr_cli.core import scores
from lwr_cli.core.curve import Curve
from lwr_cli.core.data import Data, Sample, as_column, as_sample
from lwr_cli.core.selection import choose_bandwidth, without_outliers
from lwr_cli.core.work import computing, tracked
from lwr_cli.errors import InputError
from lwr_cli.settings import Criterion, FamilyName, KernelName, Settings, check_choice, check_count


@dataclass(frozen=True)
class Candidate:
    """One bandwidth's scores. For other families, each `mse` is a mean deviance."""

    settings: Settings
    df: float
    mse: float
    loo_mse: float
    aicc: float
    valid_mse: float | None
    best: bool = False

    @property
    def tau(self) -> float | tuple[float, ...] | None:
        tau = self.settings.tau
        return None if not isinstance(tau, tuple) else tau[0] if len(tau) == 1 else tau

    @property
    def span(self) -> float | None:
        return None if self.settings.span is None else float(self.settings.span)

    @property
    def width(self) -> float:
        """One number to order by: the span, the tau, or the geometric mean of the taus."""
        tau = self.settings.tau
        return math.prod(tau) ** (1 / len(tau)) if isinstance(tau, tuple) else self.span or 0

    def score(self, criterion: Criterion) -> float:
        value = {"aicc": self.aicc, "loo": self.loo_mse, "valid": self.valid_mse}[criterion]
        return math.inf if value is None or math.isnan(value) else value


@dataclass(frozen=True)
class Sweep:
    """The candidates, in the order given."""

    candidates: list[Candidate]
    criterion: Criterion

    def __iter__(self) -> Iterator[Candidate]:
        return iter(self.candidates)

    def __len__(self) -> int:
        return len(self.candidates)

    def __getitem__(self, index: int) -> Candidate:
        return self.candidates[index]

    @property
    def best(self) -> Candidate:
        return next(candidate for candidate in self if candidate.best)


def sweep(
    x: ArrayLike,
    y: ArrayLike,
    taus: Sequence[float | Sequence[float]] | None = None,
    *,
    spans: Sequence[float] | None = None,
    valid: tuple[ArrayLike, ArrayLike] | None = None,
    criterion: Criterion | None = None,
    kernel: KernelName | None = None,
    degree: int = 1,
    robust: int = 0,
    family: FamilyName = "gaussian",
    weights: ArrayLike | None = None,
) -> Sweep:
    """Score each of `taus` or `spans`, or a range that suits the data. `valid` is (x, y)."""
    shared = Settings(kernel=kernel, degree=degree, robust=robust, family=family)
    sample, held_out = as_sample(x, y, weights), None
    if valid is not None:
        valid_x = sample.like_x(valid[0])
        held_out = Sample(valid_x, as_column(valid[1], "y", valid_x.shape[1]))
    return compare(sample, shared.each(taus, spans), held_out, criterion)


@computing()
def compare(
    sample: Sample, choices: list[Settings], valid: Sample | None, criterion: Criterion | None
) -> Sweep:
    """An automatic choice stands for a range around the bandwidth that it picks."""
    criterion = criterion or ("valid" if valid else "aicc")
    check_choice("criterion", criterion, Criterion)
    check_count("The number of bandwidths", len(choices), 1, limits.SWEEP_VALUES)
    if criterion == "valid" and not valid:
        raise InputError("--criterion valid needs rows to score on. Give them with --valid FILE.")
    sample.check(choices[0])
    data = sample.complete(choices[0])[0]
    if choices[0].is_automatic:
        choices = _around(choose_bandwidth(data, choices[0]))
    scored = without_outliers(data, choices[0])
    found = [_score(data, scored, settings, valid) for settings in tracked(choices, len(choices))]
    best = min(found, key=lambda candidate: (candidate.score(criterion), candidate.df))
    return Sweep([replace(candidate, best=candidate is best) for candidate in found], criterion)


def _around(chosen: Settings) -> list[Settings]:
    def times(value: float, factor: float) -> float:
        return float(f"{value * factor:.2g}")

    factors = [2.0**power for power in range(-3, 5)]
    if isinstance(chosen.tau, tuple):
        return chosen.each([[times(tau, factor) for tau in chosen.tau] for factor in factors], None)
    return chosen.each(None, sorted({min(1, times(float(chosen.span or 1), f)) for f in factors}))


def _score(data: Data, scored: Data, settings: Settings, valid: Sample | None) -> Candidate:
    settings.check_predictors(len(data.rows.x))
    curve = Curve(data, settings)
    df = curve.df
    mse = scores.mean_deviance(curve, data.y, curve.at_rows().get("value"), data.weights)
    judged = curve if scored is data else Curve(scored, replace(settings, robust=0))
    valid_mse = None
    if valid:
        held_out, places = valid.complete(settings)
        fit = curve.estimate(data.shifted(valid.x[:, places])).get("value")
        valid_mse = scores.mean_deviance(curve, held_out.y, fit, held_out.weights)
    return Candidate(
        settings, df, mse, scores.leave_one_out(judged), scores.aicc(judged), valid_mse
    )
