"""A run -> the line that sums it up."""

import math

from lwr_cli.jobs.fitting import Run
from lwr_cli.jobs.predictions import Predictions
from lwr_cli.jobs.reading import Job
from lwr_cli.jobs.reporting import coefficients
from lwr_cli.settings import Settings
from lwr_cli.text import counted, listed

SCORED_ROWS = 20_000  # past this, with several predictors, rows are not fitted just for a summary
SHOWN = {"gaussian": ["rmse", "r2"], "binomial": ["accuracy", "log_loss"], "poisson": ["deviance"]}


def summarise(run: Run) -> list[str]:
    job = run.job
    models = list(run.models.values())
    rows = sum(int(model.used.sum()) for model in models)
    facts = [chosen_bandwidths(run)]
    if not job.is_grouped and (named := coefficients(models[0], job.training)):
        facts.append(listed((f"{k} {v:.6g}" for k, v in named.items() if not math.isnan(v)), 12))
    is_cheap = len(job.training.predictors) == 1 or rows <= SCORED_ROWS or job.settings.is_global
    if is_cheap or run.predictions.dataset is job.training:
        facts += [f"df {sum(model.df for model in models):,.1f}", _errors(run.at_training)]
    if run.asked.outliers:
        facts.append(counted(int((run.predictions.columns["outlier"] == 1).sum()), "outlier"))
    groups = f" in {counted(len(models), 'group')}" * job.is_grouped
    line = f"Fitted {counted(rows, 'row')}{groups}: {', '.join(facts)}."
    if run.asked.at and run.predictions.dataset.sample.usable.any():
        line += f" On {run.predictions.dataset.table.source}: {_errors(run.predictions)}."
    if job.settings.is_automatic and any(model.follows_short_cycles for model in models[:20]):
        return [
            line,
            "The residuals are strongly correlated, so the curve follows short cycles. "
            f"A larger {'span' if job.settings.span else 'tau'} shows the trend.",
        ]
    return [line]


def chosen_bandwidths(run: Run) -> str:
    chosen = bandwidths(run.job, [model.settings for model in run.models.values()])
    return chosen + " (auto)" * run.job.settings.is_automatic


def bandwidths(job: Job, chosen: list[Settings]) -> str:
    """Such as "tau 0.1", or "tau 0.1 to 0.4" where groups differ."""
    ordered = sorted(chosen, key=lambda settings: settings.span or settings.tau or 0)
    least, most = (job.spell_bandwidth(ordered[end]) for end in (0, -1))
    return least + f" to {most.split()[1]}" * (least != most)


def _errors(found: Predictions) -> str:
    measures = found.measures()
    shown = [name for name in SHOWN[found.family] if not math.isnan(measures[name])]
    return (
        ", ".join(f"{name.replace('_', ' ')} {measures[name]:.4g}" for name in shown) or "no score"
    )
