from pathlib import Path

import numpy as np
import oracle
import pytest
from designs import make
from matplotlib.figure import Figure
from matplotlib.image import imread

from lwr_cli.core import fit
from lwr_cli.jobs import staging
from lwr_cli.options import PictureOptions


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
        assert done.err.count("warning") == ("@co2.csv" in line)  # of its missing weeks
        return figures[-1]

    monkeypatch.setattr(Figure, "savefig", keep)
    return draw


def curve(axes):
    return axes.lines[-1].get_xydata().T


def named(axes, name):
    (line,) = (line for line in axes.lines if line.get_label() == name)
    return line.get_xydata().T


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
    opacity = axes.images[0].get_array()[..., 3]
    assert opacity.max() == 1
    assert axes.lines[0].get_alpha() <= opacity[opacity > 0].min()  # of the lone rows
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


def test_three_predictors_get_a_panel_each_and_the_fit_against_the_data(drawn):
    x, y = make(rows=50, predictors=3)
    rows = {"x1": x[:, 0], "x2": x[:, 1], "x3": x[:, 2], "y": y}
    *sections, last = drawn("plot d.csv --tau 2", d=rows).axes
    assert [axes.get_xlabel() for axes in sections] == ["x1", "x2", "x3"]
    steps, fitted = curve(sections[1])
    at = np.tile(np.median(x, axis=0), (len(steps), 1))
    at[:, 1] = steps
    assert fitted == pytest.approx(oracle.fit(x, y, at, tau=2))
    assert named(last, "rows") == pytest.approx(np.array([y, oracle.fit(x, y, tau=2)]))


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


def test_the_title_labels_limits_and_size_are_as_given(drawn):
    options = "--title T --xlabel X --ylabel Y --xlim 1990-01-01, --ylim 340,380 --size 600x450"
    figure = drawn(f"plot @co2.csv --tau 2y {options}")
    (axes,) = figure.axes
    assert (figure.get_suptitle(), axes.get_xlabel(), axes.get_ylabel()) == ("T", "X", "Y")
    assert (axes.get_xlim()[0], axes.get_ylim()) == (7305, (340, 380))
    assert imread("co2.lwr.png").shape[:2] == (450, 600)


def test_logs_give_log_axes_and_new_rows_show_their_true_y(drawn):
    files = {"d": "x,y\n1,2\n10,20\n100,200\n", "new": "x,y\n5,70\n"}
    (axes,) = drawn("plot d.csv --log x,y --tau inf --at new.csv", **files).axes
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    assert named(axes, "predicted").ravel() == pytest.approx([5, 10])
    assert named(axes, "true value").ravel() == pytest.approx([5, 70])


def test_a_season_has_its_panels_and_the_slope_a_band_in_a_unit_that_suits(drawn):
    figure = drawn("plot @co2.csv --season 1y --slope")
    names = [axes.get_ylabel() for axes in figure.axes]
    assert names[1:] == ["slope per year", "season 1y", "residual"]
    assert np.median(curve(figure.axes[1])[1]) == pytest.approx(1.35, abs=0.2)  # ppm
    assert figure.axes[1].collections
    assert "trend" in legend(figure)


def test_a_period_folds_the_rows(drawn):
    rows = {"x": np.arange(100), "y": np.arange(100) % 24}
    (axes,) = drawn("plot d.csv --period 24 --tau 2", d=rows).axes
    x, y = named(axes, "data")
    assert x % 24 == pytest.approx(y)
    assert x.max() <= 24


def test_quantiles_can_be_drawn_at_one_x(drawn):
    figure = drawn("plot d.csv --quantiles 0.5 --xlim 9,", d="x,y\n1,2\n2,3\n3,5\n")
    assert "quantiles q50" in legend(figure)


def test_the_maps_of_a_sweep_share_one_scale(drawn):
    x, y = make(rows=80, predictors=2)
    figure = drawn("sweep d.csv --taus 0.7,inf", d={"x1": x[:, 0], "x2": x[:, 1], "y": y})
    *maps, _, key = figure.axes
    assert len({tuple(axes.collections[0].levels) for axes in maps}) == 1
    assert (len(maps), key.get_ylabel()) == (3, "y")


@pytest.mark.parametrize("size", ["254mmx127", "25.4x12.7cm", "10inx750px"])
def test_either_side_of_a_size_may_give_the_unit(size):
    paper = staging.paper("png", PictureOptions(size=size))
    assert paper.size == pytest.approx((10, 5))
