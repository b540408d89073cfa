"""What the cells of a column stand for."""

import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("any_batches")


def as_y(*values):
    return "x;y\n" + "".join(f"{x};{y}\n" for x, y in enumerate(values))


def as_x(*values):
    return "x;y\n" + "".join(f"{x};{y**2}\n" for y, x in enumerate(values))


def read_y(lwr, values, options=""):
    found = lwr(f"fit d.csv --tau inf --family gaussian {options}", d=as_y(*values)).table
    return (found.fit + found.residual).tolist()


def read_days(lwr, values, options=""):
    """From the first, as the distances that make a straight line's fit."""
    found = lwr(f"fit d.csv --tau inf --slope {options}", d=as_x(*values)).table
    return ((found.fit - found.fit[0]) / found.slope).tolist()


@pytest.mark.parametrize(
    ("values", "numbers"),
    [
        (["12%", "-3.5 %", "0", "+4%"], [12, -3.5, 0, 4]),
        (["$12.00", "-$1,200.50", "$-3", "($4.00)", "$(5)"], [12, -1200.5, -3, -4, -5]),
        (["$1,200", "$2,300", "$900"], [1200, 2300, 900]),
        (["12,00 €", "1.200,50\xa0€", "\u22123,25 €"], [12, 1200.5, -3.25]),
        (["EUR 12", "EUR 1e3", "EUR -2"], [12, 1000, -2]),
        (["(12.00)", "3", "(1,200.5)"], [-12, 3, -1200.5]),
        (["1", "***", "---", "..", "5", "6"], [1, np.nan, np.nan, np.nan, 5, 6]),
        (["1", "2", "3", "4", "5", "6", "7,5"], [1, 2, 3, 4, 5, 6, 7.5]),
        (["", "", "", "", "", "", "", "3", "4"], [np.nan] * 7 + [3, 4]),
    ],
)
def test_numbers(lwr, values, numbers):
    assert read_y(lwr, values) == pytest.approx(numbers, nan_ok=True)


def test_units_stay_in_the_output(lwr):
    found = lwr("fit d.csv --tau inf", d=as_y("1.200,50 €", "3,25 €", "n.a.", "(2) €")).table
    assert found.y.tolist() == ["1200.50 €", "3.25 €", "n.a.", "(2) €"]


@pytest.mark.parametrize("values", [["12%", "$3", "4%"], ["12%", "0.5", "4%"], ["12", "3%", "4"]])
def test_a_mix_of_units_is_an_error(lwr, values):
    lwr("fit d.csv", d=as_y(*values)).assert_refused("line 3", "mixes units")


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([12, -999.99, 16, 18, -999.99], [-999.99]),
        ([0, 5, 300, 12, 40, 8, -99], [-99]),
        ([-30, -20, -25, 10, -99.9, -28], [-99.9]),
        ([1, 2, -999, 3, -9999], [-999, -9999]),
        ([-99, 1, 101, 201], []),
        ([-99, -98, -60, 3], []),
        ([-99, -200, 5, 6], []),
        ([1, 2, 3, 999], []),
    ],
)
def test_codes_of_nines_far_below_the_rest_are_missing(lwr, values, codes):
    expected = [np.nan if value in codes else value for value in values]
    assert read_y(lwr, values, "--decimal .") == pytest.approx(expected, nan_ok=True)
    said = lwr("fit d.csv --tau inf --decimal .").err
    assert [code for code in codes if f"'{code}' in column y" not in said] == []
    assert read_y(lwr, values, "--decimal . --na none") == pytest.approx(values)


def test_markers_of_your_own(lwr):
    found = read_y(lwr, ["1", "nd", "999.0", "<1", "2", "3"], "--na ND,999 --na '<1'")
    assert found == pytest.approx([1, np.nan, np.nan, np.nan, 2, 3], nan_ok=True)


@pytest.mark.parametrize(
    ("values", "options", "days"),
    [
        (["2020-W52", "2020-W53", "2021-W01", "2021W02-3"], "", [0, 7, 14, 23]),
        (["2024-Q3", "2024Q4", "Q1 2025", "2025 Q2"], "", [0, 92, 184, 274]),
        (["2024M01", "2024M02", "2024M03"], "", [0, 31, 60]),
        (["2024 JAN", "2024 FEB", "2024 MAR"], "", [0, 31, 60]),
        ([1774003600, 1774046800, 1774090000.0], "--date-format %s", [0, 0.5, 1]),
        ([1774003600000, 1774046800000, 1774090000000], "--date-format %s3", [0, 0.5, 1]),
        ([192611, 192612, 192701], "--date-format %Y%m", [0, 30, 61]),
        ([192611, 192612, 192701], "--decimal .", [0, 1, 90]),
        ([202401, 202402, 202403], "", [0, 1, 2]),
        (["31/12/66", "31/12/67", "31/12/69"], "", [0, 365, 1096]),
        (["20240113T010000+0200", "20240113T120000+0100", "20240113T230000Z"], "", [0, 0.5, 1]),
        (["01/02/2026"] * 4 + ["13/02/2026"], "", [0, 0, 0, 0, 12]),
        (["1.1", "1.5", "1.50", "2.05"], "--decimal .", [0, 0.4, 0.4, 0.95]),
        (["1.10", "1.20", "1.30"], "", [0, 0.1, 0.2]),
    ],
)
def test_predictors(lwr, values, options, days):
    assert read_days(lwr, values, options) == pytest.approx(days)


def test_dates_among_gaps_keep_their_rows(lwr):
    values = [""] * 9 + ["2026-01-01"] + ["NA"] * 9 + ["2026-01-03"] + [""] * 9
    found = lwr("fit d.csv --tau inf", d=as_x(*values)).table
    assert found.fit.dropna().to_dict() == pytest.approx({9: 81, 19: 361})


@pytest.mark.parametrize(
    ("values", "first"),
    [
        (["13/01/55", "14/01/56", "15/01/57"], "1955-01-13"),
        (
            ["20240113T010203+0200", "20240114T010203+0200", "20240115T010203+0200"],
            "2024-01-12T23:02:03Z",
        ),
    ],
)
def test_the_century_and_the_zone_show_in_a_grid(lwr, values, first):
    assert lwr("fit d.csv --tau inf --grid 2", d=as_x(*values)).table.x[0] == first


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ([192611, 192612, 192701], ["'192611' is ambiguous", "--date-format %Y%m "]),
        ([2024011322, 2024011323, 2024011400], ["--date-format %Y%m%d%H "]),
        (["1.1", "1.2", "1.10"], ["line 4", "'1.10'", "version", "--in-order"]),
        (["1.8", "1.9", "1.10", "1.11"], ["line 4", "version"]),
        (["2026-01-01", "2026-01-02", "today"], ["line 4", "'today'"]),
        (["13/01/2026", "14/01/2026", "now"], ["line 4", "'now'"]),
        (["20240113T010203+0200", "20240114T010203"], ["line 3", "no time zone"]),
        (["2025-W52", "2025-W53", "2026-W01"], ["line 3", "not a date"]),
        (["a1f", "b2e", "c3d"], ["holds text", "--in-order"]),
    ],
)
def test_a_predictor_in_doubt_is_an_error(lwr, values, words):
    lwr("fit d.csv --tau inf", d=as_x(*values)).assert_refused(*words)
