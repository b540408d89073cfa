"""What each command writes and says."""

import gzip
from pathlib import Path

import numpy as np
import oracle
import pandas as pd
import pytest
from designs import make

LINE = "x,y\n0,1\n1,3\n2,5\n3,7\n"
X, Y = (values.ravel() for values in make(rows=60))
CURVE = {"x": X, "y": Y}


def test_generate_makes_the_textbook_set(lwr):
    rows = lwr("generate").table
    assert rows.y.to_numpy() == pytest.approx(np.log(np.abs(rows.x**2 - 1) + 0.5))
    assert np.std(rows.x - np.linspace(-3, 3, 1000)) == pytest.approx(0.05, rel=0.1)
    assert np.std(lwr("generate --noise 0.3").table.y - rows.y) == pytest.approx(0.3, rel=0.1)


@pytest.mark.parametrize(
    ("shape", "header"), [("sine", "x,y"), ("surface", "x1,x2,y"), ("classes", "x1,x2,y")]
)
def test_generate_follows_its_seed(lwr, shape, header):
    first, again, other = (lwr(f"generate --n 9 --shape {shape} --seed {s}").out for s in (1, 1, 2))
    assert first == again != other
    assert first.splitlines()[0] == header
    assert first.count("\n") == 10


def test_fit_writes_each_row_with_its_fit(lwr):
    done = lwr("fit d.csv --tau 0.5 --report r.json", d=CURVE)
    matrix = oracle.smoother_matrix(X, tau=0.5)
    assert list(done.table) == ["x", "y", "fit", "residual"]
    assert done.table.fit.to_numpy() == pytest.approx(matrix @ Y)
    assert (done.table.residual == Y - done.table.fit).all()
    assert done.err.startswith("Fitted 60 rows, y against x (gaussian): tau 0.5")
    assert done.err.count("\n") == 1

    mse = np.mean((Y - matrix @ Y) ** 2)
    expected = {"rows": 60, "df": np.trace(matrix), "rmse": mse**0.5, "r2": 1 - mse / Y.var()}
    assert {key: done.report[key] for key in expected} == pytest.approx(expected)
    assert (done.report["tau"], done.report["warnings"]) == ([0.5], [])


def test_every_model_option_reaches_the_fit(lwr):
    weights = np.linspace(1, 3, 60)
    line = "fit d.csv --span 0.5 --kernel epanechnikov --degree 2 --robust 1 --weights w -q"
    done = lwr(line, d=CURVE | {"w": weights})
    expected = oracle.fit(
        X, Y, robust=1, weights=weights, span=0.5, kernel="epanechnikov", degree=2
    )
    assert done.table.fit.to_numpy() == pytest.approx(expected)
    assert done.err == ""


def test_the_reported_tau_repeats_an_automatic_fit(lwr):
    first = lwr("fit d.csv --tau auto --report r.json", d=CURVE)
    assert lwr(f"fit d.csv --tau {first.report['tau'][0]}").out == first.out


@pytest.mark.parametrize("file", ["", "-"])
def test_a_pipe_is_read(lwr, file):
    assert lwr(f"fit {file} --tau 1", stdin=LINE).table.fit.tolist() == pytest.approx([1, 3, 5, 7])


def test_other_columns_pass_through_and_taken_names_get_a_number(lwr):
    text = 'id,x,y,Fit,note\n007,0.0,1,a,"=1+1"\n008,1.50,4,b,"p, ""q"""\n009,2,5,c,\n'
    lines = lwr("fit d.csv --tau inf", d=text).out.splitlines()
    assert lines[0] == "id,x,y,Fit,note,fit_2,residual"
    assert lines[1].startswith("007,0.0,1,a,=1+1,")
    assert lines[2].startswith('008,1.50,4,b,"p, ""q""",')


def test_missing_cells_keep_their_rows_and_get_one_warning(lwr):
    done = lwr("fit d.csv --tau 2", d="x,y\n0,1\n\n1,NA\n#N/A,9\n3,7\n4,inf\n5,11\n")
    assert done.table.fit.tolist() == pytest.approx([1, 3, np.nan, 7, 9, 11], nan_ok=True)
    assert done.table.residual.isna().tolist() == [False, True, True, False, True, False]
    assert done.err.count("warning") == 1
    assert "3 rows" in done.err
    assert "lines 4, 5, 7" in done.err


def test_at_matches_columns_by_name_and_scores_them(lwr):
    done = lwr("fit d.csv --tau inf --at new.csv --report r.json", d=LINE, new=" Y ;X\n22;10\n")
    assert done.table.fit.tolist() == pytest.approx([21])
    assert done.report["coefficients"] == pytest.approx({"intercept": 1, "x": 2})
    assert (done.report["at"]["rows"], done.report["at"]["mse"]) == pytest.approx((1, 1))


def test_a_row_with_no_data_nearby_is_empty_and_the_warning_gives_a_tau(lwr):
    done = lwr("fit d.csv --tau 1 --at new.csv", d=LINE, new="x\n1\n20\n")
    assert done.out.endswith("\n20,\n")
    tau = done.err.split("--tau ")[1].split()[0]
    assert lwr(f"fit d.csv --tau {tau} --at new.csv").table.fit.tolist() == pytest.approx([3, 41])


def test_a_grid_with_slopes_in_two_predictors(lwr):
    a, b = make(rows=30, predictors=2)[0].T
    done = lwr("fit d.csv -x a,b --tau 2,3 --grid 3 --slope", d={"a": a, "b": b, "y": a - 4 * b})
    assert list(done.table) == ["a", "b", "fit", "slope_a", "slope_b"]
    assert done.table.a.unique() == pytest.approx(np.linspace(a.min(), a.max(), 3))
    assert done.table[["slope_a", "slope_b"]].to_numpy() == pytest.approx(np.tile([1, -4], (9, 1)))


def test_a_collinear_predictor_is_named(lwr):
    done = lwr("fit d.csv --tau inf --report r.json", d={"x1": X, "x2": 3 * X, "y": Y})
    assert "Dropped x2" in done.err
    assert done.report["coefficients"]["x2"] is None


@pytest.mark.parametrize(
    ("labels", "option", "positive"),
    [("No Yes", "", "Yes"), ("cat dog", "", "dog"), ("cat dog", "--positive CAT", "cat")],
)
def test_two_labels_select_binomial(lwr, labels, option, positive):
    y = np.array(labels.split())[[0, 0, 0, 1, 0, 1, 1, 1]]
    done = lwr(f"fit d.csv --tau inf --report r.json {option}", d={"x": [0] * 4 + [1] * 4, "y": y})
    shares = np.repeat([np.mean(y[:4] == positive), np.mean(y[4:] == positive)], 4)
    assert done.table.fit.to_numpy() == pytest.approx(shares)
    assert done.table["class"].tolist() == np.repeat(labels.split(), 4).tolist()
    assert done.report["accuracy"] == 0.75
    assert done.report["log_loss"] == pytest.approx(-0.75 * np.log(0.75) - 0.25 * np.log(0.25))


def test_separated_classes_are_told_and_have_no_coefficients(lwr):
    line = "fit d.csv --tau inf --family binomial --report r.json"
    done = lwr(line, d={"x": range(4), "y": [0, 0, 1, 1]})
    assert "separated" in done.err
    assert done.report["coefficients"] is None


def test_groups_are_independent_and_keep_their_rows_in_order(lwr):
    rows = CURVE | {"g": [*np.tile(["a", "b"], 29), "a", "lone"]}
    done = lwr("fit d.csv --by g --report r.json", d=rows)
    assert done.table.x.tolist() == X.tolist()
    assert "lone (too few rows)" in done.err
    for name, group in done.table[:-1].groupby("g"):
        alone = lwr("fit part.csv", part=group[["x", "y"]].to_csv(index=False))
        assert group.fit.tolist() == alone.table.fit.tolist()
        assert done.report["groups"][name]["rows"] == len(group)

    unknown = lwr("fit d.csv --by g --tau 1 --at new.csv", new="g,x\nz,0\na,0\n")
    assert unknown.table.fit.isna().tolist() == [True, False]
    assert "z (not in d.csv)" in unknown.err


def test_gzip_and_parquet_round_trip(lwr):
    plain = lwr("fit d.csv --tau 1", d=CURVE)
    for name in ("out.csv.gz", "out.parquet"):
        lwr(f"fit d.csv --tau 1 -o {name}")
        assert lwr(f"fit {name} --tau 1").table.fit_2.tolist() == plain.table.fit.tolist()
    assert gzip.decompress(Path("out.csv.gz").read_bytes()).decode() == plain.out
    assert pd.read_parquet("out.parquet").equals(plain.table)


def test_text_from_parquet_cannot_become_a_formula(lwr):
    pd.DataFrame({"x": [0, 1], "y": [-1.0, 2], "note": ["=1+1", "-3"]}).to_parquet("d.parquet")
    assert lwr("fit d.parquet --tau 1").table.note.tolist() == ["'=1+1", "-3"]


def test_sweep_scores_each_tau_and_warns_of_the_edge(lwr):
    done = lwr("sweep d.csv --taus 1,2,inf --valid d.csv --no-plot", d=CURVE)
    assert list(done.table) == ["tau", "df", "mse", "loo_mse", "aicc", "valid_mse", "best", "score"]
    assert done.table.aicc[0] == pytest.approx(oracle.aicc(X, Y, tau=1))
    assert done.table.best.tolist() == [1, 0, 0]
    assert "edge of the list" in done.err
    assert not list(Path().glob("*.png"))


def test_sweep_scores_other_families_by_deviance(lwr):
    done = lwr("sweep @visits.csv --family poisson --spans 0.02,0.2,1 --no-plot")
    assert list(done.table) == ["span", "df", "deviance", "loo_deviance", "aicc", "best", "score"]
    assert "edge" not in done.err


def test_sweep_without_input_uses_the_example_data(lwr):
    done = lwr("sweep --taus 0.1,1")
    assert "example data" in done.err
    assert Path("demo.sweep.png").exists()
    assert done.out == lwr("sweep --taus 0.1,1 --no-plot", stdin=lwr("generate").out).out


def test_samples_keeps_a_file_that_is_there(lwr):
    Path("sample_data").mkdir()
    Path("sample_data/nile.csv").write_text("mine")
    assert "had 1 already" in lwr("samples").err
    assert Path("sample_data/nile.csv").read_text() == "mine"
    assert len(lwr("fit sample_data/engel.csv --tau inf").table) == 235


@pytest.mark.parametrize("command", ["fit", "plot", "sweep", "check"])
def test_help_leads_with_a_few_options(lwr, command):
    first_panel = lwr(f"{command} --help").out.partition("─ Options ─")[2].partition("╰")[0]
    assert " -y " in first_panel
    assert "--sep" not in first_panel
