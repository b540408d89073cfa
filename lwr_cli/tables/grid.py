"""Even steps across the training data, as rows to predict at."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lwr_cli.arrays import Array, even_steps, mesh
from lwr_cli.core.inputs import Sample
from lwr_cli.errors import InputError
from lwr_cli.tables import arrow
from lwr_cli.tables.columns.labels import Groups
from lwr_cli.tables.dataset import Dataset
from lwr_cli.tables.roles import Roles
from lwr_cli.tables.table import held_table
from lwr_cli.variables import Variable


def grid_datasets(trainings: list[Dataset], steps: int, logged: Sequence[int]) -> list[Dataset]:
    """`steps` steps across each predictor's range, for each group. The responses share them.
    Along the `logged` axes they are even in the log."""
    training = trainings[0]
    usable = np.logical_or.reduce([one.sample.usable for one in trainings])
    groups = {name: rows[usable[rows]] for name, rows in training.groups.items()}
    groups = {name: rows for name, rows in groups.items() if len(rows)}
    if not groups:
        raise InputError("No group has a complete row. Check --by.")
    x = np.hstack([_lattice(training, rows, steps, logged) for rows in groups.values()])
    members = np.arange(x.shape[1]).reshape(len(groups), -1)
    names = [about.name for about in training.predictors]
    columns = [
        arrow.from_texts(about.calendar.spell(values))
        if about.calendar
        else arrow.from_numpy(values)
        for values, about in zip(x, training.predictors, strict=True)
    ]
    grouping = None
    if training.grouping:
        grouping = Groups(dict(zip(groups, members, strict=True)), training.grouping.labels)
        places = arrow.from_numpy(members.ravel() // members.shape[1])
        names += [training.table.names[at] for at in training.roles.by]
        for labels in zip(*(grouping.labels[name] for name in groups), strict=True):
            columns.append(arrow.from_texts(labels).take(places))
    table = held_table("the grid", names, columns)
    roles = Roles(list(range(len(x))), [None], by=range(len(x), len(names)))
    sample = Sample(x, np.full(x.shape[1], np.nan))
    return [
        replace(one, table=table, roles=roles, sample=sample, grouping=grouping)
        for one in trainings
    ]


def _lattice(training: Dataset, rows: Array, steps: int, logged: Sequence[int]) -> Array:
    pairs = enumerate(zip(training.sample.x, training.predictors, strict=True))
    return mesh([_steps(x[rows], steps, about, axis in logged) for axis, (x, about) in pairs])


def _steps(values: Array, steps: int, about: Variable, is_logged: bool) -> Array:
    even = even_steps(values.min(), values.max(), steps, is_logged)
    if about.calendar and np.ptp(values) > steps / 24:  # whole seconds read better
        even[1:-1] = np.round(even[1:-1] * 86_400) / 86_400
    return even
