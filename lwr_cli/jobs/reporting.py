"""A run -> its report, as strict JSON."""

import json
import math
from typing import Any

import numpy as np

from lwr_cli.core.model import Model
from lwr_cli.jobs.fitting import Run
from lwr_cli.jobs.reading import Job
from lwr_cli.jobs.wording import logged_columns, predictor_names
from lwr_cli.settings import Settings
from lwr_cli.tables.dataset import Dataset
from lwr_cli.tables.writer import unused_name


def as_json(runs: list[Run], warnings: list[str], failures: list[str]) -> bytes:
    records = {run.job.training.response.name: _record(run) for run in runs}
    record: dict[str, Any] = {"responses": records} if len(runs) > 1 else records.popitem()[1]
    return encoded(record, warnings, failures)


def encoded(record: dict[str, Any], warnings: list[str], failures: list[str]) -> bytes:
    record["warnings"] = warnings
    record["failed_gates"] = [line for line in failures if not line.startswith(" ")]
    text = json.dumps(_finite(record), indent=2, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace")


def _record(run: Run) -> dict[str, Any]:
    training = run.job.training
    settings = run.job.settings
    record = {
        "predictors": [predictor.name for predictor in training.predictors],
        "response": training.response.name,
        "family": settings.family,
        "kernel": settings.kernel_name,
        "adaptive": settings.is_adaptive,
        "robust": settings.robust,
        **({"positive": labels.positive} if (labels := training.response.classes) else {}),
        **_shapes(run.job),
        **_describe(run, None),
    }
    if run.job.is_grouped:
        record["groups"] = {name: _describe(run, name) for name in run.models}
    return record


def _shapes(job: Job) -> dict[str, Any]:
    """Those that were asked for. Lengths of time are in days."""
    shapes = job.settings.shapes
    found = {
        "log": logged_columns(job),
        "period": shapes.period,
        "seasons": [season.length for season in shapes.seasons],
    }
    return {name: value for name, value in found.items() if value}


def coefficients(model: Model, job: Job) -> dict[str, float] | None:
    """Named as x, x^2 and x*z. A dropped predictor has NaN, and dates count days from 1970."""
    names = predictor_names(job)
    zero = [about.epoch for about in job.training.predictors]
    if (values := model.coefficients(np.array(zero))) is None:
        return None
    named: dict[str, float] = {}
    for exponents, value in values.items():
        powers = zip(names, exponents, strict=True)
        factors = [name + f"^{power}" * (power > 1) for name, power in powers if power]
        named[unused_name("*".join(factors) or "intercept", list(named))] = value
    return named | {names[axis]: math.nan for axis in model.dropped if model.settings.degree}


def _describe(run: Run, group: str | None) -> dict[str, Any]:
    """One group, or the whole run."""
    training = run.job.training
    target = run.predictions.dataset
    models = list(run.models.values()) if group is None else [run.models[group]]
    is_pooled = run.job.is_grouped and group is None
    degrees = {model.degree for model in models}
    record: dict[str, Any] = {
        "rows": len(training.table if group is None else training.groups[group]),
        "rows_used": sum(int(model.used.sum()) for model in models),
        "degree": degrees.pop() if len(degrees) == 1 else None,
        **_bandwidth(run.job.settings, None if is_pooled else models[0], training),
        "df": sum(model.df for model in models),
        **run.at_training.measures(group),
        "loo_rmse": run.loo_rmse(group),
    }
    if run.asked.band:
        shares = [model.residual_df for model in models]
        record["sigma"] = math.sqrt(np.average([m.sigma**2 for m in models], weights=shares))
    if run.job.settings.is_global and not is_pooled:
        record["coefficients"] = coefficients(models[0], run.job)
        record["iterations"] = models[0].iterations
    rows = slice(None) if group is None else target.groups.get(group, np.arange(0))
    if run.asked.outliers:
        record["outliers"] = int(np.nansum(run.predictions.columns["outlier"][rows]))
    if run.asked.at and (scored := int(target.sample.usable[rows].sum())):
        record["at"] = {"rows": scored, **run.predictions.measures(group)}
    return record


def _bandwidth(settings: Settings, model: Model | None, training: Dataset) -> dict[str, Any]:
    """JSON has no infinity, so that is the text "inf". It is null where each group chose."""
    if settings.is_adaptive:
        median = np.atleast_1d(model.tau or 0).tolist() if model else None
        return {"tau": median, "tau_range": model and model.tau_range}
    settings = model.settings if model else settings
    if settings.is_automatic or not isinstance(settings.tau, tuple):
        return {
            "span" if settings.span else "tau": None if settings.is_automatic else settings.span
        }
    taus = np.broadcast_to(settings.tau, len(training.predictors)).tolist()
    return {"tau": ["inf" if math.isinf(tau) else tau for tau in taus]}


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
