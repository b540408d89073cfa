"""lwr fit"""

import sys
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Annotated

from lwr_cli.cli.console import Messages, is_terminal
from lwr_cli.cli.outputs import Outputs
from lwr_cli.errors import InputError
from lwr_cli.options import (
    DataOptions,
    FormatOptions,
    ModelOptions,
    Quiet,
    ResultOptions,
    TableOutput,
    Text,
    To,
    option,
)
from lwr_cli.tables.output_format import TableFormat
lazy from lwr_cli.jobs import fitting, gating, reading, reporting, summary, writing

COMMON = ["-x", "-y", "--by", "--tau", "--at", "--interval", "--output"]
EXAMPLES = [
    "lwr fit sales.csv -x date -y units --by shop",
    "lwr fit data.csv --tau 0.1 -o fitted.csv",
    "lwr fit data.csv --span 0.3 --robust 3 --grid 50 --interval confidence",
    "lwr fit train.csv --family binomial --tau inf --at new.csv",
    "lwr fit readings.csv --outliers 5 --fail-on-outliers",
]

Grid = Annotated[
    int | None, option("Results", "--grid", "N", "Predict at N even steps of each predictor.")
]
Report = Annotated[Text, option("Output", "--report", "FILE", "Write the scores as JSON.")]


@dataclass(frozen=True)
class GateOptions:
    fail_on_outliers: Annotated[
        bool, option("Gates", "--fail-on-outliers", None, "Exit 1 if --outliers flags a row.")
    ] = False
    max_rmse: Annotated[
        float | None,
        option(
            "Gates", "--max-rmse", "E", "Exit 1 if the error is above E, on the --at rows if given."
        ),
    ] = None

    def check(self, results: ResultOptions) -> None:
        if self.fail_on_outliers and results.outliers is None:
            raise InputError("--fail-on-outliers needs a threshold. Add one, as in --outliers 5.")
        if self.max_rmse is not None and not self.max_rmse >= 0:
            raise InputError(f"--max-rmse is {self.max_rmse:g}. Give an error of 0 or more.")


def fit(
    data: DataOptions,
    model: ModelOptions,
    results: ResultOptions,
    gates: GateOptions,
    form: FormatOptions,
    grid: Grid = None,
    output: TableOutput = None,
    to: To = None,
    report: Report = None,
    quiet: Quiet = False,
) -> int:
    """Write each row with its fit and residual.

    The rows go to standard output as CSV, and a summary to standard error.
    """
    gates.check(results)
    results.band_or(None)  # a mistake in the band's options shows before a long read
    messages = Messages(quiet)
    output = "-" if output is None else output
    written = TableFormat.of(output, to)
    with Outputs([*data.paths, results.at], [output, report]) as outputs:
        with messages.working("Reading"):
            jobs = reading.read_jobs(data, form, model, messages.warn)
        with messages.working("Fitting"):
            runs = fitting.fit_jobs(jobs, results, grid)
            failures = [
                line
                for run in runs
                for line in gating.judge(run, gates.fail_on_outliers, gates.max_rmse)
            ]
            said = [] if quiet else [line for run in runs for line in summary.summarise(run)]
            record = reporting.as_json(runs, messages.warnings, failures) if report else b""
        to_screen = output == "-" and is_terminal(sys.stdout)
        with (
            nullcontext() if to_screen else messages.working("Writing"),
            outputs.open(output) as file,
        ):
            writing.write_predictions(file, written, [run.predictions for run in runs])
        if report:
            with outputs.open(report) as file:
                file.write(record)
    return messages.finish([] if outputs.pipe_closed else said, failures)
