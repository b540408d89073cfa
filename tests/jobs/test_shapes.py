import re

import numpy as np
import pandas as pd
import pytest

from lwr_cli.core import fit


def hourly(rows, daily=0.0, weekly=0.0):
    hours = np.arange(rows)
    cycles = daily * np.sin(2 * np.pi * hours / 24) + weekly * (hours // 24 % 7 > 4)
    noise = np.random.default_rng(0).normal(0, 0.3, rows)
    return {"t": pd.date_range("2024", periods=rows, freq="h"), "y": 9 + cycles + noise}


def test_each_season_has_a_column_and_they_add_up(lwr):
    done = lwr("fit d.csv --season 1d,1w --report r.json", d=hourly(700, 1, 2))
    table = done.table
    assert list(table["fit"]) == pytest.approx(list(table.eval("trend + season_1d + season_1w")))
    assert table["season_1d"].std() == pytest.approx(0.5**0.5, rel=0.1)
    assert done.report["seasons"] == [1, 7]
    assert "Try" not in done.err


def test_groups_at_new_rows_get_what_python_gives(lwr):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"x": rng.lognormal(size=80), "y": rng.lognormal(size=80), "g": [0, 1] * 40}
    )
    line = "fit d.csv --by g --log x,y --tau 1 --quantiles 0.025,0.5 --at new.csv"
    table = lwr(line, d=rows.to_dict(), new="x,g\n2,1\n").table
    model = fit(rows["x"][1::2], rows["y"][1::2], 1, log=["x", "y"])
    assert table[["q2.5", "q50"]].to_numpy() == pytest.approx(model.quantiles([2], [0.025, 0.5]))


def test_a_grid_is_even_in_the_log(lwr):
    table = lwr("fit d.csv --log x --tau inf --grid 3", d="x,y\n1,0\n10,1\n100,2\n").table
    assert table[["x", "fit"]].to_numpy() == pytest.approx(np.array([[1, 0], [10, 1], [100, 2]]))


@pytest.mark.parametrize(
    ("rows", "options", "hint"),
    [
        ({"dose": np.geomspace(1, 1e4, 30), "y": np.arange(30) % 4}, "", "--log dose."),
        ({"x": np.arange(1, 3000), "y": np.arange(1, 3000) % 4}, "--tau 99", None),
        (hourly(900, 1, 2), "--tau 30d", "--season 1d,1w."),
        (hourly(900, 1, 2), "--season 1d --tau 30d", "--season 1d,1w."),
        (hourly(900), "", None),
    ],
)
def test_the_summary_names_the_option_that_the_rows_call_for(lwr, rows, options, hint):
    said = lwr(f"fit d.csv {options}", d=rows).err
    assert re.findall("Try (--(?:log|season) .*)", said) == [hint] * bool(hint)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fit d.csv -x a -y b --log b", ["line 3", "column b", "no log"]),
        ("fit d.csv -x a -y b --log c", ["--log", "c"]),
        ("fit d.csv -x a,c -y b --period 2", ["one predictor"]),
        ("fit d.csv -x a -y b --period 0", ["period"]),
        ("fit d.csv -x a -y b --period 1y", ["does not hold dates"]),
        ("fit d.csv -x a -y b --season 2 --period 2", ["season", "period"]),
        ("fit d.csv -x a -y b --season 2 --family poisson", ["--family gaussian"]),
        ("fit d.csv -x a -y b --quantiles 90", ["90"]),
        ("fit @co2.csv --log x", ["dates"]),
        ("fit @classes.csv --tau inf --quantiles 0.5", ["no quantiles"]),
        ("plot d.csv -x a -y b --xlim 3,1", ["lower end first"]),
        ("plot d.csv -x a -y b --log a --xlim 0,3", ["log axis"]),
        ("plot d.csv -x a -y b --ylim 3", ["LOW,HIGH"]),
        ("plot d.csv -x a -y b --size big", ["8x5"]),
        ("plot d.csv -x a -y b --size 90000x90000", ["100 inches"]),
        ("plot d.csv -x a -y b --size 8x5 -o -", ["characters"]),
    ],
)
def test_what_cannot_work_is_refused_with_its_reason(lwr, line, words):
    lwr(line, d="a,b,c\n1,2,1\n2,0,4\n3,5,2\n4,3,9\n").assert_refused(*words)
