"""Spreads work over the cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import cache
from threading import Lock, current_thread
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

CHUNK_ROWS = 2**17  # stays in the cache, and keeps the threads from queueing for the GIL
MOST_WORKERS = 8  # more would only queue for the GIL
LARGEST_KEPT_BYTES = 2**25 - 2**16  # just under glibc's own limit
WORKER_NAME = "lwr-worker"

_BLAS_OWNER = Lock()


def workers() -> int:
    """One for each core that this process may use."""
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count()
    return min(MOST_WORKERS, cores or 1)


def in_parallel(task: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Map over threads, in order. numpy releases the GIL."""
    is_worker = current_thread().name.startswith(WORKER_NAME)  # it would wait for itself
    if len(items) < 2 or is_worker or workers() == 1:
        yield from map(task, items)
        return
    context = copy_context()  # carries numpy's error state
    pool = _pool(os.getpid(), workers())
    yield from pool.map(lambda item: context.copy().run(task, item), items)


def over_chunks(
    task: Callable[[slice], Result], count: int, length: int = CHUNK_ROWS
) -> list[Result]:
    chunks = [slice(start, start + length) for start in range(0, count, length)]
    return list(in_parallel(task, chunks))


@contextmanager
def computing() -> Iterator[None]:
    """For each way into the core. A failed solve shows as NaN, which is checked for, so numpy need
    not warn of it; and BLAS's threads would only fight ours."""
    _keep_freed_memory()
    with np.errstate(all="ignore"), ExitStack() as stack:
        # The limit holds for the whole process. If a second thread set it too, that one would take
        # the first one's limit for the host's own, and put it back for good.
        if _BLAS_OWNER.acquire(blocking=False):
            stack.callback(_BLAS_OWNER.release)
            stack.enter_context(_blas().limit(limits=1))
        yield


@cache
def _keep_freed_memory() -> None:
    """Once a program has freed one large array, glibc keeps freed memory. Until then it hands each
    temporary back to the system, and page faults take as long as the arithmetic."""
    np.empty(LARGEST_KEPT_BYTES, dtype=np.uint8)


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """One pool a process, because threads do not survive a fork."""
    return ThreadPoolExecutor(threads, WORKER_NAME)


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")
