"""Files and options -> a job for each response: its training data and its settings."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

import numpy as np

from lwr_cli import synthetic
from lwr_cli.arrays import Array
from lwr_cli.core.inputs import Sample, as_settings
from lwr_cli.durations import spell_width
from lwr_cli.errors import InputError, Warn
from lwr_cli.options import DataOptions, FormatOptions, ModelOptions
from lwr_cli.progress import tracked
from lwr_cli.settings import Settings
from lwr_cli.tables import arrow
from lwr_cli.tables.dataset import Dataset, read_datasets
from lwr_cli.tables.dialect import Dialect
from lwr_cli.tables.part import held
from lwr_cli.tables.reader import open_table
from lwr_cli.tables.roles import Asked, choose_roles, same_roles
from lwr_cli.tables.table import Table
from lwr_cli.text import counted, listed

NAMED_SEPARATORS = {"tab": "\t", r"\t": "\t", "space": " "}
NO_CODES = "none"


@dataclass(frozen=True)
class Job:
    training: Dataset
    settings: Settings
    dialect: Dialect
    warn_of_file: Warn
    is_alone: bool = True  # or one of several responses

    @property
    def is_grouped(self) -> bool:
        return self.training.grouping is not None

    def about(self, message: str) -> str:
        """Naming the response, if there are several."""
        return message if self.is_alone else f"{self.training.response.name}: {message}"

    def warn(self, message: str) -> None:
        self.warn_of_file(self.about(message))

    def spell_taus(self, taus: tuple[float, ...], digits: int = 4) -> list[str]:
        logged = self.settings.shapes.logged_axes
        predictors = enumerate(self.training.predictors)
        dated = [about.in_days and axis not in logged for axis, about in predictors]
        if len(taus) < len(dated):
            dated = [all(dated)]
        return [spell_width(*pair, digits) for pair in zip(taus, dated, strict=True)]

    def each_group[Result](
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
            problem = f"No group can be fitted: {told or 'none is named'}. Check --by."
            raise InputError(self.about(problem))
        if causes:
            self.warn(
                f"There is no fit for {counted(sum(map(len, causes.values())), 'group')}: {told}."
            )
        return results


def warn_of_missing(dataset: Dataset, known: Array, outcome: str, warn: Warn) -> None:
    if len(rows := np.flatnonzero(~(known & dataset.in_a_group))):
        table = dataset.table
        warn(
            f"{table.source}: {counted(len(rows), 'row')} with a missing value {outcome} "
            f"({table.places(rows)})."
        )


def open_data(
    paths: list[str] | None, asked: Asked, form: FormatOptions, warn: Warn
) -> tuple[Table, Dialect]:
    """With no `paths`, the example data."""
    dialect = _dialect(form, asked)
    table = open_table(paths, dialect, warn) if paths else _demo_table()
    if form.sheet is not None and not any(part.is_sheet for part in table.parts):
        raise InputError(f"--sheet is for a workbook, and {table.source} is not one.")
    return table, dialect


def read_jobs(
    data: DataOptions,
    form: FormatOptions,
    model: ModelOptions,
    warn: Warn,
    is_demo: bool = False,
) -> list[Job]:
    asked = Asked(data.x or (), data.y or (), data.weights, data.by or (), data.in_order)
    table, dialect = open_data(None if is_demo else data.paths, asked, form, warn)
    roles = choose_roles(table, asked)
    jobs = []
    trainings = read_datasets(table, roles, dialect, warn, data.positive)
    for training in trainings:
        responses = [training.response, *(one.response for one in trainings if one is not training)]
        settings = as_settings(training.sample, training.predictors, responses, **asdict(model))
        job = Job(training, settings, dialect, warn, len(roles.y) == 1)
        training.check(job.settings)
        if not (usable := training.sample.usable).any():
            problem = f"{table.source} has no rows to fit: each lacks a value. Check -x and -y."
            raise InputError(job.about(problem))
        warn_of_missing(training, usable, "left out of the model", job.warn)
        jobs.append(job)
    return jobs


def read_other(jobs: list[Job], path: str) -> list[Dataset]:
    """A file with the training file's columns, for each job."""
    trainings = [job.training for job in jobs]
    known = trainings[0].table
    roles = replace(trainings[0].roles, y=[at for one in trainings for at in one.roles.y])
    dialect = replace(jobs[0].dialect, names=tuple(known.names[at] for at in roles.columns))
    warn = jobs[0].warn_of_file
    table = open_table([path], dialect, warn)
    others = read_datasets(table, same_roles(table, known, roles), dialect, warn, like=trainings)
    for job, other in zip(jobs, others, strict=True):
        other.check(Settings(family=job.settings.family, shapes=job.settings.shapes))
    return others


def _dialect(form: FormatOptions, asked: Asked) -> Dialect:
    markers = [marker.strip() for text in form.na or () for marker in text.split(",")]
    return Dialect(
        NAMED_SEPARATORS.get(form.sep or "", form.sep),
        form.decimal,
        form.date_format,
        form.encoding,
        form.header,
        form.sheet,
        markers=tuple(marker for marker in markers if marker != NO_CODES),
        has_codes=NO_CODES not in markers,
        names=asked.names,
    )


def _demo_table() -> Table:
    columns = synthetic.generate()
    part = held("the example data", list(columns), [*map(arrow.from_numpy, columns.values())])
    return Table([part])
