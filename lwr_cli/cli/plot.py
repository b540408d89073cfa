"""lwr plot"""

from typing import Annotated

from lwr_cli.cli.console import Messages
from lwr_cli.cli.outputs import Outputs, picture_format
from lwr_cli.options import (
    DataOptions,
    FormatOptions,
    ModelOptions,
    Quiet,
    ResultOptions,
    Text,
    option,
)

EXAMPLES = [
    "lwr plot data.csv --tau 0.1",
    "lwr plot co2.csv --tau 1y --interval confidence --slope -o trend.svg",
    "lwr plot classes.csv --family binomial",
]


def plot(
    data: DataOptions,
    model: ModelOptions,
    results: ResultOptions,
    form: FormatOptions,
    output: Annotated[
        Text,
        option(
            "Output",
            "--output -o",
            "FILE",
            "A .png, .svg or .pdf file. Default: STEM.lwr.png, after the input.",
        ),
    ] = None,
    quiet: Quiet = False,
) -> int:
    """Draw the data and the fit.

    One predictor gives a curve, two a map, and more the fit against the data.
    """
    output = f"{data.stem}.lwr.png" if output is None else output
    messages = Messages(quiet)
    kind = picture_format(output)
    with Outputs([data.path, results.at], [output]) as outputs:
        from lwr_cli.jobs import drawing, fitting, reading, summary

        with messages.working("Reading"):
            job = reading.read_job(data, form, model, messages.warn)
            drawing.check_panels(job, results)
        with messages.working("Fitting"):
            run = fitting.fit_job(job, results, None)
            said = summary.summarise(run)
        with messages.working("Drawing"), outputs.open(output) as file:
            drawing.draw_run(run, file, kind)
    return messages.finish([*said, f"Saved {output}."])
