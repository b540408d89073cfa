import json
from pathlib import Path

import pandas as pd
import pytest

SLOWED = [10.1, 9.9, 10, 10.1, 9.9, 10, 10.05, 9.95, 12, 12]
STEADY = [2.01, 1.99, 2, 2.01, 1.99, 2, 2.02, 1.98, 2, 2]
HASHES = [f"{run}a{run}" + "0" * 37 for run in range(10)]
SUITE = {
    "commit": [commit for commit in HASHES for _ in "ab"] + HASHES[-1:],
    "name": ["parse", "render"] * 10 + ["export"],
    "seconds": [time for pair in zip(STEADY, SLOWED, strict=True) for time in pair] + [3],
}
BY_NAME = "check d.csv -x commit -y seconds --by name"


def test_a_row_for_each_series_and_a_line_for_each_that_is_worse(lwr):
    done = lwr(f"{BY_NAME} --report r.json", d=SUITE)
    assert done.status == 1
    assert done.out.splitlines()[0] == "name,response,verdict,baseline,latest,change,since,runs"
    assert done.table.verdict.tolist() == ["ok", "worse", "new"]
    assert done.table.iloc[1, 3:].tolist() == pytest.approx([10, 12, 0.2, HASHES[8], 10])
    assert "render, seconds: 10 to 12 (+20.0%) since commit 8a80000\n" in done.err
    assert "parse" not in done.err
    assert [row["since"] for row in done.report["series"]] == [None, HASHES[8], None]
    assert done.report["failed_gates"] == ["1 of 3 series got worse:"]


@pytest.mark.parametrize("option", ["--since 8a8", "--min-change 25%", "--last 1", "--worse lower"])
def test_ways_to_pass(lwr, option):
    assert lwr(f"{BY_NAME} {option}", d=SUITE).status == 0


@pytest.mark.parametrize(
    ("x", "since"),
    [
        (range(10), 8),
        ([run / 4 for run in range(10)], 2),
        ([12_345_678_901 + run for run in range(10)], 12_345_678_909),
        ([f"{day}/01/2026" for day in range(13, 23)], "21/01/2026"),
        ([f"1.{minor}.0" for minor in range(5, 15)], "1.13.0"),
        ([f"{9 - run}234567" for run in range(9)] + ["12e4567"], "1234567"),
    ],
)
def test_x_is_numbers_dates_or_labels(lwr, x, since):
    rows = {"id": list(x), "seconds": SLOWED}
    (row,) = json.loads(lwr("check d.csv --to json", d=rows).out)
    assert row["since"] == since
    assert lwr(f"check d.csv --since {since}").table.runs.tolist() == [2]


def test_rows_are_sorted_by_x_unless_they_are_in_order(lwr):
    rows = {"run": range(10, 0, -1), "seconds": SLOWED[::-1]}
    assert lwr("check d.csv", d=rows).table.since.tolist() == [9]
    assert lwr("check d.csv --in-order").table.verdict.tolist() == ["better"]


def test_several_responses_follow_their_group(lwr):
    rows = {"site": ["a"] * 10 + ["b"] * 10, "cpu": STEADY + SLOWED, "mem": SLOWED + STEADY}
    table = lwr("check d.csv -y cpu,mem --by site", d=rows).table
    assert (table.site + table.response).tolist() == ["acpu", "amem", "bcpu", "bmem"]
    assert table.verdict.tolist() == ["ok", "worse", "worse", "ok"]


def test_an_old_run_with_no_value_is_left_out(lwr):
    done = lwr("check d.csv", d={"run": range(11), "seconds": [None, *SLOWED]})
    assert done.table.runs.tolist() == [10]
    assert "1 row with a missing value left out (line 2)" in done.err


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("c,b,s\nx,p,1\nx,q,1\ny,p,\ny,q,1\n", "-x c --by b", ["line 4", "in p", "no value"]),
        ("run,s\n1,1\n2,1\n,9\n", "", ["line 4", "may be the newest"]),
        ("run,s\n1,12 ms\n2,13 ms\n", "", ["only counts the rows"]),
        ("run,s\n1,yes\n2,no\n", "-y s", ["holds text"]),
        ("cpu,mem\n1.5,3\n1.2,3\n1.7,3\n", "", ["-x cpu", "--in-order"]),
        ("bench,s\n" + "a,1\nb,2\n" * 5, "", ["--by bench"]),
        ("commit,bench,s\nx,a,1\nx,b,2\n", "", ["-x, -y and --by"]),
        ("c,s\nx,1\n", "-x c --by c", ["same column"]),
        ("c,s\nx,1\n", "--since y", ["no run has that label"]),
        ("run,s\n1,1\n", "--since soon", ["such as 1"]),
    ],
)
def test_a_gate_does_not_pass_on_a_doubtful_reading(lwr, text, options, words):
    lwr(f"check d.csv {options}", d=text).assert_refused(*words)


def test_a_forgotten_by_is_pointed_out(lwr):
    assert "give --by name" in lwr("check d.csv -x commit -y seconds", d=SUITE).err


def test_markdown_keeps_names_as_text(lwr):
    rows = {"name": ["test_a|<b>*_c_[1]"] * 10, "seconds": SLOWED}
    lwr("check d.csv --by name -o summary.md", d=rows)
    assert Path("summary.md").read_text().splitlines()[2] == (
        r"| test_a\|\<b\>\*\_c\_\[1\] | seconds | worse | 10 | 12 | **+20.0%** | 9 | 10 |"
    )


def test_a_name_from_json_is_no_formula_in_csv(lwr):
    records = pd.DataFrame({"name": "=1+1", "seconds": SLOWED}).to_json(orient="records")
    assert lwr("check --by name", stdin=records).table.name.tolist() == ["'=1+1"]


def test_the_first_record_of_a_history_is_new(lwr):
    record = '{"commit": "1234567", "name": "test_sort[100]", "seconds": 0.5}\n'
    assert lwr("check -x commit -y seconds --by name", stdin=record).table.verdict[0] == "new"


def test_at_a_terminal_it_is_a_table(lwr, monkeypatch):
    monkeypatch.setattr("lwr_cli.cli.check.is_terminal", lambda _: True)
    out = lwr("check d.csv --by name", d={"name": ["[red]a"] * 10, "seconds": SLOWED}).out
    assert " ".join(out.splitlines()[2].split()) == "[red]a seconds worse 10 12 +20.0% 9 10"


def test_the_picture_leads_with_the_worst_and_keeps_spikes_off_the_scale(lwr, monkeypatch):
    monkeypatch.setattr("lwr_cli.jobs.check_drawing.MOST_PANELS", 2)
    times = STEADY * 3 + [3, 900] + STEADY * 2 + SLOWED
    rows = {"name": ["flat"] * 30 + ["fresh"] + ["$spiky$"] * 21 + ["slow"] * 10, "seconds": times}
    assert lwr("check d.csv --by name --plot p.svg", d=rows).status == 1
    picture = Path("p.svg").read_text()
    assert "worse, +20.0% since run 9" in picture
    assert "the first 2" in picture
    assert "fresh" not in picture
    lwr("check d.csv --by name --plot p.svg", d=pd.DataFrame(rows)[30:52].to_dict("list"))
    assert all(words in Path("p.svg").read_text() for words in ("$spiky$", "off the scale"))
