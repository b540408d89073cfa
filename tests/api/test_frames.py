"""Frames as people hold them give what the command gives for the same rows."""

import datetime
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from lwr_cli.core import InputError, check, fit, sweep

RANDOM = np.random.default_rng(0)
DAYS = np.sort(RANDOM.choice(90, 50, replace=False))
DATES = pd.Series(pd.Timestamp("2026-01-01") + pd.to_timedelta(DAYS, "D"), name="when")
OTHER = RANDOM.normal(size=50).round(2)
Y = np.sin(DAYS / 9) + OTHER + RANDOM.normal(0, 0.1, 50)
GAP = np.arange(50) == 7
ROWS = pd.DataFrame({"when": DATES, "other": OTHER})


def with_gap(values, gap):
    return [gap if is_gap else value for value, is_gap in zip(values, GAP, strict=True)]


DATED = {
    "zoned": lambda dates: dates.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
    "categorical": lambda dates: dates.astype("category"),
    "zoned categorical": lambda dates: dates.dt.tz_localize("UTC").astype("category"),
    "nanoseconds": lambda dates: dates.dt.as_unit("ns"),
    "date objects": lambda dates: dates.dt.date,
    "list of dates": lambda dates: with_gap(dates.dt.date, None),
    "list with NA": lambda dates: with_gap(dates, pd.NA),
    "index": pd.DatetimeIndex,
    "periods": lambda dates: dates.dt.to_period("D"),
    "arrow-backed": lambda dates: dates.astype("date32[pyarrow]"),
    "masked": lambda dates: np.ma.masked_array(DATES.to_numpy("datetime64[D]"), GAP),
    "ISO text": lambda dates: dates.dt.strftime("%Y-%m-%d"),
    "day-first text": lambda dates: dates.dt.strftime("%d/%m/%Y").astype("category"),
    "polars": lambda dates: pl.from_pandas(dates).cast(pl.Date),
    "zoned polars": lambda dates: pl.from_pandas(dates).dt.replace_time_zone("UTC"),
    "arrow": pa.array,
    "durations": lambda dates: dates - DATES[0],
    "timedelta objects": lambda dates: with_gap((dates - DATES[0]).astype(object), None),
}


@pytest.mark.parametrize("form", DATED)
def test_dates_in_any_form_count_days(form):
    x = DATED[form](DATES.mask(GAP))
    days = np.where(GAP, np.nan, DAYS)
    model = fit(x, Y, tau="1w")
    assert model.fitted == pytest.approx(fit(days, Y, tau=7).fitted, nan_ok=True)
    assert model.predict(x) == pytest.approx(model.fitted, nan_ok=True)
    assert model.tau == 7


FRAMES = {
    "pandas": lambda rows: rows,
    "zoned": lambda rows: rows.assign(when=DATED["zoned"](rows.when)),
    "text": lambda rows: rows.astype(str),
    "polars": pl.from_pandas,
    "arrow": pa.table,
    "dict": lambda rows: rows.to_dict("list"),
    "records": lambda rows: rows.to_dict("records"),
    "structured": lambda rows: rows.to_records(index=False),
    "rows": lambda rows: rows.to_numpy().tolist(),
    "objects": lambda rows: rows.to_numpy(),
}


@pytest.mark.parametrize("form", FRAMES)
def test_a_frame_of_a_date_and_a_number_gives_the_commands_fit(form, lwr):
    table = lwr("fit d.csv -x when,other --tau 1w,2", d={**ROWS, "y": Y}).table
    model = fit(FRAMES[form](ROWS), Y, tau=["1w", 2])
    assert model.fitted == pytest.approx(table.fit.to_numpy(), abs=1e-9)
    assert model.predict(FRAMES[form](ROWS[:3])) == pytest.approx(model.fitted[:3])


def test_milliseconds_keep_their_digits(lwr):
    times = pd.Timestamp("2026-05-05 12:00") + pd.to_timedelta(DAYS, "ms")
    table = lwr("fit d.csv --tau 3ms", d={"x": times, "y": Y}).table
    assert fit(times, Y, tau="3ms").fitted == pytest.approx(table.fit.to_numpy(), abs=1e-9)


@pytest.mark.parametrize(
    "tau", ["2w", "14", datetime.timedelta(weeks=2), pd.Timedelta("14D"), np.timedelta64(2, "W")]
)
def test_tau_may_be_a_duration(tau):
    assert fit(DATES, Y, tau=tau).tau == 14
    assert [each.tau for each in sweep(DATES, Y, [tau, "1d"])] == [14, 1]


def test_a_number_stands_for_a_date_as_days_from_1970():
    days = DAYS + (DATES[0] - pd.Timestamp("1970")).days - DAYS[0]
    model = fit(DATES, Y, tau=np.inf)
    slope, intercept = np.polyfit(days, Y, 1)
    assert model.predict(days) == pytest.approx(intercept + slope * days)
    assert model.coefficients() == pytest.approx({(0,): intercept, (1,): slope})


@pytest.mark.parametrize(
    "new",
    [
        ROWS.iloc[3],
        ROWS.iloc[3][::-1],
        pd.Series({"extra": "text", "OTHER ": OTHER[3], "When": DATES[3]}),
        {"other": OTHER[3], "when": str(DATES[3].date())},
        [DATES[3].date(), OTHER[3]],
        next(ROWS[["other", "when"]][3:].itertuples()),
        pl.from_pandas(ROWS[["other", "when"]][3:4]),
    ],
)
def test_one_row_is_matched_by_name(new):
    model = fit(ROWS, Y, tau=[7, 2])
    assert model.predict(new) == pytest.approx(model.fitted[3:4])


def test_a_lone_predictor_is_found_in_a_frame_or_a_row():
    model = pickle.loads(pickle.dumps(fit(ROWS.other, Y, tau=1)))
    assert model.predict(ROWS) == pytest.approx(model.fitted)
    assert model.predict(ROWS.iloc[3]) == pytest.approx(model.fitted[3:4])
    assert model.predict(ROWS.other.rename("any")) == pytest.approx(model.fitted)


@pytest.mark.parametrize(
    ("x", "new", "words"),
    [
        (ROWS, ROWS.rename(columns={"other": "otter"}), "no column 'other'.*when, otter"),
        (ROWS, ROWS.iloc[0].rename({"other": "otter"}), "no column 'other'"),
        (pl.from_pandas(ROWS), {"wen": [1], "other": [1]}, "no column 'when'"),
        (ROWS.other, pd.DataFrame({"otter": [1]}), "no column 'other'"),
        (ROWS.other, pd.Series({"otter": 1, "when": 2}), "no column 'other'"),
        (ROWS, pd.concat([ROWS, ROWS.other], axis=1), "more than one column 'other'"),
        (ROWS, [1, 2, 3], r"\(3,\). Give \(rows, 2\)"),
        (DAYS, DATES, "holds dates, and the model was fitted on numbers"),
        (DATES, ["2026-01-01", "soon"], r"when\[1\]: 'soon' is not a date[^-]*$"),
        (DATES, ["01/02/2026"], r"ambiguous date. Give numbers or dates"),
        (DAYS, [[1], [2, 3]], "not a column or a table"),
    ],
)
def test_new_rows_that_do_not_fit_are_refused(x, new, words):
    with pytest.raises(InputError, match=words):
        fit(x, Y, tau=7).predict(new)


@pytest.mark.parametrize(
    "y",
    [
        pd.array(with_gap(Y, pd.NA), "Float64"),
        pd.Series(with_gap(Y, pd.NA), dtype=object),
        pd.Series(with_gap(Y, None), dtype="double[pyarrow]"),
        with_gap(Y, pd.NA),
        with_gap(map(Decimal, Y), None),
        with_gap(map(str, Y), "n/a"),
        pl.Series(with_gap(Y, None)),
        np.ma.masked_array(Y, GAP),
    ],
)
def test_missing_values_in_any_form(y):
    expected = fit(DAYS, np.where(GAP, np.nan, Y), tau=7)
    assert fit(DAYS, y, tau=7).fitted == pytest.approx(expected.fitted)


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        (("no", "Yes"), None),
        (("sick", "healthy"), None),
        (("a", "b"), "A"),
        ((2, 1), 1),
        ((0, 1), 0),
    ],
)
@pytest.mark.parametrize("wrap", [list, pd.Categorical, pl.Series])
def test_labels_give_the_commands_classes(labels, positive, wrap, lwr):
    y = with_gap([labels[int(value > 0)] for value in Y], None)
    option = f"--positive {positive}" * (positive is not None)
    done = lwr(f"fit d.csv --tau 20 --report r.json {option}", d={"x": DAYS, "y": pd.array(y)})
    model = fit(DAYS, wrap(y), tau=20, positive=positive)
    assert model.fitted == pytest.approx(done.table.fit.to_numpy())
    assert model.classes.positive == done.report["positive"]


def test_validation_rows_take_the_training_rows_classes():
    y = np.where(Y > 0, "up", "down")
    labelled = sweep(DAYS, y, [20], valid=(DAYS[Y < 0], y[Y < 0]))
    coded = sweep(DAYS, Y > 0, [20], valid=(DAYS[Y < 0], np.zeros(sum(Y < 0))))
    assert labelled.best.valid_mse == pytest.approx(coded.best.valid_mse)


@pytest.mark.parametrize("form", ["zoned", "categorical", "date objects", "day-first text"])
def test_dates_order_a_history(form):
    y = 10 + OTHER / 10 + 2 * (np.arange(50) >= 47)
    x = DATED[form](DATES)
    found = check(x[::-1], y[::-1], since=datetime.date(2026, 2, 1))
    assert (found.verdict, found.since, found.runs) == ("worse", x[47], sum(DAYS >= 31))
