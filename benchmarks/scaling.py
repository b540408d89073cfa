"""Time and peak memory of the command as the rows grow: python benchmarks/scaling.py [WORD...]

Words choose the jobs whose arguments hold them. docs/performance.md gives the method.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

COMMAND = str(Path(sys.executable).with_name("lwr"))
POWERS = (2, 4, 5, 6, 7)
REPEATS, PATIENCE = 3, 6  # runs, and the seconds after which no more are started
JOBS = [  # arguments, predictors, family, and the largest power of ten rows
    ("fit --tau 0.1", 1, "gaussian", 7),
    ("fit", 1, "gaussian", 7),
    ("fit --tau 0.0001", 1, "gaussian", 7),
    ("fit --span 0.1", 1, "gaussian", 7),
    ("fit --span 0.1 --robust 3", 1, "gaussian", 7),
    ("fit --span auto", 1, "gaussian", 6),
    ("fit --tau 0.1 --interval confidence", 1, "gaussian", 7),
    ("fit --tau 0.1 --outliers 5", 1, "gaussian", 6),
    ("fit --season 0.5", 1, "gaussian", 6),
    ("fit --quantiles 0.1,0.5,0.9", 1, "gaussian", 6),
    ("fit --family binomial", 1, "binomial", 7),
    ("plot --tau 0.1", 1, "gaussian", 6),
    ("sweep --taus 0.01,0.1,1", 1, "gaussian", 6),
    ("fit --tau 0.4", 2, "gaussian", 6),
    ("fit", 2, "gaussian", 5),
    ("fit --span 0.1", 2, "gaussian", 5),
    ("fit --tau 0.4 --family binomial", 2, "binomial", 5),
    ("fit --tau 0.4", 3, "gaussian", 4),
    ("fit", 3, "gaussian", 5),
    ("fit", 8, "gaussian", 5),
]


def write(path, rows, predictors, family):
    import designs
    import pyarrow.csv

    x, y = designs.make("normal", rows, predictors, family)
    columns = {f"x{axis}": values for axis, values in enumerate(x.T)}
    pyarrow.csv.write_csv(pyarrow.table(columns | {"y": y}), path)


def run(arguments, folder):
    """Seconds, and peak memory in GB."""
    start = time.perf_counter()
    child = subprocess.Popen([COMMAND, *arguments, "-q"], cwd=folder, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"lwr {' '.join(arguments)} failed.")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, usage.ru_maxrss * unit / 1e9


def least_run(arguments, output, folder):
    runs = []
    while len(runs) < REPEATS and sum(seconds for seconds, _ in runs) < PATIENCE:
        runs.append(run([*arguments, "-o", output], folder))
        Path(folder, output).unlink()
    return min(runs)


def measure(arguments, predictors, family, power, folder):
    path = Path(folder, f"{family}-{predictors}-{power}.csv")
    if not path.exists():
        with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from its parent's
            pool.submit(write, path, 10**power, predictors, family).result()
    output = "out.png" if arguments.startswith("plot") else "out.csv"
    return least_run([*arguments.split(), path.name], output, folder)


def main(words):
    sizes = " | ".join(f"1e{power} rows" for power in POWERS)
    print(f"| `lwr` | Predictors | {sizes} | Memory |\n" + "| --- " * (len(POWERS) + 3) + "|")
    with tempfile.TemporaryDirectory() as folder:
        for arguments, predictors, family, most in JOBS:
            if all(word in arguments for word in words):
                powers = [power for power in POWERS if power <= most]
                found = [measure(arguments, predictors, family, p, folder) for p in powers]
                cells = [f"{seconds:.2f}" for seconds, _ in found]
                cells += [""] * (len(POWERS) - len(cells)) + [f"{found[-1][1]:.2f} GB"]
                print(f"| `{arguments}` | {predictors} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
