"""A job and its models in plain words, for summaries and titles."""

import math
import re
from collections.abc import Sequence

import numpy as np

from lwr_cli.core.model import Model
from lwr_cli.core.selection.search import DIGITS
from lwr_cli.jobs.reading import Job
from lwr_cli.tables.dataset import Dataset
from lwr_cli.text import listed, shortened
lazy from lwr_cli.core.selection.comparison import Candidate

FLAT_RANGES = 2  # at a tau of so many ranges of x, the eye cannot tell the fit from the global one
ADAPTIVE_DIGITS = 2  # no such tau is ever typed back in
PERIOD_DIGITS = 7
WHOLE_HASH = re.compile(r"^([0-9a-f]{7})[0-9a-f]{33,}$")
# By degree: for one predictor, and for several.
GLOBAL_SHAPES = [
    ("a constant", "a constant"),
    ("a straight line", "a plane"),
    ("a parabola", "a quadratic surface"),
    ("a cubic", "a cubic surface"),
]
LINKS = {"gaussian": "", "binomial": " in the log odds", "poisson": " in the log rate"}


def spell_level(value: float) -> str:
    """Four digits, or all of a large count."""
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.4g}"


def spell_run(name: object) -> str:
    """A commit's whole hash is cut short, as git cuts it."""
    return WHOLE_HASH.sub(r"\1", str(name))


def spell_change(share: float) -> str:
    if math.isinf(share):
        return "from 0"
    return f"{share:+,.1%}" if abs(share) >= 0.01 else f"{share:+.2%}"


def subject(job: Job) -> str:
    """Such as "hwy against displ by class"."""
    training = job.training
    shapes = job.settings.shapes
    response = _logged(shortened(training.response.name, 30), shapes.logs_y)
    return f"{response} against {listed(predictor_names(job, 24), 3)}{by_groups(training)}"


def predictor_names(job: Job, most: int | None = None) -> list[str]:
    """As they are fitted, such as "log(dose)"."""
    logged = job.settings.shapes.logged_axes
    return [
        _logged(shortened(about.name, most) if most else about.name, place in logged)
        for place, about in enumerate(job.training.predictors)
    ]


def logged_columns(job: Job) -> list[str]:
    shapes = job.settings.shapes
    names = [job.training.predictors[axis].name for axis in shapes.logged_axes]
    return names + [job.training.response.name] * shapes.logs_y


def _logged(name: str, is_logged: bool) -> str:
    return f"log({name})" if is_logged else name


def cycles(job: Job) -> list[str]:
    """Such as "period 24" or "seasons 1d and 1w", if there is any."""
    shapes = job.settings.shapes
    if shapes.period:
        return [f"period {job.spell_taus((shapes.period,), PERIOD_DIGITS)[0]}"]
    names = [season.name for season in shapes.seasons]
    return [f"season{'s' * (len(names) > 1)} {' and '.join(names)}"] * bool(names)


def by_groups(dataset: Dataset) -> str:
    """Such as " by class", or nothing."""
    by = listed((shortened(dataset.table.names[at], 24) for at in dataset.roles.by), 3)
    return f" by {by}" if by else ""


def smoothness(job: Job, models: list[Model]) -> str:
    """Such as "tau 0.1", "adaptive tau 0.1 to 0.4, degree 2" or "a straight line"."""
    settings = job.settings
    degrees = sorted({model.degree for model in models})
    if settings.is_automatic and len(degrees) == 1 and all(map(_is_global, models)):
        degree = 0 if settings.shapes.period else degrees[0]  # no other polynomial meets itself
        shape = GLOBAL_SHAPES[degree][len(job.training.predictors) > 1]
        shape += LINKS[settings.family] * bool(degree) + " as trend" * bool(settings.shapes.seasons)
        return shape + " for each" * job.is_grouped
    if settings.is_adaptive:
        words = f"adaptive {_adaptive_taus(job, models)}"
    else:
        words = bandwidths(job, models) + " (auto)" * settings.is_automatic
    return words + f", degree {' or '.join(map(str, degrees))}" * (degrees != [1])


def bandwidths(job: Job, chosen: Sequence[Model | Candidate]) -> str:
    """Such as "tau 0.1", or "tau 0.1 to 0.4" where groups differ."""
    if spans := [each.span for each in chosen if each.span]:
        return f"span {_from_to(f'{min(spans):g}', f'{max(spans):g}')}"
    taus = [each.settings.tau for each in chosen if isinstance(each.settings.tau, tuple)]
    return _taus_from_to(job, taus, DIGITS)


def _adaptive_taus(job: Job, models: list[Model]) -> str:
    """The range along a curve, or of the medians of surfaces. A tau that wide reads as inf."""
    is_curve = len(job.training.predictors) == 1
    taus = []
    for model in models:
        widest = FLAT_RANGES * model.ranges
        for tau in model.tau_range if is_curve and model.tau_range else [model.tau]:
            widths = np.atleast_1d(tau or 0)
            taus.append(tuple(np.where(widths < widest, widths, math.inf).tolist()))
    return _taus_from_to(job, taus, ADAPTIVE_DIGITS)


def _taus_from_to(job: Job, taus: list[tuple[float, ...]], digits: int) -> str:
    least, most = (",".join(job.spell_taus(end(taus), digits)) for end in (min, max))
    return f"tau {_from_to(least, most)}"


def _from_to(least: str, most: str) -> str:
    return least if least == most else f"{least} to {most}"


def _is_global(model: Model) -> bool:
    least = model.tau_range[0] if model.tau_range else 0
    return bool(np.all(least >= FLAT_RANGES * model.ranges) and model.tau_range)
