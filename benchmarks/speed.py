"""lwr against its peers, with errors beside the times: python benchmarks/speed.py [WORD...]

Words choose the jobs whose names hold them. docs/performance.md gives the method.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import peers

from lwr_cli.core import fit

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import designs
import oracle

ROUNDS = 3  # lwr and the peer take turns, so that a noisy spell hits both
CHECKED_ROWS = 40
COMMAND = str(Path(sys.executable).with_name("lwr"))


class Job(NamedTuple):
    name: str
    shape: tuple[int, int]
    settings: dict
    peer_name: str
    peer: Callable
    goal: int
    ours: Callable | None = None
    has_noise: bool = True


command = peers.process(COMMAND, "fit", "in.csv", "--tau", "0.1", "-o", "out.csv")
LOWESS, TAU = {"span": 0.1, "robust": 3}, {"tau": 0.1}
DPILL = "R dpill + locpoly + approx", peers.in_r("dpill", "KernSmooth")
JOBS = [
    Job(
        "1e6 rows, tau 0.1",
        (10**6, 1),
        TAU,
        "R locpoly + approx",
        peers.in_r("locpoly", "KernSmooth"),
        2,
    ),
    Job("1e6 rows, default", (10**6, 1), {}, *DPILL, 2),
    Job("1e6 rows, default, no noise", (10**6, 1), {}, *DPILL, 2, has_noise=False),
    Job("1e3 rows, default", (10**3, 1), {}, "statsmodels KernelReg", peers.kernel_reg(None), 50),
    Job("1e6 rows, span 0.1, 3 refits", (10**6, 1), LOWESS, "fastlowess", peers.fast_lowess(), 2),
    Job(
        "1e4 rows, span 0.1, 3 refits",
        (10**4, 1),
        LOWESS,
        "fastlowess, delta 0",
        peers.fast_lowess(delta=0),
        5,
    ),
    Job(
        "1e4 rows, span 0.1, 3 refits",
        (10**4, 1),
        LOWESS,
        "statsmodels lowess",
        peers.statsmodels_lowess,
        2,
    ),
    Job(
        "1e6 rows, 2 predictors, tau 0.4",
        (10**6, 2),
        {"tau": 0.4},
        "fastloess, span 0.1",
        peers.fast_loess(),
        2,
    ),
    Job(
        "1e4 rows, 2 predictors, span 0.1",
        (10**4, 2),
        {"span": 0.1},
        "fastloess, direct",
        peers.fast_loess(surface_mode="direct"),
        2,
    ),
    Job(
        "1e4 rows, 2 predictors, tau 0.4",
        (10**4, 2),
        {"tau": 0.4},
        "statsmodels KernelReg",
        peers.kernel_reg(0.4),
        20,
    ),
    Job(
        "1e5 rows, binomial, tau 0.2",
        (10**5, 1),
        {"tau": 0.2, "family": "binomial"},
        "R locfit",
        peers.in_r("locfit", "locfit"),
        10,
    ),
    Job(
        "1e6 rows, 10 predictors, global binomial",
        (10**6, 10),
        {"tau": np.inf, "family": "binomial"},
        "statsmodels GLM",
        peers.statsmodels_glm,
        2,
    ),
    Job(
        "command, 1e3 rows, CSV to CSV",
        (10**3, 1),
        TAU,
        "pandas + statsmodels",
        peers.pandas_process,
        2,
        command,
    ),
]


def call(x, y, settings):
    seconds, (model, fitted) = peers.timed(lambda: ((m := fit(x, y, **settings)), m.fitted), 3)
    return peers.Result(seconds, fitted, {"tau": model.tau, "model": model})


def error(x, y, result, settings):
    """The greatest, in standard deviations of y, at the ends of x and at random rows."""
    rows = np.r_[x[:, 0].argmin(), x[:, 0].argmax(), : CHECKED_ROWS - 2]
    options = settings | result.settings
    if (
        options.get("robust") and len(y) > 10**4
    ):  # the oracle is quadratic: it checks the last refit
        options |= {"robust": 0, "weights": fit(x, y, **settings).robustness}
    if settings.get("tau") == np.inf:
        rows = rows[:2]
    define = oracle.likelihood_fit if "family" in options else oracle.fit
    model = options.pop("model", None)
    if model and not settings:  # each row has its own tau
        pairs = zip(x[rows], model.tau_at(x[rows]), strict=True)
        exact = np.hstack([define(x, y, [at], tau=tau, degree=model.degree) for at, tau in pairs])
    else:
        exact = define(x, y, x[rows], **options)
    return np.abs(exact - result.fit[rows]).max() / y.std()


def measure(job):
    x, noisy = designs.make("uniform", *job.shape, job.settings.get("family", "gaussian"))
    y = noisy if job.has_noise else np.sin(2 * x[:, 0])  # dpill fails without noise
    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append(job.ours(x, y, 3) if job.ours else call(x, y, job.settings))
        if sum(result.seconds for result in theirs) < 8:
            theirs.append(job.peer(x, noisy, 3))
    us, them = (min(results, key=lambda result: result.seconds) for results in (ours, theirs))
    mine, other = (
        f"{r.seconds * 1e3:,.0f} ms | {error(x, given, r, job.settings):.0e}"
        for r, given in ((us, y), (them, noisy))
    )
    return f"{mine} | {job.peer_name} | {other} | {them.seconds / us.seconds:.1f}x | {job.goal}x"


def main(words):
    print("| Job | lwr | Error | Peer | Time | Error | Ratio | Goal |\n" + "| --- " * 8 + "|")
    for job in JOBS:
        if all(word in job.name for word in words):
            try:
                print(f"| {job.name} | {measure(job)} |", flush=True)
            except ModuleNotFoundError as absent:
                print(f"| {job.name} | skipped: {absent.name} is not installed |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
