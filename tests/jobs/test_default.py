"""What the commands say of the default curve."""

import numpy as np
import oracle
import pytest
from designs import make

from lwr_cli.core import fit

X, Y = make(rows=150)
CURVE = {"depth": X[:, 0], "heat": Y}


def test_the_summary_and_the_report_describe_the_curve(lwr):
    done = lwr("fit d.csv --report r.json", d=CURVE)
    model, report = fit(X, Y), done.report
    assert done.err.startswith("Fitted 150 rows, heat against depth (gaussian): adaptive tau")
    assert f"loo_rmse {model.loo_rmse:.4g}" in done.err
    assert (report["adaptive"], report["degree"]) == (True, model.degree)
    assert (report["tau"], report["tau_range"]) == ([model.tau], list(model.tau_range))
    assert lwr("fit d.csv --tau Adaptive").out == done.out
    assert lwr("fit d.csv --tau auto --report r.json").report["adaptive"] is False


def test_each_group_reports_its_own_tau_and_degree(lwr):
    is_flat = np.arange(150) % 2 == 0
    groups = {"x": X[:, 0], "y": np.where(is_flat, X[:, 0], Y), "g": 1 * is_flat}
    report = lwr("fit d.csv --by g --report r.json", d=groups).report
    curved, flat = (report["groups"][name] for name in "01")
    assert (report["tau"], report["degree"], flat["degree"], curved["degree"]) == (None, None, 1, 2)
    assert report["loo_rmse"] == pytest.approx(curved["loo_rmse"] / np.sqrt(2))


@pytest.mark.parametrize("option", ["", "--tau auto"])
def test_a_line_is_called_a_line(lwr, option):
    done = lwr(f"fit d.csv {option}", d={"x": X[:, 0], "y": 3 * X[:, 0]})
    assert ": a straight line, df 2.0" in done.err


def test_loo_rmse_is_the_error_on_rows_left_out(lwr):
    others = (np.arange(150) != row for row in range(150))
    left_out = np.hstack([oracle.fit(X[kept], Y[kept], X[~kept], tau=0.3) for kept in others])
    report = lwr("fit d.csv --tau 0.3 --report r.json", d=CURVE).report
    assert report["loo_rmse"] == pytest.approx(np.sqrt(np.mean((Y - left_out) ** 2)))


@pytest.mark.parametrize("rows", [150, 30_000])
def test_a_bandwidth_that_loses_to_a_line_warns(lwr, rows):
    x, y = make(rows=rows)
    line = {"x": x[:, 0], "y": y - np.sin(2 * x[:, 0]) + x[:, 0]}
    assert "worse than a straight line" in lwr(f"fit d.csv --tau {15 / rows}", d=line).err
    assert "warning" not in lwr("fit d.csv --tau inf").err
    assert "warning" not in lwr("fit d.csv --tau 0.3", d={"x": x[:, 0], "y": y}).err


def test_one_warning_counts_the_queries_far_outside(lwr):
    done = lwr("fit d.csv --at new.csv", d=CURVE, new={"depth": [-40, 0, 3.01, 50]})
    assert done.table.fit.notna().all()
    assert done.err.count("warning") == 1
    assert "2 rows more than a tau outside the data (lines 2, 5)" in done.err


def test_zeros_and_ones_are_binomial_unless_told_otherwise(lwr):
    x, y = make(family="binomial")
    assert "class" in lwr("fit d.csv", d={"x": x[:, 0], "y": y}).table
    assert "class" not in lwr("fit d.csv --family gaussian").table
