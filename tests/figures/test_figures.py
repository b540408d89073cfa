from pathlib import Path

import numpy as np
import oracle
import pytest
from designs import make
from matplotlib.figure import Figure

from lwr_cli.core import fit


@pytest.fixture
def drawn(lwr, monkeypatch):
    """Runs a command, and returns the figure that it saved."""
    figures, save = [], Figure.savefig

    def keep(figure, *arguments, **options):
        figures.append(figure)
        save(figure, *arguments, **options)

    def draw(line, **files):
        done = lwr(line, **files)
        assert done.status == 0, done.err
        assert "warning" not in done.err
        return figures[-1]

    monkeypatch.setattr(Figure, "savefig", keep)
    return draw


def curve(axes):
    return axes.lines[-1].get_xydata().T


def legend(figure):
    return [text.get_text() for text in figure.legends[0].texts]


def test_the_curve_is_the_fit_and_the_axes_have_the_names(drawn):
    x, y = make(rows=100)
    figure = drawn("plot d.csv --tau 0.3 --slope", d={"depth": x[:, 0], "heat": y})
    (at, fitted), (slope_at, slope) = map(curve, figure.axes)
    assert fitted == pytest.approx(oracle.fit(x, y, at, tau=0.3), abs=1e-6)
    assert slope == pytest.approx(oracle.slopes(x, y, slope_at, tau=0.3)[:, 0], abs=1e-5)
    assert np.diff(at).max() < 0.3 / 4
    assert (figure.axes[0].get_ylabel(), figure.axes[1].get_xlabel()) == ("heat", "depth")
    assert "tau 0.3" in figure.get_suptitle()
    assert Path("d.lwr.png").read_bytes().startswith(b"\x89PNG")


def test_gaps_stay_gaps(drawn):
    x, y = make("gap")
    at, fit = curve(drawn("plot d.csv --tau 0.05", d={"x": x[:, 0], "y": y}).axes[0])
    assert np.isnan(fit).any()
    assert np.isnan(fit[np.abs(at) < 0.5]).all()


def test_many_rows_become_a_density_image(drawn):
    x, y = make(rows=60_000)
    axes = drawn("plot d.csv --tau 0.3", d={"x": x[:, 0], "y": y}).axes[0]
    assert axes.images
    assert max(len(line.get_xdata()) for line in axes.lines) < 10_000


@pytest.mark.parametrize(
    ("line", "entry"),
    [
        ("plot @history.csv --outliers 5", "outlier"),
        ("plot @engel.csv --span 0.5 --robust 3", "down-weighted"),
        ("plot @nile.csv --interval prediction --level 0.9", "90% prediction band"),
        ("plot @growth.csv --by soil", "loam"),
        ("plot @classes.csv --family binomial --tau inf", "boundary"),
    ],
)
def test_the_legend_names_what_is_marked(drawn, line, entry):
    assert entry in " ".join(legend(drawn(line)))


def test_many_groups_get_a_panel_each(drawn):
    x, y = make(rows=120)
    figure = drawn("plot d.csv --by g", d={"x": x[:, 0], "y": y, "g": np.arange(120) % 10})
    assert [axes.get_title() for axes in figure.axes] == list("0123456789")


def test_three_predictors_give_the_fit_against_the_data(drawn):
    x, y = make(rows=50, predictors=3)
    axes = drawn(
        "plot d.csv --tau 2", d={"x1": x[:, 0], "x2": x[:, 1], "x3": x[:, 2], "y": y}
    ).axes[0]
    points = next(line for line in axes.lines if len(line.get_xdata()) == 50).get_xydata()
    assert points == pytest.approx(np.column_stack([y, oracle.fit(x, y, tau=2)]))


def test_a_sweep_has_a_panel_a_tau_and_the_scores(drawn):
    titles = [axes.get_title() for axes in drawn("sweep @nile.csv --taus 1,5,inf").axes]
    assert [title.split(",")[0] for title in titles[:3]] == ["tau 1", "tau 5", "tau inf"]
    assert titles[3].startswith("the default, df")
    assert titles[4:] == ["scores: lower is better"]


def test_names_stay_text(drawn):
    text = "$x_$,$\\frac$ [red],g\n" + "".join(f"{n},{n % 3},_{'ab'[n % 2]}\n" for n in range(9))
    drawn("plot d.csv --by g -o d.svg", d=text)
    picture = Path("d.svg").read_text()
    assert ">$x_$<" in picture
    assert ">$\\frac$ [red]<" in picture
    assert "_a<" in picture


@pytest.mark.parametrize(("kind", "mark"), [("png", b"PNG"), ("svg", b"<svg"), ("pdf", b"%PDF")])
def test_the_same_input_gives_the_same_bytes(drawn, kind, mark):
    for name in "ab":
        drawn(f"plot @nile.csv -o {name}.{kind}")
    assert mark in Path(f"a.{kind}").read_bytes()[:500]
    assert Path(f"a.{kind}").read_bytes() == Path(f"b.{kind}").read_bytes()


@pytest.mark.parametrize(
    ("options", "band"),
    [
        ("", "95% confidence band"),
        ("--tau auto --level 0.8", "80% confidence band"),
        ("--interval none", "fit"),
        ("--tau 8", "fit"),
    ],
)
def test_an_automatic_bandwidth_brings_its_band(drawn, options, band):
    assert legend(drawn(f"plot @nile.csv {options}"))[-1] == band


def test_a_fit_through_every_row_is_drawn_without_a_band(drawn):
    assert "a straight line" in drawn("plot d.csv", d="x,y\n0,1\n1,3\n").get_suptitle()


def test_a_map_is_blank_away_from_the_data(drawn):
    x, y = make("gap", predictors=2)
    axes = drawn("plot d.csv", d={"x1": x[:, 0], "x2": x[:, 1], "y": y}).axes[0]
    painted = np.vstack([path.vertices for path in axes.collections[0].get_paths()])
    assert 0.4 < np.abs(painted).min() < 1


def test_a_sweep_shows_the_validation_rows_and_the_default(drawn):
    (x, y), (new_x, new_y) = make(), make(rows=20, seed=1)
    files = {"d": {"x": x[:, 0], "y": y}, "v": {"x": new_x[:, 0], "y": new_y}}
    *panels, scores = drawn("sweep d.csv --taus 0.1,0.3,1 --valid v.csv", **files).axes
    for axes in panels:
        (rows,) = (line for line in axes.lines if line.get_label() == "validation")
        assert rows.get_ydata() == pytest.approx(new_y)
    error = np.mean((fit(x, y).predict(new_x) - new_y) ** 2)
    assert scores.lines[0].get_ydata()[0] == pytest.approx(error)
