"""A run -> the line that sums it up."""

import math
import shlex

import numpy as np

from lwr_cli.arrays import rounded
from lwr_cli.core.inference.correlation import TREND_WIDER
from lwr_cli.core.shapes.hints import suits_a_log
from lwr_cli.durations import DAYS, spell_width
from lwr_cli.jobs import wording
from lwr_cli.jobs.fitting import Run
from lwr_cli.jobs.predictions import Predictions
from lwr_cli.jobs.reporting import coefficients
from lwr_cli.text import counted, listed

SHOWN = {"gaussian": ["rmse", "r2"], "binomial": ["accuracy", "log_loss"], "poisson": ["deviance"]}
CHECKED_GROUPS = 20  # for short cycles
SEASONAL_GROUPS = 3  # are checked for a season, which groups mostly share
CALENDAR_CYCLES = {DAYS["d"]: "daily", DAYS["w"]: "weekly", DAYS["y"]: "yearly"}


def summarise(run: Run) -> list[str]:
    job = run.job
    models = list(run.models.values())
    facts = [*wording.cycles(job), wording.smoothness(job, models)]
    if not job.is_grouped and (named := coefficients(models[0], job)):
        facts.append(listed((f"{k} {v:.6g}" for k, v in named.items() if not math.isnan(v)), 12))
    if run.is_scored:
        facts += [f"df {sum(model.df for model in models):,.1f}", _errors(run.at_training)]
        facts.append(f"loo_rmse {run.loo_rmse():.4g}")
    if run.asked.outliers:
        facts.append(_outliers(run.predictions))
    rows = counted(run.rows_used, "row") + f" in {counted(len(models), 'group')}" * job.is_grouped
    line = f"Fitted {rows}, {wording.subject(job)} ({job.settings.family}): {', '.join(facts)}."
    if run.asked.at and run.predictions.dataset.sample.usable.any():
        line += f" On {run.predictions.dataset.table.source}: {_errors(run.predictions)}."
    hints = [*_log_hint(run), *(_season_hint(run) or _trend_hint(run))]
    return [line, *map(job.about, hints)]


def _outliers(found: Predictions) -> str:
    flags = found.columns["outlier"]
    unjudged = int((np.isnan(flags) & found.dataset.sample.usable).sum())
    words = counted(int((flags == 1).sum()), "outlier")
    return words + f", {counted(unjudged, 'row')} not judged" * bool(unjudged)


def _log_hint(run: Run) -> list[str]:
    training = run.job.training
    shapes = run.job.settings.shapes
    if shapes.period or shapes.seasons or not training.roles.x:  # with no x, rows are in order
        return []
    sample = training.sample
    usable = slice(None) if sample.usable.all() else sample.usable
    names = [
        about.name
        for axis, about in enumerate(training.predictors)
        if not (about.calendar or axis in shapes.logged_axes)
        and suits_a_log(sample.x[axis, usable])
    ]
    if not names:
        return []
    is_plain = run.job.settings.family == "gaussian" and not shapes.logs_y
    names += [training.response.name] * (is_plain and suits_a_log(sample.y[usable]))
    verb = "spans" if len(names) == 1 else "each span"
    option = shlex.quote(",".join(wording.logged_columns(run.job) + names))
    return [f"{listed(names)} {verb} several powers of ten. Try --log {option}."]


def _season_hint(run: Run) -> list[str]:
    job = run.job
    shapes = job.settings.shapes
    predictors = job.training.predictors
    if len(predictors) > 1 or not predictors[0].calendar or shapes.period:
        return []
    if job.settings.family != "gaussian":
        return []
    given = {season.length: season.name for season in shapes.seasons}
    lengths = [length for length in CALENDAR_CYCLES if length not in given]
    for model in list(run.models.values())[:SEASONAL_GROUPS]:
        if shown := model.shown_cycles(lengths):
            words = " and a ".join(CALENDAR_CYCLES[length] for length in shown)
            given |= {length: spell_width(length, in_days=True) for length in shown}
            option = ",".join(given[length] for length in sorted(given))
            return [f"The rows show a {words} cycle. Try --season {option}."]
    return []


def _trend_hint(run: Run) -> list[str]:
    checked = list(run.models.values())[: CHECKED_GROUPS * run.job.settings.is_automatic]
    for model in checked:
        if model.follows_short_cycles:
            if model.span:
                option = f"--span {min(1, rounded(TREND_WIDER * model.span, 1)):g}"
            else:
                tau = TREND_WIDER * float(np.max(model.tau or 0))
                option = f"--tau {run.job.spell_taus((tau,), digits=1)[0]}"
            return [f"The curve follows short cycles. For the trend alone, try {option}."]
    return []


def _errors(found: Predictions) -> str:
    measures = found.measures()
    shown = [name for name in SHOWN[found.family] if not math.isnan(measures[name])]
    return (
        ", ".join(f"{name.replace('_', ' ')} {measures[name]:.4g}" for name in shown) or "no score"
    )
