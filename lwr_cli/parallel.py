"""Spreads work over the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import cache
from threading import Event, Lock, current_thread
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

CHUNK_ROWS = 2**17  # stays in the cache, and keeps the threads from queueing for the GIL
MOST_WORKERS = 8  # more would only queue for the GIL
LARGEST_KEPT_BYTES = 2**25 - 2**16  # just under glibc's own limit
AHEAD = 2  # items for each worker, in a stream
WORKER_NAME = "lwr-worker"

_BLAS_OWNER = Lock()


def workers() -> int:
    """One for each core that this process may use."""
    return min(MOST_WORKERS, os.process_cpu_count() or 1)


def in_parallel[Item, Result](
    task: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    """Map over threads, in order. numpy releases the GIL."""
    if len(items) < 2 or not (pool := _free_pool()):
        yield from map(task, items)
        return
    context = copy_context()  # carries numpy's error state
    yield from pool.map(lambda item: context.copy().run(task, item), items)


def streamed[Item, Result](
    task: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """The same, but only a few items ahead of the reader, so that they do not pile up."""
    if not (pool := _free_pool()):
        yield from map(task, items)
        return
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append(pool.submit(copy_context().run, task, item))
        if len(pending) > AHEAD * workers():
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def over_chunks[Result](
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


def _free_pool() -> ThreadPoolExecutor | None:
    is_worker = current_thread().name.startswith(WORKER_NAME)  # it would wait for itself
    return None if is_worker or workers() == 1 else _pool(os.getpid(), workers())


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor | None:
    """One pool a process, because threads do not survive a fork. All start now, so that a system
    that allows no more of them shows it before any work is handed out."""
    pool = ThreadPoolExecutor(threads, WORKER_NAME)
    started = Event()
    try:
        for _ in range(threads):
            pool.submit(started.wait)
    except RuntimeError:
        return None
    finally:
        started.set()
    return pool


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")
