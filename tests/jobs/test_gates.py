import math

import pytest

LINE = "x,y\n0,1\n1,3\n2,5\n3,7\n"


def test_the_outlier_gate_names_the_row(lwr):
    done = lwr("fit @history.csv --outliers 5 --fail-on-outliers --report r.json")
    assert done.status == 1
    assert done.table.outlier.tolist() == [0] * 119 + [1]
    assert f"line 121: run 120, seconds {done.table.seconds.iloc[-1]}, baseline 10.6" in done.err
    assert done.report["outliers"] == 1

    before = done.table[["run", "seconds"]][:-1].to_csv(index=False)
    assert lwr("fit d.csv --outliers 5 --fail-on-outliers", d=before).status == 0


def test_a_score_has_the_sign_of_y_minus_its_baseline(lwr):
    line = "fit @history.csv --at new.csv --outliers 5"
    (row,) = lwr(line, new="run,seconds\n121,11.2\n").table.itertuples()
    assert row.residual < 0 < row.score
    assert row.baseline == pytest.approx(12.5 - 2 * math.tanh(121 / 60), abs=0.1)


def test_a_series_too_short_to_judge_fails_the_gate(lwr):
    done = lwr("fit d.csv --outliers 5 --fail-on-outliers", d="x,y\n1,12\n2,12.1\n3,1000\n")
    assert done.status == 1
    assert "3 rows not judged" in done.err


@pytest.mark.parametrize(("limit", "status"), [(2.1, 0), (1.9, 1)])
def test_max_rmse_judges_the_at_rows(lwr, limit, status):
    done = lwr(f"fit d.csv --tau 1 --at new.csv --max-rmse {limit}", d=LINE, new="x,y\n1,5\n2,3\n")
    assert done.status == status
    assert len(done.table) == 2


@pytest.mark.parametrize("gate", ["--max-rmse 99", "--outliers 99 --fail-on-outliers"])
@pytest.mark.parametrize("rows", ["1,3\n900,4\n", "1,3\n,4\n", "1,\n"])
def test_a_gate_does_not_pass_for_want_of_predictions(lwr, gate, rows):
    done = lwr(f"fit d.csv --tau 1 --at new.csv {gate}", d=LINE, new="x,y\n" + rows)
    assert done.status == 1
    assert "judge" in done.err


def test_the_report_of_a_constant_response_is_strict_json(lwr):
    line = "fit d.csv --tau inf --interval confidence --report r.json"
    report = lwr(line, d="x,y\n0,2\n1,2\n2,2\n3,2\n").report
    assert (report["r2"], report["tau"], report["sigma"]) == (None, ["inf"], 0)


def test_an_automatic_fit_of_seasons_says_how_to_see_the_trend(lwr):
    assert "Try --season 1y." in lwr("fit @co2.csv").err
    undated = "fit @co2.csv --in-order"
    option = lwr(undated).err.split("For the trend alone, try ")[1].split(".\n")[0]
    assert lwr(f"{undated} {option} --report r.json").report["df"] < 45  # under one a year
    assert "short cycles" not in lwr("fit @log.csv").err
