"""The other tools. Each takes x, y and a number of repeats, and returns a Result."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

PANDAS_SCRIPT = """
import pandas
from statsmodels.nonparametric.kernel_regression import KernelReg
rows = pandas.read_csv("in.csv")
rows["fit"] = KernelReg(rows.y, rows.x, "c", bw=[0.1]).fit()[0]
rows["residual"] = rows.y - rows.fit
rows.to_csv("out.csv", index=False)
"""


class Result(NamedTuple):
    seconds: float
    fit: np.ndarray
    settings: dict  # for the oracle, where the tool chose them or they differ from the job's


def timed(work, repeats):
    """The least time, and the last answer. Slow work runs fewer times."""
    times = []
    while len(times) < repeats and sum(times) < 6:
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
    return min(times), answer


def need_r(*packages):
    loads = ";".join(f"library({package})" for package in packages)
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", loads], capture_output=True).returncode
    ):
        raise ModuleNotFoundError(name=f"R with {' and '.join(packages)}")


def in_r(job, package):
    def run(x, y, repeats):
        need_r(package)
        with tempfile.TemporaryDirectory() as folder:
            np.append(x, y).tofile(f"{folder}/in")
            script = Path(__file__).with_suffix(".R")
            command = ["Rscript", script, job, f"{folder}/in", f"{folder}/out", str(repeats)]
            subprocess.run(command, check=True)
            found = np.fromfile(f"{folder}/out")
        return Result(found[0], found[2:], {"tau": found[1]})

    return run


def process(*command):
    """A program that turns in.csv into out.csv, timed from start to exit."""

    def run(x, y, repeats):
        import pandas as pd

        with tempfile.TemporaryDirectory() as folder:
            pd.DataFrame({"x": x[:, 0], "y": y}).to_csv(f"{folder}/in.csv", index=False)
            seconds, _ = timed(
                lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True),
                repeats,
            )
            return Result(seconds, pd.read_csv(f"{folder}/out.csv")["fit"].to_numpy(), {})

    return run


def kernel_reg(tau):
    def run(x, y, repeats):
        from statsmodels.nonparametric.kernel_regression import KernelReg

        def work():
            widths = [tau] * x.shape[1] if tau else "cv_ls"
            model = KernelReg(y, x, "c" * x.shape[1], bw=widths, rng=0)
            return model.fit()[0], {"tau": model.bw}

        seconds, answer = timed(work, repeats)
        return Result(seconds, *answer)

    return run


def statsmodels_lowess(x, y, repeats):
    from statsmodels.nonparametric.smoothers_lowess import lowess

    return Result(*timed(lambda: lowess(y, x[:, 0], 0.1, 3, return_sorted=False), repeats), {})


def statsmodels_glm(x, y, repeats):
    from statsmodels.api import GLM, add_constant, families

    return Result(
        *timed(lambda: GLM(y, add_constant(x), families.Binomial()).fit().mu, repeats), {}
    )


def fast_lowess(**options):
    def run(x, y, repeats):
        from fastlowess import Lowess

        model = Lowess(fraction=0.1, iterations=3, **options)
        return Result(*timed(lambda: model.fit(x[:, 0], y).y, repeats), {})

    return run


def fast_loess(**options):
    def run(x, y, repeats):
        from fastloess import Loess

        model = Loess(fraction=0.1, iterations=0, dimensions=2, **options)
        return Result(
            *timed(lambda: model.fit(x.ravel(), y).y, repeats), {"tau": None, "span": 0.1}
        )

    return run


pandas_process = process(sys.executable, "-c", PANDAS_SCRIPT)
