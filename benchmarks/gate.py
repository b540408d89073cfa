"""How often `check` fails a job, beside Apache Otava: python -m benchmarks.gate [OTAVA_PYTHON]"""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.histories import GOALS, OTHERS, steady
from lwr_cli.core import check

HISTORIES = 10_000
MOST_ROWS = 5_000_000  # of one case, so that long histories are fewer
PEER_HISTORIES = 1_000
PEER_RUNS = 100  # it is slow on more, and looks at 50 at a time
SLOWDOWNS = [(0.05, 1), (0.1, 1), (0.03, 3)]
TIMED = (1_000, 100)


def share_that_fails(times):
    series, runs, _ = np.indices(times.shape).reshape(3, -1)
    found = check(runs, times.ravel(), by=series)
    return np.mean([one.verdict == "worse" for one in found.values()])


def ask_peer(python, histories):
    script = Path(__file__).with_name("otava_peer.py")
    given = json.dumps(histories.tolist()).encode()
    return json.loads(subprocess.check_output([python, script], input=given))


def shares(case, python):
    times = case.draw(min(HISTORIES, MOST_ROWS // case.before))
    ours = share_that_fails(times)
    if not python:
        return ours, ""
    runs = np.median(times[:PEER_HISTORIES, -PEER_RUNS:], axis=2)
    return ours, f"{np.mean(ask_peer(python, runs)['failed']):.1%}"


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_goals(python):
    row("History", "Then", "Fails", "Goal", "Otava")
    row(*["---"] * 5)
    for case in GOALS:
        ours, theirs = shares(case, python)
        step = f"{case.step:+.0%} for {case.lasting}" if case.step else "no change"
        goal = f"{'≥' if case.step > 0 else '≤'} {100 * case.goal:g}%"
        row(case.name, step, f"{ours:.1%}", goal + ", missed" * (not case.is_met(ours)), theirs)


def print_others(python):
    row("History", "No change", "Otava", *(f"{step:+.0%} for {runs}" for step, runs in SLOWDOWNS))
    row(*["---"] * (3 + len(SLOWDOWNS)))
    for case in OTHERS:
        ours, theirs = shares(case, python)
        slowed = (
            replace(case, step=step, lasting=runs, before=case.before + 1 - runs)
            for step, runs in SLOWDOWNS
        )
        row(case.name, f"{ours:.1%}", theirs, *(f"{shares(one, None)[0]:.0%}" for one in slowed))


def best_seconds(task):
    def seconds():
        start = time.perf_counter()
        task()
        return time.perf_counter() - start

    return min(seconds() for _ in range(5))


def print_times(python):
    times = steady(np.random.default_rng(0), TIMED)
    series, runs = np.indices(TIMED).reshape(2, -1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "runs.csv")
        pd.DataFrame({"name": series, "x": runs, "y": times.ravel()}).to_csv(path, index=False)
        command = [sys.executable, "-m", "lwr_cli", "check", path, "--by", "name"]
        whole = best_seconds(lambda: subprocess.run(command, capture_output=True))
    call = best_seconds(lambda: check(runs, times.ravel(), by=series))
    peer = f", Otava's call {ask_peer(python, times)['seconds']:.1f} s" if python else ""
    print(f"{TIMED[0]:,} series of {TIMED[1]} runs: command {whole:.2f} s, call {call:.2f} s{peer}")


if __name__ == "__main__":
    for table in (print_goals, print_others, print_times):
        table(next(iter(sys.argv[1:]), None))
        print()
