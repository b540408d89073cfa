"""Bad usage, limits and failed writes: one line, exit 2, and no file touched."""

import errno
import gzip
import os
from pathlib import Path

import pandas as pd
import pytest

from lwr_cli import limits, synthetic
from lwr_cli.cli import app, outputs
from lwr_cli.jobs import summary
from lwr_cli.tables import table, writer

DATA = "x,y,w\n0,1,1\n1,3,-2\n2,4,1\n3,-7,1\n"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fit absent.csv", ["absent.csv", "Check the path"]),
        ("fit", ["standard input", "empty"]),
        ("fit d.csv -y [red]z", ["'[red]z'", "x, y, w"]),
        ("fit d.csv --tau 0", ["above 0"]),
        ("fit d.csv --tau 2w", ["does not hold dates"]),
        ("fit d.csv --tau 1 --span 0.5", ["only one"]),
        ("fit d.csv --span 2", ["(0, 1]"]),
        ("fit d.csv --kernel box", ["tricube"]),
        ("fit d.csv --tua 1", ["--tau"]),
        ("fit d.csv --weights w", ["line 3", "column w", "negative"]),
        ("fit d.csv --family poisson", ["line 5", "column y", "negative count"]),
        ("fit d.csv --family binomial", ["line 3", "column y", "outside [0, 1]"]),
        ("fit @classes.csv --robust 2", ["--family binomial"]),
        ("fit d.csv --level 0.9", ["--interval"]),
        ("fit d.csv --fail-on-outliers", ["--outliers"]),
        ("fit d.csv --grid 5 --at d.csv", ["not both"]),
        ("fit d.csv -o ./d.csv", ["also an input"]),
        ("fit d.csv -o out.csv --report out.csv", ["its own file"]),
        ("fit d.csv -o out.csv --report absent/r.json", ["folder does not exist"]),
        ("fit d.csv -o d.xlsx", ["workbook", ".csv"]),
        ("fit d.csv -o d.tsv --to json", ["does not agree"]),
        ("fit d.csv --sheet 2", ["--sheet is for a workbook"]),
        ("fit d.csv --header -1", ["--header"]),
        ("fit d.csv --header 9", ["below line 9", "--header"]),
        ("fit d.csv --encoding zip", ["--encoding"]),
        ("fit d.csv -x x -x w --in-order", ["one column that labels"]),
        ("fit d.csv -y y -y Y", ["named twice"]),
        ("fit .", ["is a folder", "d.csv"]),
        ("plot d.csv -o d.jpg", [".png, .svg or .pdf"]),
        ("sweep d.csv --criterion valid", ["--valid"]),
        ("sweep d.csv --taus 1 --spans 1", ["only one"]),
        ("generate --n 50000001", ["50,000,000"]),
        ("fit @classes.csv --grid 4000", ["limit is 10,000,000"]),
        ("plot @engel.csv -x income -y foodexp --by income", ["limit is 100"]),
    ],
)
def test_bad_usage(lwr, line, words):
    lwr(line, d=DATA).assert_refused(*words)
    assert os.listdir() == ["d.csv"]
    assert Path("d.csv").read_text() == DATA


def test_too_many_columns(lwr):
    lwr("fit d.csv", d=("1," * limits.COLUMNS + "1\n") * 2).assert_refused("limit is 10,000")


def test_too_long_a_line(lwr):
    lwr("fit d.csv", d="x,y\n1,2\n" + "9" * 2 * limits.LINE_BYTES).assert_refused("line 3", "1 MiB")


def test_too_many_terms(lwr):
    columns = {f"x{n}": [(row + 2) ** n % 101 for row in range(40)] for n in range(1, 11)}
    done = lwr("fit d.csv --tau 1 --degree 3", d=columns | {"y": range(40)})
    done.assert_refused("286 terms", "limit is 200")


@pytest.mark.parametrize(
    "name", ["d.csv", "packed.csv", "-", "lines.csv", "d.parquet", "a.csv a.csv"]
)
def test_too_many_rows(lwr, monkeypatch, name):
    monkeypatch.setattr(limits, "ROWS", 1000)
    rows = "x,y\n" + "1,2\n" * 1001
    pd.DataFrame({"y": [1] * 1001}).to_parquet("d.parquet")
    files = {"d": rows, "packed": gzip.compress(rows.encode()), "lines": '{"y": 1}\n' * 1002}
    done = lwr(f"fit {name}", stdin=rows, a=rows[:2404], **files)
    done.assert_refused("limit of 1,000 rows")


def test_a_large_file_that_changes_before_it_is_written_out(lwr, monkeypatch):
    def rewrite(*_):
        Path("d.csv").write_text(DATA.replace("3", "5"))
        os.utime("d.csv", (0, 0))
        return []

    monkeypatch.setattr(table, "KEPT_BYTES", 1)
    monkeypatch.setattr(summary, "summarise", rewrite)
    lwr("fit d.csv -o out.csv", d=DATA).assert_refused("d.csv changed")


def test_an_unforeseen_error_has_its_own_status(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(synthetic, "generate", lambda *_: 1 / 0)
    assert app.run(["generate", "-o", str(tmp_path / "d.csv")]) == 70
    assert "ZeroDivisionError" in capsys.readouterr().err
    assert os.listdir(tmp_path) == []


def test_a_link_to_the_input_is_the_input(lwr):
    Path("link.csv").symlink_to("d.csv")
    lwr("fit d.csv -o link.csv", d=DATA).assert_refused("also an input")


@pytest.mark.parametrize(
    ("failure", "status"), [(OSError(errno.ENOSPC, "No space left"), 2), (KeyboardInterrupt, 130)]
)
@pytest.mark.parametrize("own_files", [outputs.OWN_FILES, "absent"])
def test_a_write_that_stops_halfway_leaves_the_old_output(
    lwr, monkeypatch, failure, status, own_files
):
    monkeypatch.setattr(outputs, "OWN_FILES", own_files)

    def fail(batch, separator):
        raise failure

    monkeypatch.setattr(writer, "_lines", fail)
    assert lwr("fit d.csv -o out.csv", d=DATA, out="old").status == status
    assert sorted(os.listdir()) == ["d.csv", "out.csv"]
    assert Path("out.csv").read_text() == "old"
