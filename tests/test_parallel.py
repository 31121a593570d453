import subprocess
import sys
import threading

import numpy as np
import pytest
import scipy.linalg  # noqa: F401
from threadpoolctl import ThreadpoolController

from stereoviz import parallel


def blas_threads(_=None):
    return {library["num_threads"] for library in parallel._blas(True).info()}


def test_blas_is_limited_and_restored_whichever_threads_enter_and_leave():
    before, entered, leave = blas_threads(), threading.Event(), threading.Event()

    def other():
        with parallel.serial_blas():
            entered.set()
            leave.wait()

    thread = threading.Thread(target=other)
    with parallel.serial_blas():
        thread.start()
        entered.wait()
    leave.set()
    thread.join()
    assert blas_threads() == before
    assert all(threads <= {1} for threads in parallel.imap(blas_threads, range(20)))
    with parallel.serial_blas():
        assert blas_threads() <= {1}
    assert blas_threads() == before


def test_work_runs_where_no_blas_can_be_limited_as_with_accelerate(monkeypatch):
    monkeypatch.setattr(parallel, "_blas", lambda _: ThreadpoolController().select(user_api="none"))
    assert blas_threads() == set()
    assert list(parallel.imap(lambda n: np.ones(n) @ np.ones(n), range(4))) == [0, 1, 2, 3]


def test_a_job_that_runs_ahead_starts_unasked_gives_its_error_and_ends_with_the_block():
    started, closed = threading.Event(), threading.Event()

    def failing():
        started.set()
        yield from (1, None)
        raise LookupError

    with parallel.running_ahead(failing()) as items:
        assert started.wait(10) and [next(items), next(items)] == [1, None]
        with pytest.raises(LookupError):
            next(items)

    def endless():
        try:
            yield from iter(int, 1)
        finally:
            closed.set()

    with parallel.running_ahead(endless()):
        pass
    assert closed.wait(10)


def test_the_blas_of_scipy_is_limited_though_it_loads_during_a_job():
    script = """
from threadpoolctl import threadpool_info
from stereoviz.parallel import serial_blas

def threads():
    return [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]

import numpy
before = threads()
with serial_blas():
    import scipy.linalg
    with serial_blas():
        assert set(threads()) <= {1}, threads()
assert set(threads()) == set(before), threads()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
