"""Verdicts -> the series that the figure draws."""

from functools import partial

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.errors import Warn
from lwr_cli.figures.changes import Series, check_page
from lwr_cli.figures.saving import Paper
from lwr_cli.jobs.checking import VERDICTS, CheckRun
from lwr_cli.jobs.drawing import picture
from lwr_cli.jobs.wording import spell_change, spell_run
from lwr_cli.text import counted, shortened

MOST_PANELS = 12  # more are too small to read in a browser
SHOWN_RUNS = 150  # more would squeeze the recent ones; a longer baseline is still shown whole
TICK_ROOM = (60, 40)  # characters along the axis of a lone panel, and of one among several
MOST_TICKS = 6
LONGEST_NAME = 25  # of a run: a date with its time and zone


def draw_check(run: CheckRun, kind: str, warn: Warn) -> bytes:
    rows = run.rows
    ranks = [(VERDICTS.index(row.verdict), -np.nan_to_num(abs(row.change))) for row in rows]
    chosen = sorted(range(len(rows)), key=ranks.__getitem__)[:MOST_PANELS]
    room = TICK_ROOM[len(rows) > 1]
    title = f"{len(rows):,} series: {run.tally()}"
    if len(chosen) < len(rows):
        title += f" (the first {len(chosen)}, by verdict and change)"
    shown = [_series(run, place, room) for place in chosen]
    return picture([partial(check_page, shown, run.history.run_name, title)], Paper(kind), warn)


def _series(run: CheckRun, place: int, room: int) -> Series:
    row = run.rows[place]
    at, response = divmod(place, len(run.responses))
    _, runs, found = run.responses[response]
    end = runs.ends[at]
    shown = slice(end - min(row.runs, max(SHOWN_RUNS, found.baseline_age[at])), end)
    outcome = f"new, with {counted(row.runs, 'run')}" if row.verdict == "new" else row.verdict
    if row.since is not None:
        first = f"{shortened(run.history.run_name, LONGEST_NAME)} {_brief(row.since)}"
        outcome += f", {spell_change(row.change)} since {first}"
    return Series(
        run.name_of(row),
        outcome,
        row.verdict,
        row.response,
        runs.y[shown],
        _ticks(run, runs.rows[shown], room),
        row.baseline,
        row.latest,
        int(found.age[at]),
        int(found.baseline_age[at]),
        float(found.drift[at]),
        row.noise,
    )


def _ticks(run: CheckRun, rows: Array, room: int) -> dict[int, str]:
    """As many as fit, at even steps back from the newest run."""
    if not len(rows):
        return {}
    width = len(_brief(run.history.names_of(rows[-1:])[0])) + 2
    count = int(np.clip(room // width, 1, MOST_TICKS))
    ages = np.arange(0, len(rows), -(-len(rows) // count))
    names = run.history.names_of(rows[-1 - ages])
    return {-age: _brief(name) for age, name in zip(ages.tolist(), names, strict=True)}


def _brief(name: object) -> str:
    return shortened(spell_run(name), LONGEST_NAME)
