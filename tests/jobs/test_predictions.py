"""A row with no fit has one score, whichever command gives it."""

import pytest

TRAINING = {"x": [0, 1, 2, 3], "y": [1, 1, 1, 11], "w": [1, 1, 1, 7], "g": list("aaaa")}
FAR = {"x": [50, 60], "y": [2, 5], "w": [1, 3], "g": list("aa")}


def test_sweep_and_fit_both_use_the_weighted_mean(lwr):
    expected = ((2 - 8) ** 2 + 3 * (5 - 8) ** 2) / 4
    columns = "t.csv -x x -y y --weights w"
    swept = lwr(f"sweep {columns} --taus 1 --valid f.csv --no-plot", t=TRAINING, f=FAR)
    fitted = lwr(f"fit {columns} --tau 1 --at f.csv --report r.json")
    assert swept.table.valid_mse[0] == pytest.approx(expected)
    assert fitted.report["at"]["mse"] == pytest.approx(expected)


def test_each_group_uses_its_own_mean(lwr):
    training = {"x": [0, 1, 2] * 2, "y": [1, 2, 3, 11, 12, 13], "g": list("aaabbb")}
    far = {"x": [50, 50, 50], "y": [3, 15, 9], "g": list("abc")}
    line = "fit t.csv -x x -y y --by g --tau 1 --at f.csv --report r.json"
    report = lwr(line, t=training, f=far).report
    assert [report["groups"][name]["at"]["mse"] for name in "ab"] == pytest.approx([1, 9])
    assert report["at"]["mse"] == pytest.approx((1 + 9 + (9 - 7) ** 2) / 3)
