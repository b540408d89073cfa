"""The engine's errors against the exact definition, in the units of its promise."""

import numpy as np
from exact import Definition

from lwr_cli.api.columns import read_sample
from lwr_cli.core.engine import Wanted
from lwr_cli.core.families import FAMILIES
from lwr_cli.core.fitting.curve import Curve
from lwr_cli.core.fitting.data import Data
from lwr_cli.parallel import computing
from lwr_cli.settings import Settings

PROMISE = 1e-6
EVERYTHING = Wanted(influence=True, variance=True, slope=True)
WILD = 1e-3  # a fit a thousand times the spread of y is held to its own size


@computing()
def estimates(x, y, queries, wanted=EVERYTHING, tau=None, span=None, weights=None, **options):
    """Straight from the engine, at the rows if `queries` is None. No term is dropped after it."""
    settings = Settings.of(tau, span, **options)
    data, places = Data.of(read_sample(x, y, weights)[0], settings)
    curve = Curve(data, settings)
    at = data.rows if queries is None else data.shifted(np.reshape(queries, (-1, data.axes)).T)
    found = curve.smoother.estimate(curve.loads(wanted), at, wanted)
    found.table[0] += data.centre(curve.family)
    return found.take(np.argsort(np.arange(len(y))[places])) if queries is None else found


def errors(x, y, queries, checked, wanted=EVERYTHING, family="gaussian", **options):
    """The greatest of each kind, over the `checked` queries at which the definition is sure."""
    found = estimates(x, y, queries, wanted, family=family, **options)
    definition = Definition(x, y, **options)
    queries = np.reshape(x if queries is None else queries, (len(found.rank), -1))
    worst = {}
    for index in checked:
        at = queries[index]
        true = definition.at(at) if family == "gaussian" else definition.likelihood_at(at, family)
        # Where light rows leave a likelihood without a fit, `Curve` goes on to drop terms.
        is_left = family != "gaussian" and found.rank[index] > 0 and np.isnan(found.value[index])
        if true and not is_left:
            here = _errors_at(found.take([index]), true, definition, np.std(y) or 1, family)
            for kind, error in here.items():
                worst[kind] = max(worst.get(kind, 0), np.nan_to_num(np.max(error), nan=np.inf))
    return worst


def _errors_at(found, true, definition, sd, family):
    kinds = {"rank": abs(found.rank - true.rank)}
    if not true.rank:
        return kinds
    kinds["fit"] = abs(found.value - true.value) / (sd + WILD * abs(true.value))
    if FAMILIES[family].is_at_limit(np.array(true.value)):  # where only the fit has a meaning
        return kinds
    least = 1 / definition.w.sum()  # of a mean of all the rows; a likelihood's can vanish
    if found.wanted.influence:
        kinds["leverage"] = abs(found.influence - true.influence) / max(true.influence, least)
    if found.wanted.variance:
        kinds["se"] = abs(found.variance - true.variance) / max(true.variance, least) / 2
    if found.wanted.slope:
        lengths = np.minimum(true.bandwidths, definition.every_x.std(axis=0) + 1e-9)
        kinds["slope"] = abs(found.slopes.T - true.slopes) / (
            sd / lengths + WILD * abs(true.slopes)
        )
    return kinds
