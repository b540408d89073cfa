import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLES
from matplotlib import pyplot

from lwr_cli.core import InputError, fit


@pytest.fixture(autouse=True)
def no_window():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.mark.parametrize(
    ("name", "x", "y", "options", "shown"),
    [
        ("nile", "year", "volume", {}, {}),
        ("co2", "date", "co2", {"tau": "1y"}, {"slope": True, "interval": "confidence"}),
        ("classes", ["x1", "x2"], "y", {"tau": "inf"}, {}),
    ],
)
def test_it_is_the_commands_picture(name, x, y, options, shown, lwr):
    flags = " ".join(f"--{key} {value}" for key, value in (options | shown).items())
    assert lwr(f"plot @{name}.csv -o out.png {flags.replace(' True', '')}").status == 0
    rows = pd.read_csv(SAMPLES / f"{name}.csv")
    figure = fit(rows[x], rows[y], **options).plot(**shown).figure
    figure.set_dpi(150)
    figure.savefig(file := io.BytesIO(), format="png", dpi=150)
    file.seek(0)
    differences = np.abs(pyplot.imread(file) - pyplot.imread("out.png"))
    assert differences.mean() < 0.002  # a second pass of the layout may move it by a hair


def test_it_draws_in_the_given_axes_and_changes_no_setting():
    rows = pd.read_csv(SAMPLES / "co2.csv", parse_dates=["date"])[:200]
    model = fit(rows.date, rows.co2.rename("$co_$"), tau="1y")
    before = dict(matplotlib.rcParams)
    figure, (left, right) = pyplot.subplots(1, 2)
    assert model.plot(right) is right
    figure.canvas.draw()
    (curve,) = (line for line in right.lines if line.get_label() == "fit")
    dates = matplotlib.dates.num2date(curve.get_xdata())
    assert curve.get_ydata() == pytest.approx(model.predict(dates))
    assert (right.get_ylabel(), len(left.lines), len(figure.axes)) == ("$co_$", 0, 2)
    assert dict(matplotlib.rcParams) == before


def test_a_panel_that_has_no_room_is_refused():
    with pytest.raises(InputError, match="Leave out ax"):
        fit([1, 2, 3], [1, 4, 9], tau=1).plot(pyplot.gca(), slope=True)


def test_many_turns_of_a_cycle_are_folded_onto_one():
    times = pd.date_range("2026-01-01", periods=24 * 70, freq="h", tz="UTC")
    y = np.cos(2 * np.pi * times.hour / 24) + np.random.default_rng(0).normal(0, 0.1, len(times))
    _, cycle, _ = fit(times, y, np.inf, season="1d").plot().figure.axes
    days, heights = cycle.lines[2].get_data()
    assert heights == pytest.approx(np.cos(2 * np.pi * days), abs=0.05)


def test_each_quantile_and_slope_of_a_surface_has_a_map():
    x = np.random.default_rng(0).uniform(size=(60, 2))
    figure = fit(x, x @ [1, 2], np.inf).plot(quantiles=0.9, slope=True).figure
    keys = [axes.get_ylabel() for axes in figure.axes[4:]]
    assert keys == ["y", "q90 of y", "slope in x1", "slope in x2"]
