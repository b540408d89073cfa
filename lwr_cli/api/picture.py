"""A model -> the run that `lwr plot` would have made of it, drawn where a notebook shows it."""

from typing import Any

from matplotlib.axes import Axes

from lwr_cli.api.columns import Columns
from lwr_cli.core.model import Model
from lwr_cli.errors import InputError, unsaid
from lwr_cli.figures import notebook
from lwr_cli.jobs import drawing, staging
from lwr_cli.jobs.fitting import Run
from lwr_cli.jobs.predictions import Predictions, answers
from lwr_cli.jobs.reading import Job
from lwr_cli.options import PictureOptions, ResultOptions
from lwr_cli.tables import arrow
from lwr_cli.tables.dataset import Dataset
from lwr_cli.tables.dialect import Dialect
from lwr_cli.tables.roles import Roles
from lwr_cli.tables.table import held_table


def draw(model: Model, columns: Columns, axes: Axes | None, **options: Any) -> Axes:
    asked = ResultOptions(**options)
    if axes and asked.slope:
        raise InputError("The slope has a panel of its own. Leave out ax, or leave out slope.")
    run = _as_run(model, columns, asked)
    (scene,) = staging.scenes([run.job], asked, PictureOptions(), "png")
    content = drawing.content(run, scene)
    return notebook.draw_in(axes, *content) if axes else notebook.draw_page(*content)


def _as_run(model: Model, columns: Columns, asked: ResultOptions) -> Run:
    sample = model.sample
    names = [about.name for about in (*columns.predictors, columns.response)]
    table = held_table("the rows", names, [*map(arrow.from_numpy, (*sample.x, sample.y))])
    roles = Roles(list(range(len(sample.x))), [len(sample.x)])
    dataset = Dataset(table, roles, sample, columns.predictors, columns.response)
    job = Job(dataset, model.requested, Dialect(), unsaid)
    models = {"": model}
    found = Predictions(dataset, answers(model, None, asked, dataset), models)
    return Run(job, asked, models, found)
