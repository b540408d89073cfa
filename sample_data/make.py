"""Write the sample files beside this script. Needs lwr and statsmodels."""

from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels import datasets

from lwr_cli.synthetic import generate


def generated(**options):
    return pd.DataFrame(generate(**options))


def doses(random):
    dose = np.round(np.geomspace(0.5, 40, 24), 2)
    trials = random.integers(20, 41, len(dose))
    chance = 0.9 * dose**2 / (dose**2 + 49)
    share = random.binomial(trials, chance) / trials
    return pd.DataFrame({"dose": dose, "responded": share.round(6), "trials": trials})


def visits(random):
    hour = np.round(np.sort(random.uniform(0, 24, 300)), 2)
    rate = 0.5 + 9 * np.exp(-((hour - 12) ** 2) / 6) + 6 * np.exp(-((hour - 19) ** 2) / 4)
    return pd.DataFrame({"hour": hour, "visits": random.poisson(rate)})


def growth(random):
    soil = np.repeat(["clay", "loam", "sand"], 60)
    day = np.tile(np.arange(1, 121, 2), 3)
    height = np.repeat([70, 95, 45], 60) / (1 + np.exp((np.repeat([65, 55, 40], 60) - day) / 12))
    height = np.abs(height + random.normal(0, 1 + height / 25)).round(1)
    return pd.DataFrame({"soil": soil, "day": day, "height": height})


def history(random):
    run = np.arange(1, 121)
    seconds = 12.5 - 2 * np.tanh(run / 60) + random.normal(0, 0.12, len(run))
    seconds[-1] += 1.5
    return pd.DataFrame({"run": run, "seconds": seconds.round(3)})


def suite(random):
    commits = [f"{number:07x}" for number in random.integers(16**6, 16**7, 60)]
    run = np.arange(60)
    levels = {
        "parse": 0.8 + 0.0004 * run + 0.25 * np.isin(run, [17, 41]),
        "render": 2.4 - 0.3 * (run >= 25) + 0.1 * (run >= 56),
        "export": 1.5 - 0.2 * (run >= 53),
    }
    seconds = pd.DataFrame(levels, pd.Index(commits, name="commit"))
    seconds *= random.normal(1, 0.01, seconds.shape)
    return seconds.rename_axis(columns="name").stack().round(4).reset_index(name="seconds")


def claims(random):
    age = np.arange(18, 86)
    years = np.round(50 + 2500 * np.exp(-(((age - 45) / 20) ** 2)) * random.uniform(0.8, 1.2, 68))
    rate = 0.06 + 0.2 * np.exp(-(age - 18) / 5) + 0.08 * np.exp((age - 85) / 8)
    return pd.DataFrame(
        {"age": age, "years": years.astype(int), "claims": random.poisson(rate * years)}
    )


def inflation():
    rows = datasets.macrodata.load_pandas().data[1:]  # the first quarter has none
    quarters = [
        f"{year:.0f}-Q{part:.0f}" for year, part in zip(rows.year, rows.quarter, strict=True)
    ]
    return pd.DataFrame({"quarter": quarters, "inflation": rows.infl})


def tables():
    co2 = datasets.co2.load_pandas().data.rename_axis("date").reset_index()
    made = {
        make.__name__: make(np.random.default_rng(0))
        for make in (doses, visits, growth, history, suite, claims)
    }
    return made | {
        "log": generated(),
        "classes": generated(n=400, shape="classes").round(4),
        "classes_new": generated(n=100, shape="classes", seed=1).round(4),
        "co2": co2,
        "engel": datasets.engel.load_pandas().data.round(2),
        "inflation": inflation(),
        "nile": datasets.nile.load_pandas().data.astype(int),
    }


if __name__ == "__main__":
    for name, table in tables().items():
        table.to_csv(Path(__file__).with_name(f"{name}.csv"), index=False, lineterminator="\n")
