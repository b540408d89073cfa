"""`fit` and `sweep`, as Python users call them."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from lwr_cli.api.columns import read_column, read_sample
from lwr_cli.api.model import Model
from lwr_cli.core.engine import Wanted
from lwr_cli.core.inputs import Sample, as_settings
from lwr_cli.durations import Length
from lwr_cli.settings import Criterion, FamilyName, KernelName
from lwr_cli.shape_settings import parse_taus
lazy from lwr_cli.core.selection.comparison import Sweep, compare

type Lengths = Length | Sequence[Length]


def fit(
    x: ArrayLike,
    y: ArrayLike,
    tau: Lengths | None = None,
    *,
    span: float | str | None = None,
    kernel: KernelName | None = None,
    degree: int | None = None,
    robust: int = 0,
    family: FamilyName | None = None,
    weights: ArrayLike | None = None,
    positive: object = None,
    log: str | Sequence[str] | None = None,
    period: Length | None = None,
    season: Lengths | None = None,
) -> Model:
    """Fit a weighted polynomial around every row of x, which is (n,) or (n, predictors).

    x holds numbers or dates, and y numbers or two labels, of which `positive` counts as 1. Rows
    with a missing value are left out of the model.

    Give `tau` (a width such as 0.1 or "2w", one a predictor, inf or "auto") or `span` (a fraction
    of the rows, or "auto"). The default is "adaptive": a tau that varies along x. `log` names
    columns to fit on their log, x wraps around at a `period`, and `season` adds cycles of these
    lengths to a trend.
    """
    sample, columns = read_sample(x, y, weights, positive)
    settings = as_settings(
        sample,
        columns.predictors,
        [columns.response],
        tau=tau,
        span=span,
        kernel=kernel,
        degree=degree,
        robust=robust,
        family=family,
        log=log,
        period=period,
        season=season,
    )
    # With many predictors each row is solved, and its leverage then costs next to nothing.
    return Model(columns, sample, settings, Wanted(influence=len(sample.x) > 2))


def sweep(
    x: ArrayLike,
    y: ArrayLike,
    taus: Sequence[Lengths] | None = None,
    *,
    spans: Sequence[float] | None = None,
    valid: tuple[ArrayLike, ArrayLike] | None = None,
    criterion: Criterion | None = None,
    kernel: KernelName | None = None,
    degree: int | None = None,
    robust: int = 0,
    family: FamilyName | None = None,
    weights: ArrayLike | None = None,
    positive: object = None,
    log: str | Sequence[str] | None = None,
    period: Length | None = None,
    season: Lengths | None = None,
) -> Sweep:
    """Score each of `taus` or `spans`, or a range that suits the data. `valid` is (x, y)."""
    sample, columns = read_sample(x, y, weights, positive)
    shared = as_settings(
        sample,
        columns.predictors,
        [columns.response],
        tau=None,
        span=None,
        kernel=kernel,
        degree=degree,
        robust=robust,
        family=family,
        log=log,
        period=period,
        season=season,
    )
    widths = None if taus is None else [parse_taus(tau, columns.predictors) for tau in taus]
    held_out = None
    if valid is not None:
        new_x = columns.like_x(valid[0])
        held_out = Sample(new_x, read_column(valid[1], "y", new_x.shape[1], columns.response)[0])
    return compare(sample, shared.each(widths, spans), held_out, criterion)
