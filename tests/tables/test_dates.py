import time

import numpy as np
import oracle
import pandas as pd
import pytest

pytestmark = pytest.mark.usefixtures("any_batches")

DAYS = np.array([0, 3, 17, 40, 41, 75, 400])
Y = np.sqrt(DAYS)


def dated(form):
    return {
        "when": (pd.Timestamp("2025-01-05") + pd.to_timedelta(DAYS, "D")).strftime(form),
        "y": Y,
    }


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%d %H:%M:%S.%f+02:00",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%Y %I:%M %p",
        "%d.%m.%Y %H:%M",
        "%d-%b-%y",
        "%B %d, %Y",
        "%a, %d %b %Y %H:%M:%S GMT",
    ],
)
def test_usual_spellings(lwr, form):
    found = lwr("fit d.csv --tau 2w --slope", d=dated(form)).table
    assert found.fit.to_numpy() == pytest.approx(oracle.fit(DAYS, Y, tau=14))
    assert found.slope[:-1].to_numpy() == pytest.approx(
        oracle.slopes(DAYS, Y, DAYS[:-1], tau=14)[:, 0]
    )
    assert found.when.tolist() == dated(form)["when"].tolist()


@pytest.mark.parametrize(("tau", "days"), [("36h", 1.5), ("1y", 365.25), ("3", 3), ("2weeks", 14)])
def test_durations(lwr, tau, days):
    assert lwr(f"fit d.csv --tau {tau} --report r.json", d=dated("%F")).report["tau"] == [days]


def test_the_chosen_tau_is_told_as_a_duration(lwr):
    assert "tau 1y" in lwr("fit d.csv --tau 365.25", d=dated("%F")).err


def test_the_date_format_option_settles_two_readings(lwr):
    text = "x,y\n01/02/2026,0\n01/03/2026,28\n"
    slopes = [
        lwr(f"fit d.csv --tau inf --slope --date-format {form}", d=text).table.slope[0]
        for form in ("%d/%m/%Y", "%m/%d/%Y")
    ]
    assert slopes == pytest.approx([1, 28])


def test_an_at_file_takes_the_format_of_the_training_file(lwr):
    done = lwr("fit d.csv --tau 9 --at new.csv", d=dated("%d/%m/%Y"), new="when\n01/02/2025\n")
    assert done.table.fit.to_numpy() == pytest.approx(oracle.fit(DAYS, Y, [27], tau=9))


def test_a_grid_is_written_as_dates(lwr):
    found = lwr("fit d.csv --tau 1y --grid 3", d=dated("%d/%m/%Y")).table
    assert found.when.tolist() == ["2025-01-05", "2025-07-24", "2026-02-09"]


def test_offsets_count_and_the_zone_of_the_machine_does_not(lwr, monkeypatch):
    naive = "x,y\n2026-03-08 01:00,0\n2026-03-08 04:00,3\n"
    zoned = "x,y\n2026-03-08T01:00-05:00,0\n2026-03-08T04:00-04:00,2\n"
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EST5EDT")
        time.tzset()
        found = [lwr("fit d.csv --tau inf --slope", d=text) for text in (naive, zoned)]
    time.tzset()
    assert [done.table.slope[0] for done in found] == pytest.approx([24, 24])
