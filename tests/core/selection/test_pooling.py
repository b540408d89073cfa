import numpy as np
import pytest
from designs import DESIGNS, make
from scipy.interpolate import BSpline

from lwr_cli.api.columns import read_sample
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.fitting.profile import Profile
from lwr_cli.core.selection.pooling import Pool
from lwr_cli.core.selection.windows import running_mean
from lwr_cli.settings import Settings


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("rows", [500, 80_000])
def test_a_pool_keeps_the_sums_of_its_rows_and_spreads_them(design, rows):
    x, y = make(design, rows)
    weights = np.arange(rows) % 3 / 2
    data, _ = Data.of(read_sample(x, y, weights)[0], Settings())
    finest = Pool.of(data, 0)
    assert finest.scatter.sum() + finest.weights @ finest.y**2 == pytest.approx(weights @ y**2)
    for pool in (finest, finest.merged(finest.cells(200))):
        assert pool.counts.sum() == np.count_nonzero(weights)
        assert pool.weights @ pool.y == pytest.approx(weights @ y)
        assert pool.weights @ pool.x == pytest.approx(weights @ data.rows.x[0])
        assert (np.diff(pool.x) > 0).all()
        assert pool.counts.max() < rows / 30


def test_a_running_mean_is_a_triangle():
    values = np.random.default_rng(0).normal(size=(2, 50))
    triangle = np.array([1, 2, 3, 4, 5, 4, 3, 2, 1]) / 25
    expected = [np.convolve(row, triangle, "valid") for row in values]
    assert running_mean(values, np.full(50, 2), 10)[:, 4:-4] == pytest.approx(np.array(expected))


def test_a_profile_is_a_cubic_spline_near_its_taus():
    x = np.geomspace(0.1, 10, 200)
    least, profile = Profile.through(x, 0.1 * x**0.8)
    assert profile(x) == pytest.approx(BSpline(profile.knots, profile.controls, 3)(x))
    assert least * profile(x) == pytest.approx(0.1 * x**0.8, rel=0.01)
