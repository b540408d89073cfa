"""Files and options -> a job: the training data and its settings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from lwr_cli import synthetic
from lwr_cli.arrays import Array
from lwr_cli.core.inputs import Sample, usual_family
from lwr_cli.errors import InputError
from lwr_cli.options import DataOptions, FormatOptions, ModelOptions
from lwr_cli.progress import tracked
from lwr_cli.settings import Settings
from lwr_cli.tables import arrow
from lwr_cli.tables.dataset import Dataset, read_dataset
from lwr_cli.tables.durations import parse_width, spell_width
from lwr_cli.tables.reader import read_table
from lwr_cli.tables.roles import choose_roles, same_roles
from lwr_cli.tables.table import Dialect, Table
from lwr_cli.text import counted, listed

Result = TypeVar("Result")

NAMED_SEPARATORS = {"tab": "\t", r"\t": "\t", "space": " "}


@dataclass(frozen=True)
class Job:
    training: Dataset
    settings: Settings
    dialect: Dialect
    warn: Callable[[str], None]

    @property
    def is_grouped(self) -> bool:
        return self.training.roles.by is not None

    def read_other(self, path: str) -> Dataset:
        """A file with the training file's columns."""
        table = read_table(path, self.dialect)
        roles = same_roles(table, self.training.table, self.training.roles)
        other = read_dataset(table, roles, self.dialect, like=self.training)
        other.check(Settings(family=self.settings.family))
        return other

    def spell_taus(self, taus: tuple[float, ...], digits: int = 4) -> list[str]:
        dated = [bool(predictor.calendar) for predictor in self.training.predictors]
        if len(taus) < len(dated):
            dated = [all(dated)]
        return [spell_width(*pair, digits) for pair in zip(taus, dated, strict=True)]

    def each_group(
        self, task: Callable[[str, Sample], Result], others: list[str]
    ) -> dict[str, Result]:
        """One warning names the groups that fail, and those of `others` that are unknown."""
        training = self.training
        results = {}
        causes: dict[str, list[str]] = {}
        if not self.is_grouped:
            return {"": task("", training.sample)}
        for name in tracked(training.groups, len(training.groups)):
            try:
                sample = training.group(name)
                if np.count_nonzero(sample.usable) <= max(
                    1, len(sample.x) * bool(self.settings.degree)
                ):
                    raise InputError("too few rows")
                results[name] = task(name, sample)
            except InputError as error:
                causes.setdefault(str(error).rstrip("."), []).append(name)
        if unknown := [name for name in others if name not in training.groups]:
            causes[f"not in {training.table.source}"] = unknown
        told = "; ".join(f"{listed(names)} ({cause})" for cause, names in causes.items())
        if not results:
            raise InputError(f"No group can be fitted: {told or 'none is named'}. Check --by.")
        if causes:
            self.warn(
                f"There is no fit for {counted(sum(map(len, causes.values())), 'group')}: {told}."
            )
        return results

    def warn_of_missing(self, dataset: Dataset, known: Array, outcome: str) -> None:
        if len(rows := np.flatnonzero(~(known & dataset.in_a_group))):
            table = dataset.table
            self.warn(
                f"{table.source}: {counted(len(rows), 'row')} with a missing value {outcome} "
                f"({table.places(rows)})."
            )


def read_job(
    data: DataOptions,
    form: FormatOptions,
    model: ModelOptions,
    warn: Callable[[str], None],
    is_demo: bool = False,
) -> Job:
    separator = NAMED_SEPARATORS.get(form.sep or "", form.sep)
    dialect = Dialect(separator, form.decimal, form.date_format, form.encoding)
    table = _demo_table() if is_demo else read_table(data.path, dialect)
    roles = choose_roles(table, data.x, data.y, data.weights, data.by)
    training = read_dataset(table, roles, dialect, data.positive)
    job = Job(training, _settings(model, training), dialect, warn)
    training.check(job.settings)
    if not (usable := training.sample.usable).any():
        raise InputError(f"{table.source} has no rows to fit: each lacks a value. Check -x and -y.")
    job.warn_of_missing(training, usable, "left out of the model")
    return job


def parse_taus(texts: list[str], training: Dataset) -> list[float] | str:
    """One width for all the predictors, or one each."""
    if (word := ",".join(texts).strip().lower()) in ("auto", "adaptive"):
        return word
    predictors = training.predictors
    if len(texts) != len(predictors):  # each must then suit every predictor
        predictors = [min(predictors, key=lambda about: bool(about.calendar))] * len(texts)
    return [
        parse_width(text, about.name, bool(about.calendar))
        for text, about in zip(texts, predictors, strict=True)
    ]


def _settings(model: ModelOptions, training: Dataset) -> Settings:
    labels = training.response.classes
    if labels and model.family not in (None, "binomial"):
        raise InputError(
            f"The column {training.response.name} holds the labels {listed(labels)}, and "
            f"--family {model.family} needs numbers. Use --family binomial."
        )
    return Settings.of(
        None if model.tau is None else parse_taus(model.tau.split(","), training),
        model.span and model.span.lower(),
        kernel=model.kernel,
        degree=model.degree,
        robust=model.robust,
        family=model.family
        or ("binomial" if labels else usual_family(training.sample.y, model.robust)),
    )


def _demo_table() -> Table:
    columns = synthetic.generate()
    return Table("the example data", list(columns), [*map(arrow.from_numpy, columns.values())])
