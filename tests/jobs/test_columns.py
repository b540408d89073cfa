"""Several responses, predictors and group columns, and rows in order."""

from pathlib import Path

import numpy as np
import oracle
import pandas as pd
import pytest

T = np.tile(np.arange(1.0, 9), 3)
DATA = {
    "t": T,
    "site": np.repeat(["a", "a", "b"], 8),
    "rack": np.repeat(["1", "2", "1"], 8),
    "cpu": np.sqrt(T) + np.repeat([0, 10, 20], 8),
    "mem": np.cos(T),
}


def in_each_group(y):
    return np.concatenate([oracle.fit(T[:8], part, tau=2) for part in np.split(y, 3)])


@pytest.mark.parametrize(
    "options", ["-y cpu,mem --by site,rack", "-y cpu -y mem --by site --by rack"]
)
def test_responses_are_fitted_apart_in_groups_of_several_columns(lwr, options):
    done = lwr(f"fit d.csv -x t --tau 2 --slope --report r.json {options}", d=DATA)
    new = [f"{name}_{y}" for y in ("cpu", "mem") for name in ("fit", "residual", "slope")]
    assert list(done.table) == [*DATA, *new]
    for y in ("cpu", "mem"):
        assert done.table[f"fit_{y}"].to_numpy() == pytest.approx(in_each_group(DATA[y]))
        assert list(done.report["responses"][y]["groups"]) == ["a, 1", "a, 2", "b, 1"]


def test_groups_whose_labels_join_alike_stay_apart(lwr):
    data = DATA | {
        "site": np.repeat(["a, b", "a", "c"], 8),
        "rack": np.repeat(["c", "b, c", "c"], 8),
    }
    found = lwr("fit d.csv -x t -y cpu --by site,rack --tau 2", d=data).table
    assert found.fit.to_numpy() == pytest.approx(in_each_group(DATA["cpu"]))


def test_two_spellings_of_an_accent_are_one_group_and_two_cases_are_named(lwr):
    sites = ["e\u0301", *np.repeat(["\u00e9", "Aa", "AA"], [7, 8, 8])]
    done = lwr("fit d.csv -x t -y cpu --by site --tau 2", d=DATA | {"site": sites})
    assert done.table.fit.to_numpy() == pytest.approx(in_each_group(DATA["cpu"]))
    assert "'Aa' and 'AA' differ only in case" in done.err


def test_dates_in_the_second_of_two_columns_are_x(lwr):
    done = lwr("fit d.csv --tau inf --slope", d="kg,day\n1,2026-01-01\n7,2026-01-04\n")
    assert done.table.slope.to_numpy() == pytest.approx([2, 2])


def test_each_response_has_its_own_gaps_family_and_gate(lwr):
    data = DATA | {"mem": np.where(T > 6, np.nan, T), "up": np.tile(["yes", "no", "no"], 8)}
    done = lwr("fit d.csv -x t -y cpu,mem,up --tau inf --max-rmse 1", d=data)
    assert done.table.fit_mem.to_numpy() == pytest.approx(T)
    assert set(done.table.class_up) == {"no"}
    assert "warning: mem: d.csv: 6 rows" in done.err
    assert (done.status, done.err.count("gate failed: cpu: rmse")) == (1, 1)
    assert done.err.count("gate failed") == 1


def test_a_grid_a_sweep_and_new_rows_have_every_response_and_group_column(lwr):
    options = "d.csv -x t -y cpu,mem --by site,rack"
    grid = lwr(f"fit {options} --tau 2 --grid 8", d=DATA).table
    assert list(grid) == ["t", "site", "rack", "fit_cpu", "fit_mem"]
    assert grid.fit_cpu.to_numpy() == pytest.approx(in_each_group(DATA["cpu"]))
    new = lwr(f"fit {options} --tau 2 --at new.csv", new="rack,site,t,mem\n2,a,1,0\n").table
    assert list(new)[4:] == ["fit_cpu", "fit_mem", "residual_mem"]
    assert new.fit_cpu[0] == pytest.approx(grid.fit_cpu[8])
    sweep = lwr(f"sweep {options} --taus 1,2 --plot s.svg").table
    assert list(sweep)[:4] == ["site", "rack", "response", "tau"]
    assert sweep.response.tolist() == ["cpu"] * 6 + ["mem"] * 6


def test_a_plot_has_a_panel_a_response(lwr):
    assert lwr("plot d.csv -x t -y cpu,mem -o p.svg", d=DATA).status == 0
    assert Path("p.svg").read_text().count(" against t") == 2


@pytest.mark.parametrize("options", ["-x t -x rack -x mem", "-x all"])
def test_repeated_predictors_and_all(lwr, options):
    data = DATA | {"day": pd.date_range("2026-01-01", periods=24)}
    done = lwr(f"fit d.csv -y cpu --tau inf --report r.json {options}", d=data)
    assert done.report["predictors"] == ["t", "rack", "mem"]


def test_rows_in_order_count_from_one_in_each_group(lwr):
    mixed = pd.DataFrame(DATA).sort_values("t", kind="stable").drop(columns=["t", "mem"])
    found = lwr("fit d.csv --by site,rack --tau 2", d=mixed.to_csv(index=False)).table
    assert found.fit.to_numpy() == pytest.approx(in_each_group(DATA["cpu"])[mixed.index])


def test_new_rows_in_order_follow_the_old_and_show_their_label(lwr):
    history = {"commit": ["a1f", "12e3", "b2c", "c3d"], "seconds": [12, 14, 16, 18]}
    new = "commit,seconds\nd4e,29\n"
    done = lwr("fit d.csv --in-order --tau inf --at new.csv --max-rmse 1", d=history, new=new)
    assert done.table.fit.tolist() == pytest.approx([20])
    assert "line 2: commit d4e, seconds 29, residual 9" in done.err
    assert lwr("plot d.csv --in-order -x commit -o p.svg").status == 0
    assert ">b2c<" in Path("p.svg").read_text()
