"""Compares bandwidths by their scores."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from lwr_cli import limits
from lwr_cli.arrays import rounded
from lwr_cli.core.fitting.curve import LEVERAGE, Curve
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.inputs import Sample, check_logs
from lwr_cli.core.selection import scores
from lwr_cli.core.selection.auto import choose_bandwidth
from lwr_cli.core.selection.judge import Judge
from lwr_cli.core.selection.pilot import without_outliers
from lwr_cli.core.selection.scores import Score
from lwr_cli.core.shapes.layers import Layers
from lwr_cli.errors import InputError
from lwr_cli.parallel import computing
from lwr_cli.progress import tracked
from lwr_cli.settings import Criterion, Settings, Tau, check_choice, check_count, one_or_all

AROUND_AUTO = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16)  # from plain overfitting to plain underfitting


@dataclass(frozen=True)
class Candidate:
    """One bandwidth's scores. For other families, each `mse` is a mean deviance."""

    settings: Settings
    df: float
    mse: float
    loo_mse: float
    aicc: float
    valid_mse: float | None
    score: float
    best: bool = False

    @property
    def tau(self) -> Tau | None:
        tau = self.settings.tau
        return one_or_all(tau) if isinstance(tau, tuple) else None

    @property
    def span(self) -> float | None:
        return self.settings.fraction

    @property
    def width(self) -> float:
        """One number to order by: the span, the tau, or the geometric mean of the taus."""
        tau = self.settings.tau
        return math.prod(tau) ** (1 / len(tau)) if isinstance(tau, tuple) else self.span or 0

    def judged_by(self, criterion: Criterion) -> float:
        named = {"aicc": self.aicc, "loo": self.loo_mse, "valid": self.valid_mse}
        value = named.get(criterion, self.score)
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


@computing()
def compare(
    sample: Sample, choices: list[Settings], valid: Sample | None, criterion: Criterion | None
) -> Sweep:
    """An automatic choice stands for a range around the bandwidth that it picks."""
    criterion = criterion or ("valid" if valid else "score")
    check_choice("criterion", criterion, Criterion)
    check_count("The number of bandwidths", len(choices), 1, limits.SWEEP_VALUES)
    if criterion == "valid" and not valid:
        raise InputError("--criterion valid needs rows to score on. Give them with --valid FILE.")
    for settings in choices:
        settings.check_predictors(len(sample.x))
    sample.check(choices[0])
    given, _ = Data.of(sample, choices[0])
    layers = Layers.of(given, choices[0])
    data = layers.data
    held_out = _held_out(valid, layers, choices[0]) if valid else None
    if choices[0].is_automatic:
        choices = _around(choose_bandwidth(data, choices[0]))
    judge = Judge.of(without_outliers(data, choices[0]), choices[0])
    found = [_score(data, judge, settings, held_out) for settings in tracked(choices, len(choices))]
    best = min(found, key=lambda candidate: (candidate.judged_by(criterion), candidate.df))
    return Sweep([replace(candidate, best=candidate is best) for candidate in found], criterion)


def _around(chosen: Settings) -> list[Settings]:
    if isinstance(chosen.tau, tuple):
        taus = [[rounded(tau * factor, 2) for tau in chosen.tau] for factor in AROUND_AUTO]
        return chosen.each(taus, None)
    spans = {min(1, rounded(float(chosen.span or 1) * factor, 2)) for factor in AROUND_AUTO}
    return chosen.each(None, sorted(spans))


def _held_out(valid: Sample, layers: Layers, settings: Settings) -> Data:
    """As the curve sees its own rows."""
    check_logs(valid.x, valid.y, settings.shapes)
    data, places = Data.of(valid, settings)
    rows = layers.given.shifted(valid.x[:, places])
    return layers.peeled(replace(data, rows=rows))


def _score(data: Data, judge: Judge, settings: Settings, valid: Data | None) -> Candidate:
    """The criteria judge a robust fit by a plain one on the rows that the `judge` has."""
    scored = judge.data
    curve = Curve.fit(data, settings, LEVERAGE)
    score = Score.of(curve)
    judged = curve if scored is data else Curve(scored, replace(settings, robust=0), LEVERAGE)
    aicc = scores.aicc(judged, score if judged is curve else Score.of(judged))
    valid_mse = None
    if valid:
        fit = curve.estimate(valid.rows).value
        valid_mse = scores.deviance_of(curve, valid.y, fit, valid.weights)
    loo_mse = scores.leave_one_out(judged)
    per_row = judge.score(judged.settings) / len(scored.counted_rows)
    return Candidate(settings, score.df, score.deviance, loo_mse, aicc, valid_mse, per_row)
