"""lwr plot"""

from typing import Annotated

from lwr_cli.cli.console import Messages
from lwr_cli.cli.outputs import Outputs, picture_format, saved
from lwr_cli.options import (
    DataOptions,
    FormatOptions,
    ModelOptions,
    PictureOptions,
    Quiet,
    ResultOptions,
    Text,
    option,
)
lazy from lwr_cli.jobs import drawing, fitting, reading, staging, summary

COMMON = ["-x", "-y", "--by", "--tau", "--log", "--season", "--output"]
EXAMPLES = [
    "lwr plot sales.csv -x date -y units --by shop",
    "lwr plot data.csv --tau 0.1",
    "lwr plot co2.csv --tau 1y --interval confidence --slope -o trend.svg",
    "lwr plot co2.csv --season 1y -o -",
]


def plot(
    data: DataOptions,
    model: ModelOptions,
    results: ResultOptions,
    framing: PictureOptions,
    form: FormatOptions,
    output: Annotated[
        Text,
        option(
            "Output",
            "--output -o",
            "FILE",
            "A .png, .svg or .pdf file, or - for text. Default: STEM.lwr.png, after the input.",
        ),
    ] = None,
    quiet: Quiet = False,
) -> int:
    """Draw the data and the fit.

    One predictor gives a curve, two a map, and more a panel each.
    """
    output = f"{data.stem}.lwr.png" if output is None else output
    messages = Messages(quiet)
    kind = picture_format(output)
    with Outputs([*data.paths, results.at], [output]) as outputs:
        paper = staging.paper(kind, framing)
        with messages.working("Reading"):
            jobs = reading.read_jobs(data, form, model, messages.warn)
            scenes = staging.scenes(jobs, results, framing, kind)
        with messages.working("Fitting"):
            runs = fitting.fit_jobs(jobs, results, None)
            said = [line for run in runs for line in summary.summarise(run)]
        with messages.working("Drawing"):
            picture = drawing.draw_runs(runs, scenes, paper)
        with outputs.open(output) as file:
            file.write(picture)
    said += saved(output)
    return messages.finish([] if outputs.pipe_closed else said)
