"""The options that commands share, each declared once, in groups."""

import inspect
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import PurePath
from typing import Annotated, Any, Literal

import typer

from lwr_cli.errors import InputError
from lwr_cli.settings import BandSettings, FamilyName, Interval, KernelName, Variance
from lwr_cli.shape_settings import quantile_levels


def option(panel: str, name: str, value: str | None, text: str) -> Any:
    """`name` may list several spellings. `value` is the word that stands for the argument."""
    return typer.Option(
        *name.split(),
        metavar=value,
        help=text,
        rich_help_panel=panel,
        show_default=False,
        case_sensitive=False,
    )


Text = str | None
Texts = list[str] | None  # the option may be repeated
Quiet = Annotated[bool, option("Output", "--quiet -q", None, "Say only warnings and errors.")]
TableOutput = Annotated[
    Text,
    option("Output", "--output -o", "FILE", "A .csv, .tsv, .json, .jsonl or .parquet file."),
]
To = Annotated[
    Literal["csv", "tsv", "json", "jsonl"] | None,
    option("Output", "--to", "FORMAT", "Of standard output: csv (default), tsv, json or jsonl."),
]


@dataclass(frozen=True)
class FileOptions:
    files: Annotated[
        Texts,
        typer.Argument(
            metavar="FILE",
            help="A CSV or other text table, JSON, a workbook or Parquet, or - for standard input. "
            "Several are joined by column name.",
            show_default=False,
        ),
    ] = None

    @property
    def paths(self) -> list[str]:
        if not self.files and (sys.stdin is None or sys.stdin.isatty()):
            raise InputError("There is no input. Give a FILE or a pipe; lwr generate makes one.")
        return self.files or ["-"]

    @property
    def stem(self) -> str:
        path = self.paths[0]
        name = PurePath(os.path.abspath(path)).name
        return "stdin" if path == "-" else PurePath(name.removesuffix(".gz")).stem


@dataclass(frozen=True)
class DataOptions(FileOptions):
    x: Annotated[
        Texts,
        option(
            "Columns",
            "-x",
            "COL,...",
            "The predictors, or all. Default: x, x1, x2, ..., or the only other column.",
        ),
    ] = None
    y: Annotated[
        Texts,
        option(
            "Columns",
            "-y",
            "COL,...",
            "The response, or several. Default: y, or the second of two columns.",
        ),
    ] = None
    weights: Annotated[
        Text,
        option(
            "Columns",
            "--weights",
            "COL",
            "Precisions; or the trials or exposure, where y is a proportion or a rate.",
        ),
    ] = None
    by: Annotated[Texts, option("Columns", "--by", "COL,...", "Fit one model a group.")] = None
    in_order: Annotated[
        bool,
        option("Columns", "--in-order", None, "x is the row's number, and -x may name a label."),
    ] = False
    positive: Annotated[
        Text,
        option(
            "Columns",
            "--positive",
            "LABEL",
            "The label of y that counts as 1. Default: yes or true, else the last in order.",
        ),
    ] = None


@dataclass(frozen=True)
class FormatOptions:
    header: Annotated[
        int | None,
        option("Ambiguous files", "--header", "N", "The line that holds the names; 0 for none."),
    ] = None
    na: Annotated[
        Texts,
        option(
            "Ambiguous files",
            "--na",
            "TEXT,...",
            "More markers of a missing value. none reads codes such as -999 as numbers.",
        ),
    ] = None
    sep: Annotated[
        Text, option("Ambiguous files", "--sep", "CHAR", "The separator, or tab or space.")
    ] = None
    decimal: Annotated[
        Text,
        option("Ambiguous files", "--decimal", "CHAR", "The decimal mark: a point or a comma."),
    ] = None
    date_format: Annotated[
        Text,
        option(
            "Ambiguous files",
            "--date-format",
            "FORMAT",
            "Such as %d/%m/%Y, or %s for epoch seconds.",
        ),
    ] = None
    encoding: Annotated[
        Text, option("Ambiguous files", "--encoding", "NAME", "Such as cp1250 or shift-jis.")
    ] = None
    sheet: Annotated[
        Text, option("Ambiguous files", "--sheet", "NAME", "Of a workbook. Default: the first.")
    ] = None


@dataclass(frozen=True)
class ModelOptions:
    tau: Annotated[
        Text,
        option(
            "Model",
            "--tau",
            "T,...",
            "The bandwidth, in the units of x or such as 2w: one, or one a predictor. inf is the "
            "global model, and auto picks one tau. Default: adaptive, which varies along x.",
        ),
    ] = None
    span: Annotated[
        Text,
        option(
            "Model",
            "--span",
            "F",
            "In place of tau: the fraction of rows in each neighbourhood, or auto.",
        ),
    ] = None
    kernel: Annotated[
        KernelName | None,
        option(
            "Model",
            "--kernel",
            "NAME",
            "gaussian (default with tau), tricube (default with span) or epanechnikov.",
        ),
    ] = None
    degree: Annotated[
        int | None,
        option(
            "Model",
            "--degree",
            "0..3",
            "Of the local polynomial. Default: 1, or with an adaptive tau the better of 1 and 2.",
        ),
    ] = None
    robust: Annotated[
        int, option("Model", "--robust", "N", "Refits that down-weight outliers. Default: 0.")
    ] = 0
    family: Annotated[
        FamilyName | None,
        option(
            "Model",
            "--family",
            "NAME",
            "gaussian (default), binomial (default for two labels, or 0 and 1) or poisson.",
        ),
    ] = None
    log: Annotated[
        Texts,
        option(
            "Model",
            "--log",
            "COL,...",
            "Fit on the log of these columns, or of x or y. Tau is then in log units.",
        ),
    ] = None
    period: Annotated[
        Texts, option("Model", "--period", "P", "x wraps around at P, such as 24, 360 or 1y.")
    ] = None
    season: Annotated[
        Texts,
        option(
            "Model",
            "--season",
            "P,...",
            "A trend plus a cycle of each length, such as 24, 1w or 1y. Tau is the trend's.",
        ),
    ] = None


@dataclass(frozen=True)
class ResultOptions:
    at: Annotated[Text, option("Results", "--at", "FILE", "Predict at this file's rows.")] = None
    slope: Annotated[bool, option("Results", "--slope", None, "Add the fit's derivative.")] = False
    interval: Annotated[
        Literal[Interval, "none"] | None,
        option(
            "Results",
            "--interval",
            "KIND",
            "A band: confidence, prediction or none. Default: none, but a plot with an automatic "
            "bandwidth has confidence.",
        ),
    ] = None
    level: Annotated[
        float | None, option("Results", "--level", "P", "The band's coverage. Default: 0.95.")
    ] = None
    variance: Annotated[
        Variance | None,
        option(
            "Results", "--variance", "KIND", "The band's noise model: local (default) or constant."
        ),
    ] = None
    quantiles: Annotated[
        Texts,
        option(
            "Results", "--quantiles", "P,...", "Add quantiles of y at each x, such as 0.1,0.5,0.9."
        ),
    ] = None
    outliers: Annotated[
        float | None,
        option(
            "Results",
            "--outliers",
            "K",
            "Flag rows more than K local standard deviations from a robust fit.",
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.outliers is not None and not 0 < self.outliers < float("inf"):
            raise InputError(f"--outliers is {self.outliers:g}. Give a number above 0, such as 5.")
        quantile_levels(self.quantiles)

    @property
    def shares(self) -> tuple[float, ...]:
        """Of --quantiles."""
        return quantile_levels(self.quantiles)

    @property
    def band(self) -> BandSettings | None:
        """The one that --interval asks for."""
        return None if self.interval is None else self.band_or(None)

    def band_or(self, usual: Interval | None) -> BandSettings | None:
        """With the `usual` kind in place of a missing --interval."""
        interval = self.interval or usual
        if interval is None or interval == "none":
            if self.level is not None or self.variance:
                raise InputError(
                    "--level and --variance describe a band. Add --interval confidence."
                )
            return None
        level = BandSettings.level if self.level is None else self.level
        return BandSettings(interval, level, self.variance or BandSettings.variance)


@dataclass(frozen=True)
class PictureOptions:
    title: Annotated[Text, option("Picture", "--title", "TEXT", "In place of the model's.")] = None
    xlabel: Annotated[
        Texts, option("Picture", "--xlabel", "TEXT", "In place of the column's name.")
    ] = None
    ylabel: Annotated[Texts, option("Picture", "--ylabel", "TEXT", "The same, upright.")] = None
    xlim: Annotated[
        Texts,
        option("Picture", "--xlim", "LOW,HIGH", "Numbers or dates. An empty end follows the data."),
    ] = None
    ylim: Annotated[Texts, option("Picture", "--ylim", "LOW,HIGH", "The same, upright.")] = None
    size: Annotated[
        Text,
        option(
            "Picture",
            "--size",
            "WxH",
            "In inches, or such as 16x10cm or 1200x800px. Of text, in characters.",
        ),
    ] = None


def flattened(command: Callable[..., Any]) -> Callable[..., Any]:
    """Show typer the fields of each dataclass parameter, and hand the command the dataclass."""
    own = inspect.signature(command).parameters
    groups = {
        name: inspect.signature(own[name].annotation).parameters
        for name, parameter in own.items()
        if is_dataclass(parameter.annotation)
    }

    @wraps(command)
    def call(**given: Any) -> Any:
        for name, fields in groups.items():
            given[name] = own[name].annotation(**{field: given.pop(field) for field in fields})
        return command(**given)

    flat = [field for name in own for field in groups.get(name, {name: own[name]}).values()]
    call.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return call
