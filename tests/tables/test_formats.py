"""JSON, workbooks, Parquet and several files in; each format out."""

import datetime
import gzip
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

pytestmark = pytest.mark.usefixtures("any_batches")

LINE = [12, 14, 16, 18, 20]
NOTES = ["2026-01-02T03:04:05+02:00", 'a "b", {c}\\', "=1+1", "é\n\x1b", "007"]
FRAME = pd.DataFrame({"x": range(1, 6), "y": LINE, "note": NOTES})
RECORDS = FRAME.to_dict("records")


def fits(done):
    return pytest.approx(done.table.fit.tolist(), nan_ok=True)


@pytest.mark.parametrize(
    "text",
    [
        "".join(json.dumps(record) + "\n" for record in RECORDS),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2, ensure_ascii=False),
        "\n".join(json.dumps(record, indent=1) for record in RECORDS),
        json.dumps(RECORDS, indent=2).encode("utf-16"),
        gzip.compress(json.dumps(RECORDS).encode()),
    ],
    ids=range(6),
)
def test_json_keeps_its_text(lwr, text):
    done = lwr("fit d.csv --tau inf --to json", d=text)
    found = json.loads(done.out)
    assert [row["fit"] for row in found] == pytest.approx(LINE)
    assert [{key: row[key] for key in FRAME} for row in found] == RECORDS


def test_json_with_nested_odd_and_late_keys(lwr):
    text = """{"x": 1, "s": {"y": 12}, "tags": [1, 2]}
        {"s": {"y": NaN}, "x": 2}
        {"x": "3", "s": {"y": 16.0}}
        {"x": 4, "s": {"y": "NA"}}

        {"x": 5, "s": {"y": 20}, "late": true}"""
    done = lwr("fit d.csv --tau inf -y s.y", d=text)
    assert fits(done) == LINE
    assert done.table.tags[0] == "[1, 2]"
    assert done.table.late[4] == "true"
    assert "lines 2, 4" in done.err


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"x": 1, "y": 2}\n{"x": 2, "y": }\n', ["line 2", "not JSON"]),
        ('{"x": 1, "y": 2}\n{"x": 2, "y": 3\n{"x": 3, "y": 4}\n', ["line 2"]),
        ('{"x": 1, "y": 2}\nWARNING\n{"x": 3, "y": 4}\n', ["line 2"]),
        ('{"rows": [{"x": 1, "y": 2}, {"x": 2, "y": 3}]}', ["one object a row", "jq"]),
        ("[[1, 2], [2, 3]]", ["one object a row"]),
    ],
)
def test_json_that_is_no_table(lwr, text, words):
    lwr("fit d.csv", d=text).assert_refused(*words)


def save_book(sheets, corner=(1, 1)):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row, values in enumerate(rows, corner[0]):
            for column, value in enumerate(values, corner[1]):
                cell = sheet.cell(row, column, value)
                if type(value) is str:
                    cell.data_type = "s"  # and not a formula
    book.save("d.xlsx")


def test_a_workbook_is_read_as_a_text_table_is(lwr):
    rows = [
        [datetime.datetime(2026, 1, day, 12), y + 0.125, "=a\nb"] for day, y in enumerate(LINE, 1)
    ]
    table = [["Trial 4"], [], ["day", "mass", "note"], [None, "kg"], *rows, ["Total", 80]]
    save_book({"About": [["Nothing"]], "Data": table}, corner=(3, 2))
    done = lwr("fit d.xlsx --sheet data -x day -y mass --tau 2d --slope")
    assert done.table.slope.tolist() == pytest.approx([2] * 5)
    assert done.table.mass[0] == 12.125
    assert done.table.note[0] == "'=a\nb"
    assert "skipped rows 6, 12 as" in done.err
    assert lwr("fit d.xlsx --sheet 2 -x day -y mass --tau 2d --slope").out == done.out
    lwr("fit d.xlsx --sheet Other").assert_refused("About, Data")


DAYS = np.arange(1, 6)


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(DAYS * 1.0, name="t"),
        pd.RangeIndex(1, 6, name="t"),
        pd.date_range("2026-01-01", periods=5, name="t", tz="Europe/Paris"),
        pd.date_range("2026-01-01", periods=5),
        pd.period_range("2026-01-01", periods=5, freq="D", name="t"),
        pd.to_timedelta(DAYS, "D").rename("t"),
        pd.CategoricalIndex(["2026-01-0" + str(day) for day in DAYS], name="t"),
    ],
    ids=range(7),
)
def test_a_pandas_index_is_x_and_time_is_in_days(lwr, index):
    pd.DataFrame({"sales": LINE}, index).to_parquet("d.parquet")
    found = lwr("fit d.parquet --tau 3 --slope").table
    assert list(found)[1:3] == ["sales", "fit"]
    assert found.slope.tolist() == pytest.approx([2] * 5)


def test_a_duration_takes_a_tau_with_a_unit(lwr):
    pd.DataFrame({"x": pd.to_timedelta(DAYS, "h"), "y": LINE}).to_parquet("d.parquet")
    done = lwr("fit d.parquet --tau 6h --report r.json")
    assert done.report["tau"] == [0.25]
    assert done.table.x.tolist() == pytest.approx(DAYS / 24)


def test_the_year_9999(lwr):
    last = datetime.datetime(9999, 12, 31, 23, 59, tzinfo=datetime.UTC)
    moments = [last - datetime.timedelta(days) for days in (40, 30, 20, 10, 0)]
    ends = pa.array(moments, pa.timestamp("us", "Asia/Tokyo"))
    parquet.write_table(pa.table({"x": DAYS, "y": LINE, "end": ends}), "d.parquet")
    assert fits(lwr("fit d.parquet --tau inf")) == LINE
    assert lwr("fit d.parquet --tau inf -x end --slope").table.slope[0] == pytest.approx(0.2)
    assert lwr("plot d.parquet --tau inf -x end --slope").status == 0
    assert (
        lwr("plot d.csv --tau inf", d="x,y\n2020-01-01,1\n2021-01-01,2\n9999-12-31,3\n").status == 0
    )


def test_a_folder_of_parquet_with_its_partitions(lwr):
    both = pd.concat([FRAME.assign(site="a b"), FRAME.assign(site="c", y=FRAME.y + 100)])
    both.to_parquet("d", partition_cols=["site"], index=False)
    Path("d/_SUCCESS").touch()
    found = lwr("fit d --by site --tau inf").table
    assert found.fit.tolist() == pytest.approx(both.y.tolist())
    assert found.site.tolist() == both.site.tolist()


def test_totals_and_codes_in_parquet(lwr):
    y = np.array([12, 14, -999.99, 18, 20, 80], np.float32)
    pd.DataFrame({"n": [*"abcde", "Total"], "x": range(1, 7), "y": y}).to_parquet("d.parquet")
    assert fits(lwr("fit d.parquet --tau inf")) == LINE


def test_several_files_are_joined_by_name_each_in_its_own_dialect(lwr):
    pd.DataFrame({"day": [datetime.date(2026, 1, 17)], "y": [20.5]}).to_parquet("c.parquet")
    files = {
        "a": "day,y\n2026-01-13,12.5\n2026-01-14,14.5\n",
        "b": "Y;n;Day\n16,5;=p;15.01.2026\n;q;16.01.2026\n",
    }
    done = lwr("fit a.csv b.csv c.parquet -x day --tau inf -o out.parquet", **files)
    found = pd.read_parquet("out.parquet")
    assert found.fit.tolist() == pytest.approx(np.add(LINE, 0.5))
    assert found.n.tolist()[2:4] == ["=p", "q"]
    assert "(b.csv, line 3)" in done.err
    assert lwr("fit a.csv b.csv c.parquet -x day --tau inf").table.n[2] == "=p"
    lwr("fit a.csv b.csv -x day", b="day,y\n2026-01-15,oops\n2026-01-16,3\n").assert_refused(
        "b.csv, line 2"
    )


def test_labels_are_classes_across_files(lwr):
    files = {"a": "x,y\n1,cat\n4,cat\n", "b": "x,y\n2,dog\n3,dog\n"}
    assert fits(lwr("fit a.csv b.csv --tau inf", **files)) == [0.5] * 4


READERS = {
    "csv": lambda path: pd.read_csv(path, dtype={"note": str}),
    "tsv": lambda path: pd.read_csv(path, sep="\t", dtype={"note": str}),
    "json": lambda path: pd.read_json(path, dtype=False),
    "jsonl": lambda path: pd.read_json(path, lines=True, dtype=False),
    "parquet": pd.read_parquet,
}


@pytest.mark.parametrize("suffix", [*READERS, "tsv.gz", "jsonl.gz"])
def test_each_output_reads_back(lwr, suffix):
    given = FRAME.assign(y=[12, 14, np.nan, 18, 20])
    assert lwr(f"fit d.csv --tau inf -o out.{suffix}", d=given.to_csv(index=False)).status == 0
    found = READERS[suffix.removesuffix(".gz")](f"out.{suffix}")
    pd.testing.assert_frame_equal(found[[*given]], given, check_dtype=False)
    assert found.fit.tolist() == pytest.approx(LINE)
    assert found.residual.isna().tolist() == given.y.isna().tolist()


def test_to_sets_the_format_of_every_command(lwr):
    assert lwr("generate --n 3 --to tsv").out.startswith("x\ty\n")
    rows = json.loads(lwr("sweep --taus 1,inf --no-plot --to json").out, parse_constant=pytest.fail)
    assert [row["tau"] for row in rows] == [1, "inf"]


def test_text_from_json_is_inert_in_a_spreadsheet(lwr):
    text = json.dumps([{"x": x, "y": x, "@n": "=A1"} for x in range(3)])
    assert lwr("fit d.csv --tau inf --to tsv", d=text).out.splitlines()[1].split("\t")[2] == "'=A1"
    assert list(lwr("fit d.csv --tau inf").table)[2] == "'@n"
