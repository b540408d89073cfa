"""Verdicts -> a table, in a file or at a terminal, and the report."""

from typing import BinaryIO

from lwr_cli.jobs import reporting
from lwr_cli.jobs.checking import COLUMNS, CheckRun
from lwr_cli.tables import display, writer
from lwr_cli.tables.output_format import TableFormat

VERDICT_STYLES = {"worse": "bold red", "better": "green", "ok": "", "new": "dim"}
NUMBERS = {"baseline", "latest", "change", "runs"}


def write_verdicts(file: BinaryIO, form: TableFormat, run: CheckRun) -> None:
    if form.name == "markdown":
        columns = run.spelled_columns()
        stressed = [["change"] * (row.verdict == "worse") for row in run.rows]
        file.write(display.markdown(columns, stressed, columns.keys() - NUMBERS))
    else:
        writer.write_lists(file, form, run.columns(), run.history.first.table.is_csv)


def show_verdicts(run: CheckRun) -> None:
    columns = run.spelled_columns()
    styles = (VERDICT_STYLES[row.verdict] for row in run.rows)
    display.show(columns, styles, columns.keys() - NUMBERS)


def as_json(run: CheckRun, warnings: list[str], failures: list[str]) -> bytes:
    columns = run.columns((*COLUMNS, "noise"))
    series = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return reporting.encoded({"series": series}, warnings, failures)
