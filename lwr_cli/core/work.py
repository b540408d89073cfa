"""Spreads work over the cores, and tells a listener how far it has come."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from threading import current_thread
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

CHUNK_ROWS = 2**17  # stays in the cache, and keeps the threads from queueing for the GIL
WORKER_NAME = "lwr-worker"
WORKERS = min(8, os.cpu_count() or 1)

# Freeing one large block teaches glibc to keep freed memory. Otherwise it hands each temporary
# array back to the system, and page faults take as long as the arithmetic.
np.empty(2**25 - 2**16, dtype=np.uint8)

listener: ContextVar[Callable[[float], None] | None] = ContextVar("listener", default=None)


@contextmanager
def computing() -> Iterator[None]:
    """For each way into the core. A failed solve shows as NaN, which is checked for, so numpy need
    not warn of it; and BLAS's threads would only fight ours."""
    with np.errstate(all="ignore"), _blas().limit(limits=1):
        yield


def tracked(items: Iterable[Item], total: int) -> Iterator[Item]:
    """Yield the items and report the fraction done. Nested loops fill in their item's share."""
    report = listener.get()
    if report is None:
        yield from items
        return
    done = 0
    listener.set(lambda fraction: report((done + fraction) / total))
    try:
        for item in items:
            yield item
            done += 1
            report(done / total)
    finally:
        listener.set(report)


def in_parallel(task: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Map over threads, in order. numpy releases the GIL."""
    if len(items) < 2 or current_thread().name.startswith(WORKER_NAME):  # or it waits for itself
        yield from map(task, items)
        return
    context = copy_context()  # carries numpy's error state
    yield from _pool(os.getpid()).map(lambda item: context.copy().run(task, item), items)


def over_chunks(
    task: Callable[[slice], Result], count: int, size: int = CHUNK_ROWS
) -> list[Result]:
    return list(in_parallel(task, [slice(at, at + size) for at in range(0, count, size)]))


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process, because threads do not survive a fork."""
    return ThreadPoolExecutor(WORKERS, WORKER_NAME)


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")
