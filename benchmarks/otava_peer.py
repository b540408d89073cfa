"""JSON histories on standard input -> which of them Apache Otava would fail, and its time."""

import json
import sys
import time

from otava.analysis import compute_change_points

LAST = 10  # as in lwr check


def fails(history):
    """Whether its newest change point is a recent rise."""
    changes, _ = compute_change_points(history)
    newest = max(changes, key=lambda change: change.index, default=None)
    is_recent = newest is not None and newest.index >= len(history) - LAST
    return bool(is_recent and newest.stats.mean_2 > newest.stats.mean_1)


if __name__ == "__main__":
    histories = json.load(sys.stdin)
    start = time.perf_counter()
    failed = list(map(fails, histories))
    json.dump({"failed": failed, "seconds": time.perf_counter() - start}, sys.stdout)
