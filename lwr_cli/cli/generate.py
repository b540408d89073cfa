"""lwr generate"""

import os
import sys
from typing import Annotated

from lwr_cli.cli.console import Messages, is_terminal
from lwr_cli.cli.outputs import Outputs
from lwr_cli.errors import InputError
from lwr_cli.options import Quiet, TableOutput, To, option
from lwr_cli.settings import Shape
from lwr_cli.tables.output_format import TableFormat
from lwr_cli.text import counted
lazy from lwr_cli import synthetic
lazy from lwr_cli.tables import arrow, writer

COMMON = ["--n", "--noise", "--shape", "--output"]
EXAMPLES = [
    "lwr generate --n 1000 --noise 0.2",
    "lwr generate --shape classes --seed 1 -o classes.csv",
]
DEFAULT_FILE = "data.csv"


def generate(
    n: Annotated[int, option("Data", "--n -n", "N", "The number of rows. Default: 1000.")] = 1000,
    shape: Annotated[
        Shape,
        option(
            "Data",
            "--shape",
            "NAME",
            "log (default) or sine; surface or classes have two predictors.",
        ),
    ] = "log",
    noise: Annotated[
        float, option("Data", "--noise", "SD", "The standard deviation added to y. Default: 0.")
    ] = 0,
    seed: Annotated[int, option("Data", "--seed", "N", "Of the random numbers. Default: 0.")] = 0,
    output: TableOutput = None,
    to: To = None,
    quiet: Quiet = False,
) -> int:
    """Make example data.

    At a terminal it is saved as data.csv. In a pipe it goes to standard output.
    """
    if output is None:
        output = DEFAULT_FILE if is_terminal(sys.stdout) and not to else "-"
        if output != "-" and os.path.lexists(output):
            raise InputError(f"{output} exists. Replace it with -o {output}, or name another file.")
    written = TableFormat.of(output, to)
    messages = Messages(quiet)
    with Outputs([], [output]) as outputs, messages.working("Generating"):
        columns = synthetic.generate(n, seed, shape, noise)
        with outputs.open(output) as file:
            writer.write_columns(
                file, written, list(columns), [*map(arrow.from_numpy, columns.values())]
            )
    return messages.finish([f"Saved {counted(n, 'row')} to {output}."] if output != "-" else [])
