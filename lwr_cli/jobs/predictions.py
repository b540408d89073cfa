"""The new columns for a dataset's rows: how they are found and scored."""

from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.families import FAMILIES
from lwr_cli.core.inputs import Sample
from lwr_cli.core.model import Model
from lwr_cli.core.selection.scores import fill_gaps, measures
from lwr_cli.options import ResultOptions
from lwr_cli.settings import FamilyName
from lwr_cli.shape_settings import quantile_name
from lwr_cli.tables.dataset import Dataset


def answers(
    model: Model, new: Sample | None, asked: ResultOptions, about: Dataset
) -> dict[str, Array]:
    """One group's columns, at the `new` rows or else at those that it learned from."""
    x, y, weights = (None, None, None) if new is None else (new.x.T, new.y, new.weights)
    columns = {"fit": model.fitted if x is None else model.predict(x)}
    if model.settings.family == "binomial":
        columns["class"] = _flag(columns["fit"], 0.5)
    if seasons := model.settings.shapes.seasons:
        columns["trend"] = model.trend(x)
        names = [f"season_{season.name}" for season in seasons]
        columns |= _named(model.season(x), names, "season")
    if asked.slope:
        names = [f"slope_{predictor.name}" for predictor in about.predictors]
        columns |= _named(model.slope(x), names, "slope")
    if asked.band:
        columns |= vars(model.interval(x, **asdict(asked.band), weights=weights))
    if shares := asked.shares:
        columns |= zip(map(quantile_name, shares), model.quantiles(x, shares).T, strict=True)
    if asked.outliers:
        score, baseline = model.outliers(x, y, weights)
        columns["score"] = score
        columns["outlier"] = _flag(np.abs(score), asked.outliers)
        columns["baseline"] = baseline
    return columns


def _named(table: Array, names: list[str], alone: str) -> dict[str, Array]:
    columns = table.reshape(-1, len(names)).T
    return dict(zip(names if len(names) > 1 else [alone], columns, strict=True))


def _filled(fit: Array, models: list[Model]) -> Array:
    def mean() -> float:
        weights = [model.sample.weight for model in models]
        return float(np.average([model.mean for model in models], weights=weights))

    return fill_gaps(fit, mean)


def _flag(values: Array, threshold: float) -> Array:
    return np.where(np.isnan(values), np.nan, values > threshold)


@dataclass(frozen=True)
class Predictions:
    dataset: Dataset
    columns: dict[str, Array]
    models: dict[str, Model]

    @classmethod
    def join(
        cls, dataset: Dataset, groups: dict[str, dict[str, Array]], models: dict[str, Model]
    ) -> Predictions:
        """Put each group's columns back in the order of the file."""
        if not dataset.grouping:
            return cls(dataset, groups[""], models)
        columns = {key: np.full(len(dataset.table), np.nan) for key in next(iter(groups.values()))}
        for name in groups.keys() & dataset.groups.keys():
            for key, values in groups[name].items():
                columns[key][dataset.groups[name]] = values
        return cls(dataset, columns, models)

    @property
    def family(self) -> FamilyName:
        return next(iter(self.models.values())).settings.family

    def measures(self, group: str | None = None) -> dict[str, float]:
        """The errors over the rows that have x and y."""
        sample = self.dataset.sample
        fit = self._gapless_fit
        if group is not None:
            sample = self.dataset.group(group)
            fit = fit[self.dataset.groups[group]]
        if not sample.usable.all():
            fit = fit[sample.usable]
            sample = sample.take(np.flatnonzero(sample.usable))
        return measures(sample.y, fit, sample.weights, FAMILIES[self.family])

    @cached_property
    def _gapless_fit(self) -> Array:
        """Each group fills its own gaps, and all together those of a group with no model."""
        fit = self.columns["fit"]
        if not np.isnan(fit).any():
            return fit
        fit = fit.copy()
        for name in self.models.keys() & self.dataset.groups.keys():
            rows = self.dataset.groups[name]
            fit[rows] = _filled(fit[rows], [self.models[name]])
        return _filled(fit, list(self.models.values()))

    @property
    def names(self) -> list[str]:
        fit, *others = self.columns
        return [fit, *["residual"] * self.dataset.has_y, *others]

    def values(self, name: str, rows: slice) -> Array:
        """Residuals are not held, as they cost nothing to find."""
        if name != "residual":
            return self.columns[name][rows]
        sample = self.dataset.sample
        return Sample(sample.x[:, rows], sample.y[rows]).residuals(self.columns["fit"][rows])
