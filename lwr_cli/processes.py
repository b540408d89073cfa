"""Spreads over the cores the work that is mostly Python's own, which threads cannot share."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from threading import Thread

from lwr_cli.parallel import AHEAD, workers

CHUNK_ITEMS = 4  # are sent at once


@contextmanager
def in_processes[Item, Result](
    task: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Iterator[Result]]:
    """Map, in order. The work goes on while the caller uses the results."""
    context = multiprocessing.get_context("spawn")  # a fork is not safe beside threads
    pool = ProcessPoolExecutor(workers(), context, _end_with_the_parent)
    try:
        # The workers inherit this, so that Ctrl-C brings no traceback from each.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            results = pool.map(task, items, chunksize=CHUNK_ITEMS, buffersize=2 * AHEAD * workers())
        finally:
            signal.signal(signal.SIGINT, handler)
        yield results
    except BaseException:
        pool.kill_workers()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _end_with_the_parent() -> None:
    """If that is killed, a worker would wait for ever, and hold its pipes open."""
    parent = multiprocessing.parent_process()
    assert parent

    def watch() -> None:
        parent.join()
        os._exit(0)

    Thread(target=watch, daemon=True).start()
