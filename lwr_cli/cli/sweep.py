"""lwr sweep"""

import os
import stat
import sys
from dataclasses import dataclass, replace
from typing import Annotated

from lwr_cli.cli.console import Messages, is_terminal
from lwr_cli.cli.outputs import Outputs, picture_format, saved
from lwr_cli.errors import InputError
from lwr_cli.options import (
    DataOptions,
    FormatOptions,
    ModelOptions,
    PictureOptions,
    Quiet,
    TableOutput,
    Text,
    To,
    option,
)
from lwr_cli.settings import Criterion
from lwr_cli.tables.output_format import TableFormat
lazy from lwr_cli.jobs import drawing, reading, staging, sweeping

COMMON = ["--taus", "-x", "-y", "--valid", "--plot"]
EXAMPLES = [
    "lwr sweep data.csv --taus 0.01,0.1,1",
    "lwr sweep train.csv --spans 0.1,0.3,0.75 --valid valid.csv",
    "lwr sweep surface.csv --taus 0.2:0.5,0.4:1 --no-plot",
]

Picture = Annotated[
    Text,
    option(
        "Output",
        "--plot",
        "FILE",
        "A .png, .svg or .pdf file, or - for text. Default: STEM.sweep.png, after the input.",
    ),
]


@dataclass(frozen=True)
class SweepOptions:
    taus: Annotated[
        Text,
        option(
            "Sweep",
            "--taus",
            "T,...",
            "The taus to compare; a:b gives one a predictor. Default: a range that suits the data.",
        ),
    ] = None
    spans: Annotated[Text, option("Sweep", "--spans", "F,...", "The spans to compare.")] = None
    valid: Annotated[
        Text, option("Sweep", "--valid", "FILE", "Also score on this file's rows.")
    ] = None
    criterion: Annotated[
        Criterion | None,
        option(
            "Sweep",
            "--criterion",
            "NAME",
            "What picks the best: score (as for --tau auto), aicc, loo or valid. "
            "Default: valid if given, else score.",
        ),
    ] = None


def sweep(
    data: DataOptions,
    compared: SweepOptions,
    model: ModelOptions,
    framing: PictureOptions,
    form: FormatOptions,
    output: TableOutput = None,
    to: To = None,
    plot: Picture = None,
    no_plot: Annotated[bool, option("Output", "--no-plot", None, "Draw nothing.")] = False,
    quiet: Quiet = False,
) -> int:
    """Compare bandwidths, in a table and a picture.

    With no FILE and no pipe, it sweeps the example data of lwr generate.
    """
    is_demo = not data.files and _has_no_input()
    plot = _picture_path(plot, no_plot, "demo" if is_demo else data.stem)
    kind = "" if plot is None else picture_format(plot)
    output = "-" if output is None else output
    messages = Messages(quiet)
    said = ["No file was given, so this is the example data of lwr generate."] * is_demo
    written = TableFormat.of(output, to)
    with Outputs([*([] if is_demo else data.paths), compared.valid], [output, plot]) as outputs:
        with messages.working("Sweeping"):
            shared = replace(model, tau=None, span=None)
            jobs = reading.read_jobs(data, form, shared, messages.warn, is_demo)
            choices = sweeping.choices(jobs, *_lists(compared, model), drawn=bool(plot))
            runs = sweeping.sweep_jobs(jobs, choices, compared.valid, compared.criterion)
        if plot:
            with messages.working("Drawing"):
                picture = drawing.draw_sweeps(runs, framing, staging.paper(kind, framing))
            with outputs.open(plot) as file:
                file.write(picture)
        if output == "-" and is_terminal(sys.stdout) and not to:
            for run in runs:
                run.show()
        else:
            with outputs.open(output) as file:
                sweeping.write_sweeps(file, written, runs)
    said += [line for run in runs for line in run.summary()]
    said += saved(plot)
    return messages.finish([] if outputs.pipe_closed else said)


def _picture_path(plot: Text, no_plot: bool, stem: str) -> Text:
    if plot is not None and no_plot:
        raise InputError("--plot and --no-plot contradict each other. Give only one.")
    return f"{stem}.sweep.png" if plot is None and not no_plot else plot


def _has_no_input() -> bool:
    """A terminal and the null device are character devices on every system, and a pipe is not."""
    return sys.stdin is None or stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode)


def _lists(compared: SweepOptions, model: ModelOptions) -> tuple[Text, Text]:
    """The taus and the spans. Here --tau and --span are other names for the lists."""
    given = [compared.taus, model.tau, compared.spans, model.span]
    if sum(text is not None for text in given) > 1:
        raise InputError("Give only one of --taus, --spans, --tau and --span.")
    return (
        model.tau if compared.taus is None else compared.taus,
        model.span if compared.spans is None else compared.spans,
    )
