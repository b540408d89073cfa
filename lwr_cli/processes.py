"""Spreads over the cores the work that is mostly Python's own, which threads cannot share."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from threading import Thread

from lwr_cli.parallel import AHEAD, workers

CHUNK_ITEMS = 4  # are sent at once


def in_processes[Item, Result](
    task: Callable[[Item], Result], items: Iterable[Item]
) -> Generator[Result]:
    """Map, in order, while the caller uses the results. To close it stops the work."""
    context = multiprocessing.get_context("spawn")  # a fork is not safe beside threads
    with ProcessPoolExecutor(workers(), context, _end_with_the_parent) as pool:
        try:
            with _deaf_to_ctrl_c():
                ahead = 2 * AHEAD * workers()
                results = pool.map(task, items, chunksize=CHUNK_ITEMS, buffersize=ahead)
            yield from results
        finally:
            for worker in multiprocessing.active_children():
                worker.kill()


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Workers that start now stay so. Each would otherwise answer it with a traceback."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _end_with_the_parent() -> None:
    """If that is killed, a worker would wait for ever, and hold its pipes open."""
    parent = multiprocessing.parent_process()
    assert parent

    def watch() -> None:
        parent.join()
        os._exit(0)

    Thread(target=watch, daemon=True).start()
