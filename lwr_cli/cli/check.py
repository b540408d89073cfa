"""lwr check"""

import sys
from dataclasses import dataclass
from typing import Annotated, Literal

from lwr_cli.cli.console import Messages, is_terminal
from lwr_cli.cli.outputs import Outputs, picture_format, saved
from lwr_cli.options import FileOptions, FormatOptions, Quiet, Text, Texts, option
from lwr_cli.settings import CheckSettings, Direction
from lwr_cli.tables.output_format import TableFormat
lazy from lwr_cli.jobs import check_drawing, check_writing, checking
lazy from lwr_cli.tables.roles import Asked

COMMON = ["-x", "-y", "--by", "--worse", "--min-change", "--plot"]
EXAMPLES = [
    "lwr check history.csv",
    "lwr check runs.jsonl -x commit -y seconds --by name --to markdown",
    "lwr check scores.csv --worse lower --min-change 0.5 --plot scores.png",
]


@dataclass(frozen=True)
class HistoryOptions(FileOptions):
    x: Annotated[
        Texts,
        option(
            "Columns",
            "-x",
            "COL",
            "Numbers or dates that order the runs, or labels such as commits. Rows that share "
            "one are repeats. Default: x, or the only other column, or the order of the file.",
        ),
    ] = None
    y: Annotated[
        Texts,
        option("Columns", "-y", "COL,...", "The measures. Default: y, or the second of two."),
    ] = None
    by: Annotated[Texts, option("Columns", "--by", "COL,...", "One series a group.")] = None
    in_order: Annotated[
        bool,
        option("Columns", "--in-order", None, "Keep the order of the file: -x is only a label."),
    ] = False


@dataclass(frozen=True)
class ChangeOptions:
    worse: Annotated[
        Direction,
        option("Gate", "--worse", "WAY", "What fails: higher (default), lower or either."),
    ] = "higher"
    min_change: Annotated[
        str,
        option(
            "Gate",
            "--min-change",
            "SIZE",
            "Smaller changes pass: a share of the baseline, or an amount of y. Default: 1%.",
        ),
    ] = "1%"
    last: Annotated[
        int,
        option(
            "Gate",
            "--last",
            "N",
            "A change counts for N runs, and is then the baseline. Default: 10.",
        ),
    ] = 10
    since: Annotated[
        Text,
        option(
            "Gate", "--since", "X", "Ignore the runs before this x or label, to accept a change."
        ),
    ] = None


def check(
    data: HistoryOptions,
    gate: ChangeOptions,
    form: FormatOptions,
    output: Annotated[
        Text,
        option(
            "Output", "--output -o", "FILE", "A .csv, .tsv, .json, .jsonl, .parquet or .md file."
        ),
    ] = None,
    to: Annotated[
        Literal["csv", "tsv", "json", "jsonl", "markdown"] | None,
        option(
            "Output",
            "--to",
            "FORMAT",
            "Of standard output: csv (default), tsv, json, jsonl or markdown.",
        ),
    ] = None,
    plot: Annotated[
        Text, option("Output", "--plot", "FILE", "Draw the series to a .png, .svg or .pdf file.")
    ] = None,
    report: Annotated[
        Text, option("Output", "--report", "FILE", "Write the verdicts as JSON.")
    ] = None,
    quiet: Quiet = False,
) -> int:
    """Exit 1 if a series of runs has lately got worse.

    Each series gets a row: worse, better, ok, or new if it has fewer than five runs.
    """
    settings = CheckSettings.of(gate.worse, gate.min_change, gate.last)
    asked = Asked(data.x or (), data.y or (), None, data.by or (), data.in_order)
    kind = "" if plot is None else picture_format(plot)
    output = "-" if output is None else output
    written = TableFormat.of(output, to or ("markdown" if output.lower().endswith(".md") else None))
    messages = Messages(quiet)
    with Outputs([*data.paths], [output, plot, report]) as outputs:
        with messages.working("Checking"):
            run = checking.check_files(data.paths, asked, form, settings, gate.since, messages.warn)
            failures = run.failures()
        if plot:
            with messages.working("Drawing"):
                picture = check_drawing.draw_check(run, kind, messages.warn)
            with outputs.open(plot) as file:
                file.write(picture)
        if report:
            with outputs.open(report) as file:
                file.write(check_writing.as_json(run, messages.warnings, failures))
        if output == "-" and is_terminal(sys.stdout) and not to:
            check_writing.show_verdicts(run)
        else:
            with outputs.open(output) as file:
                check_writing.write_verdicts(file, written, run)
    said = run.summary() + saved(plot)
    return messages.finish([] if outputs.pipe_closed else said, failures)
