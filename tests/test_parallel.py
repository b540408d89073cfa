import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from designs import make

from lwr_cli import parallel
from lwr_cli.core import fit


def blas_threads():
    return {library["num_threads"] for library in parallel._blas().info()}


@pytest.mark.parametrize("leaving", [(0, 1), (1, 0)])
def test_the_host_gets_its_blas_threads_back_whoever_leaves_first(leaving):
    before = blas_threads()
    inside = [parallel.computing(), parallel.computing()]
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        threads = [one, other]
        for thread, context in zip(threads, inside, strict=True):
            thread.submit(context.__enter__).result()
        during = blas_threads()
        for index in leaving:
            threads[index].submit(inside[index].__exit__, None, None, None).result()
    assert during <= {1}
    assert blas_threads() == before


def test_fits_from_several_threads_agree_with_one():
    x, y = make(rows=30_000)
    shared = fit(x, y, span=0.2)

    def work(_):
        return fit(x, y).interval().se, shared.interval().se

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(work, range(4)))
    np.testing.assert_allclose(found, [work(0)] * 4, rtol=1e-10)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_one_allowed_core_means_no_other_thread():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        threads = set(parallel.in_parallel(lambda _: threading.current_thread(), range(9)))
    finally:
        os.sched_setaffinity(0, allowed)
    assert threads == {threading.current_thread()}


def test_work_goes_on_where_no_thread_can_start(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(parallel, "workers", lambda: 3)  # a pool of its own
    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert list(parallel.in_parallel(abs, [-1, -2])) == [1, 2]
    assert list(parallel.streamed(abs, iter([-1, -2]))) == [1, 2]


def test_a_stream_keeps_its_order_and_reads_only_a_little_ahead():
    items = iter(range(1000))
    results = parallel.streamed(abs, items)
    assert [next(results) for _ in range(5)] == [0, 1, 2, 3, 4]
    assert next(items) <= 6 + parallel.AHEAD * parallel.workers()
